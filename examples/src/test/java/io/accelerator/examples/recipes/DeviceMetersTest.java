package io.accelerator.examples.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatRuntimeException;

import io.accelerator.Accelerator;
import io.accelerator.BufferPool;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.examples.GpuFreeProvider;
import io.accelerator.sim.SimulatedDevice;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.Test;

class DeviceMetersTest {
  private final MeterRegistry registry = new SimpleMeterRegistry();

  @Test
  void theMetersFollowTheDeviceAndItsPoolUntilTheyClose() {
    try (Accelerator accelerator = GpuFreeProvider.SIM.open()) {
      Device device = accelerator.defaultDevice();
      DeviceMeters meters = new DeviceMeters(registry, device);
      try (BufferPool<DeviceBuffer> pool = device.createPool(4096);
          DeviceStream stream = device.createStream()) {
        meters.addPool("cache", pool);
        pool.allocate(2048).close();
        DeviceBuffer buffer = pool.allocate(512);
        buffer.copyFrom(new byte[300]);
        buffer.copyTo(new byte[100]);
        stream.synchronize();

        assertThat(read("pool.limit", "pool", "cache")).isEqualTo(4096);
        assertThat(read("pool.used")).isEqualTo(512);
        assertThat(read("pool.peak")).isEqualTo(2048);
        assertThat(read("pool.reserved")).isEqualTo(4096);
        assertThat(read("pool.waiters")).isZero();
        assertThat(read("memory.used", "kind", "DEVICE")).isEqualTo(4096);
        assertThat(read("memory.used", "kind", "PINNED")).isZero();
        assertThat(read("memory.internal")).isEqualTo(device.statistics().internalBytes());
        assertThat(read("buffers", "device", "0")).isOne();
        assertThat(read("streams")).isOne();
        assertThat(read("events")).isZero();
        assertThat(read("copied", "direction", "in")).isEqualTo(300);
        assertThat(read("copied", "direction", "out")).isEqualTo(100);
        assertThat(read("lost")).isZero();
      }
      assertThat(read("memory.used", "kind", "DEVICE")).isZero();
      assertThat(read("memory.peak", "kind", "DEVICE")).isEqualTo(4096);
    }
  }

  @Test
  void aLostDeviceShows() {
    try (Accelerator accelerator = GpuFreeProvider.SIM.open()) {
      Device device = accelerator.defaultDevice();
      new DeviceMeters(registry, device);
      SimulatedDevice.of(device).lose();
      assertThatRuntimeException().isThrownBy(device::freeMemory);
      assertThat(read("lost")).isOne();
    }
  }

  private long read(String name, String... tags) {
    double value =
        registry
            .get("accelerator." + name)
            .tags(tags)
            .meter()
            .measure()
            .iterator()
            .next()
            .getValue();
    assertThat(value).isNotNaN();
    return (long) value;
  }
}
