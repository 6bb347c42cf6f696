package io.accelerator;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.Capability;
import io.accelerator.model.IpcHandle;
import io.accelerator.model.MemoryKind;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.FakeBackend;
import io.accelerator.testing.FakeBackendFixture;
import io.accelerator.testing.FakeDevice;
import io.accelerator.testing.FakeProvider;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatisticsTest extends FakeBackendFixture {
  @ParameterizedTest
  @EnumSource(names = {"DEVICE", "MANAGED", "POOL", "VMM", "PINNED"})
  void memoryCountsUnderItsKindOnItsDevice(MemoryKind kind) {
    MemoryBuffer first = allocate(kind, 100);
    allocate(kind, 20).slice(0, 5).close();
    DeviceStatistics before = device().statistics();
    first.close();
    first.close();

    assertThat(before.bytesInUse(kind)).isEqualTo(120);
    DeviceStatistics after = device().statistics();
    for (MemoryKind each : MemoryKind.values()) {
      assertThat(after.bytesInUse(each)).isEqualTo(each == kind ? 20 : 0);
      assertThat(after.peakBytes(each)).isEqualTo(each == kind ? 120 : 0);
    }
    assertThat(after.buffers()).isOne();
    assertThat(otherDevice().statistics().peakBytes(kind)).isZero();
  }

  private MemoryBuffer allocate(MemoryKind kind, long size) {
    return kind == MemoryKind.PINNED
        ? device().allocatePinned(size)
        : device().allocate(size, kind);
  }

  @Test
  void borrowedMemoryCountsAsBuffersButNotAsBytes() {
    DeviceBuffer own = device().allocate(8);
    own.retain();
    device().wrap(own.address(), 8);
    device().openIpc(IpcHandle.of(FakeDevice.peersToken(64), 0, 64));
    device().register(accelerator().allocateHost(32));

    DeviceStatistics statistics = device().statistics();
    assertThat(statistics.buffers()).isEqualTo(4);
    assertThat(Stream.of(MemoryKind.values()).mapToLong(statistics::bytesInUse).sum()).isEqualTo(8);
  }

  @Test
  void aPoolCountsWithWhatItHasReserved() {
    BufferPool<DeviceBuffer> pool = device().createPool(1 << 20);
    DeviceBuffer buffer = pool.allocate(100);
    assertThat(device().statistics().buffers()).isOne();
    buffer.close();

    assertThat(device().statistics().buffers()).isZero();
    assertThat(device().statistics().bytesInUse(MemoryKind.DEVICE))
        .isPositive()
        .isEqualTo(pool.bytesReserved());
    pool.close();
    assertThat(device().statistics().bytesInUse(MemoryKind.DEVICE)).isZero();
  }

  @Test
  void onlyTheProgramsStreamsAndEventsCount() {
    DeviceStream stream = device().createStream();
    device().wrapStream(backend.device(0).foreignStream());
    device().defaultStream();
    device().createEvent();
    device().createEvent().close();
    onDevice(new byte[8]);
    assertThat(device().statistics().streams()).isEqualTo(2);
    stream.close();

    assertThat(device().statistics().streams()).isOne();
    assertThat(device().statistics().events()).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void trafficIsWhatEntersAndLeavesTheDevicesMemory(boolean oneContext) {
    backend.oneContext = oneContext;
    backend.fills = false;
    DeviceBuffer near = device().allocate(1000);
    DeviceBuffer far = otherDevice().allocate(1000);
    HostBuffer host = device().allocatePinned(1000);
    DeviceStream stream = device().createStream();

    near.copyFrom(new byte[1]);
    near.copyTo(new byte[2]);
    stream.copy(host.slice(0, 4), near);
    stream.copyRows(near, 10, host, 10, 4, 2);
    stream.copyBlocks(Blocks.of(host, 8, new int[] {5, 1}), Blocks.of(near));
    stream.copy(near.slice(0, 32), far);
    stream.copy(host.slice(0, 64), far);
    stream.synchronize();
    near.copyFrom(far.slice(0, 128));
    near.copyFrom(near.slice(1, 256));
    near.fill((byte) 1);
    backend.failNext("memCopyAsync", Kind.DRIVER);
    assertFails(Kind.DRIVER, () -> stream.copy(host, near));

    assertThat(device().statistics().bytesToDevice()).isEqualTo(1 + 4 + 16 + 128);
    assertThat(device().statistics().bytesFromDevice()).isEqualTo(2 + 8 + 32);
    assertThat(otherDevice().statistics().bytesToDevice()).isEqualTo(32 + 64);
    assertThat(otherDevice().statistics().bytesFromDevice()).isEqualTo(128);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void stagingAndScratchMemoryAreInternal(boolean canPin) {
    if (!canPin) {
      backend.capabilities.remove(Capability.PINNED_MEMORY);
    }
    builder.set("accelerator.staging.memory", "65536");
    Device device = device();
    DeviceBuffer buffer = onDevice(new byte[100]);
    assertThat(device.statistics().internalBytes()).isEqualTo(65536);
    buffer.copyFrom(buffer.slice(1, 99));

    assertThat(device.statistics().internalBytes()).isEqualTo(2 * 65536);
    assertThat(device.statistics().peakBytes(MemoryKind.DEVICE)).isEqualTo(100);
    assertThat(device.statistics().peakBytes(MemoryKind.PINNED)).isZero();
    accelerator().close();
    assertThat(device.statistics().internalBytes()).isZero();
  }

  @Test
  void failuresAndLossLeaveTheFiguresRight() {
    Device device = device();
    DeviceBuffer buffer = device.allocate(8);
    device.createStream().allocate(16);
    backend.failNext("memAlloc", Kind.DRIVER);
    assertFails(Kind.DRIVER, () -> device.allocate(1000));
    backend.failNext("memRelease", Kind.BUSY);
    buffer.close();
    backend.device(0).lose();
    assertFails(Kind.DEVICE_LOST, () -> device.allocate(1000));
    assertThat(device.statistics().bytesInUse(MemoryKind.POOL)).isEqualTo(16);
    accelerator().close();

    DeviceStatistics last = device.statistics();
    assertThat(last.peakBytes(MemoryKind.DEVICE)).isEqualTo(8);
    assertThat(Stream.of(MemoryKind.values()).map(last::bytesInUse)).containsOnly(0L);
    assertThat(List.of(last.buffers(), last.streams(), last.events())).containsOnly(0L);
  }

  @Test
  void countsAreExactUnderManyThreads() {
    HostBuffer host = device().allocatePinned(8);
    BackgroundCall.Action work =
        () -> {
          try (DeviceStream stream = device().createStream()) {
            for (int i = 0; i < 200; i++) {
              try (DeviceBuffer buffer = device().allocate(8)) {
                stream.copy(host, buffer);
              }
            }
          }
        };
    Stream.generate(() -> BackgroundCall.start(work))
        .limit(4)
        .toList()
        .forEach(BackgroundCall::join);

    DeviceStatistics statistics = device().statistics();
    assertThat(statistics.bytesToDevice()).isEqualTo(4 * 200 * 8);
    assertThat(statistics.bytesInUse(MemoryKind.DEVICE)).isZero();
    assertThat(statistics.peakBytes(MemoryKind.DEVICE)).isBetween(8L, 32L);
    assertThat(statistics.buffers()).isOne();
  }

  @Test
  void theStandInHasHostMemoryAndNoTraffic() {
    try (Accelerator host =
        Accelerator.builder().provider(FakeProvider.of(new FakeBackend(0))).open()) {
      Device device = host.defaultDevice();
      try (DeviceBuffer buffer = holding(device.allocate(8), new byte[8])) {
        assertThat(device.statistics().bytesInUse(buffer.kind())).isEqualTo(8);
        assertThat(device.statistics().toString()).contains("buffers=1", "bytesToDevice=0");
      }
      try (DeviceBuffer buffer = device.defaultStream().allocate(8)) {
        assertThat(device.statistics().bytesInUse(buffer.kind())).isEqualTo(8);
      }
      assertThat(device.statistics().bytesInUse(MemoryKind.HOST)).isZero();
    }
  }
}
