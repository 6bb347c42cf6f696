package io.accelerator.examples.recipes;

import io.accelerator.BufferPool;
import io.accelerator.Device;
import io.accelerator.DeviceStatistics;
import io.accelerator.model.MemoryKind;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.function.ToDoubleFunction;

/** Publishes the figures of a device and of its pools through Micrometer. */
final class DeviceMeters {
  private final MeterRegistry registry;
  private final Tags tags;

  /** Registers a device's meters. Each reads a new snapshot, which calls no driver. */
  DeviceMeters(MeterRegistry registry, Device device) {
    this.registry = registry;
    tags = Tags.of("device", Integer.toString(device.index()));
    for (MemoryKind kind : MemoryKind.values()) {
      Tags ofKind = tags.and("kind", kind.name());
      bytes("accelerator.memory.used", ofKind, device, d -> d.statistics().bytesInUse(kind));
      bytes("accelerator.memory.peak", ofKind, device, d -> d.statistics().peakBytes(kind));
    }
    bytes("accelerator.memory.internal", tags, device, d -> d.statistics().internalBytes());
    registry.gauge("accelerator.buffers", tags, device, d -> d.statistics().buffers());
    registry.gauge("accelerator.streams", tags, device, d -> d.statistics().streams());
    registry.gauge("accelerator.events", tags, device, d -> d.statistics().events());
    registry.gauge("accelerator.lost", tags, device, d -> d.isLost() ? 1 : 0);
    copied("in", device, DeviceStatistics::bytesToDevice);
    copied("out", device, DeviceStatistics::bytesFromDevice);
  }

  /** Registers the meters of one of the device's pools, under a name that no other has. */
  void addPool(String name, BufferPool<?> pool) {
    Tags ofPool = tags.and("pool", name);
    bytes("accelerator.pool.limit", ofPool, pool, BufferPool::limit);
    bytes("accelerator.pool.used", ofPool, pool, BufferPool::bytesInUse);
    bytes("accelerator.pool.peak", ofPool, pool, BufferPool::peakBytes);
    bytes("accelerator.pool.reserved", ofPool, pool, BufferPool::bytesReserved);
    registry.gauge("accelerator.pool.waiters", ofPool, pool, BufferPool::waiters);
  }

  private <T> void bytes(String name, Tags tags, T source, ToDoubleFunction<T> figure) {
    Gauge.builder(name, source, figure).tags(tags).baseUnit("bytes").register(registry);
  }

  private void copied(String direction, Device device, ToDoubleFunction<DeviceStatistics> total) {
    FunctionCounter.builder("accelerator.copied", device, d -> total.applyAsDouble(d.statistics()))
        .tags(tags.and("direction", direction))
        .baseUnit("bytes")
        .register(registry);
  }
}
