package io.accelerator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.Capability;
import io.accelerator.model.IpcHandle;
import io.accelerator.model.MemoryKind;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.FakeBackend;
import io.accelerator.testing.FakeBackendFixture;
import io.accelerator.testing.FakeProvider;
import io.accelerator.testing.FakeStreamGate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A pool's memory. {@link BufferPoolWaitTest} covers waiting and the spill hook. */
class BufferPoolTest extends FakeBackendFixture {
  private static final int MIB = 1 << 20;

  @Test
  void aWarmPoolCallsNoDriver() {
    BufferPool<DeviceBuffer> pool = device().createPool(64 * MIB);
    assertThat(pool.bytesReserved()).isZero();
    pool.allocate(MIB).close();
    backend.forgetCalls();

    DeviceBuffer first = pool.allocate(1000);
    DeviceBuffer second = pool.allocate(1);
    assertThat(second.address() - first.address()).isEqualTo(1024);
    assertThat(first.size()).isEqualTo(1000);
    assertThat(pool.bytesInUse()).isEqualTo(1280);
    first.close();
    first.close();
    second.close();

    assertThat(backend.calls()).isEmpty();
    assertThat(List.of(pool.bytesInUse(), pool.peakBytes(), pool.bytesReserved(), pool.limit()))
        .containsExactly(0L, 1L * MIB, 1L * MIB, 64L * MIB);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 255, 1000, MIB, 3 * MIB + 77})
  void theWholeLimitCanBeHadOnceAllIsClosed(long limit) throws Exception {
    try (Accelerator none = Accelerator.builder().provider(noDevices()).open()) {
      for (Device device : List.of(device(), none.defaultDevice())) {
        for (BufferPool<?> pool :
            List.of(device.createPool(limit), device.createPinnedPool(limit))) {
          MemoryBuffer small = pool.allocate(1);
          MemoryBuffer rest = pool.allocate(Math.max(0, limit - 256));
          assertThat(pool.bytesInUse()).isEqualTo(limit);
          assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(1))
              .hasMessageContaining(limit + " of its limit of " + limit + " bytes are in use");
          small.close();
          rest.close();

          MemoryBuffer whole = pool.allocate(limit, BackgroundCall.DEADLINE);
          assertThat(whole.address() % 256).isZero();
          assertSameBytes(read(holding(whole, randomBytes((int) limit))), randomBytes((int) limit));
          assertThat(pool.bytesReserved()).isEqualTo(limit);
          pool.close();
          assertThat(pool.bytesReserved()).isZero();
        }
      }
    }
  }

  private static FakeProvider noDevices() {
    return FakeProvider.of(new FakeBackend(0));
  }

  @Test
  void manyBuffersNeedFewSlabs() {
    BufferPool<DeviceBuffer> pool = device().createPool(3000 * 768);
    List<DeviceBuffer> all = Stream.generate(() -> pool.allocate(700)).limit(3000).toList();

    assertThat(backend.count("memAlloc")).isLessThan(50);
    all.subList(1, 3000).forEach(DeviceBuffer::close);
    pool.trim();
    assertThat(pool.bytesReserved()).isEqualTo(768);
  }

  @Test
  void badInputIsRefusedAtOnce() {
    BufferPool<DeviceBuffer> pool = device().createPool(MIB);
    pool.onExhausted(size -> assertThat(size).as("the hook's call").isNegative());
    assertRefused(IllegalArgumentException.class, () -> device().createPool(-1));
    assertRefused(IllegalArgumentException.class, () -> device().createPinnedPool(-1));
    assertRefused(IllegalArgumentException.class, () -> pool.allocate(-1));
    assertRefused(IllegalArgumentException.class, () -> pool.allocate(1, Duration.ofNanos(-1)));
    assertRefused(NullPointerException.class, () -> pool.allocate(1, null));
    assertRefused(NullPointerException.class, () -> pool.onExhausted(null));
    assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(MIB + 1, Duration.ofDays(1)));
    BufferPool<DeviceBuffer> endless = device().createPool(Long.MAX_VALUE);
    assertFails(Kind.OUT_OF_MEMORY, () -> endless.allocate(Long.MAX_VALUE, Duration.ofDays(1)));
    assertThat(endless.allocate(1).size()).isOne();
  }

  @Test
  void anEmptyBufferTakesNothing() {
    BufferPool<DeviceBuffer> pool = device().createPool(0);
    DeviceBuffer empty = pool.allocate(0);

    assertThat(empty.address()).isZero();
    assertThat(backend.count("memAlloc")).isZero();
    pool.close();
    assertThat(empty.isOpen()).isFalse();
  }

  @Test
  void buffersHaveTheKindThatPlainOnesHave() {
    DeviceBuffer buffer = otherDevice().createPool(MIB).allocate(8);

    assertThat(buffer.device()).isSameAs(otherDevice());
    assertThat(accelerator().checkAddress(buffer.address()).deviceIndex()).isOne();
    assertThat(buffer.kind()).isEqualTo(MemoryKind.DEVICE);
    assertThat(buffer.slice(1, 1).retain().isPooled()).isTrue();
    assertThat(device().allocate(8).isPooled()).isFalse();
    assertThat(device().createPinnedPool(MIB).allocate(8).kind()).isEqualTo(MemoryKind.PINNED);
  }

  @Test
  void memoryGoesBackBehindTheWorkOfEveryStream() {
    BufferPool<DeviceBuffer> pool = device().createPool(256);
    DeviceStream first = device().createStream();
    DeviceStream second = otherDevice().createStream();
    FakeStreamGate firstGate = hold(first);
    FakeStreamGate secondGate = hold(second);
    DeviceBuffer buffer = pool.allocate(256);
    first.fill(buffer.slice(0, 128), (byte) 1);
    second.fill(buffer.slice(128, 128), (byte) 1);

    buffer.close();
    assertThat(pool.bytesInUse()).isZero();
    hold(first); // Work queued after the close does not keep the memory.
    firstGate.open();
    assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(1, Duration.ZERO))
        .hasMessageContaining("256 wait for queued work");
    BackgroundCall next =
        BackgroundCall.blocked(() -> assertSameBytes(peek(pool.allocate(256)), filled(256, 1)));
    secondGate.open();
    next.join();
  }

  @Test
  void buffersOfOneLaunchShareAnEvent() {
    BufferPool<DeviceBuffer> pool = device().createPool(MIB);
    DeviceStream stream = device().createStream();
    hold(stream);
    DeviceBuffer[] all =
        Stream.generate(() -> pool.allocate(8)).limit(500).toArray(DeviceBuffer[]::new);
    stream.keepAlive(all);

    List.of(all).forEach(DeviceBuffer::close);
    assertThat(backend.count("recordEvent")).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"queryStream", "createEvent", "recordEvent", "queryEvent"})
  void aRefusedCallNeitherLosesMemoryNorFreesItEarly(String call) {
    BufferPool<DeviceBuffer> pool = device().createPool(256);
    DeviceStream stream = device().createStream();
    FakeStreamGate gate = hold(stream);
    DeviceBuffer buffer = pool.allocate(256);
    stream.fill(buffer, (byte) 1);
    backend.failNext(call, Kind.BUSY);

    buffer.close();
    assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(1, Duration.ZERO));
    gate.open();
    assertSameBytes(peek(pool.allocate(256)), filled(256, 1));
  }

  @Test
  void aRetainedViewKeepsTheBlock() {
    BufferPool<DeviceBuffer> pool = device().createPool(256);
    DeviceBuffer buffer = pool.allocate(256);
    DeviceBuffer retained = buffer.retain();

    buffer.close();
    assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(1));
    retained.close();
    assertThat(pool.allocate(256).isOpen()).isTrue();
  }

  @Test
  void aRegistrationEndsBehindItsWork() {
    backend.capabilities.remove(Capability.PINNED_MEMORY);
    BufferPool<HostBuffer> pool = device().createPinnedPool(4096);
    HostBuffer buffer = pool.allocate(4096);
    assertThat(buffer.kind()).isEqualTo(MemoryKind.HOST);
    HostBuffer pinned = device().register(buffer);
    DeviceBuffer source = onDevice(randomBytes(4096));
    DeviceStream stream = device().createStream();
    FakeStreamGate gate = hold(stream);
    stream.copy(source, pinned);

    buffer.close();
    assertThat(pinned.isOpen()).isFalse();
    assertThat(backend.count("hostUnregister")).isZero();
    gate.open();
    assertSameBytes(read(pool.allocate(4096)), randomBytes(4096));
    assertThat(backend.count("hostUnregister")).isOne();
  }

  @Test
  void neighboursCanBeExportedAndWrapped() {
    BufferPool<DeviceBuffer> pool = device().createPool(MIB);
    DeviceBuffer first = pool.allocate(300);
    DeviceBuffer second = holding(pool.allocate(300), randomBytes(300));
    IpcHandle stale = first.ipcHandle();
    IpcHandle handle = second.ipcHandle();

    first.close();
    assertSameBytes(read(device().openIpc(handle)), randomBytes(300));
    assertSameBytes(read(device().wrap(second.address(), 300)), randomBytes(300));
    assertThatThrownBy(() -> device().openIpc(stale)).hasMessageContaining("no open buffer");
  }

  @Test
  void aDriverThatRefusesASlabIsAskedForLess() {
    backend.largestAllocation = 4096;
    BufferPool<DeviceBuffer> pool = device().createPool(MIB);

    DeviceBuffer buffer = pool.allocate(3000);
    assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(5000))
        .hasMessageContaining("The driver refused more");
    buffer.close();
    assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(5000));
    assertThat(pool.bytesReserved()).as("after making room for the driver").isZero();
    backend.failNext("memAlloc", Kind.DRIVER);
    assertFails(Kind.DRIVER, () -> pool.allocate(1));
    assertThat(pool.allocate(4096).size()).isEqualTo(4096);
  }

  @Test
  void aSmallerSlabLeavesNothingOverForEqualBuffers() {
    backend.largestAllocation = 4096;
    BufferPool<DeviceBuffer> pool = device().createPool(MIB);

    for (int i = 0; i < 4; i++) {
      pool.allocate(3072);
    }
    assertThat(pool.bytesReserved()).isEqualTo(pool.bytesInUse());
  }

  @Test
  void closingClosesTheBuffersAndWaitsForTheirWork() {
    BufferPool<DeviceBuffer> pool = device().createPool(64 * MIB);
    DeviceStream stream = device().createStream();
    FakeStreamGate gate = hold(stream);
    List<DeviceBuffer> buffers = new ArrayList<>(List.of(pool.allocate(8), pool.allocate(8)));
    stream.fill(buffers.get(0), (byte) 1);

    BackgroundCall closing = BackgroundCall.blocked(pool::close);
    assertThat(buffers).noneMatch(DeviceBuffer::isOpen);
    assertThatThrownBy(() -> pool.allocate(0)).hasMessageContaining("it is closed");
    assertThat(backend.count("memRelease")).isZero();
    gate.open();
    closing.join();
    buffers.forEach(DeviceBuffer::close);
    pool.close();
    assertThat(backend.memory.allocatedBytes(MemoryKind.DEVICE)).isZero();
  }

  @Test
  void theLeakReportNamesThePoolAndItsOpenBuffers() {
    builder.set("accelerator.leaks", "fail");
    BufferPool<DeviceBuffer> pool = device().createPool(MIB);
    pool.allocate(7).close();
    pool.allocate(9);

    assertThatThrownBy(accelerator()::close)
        .hasMessageContainingAll(
            "2 resources", "pool #1, up to 1048576 bytes of DEVICE", "pooled buffer #3, 9 bytes");
  }
}
