package io.accelerator;

import static io.accelerator.testing.BackgroundCall.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.BackgroundCall.ThreadKind;
import io.accelerator.testing.FakeBackendFixture;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each test starts with a pool that four open buffers fill. */
class BufferPoolWaitTest extends FakeBackendFixture {
  private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();
  private static final int QUARTER = 256;

  private final Queue<DeviceBuffer> cache = new ConcurrentLinkedQueue<>();
  private final List<Long> served = new CopyOnWriteArrayList<>();
  private final List<Long> spills = new CopyOnWriteArrayList<>();
  private BufferPool<DeviceBuffer> pool;

  @BeforeEach
  void fillThePool() {
    pool = device().createPool(4 * QUARTER);
    for (int i = 0; i < 4; i++) {
      cache.add(pool.allocate(QUARTER));
    }
  }

  private BackgroundCall queue(ThreadKind threadKind, long size) {
    int before = pool.waiters();
    BackgroundCall call =
        BackgroundCall.start(
            threadKind,
            () -> {
              try (DeviceBuffer buffer = pool.allocate(size, FOREVER)) {
                served.add(buffer.size());
              }
            });
    eventually(() -> pool.waiters() == before + 1);
    return call;
  }

  private BackgroundCall queue(long size) {
    return queue(ThreadKind.PLATFORM, size);
  }

  @ParameterizedTest
  @MethodSource(EVERY_THREAD_KIND)
  void noSmallRequestPassesALargeOne(ThreadKind threadKind) {
    List<BackgroundCall> calls =
        IntStream.of(1024, 1000, 900, 800).mapToObj(size -> queue(threadKind, size)).toList();

    cache.remove().close();
    assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(1));
    assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(1, Duration.ofMillis(1)))
        .hasMessageContainingAll("768 of its limit of 1024", "4 requests are waiting");
    cache.forEach(DeviceBuffer::close);
    calls.forEach(BackgroundCall::join);
    assertThat(served).containsExactly(1024L, 1000L, 900L, 800L);
    assertThat(pool.waiters()).isZero();
  }

  @ParameterizedTest
  @MethodSource(EVERY_THREAD_KIND)
  void anInterruptedWaiterMakesWayForTheNext(ThreadKind threadKind) {
    BackgroundCall large = queue(threadKind, 1024);
    cache.remove().close();
    BackgroundCall small = queue(threadKind, 1);

    large.interrupt();
    assertThatThrownBy(large::join).hasCauseInstanceOf(InterruptedException.class);
    small.join();
    assertThat(served).containsExactly(1L);
  }

  @Test
  void closingThePoolWakesEveryWaiter() {
    List<BackgroundCall> calls = List.of(queue(1), queue(2), queue(3));

    pool.close();
    calls.forEach(call -> assertThatThrownBy(call::join).hasMessageContaining("it is closed"));
  }

  @Test
  void closingTheAcceleratorWakesEveryWaiterBeforeItsWorkEnds() {
    hold(device().createStream());
    List<BackgroundCall> calls = List.of(queue(1), queue(2), queue(3));

    BackgroundCall closing = BackgroundCall.start(accelerator()::close);
    calls.forEach(call -> assertThatThrownBy(call::join).hasMessageContaining("is closed"));
    backend.openGates();
    closing.join();
  }

  @Test
  void aLossThatNoOtherCallMeetsWakesEveryWaiter() {
    List<BackgroundCall> calls = List.of(queue(1), queue(2), queue(3));

    backend.device(0).lose();
    calls.forEach(call -> assertFails(Kind.DEVICE_LOST, call::join));
    assertFails(Kind.DEVICE_LOST, () -> device().createPool(1));
  }

  @Test
  void theHookRunsForAsLongAsItHelps() {
    pool.onExhausted(
        size -> {
          spills.add(size);
          if (cache.size() > 1) {
            cache.remove().close();
          }
        });

    pool.allocate(500).close();
    assertThat(spills).containsExactly(500L, 500L);
    assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(1000));
    assertThat(spills).containsExactly(500L, 500L, 1000L, 1000L);
  }

  @Test
  void theHookRunsAgainIfAnotherRequestTookWhatItClosed() {
    pool.onExhausted(
        size -> {
          spills.add(size);
          cache.remove().close();
          if (spills.size() == 1) {
            BackgroundCall.start(() -> pool.allocate(QUARTER)).join();
          }
        });

    assertThat(pool.allocate(7).size()).isEqualTo(7);
    assertThat(spills).containsExactly(7L, 7L);
  }

  @Test
  void noRequestTakesWhatAWaitersRepeatedHookCloses() throws Exception {
    List<Integer> waitersDuringHook = new CopyOnWriteArrayList<>();
    pool.onExhausted(
        size -> {
          waitersDuringHook.add(pool.waiters());
          cache.remove().close();
        });

    pool.allocate(3 * QUARTER, FOREVER);
    assertThat(waitersDuringHook).containsExactly(0, 1, 1);
  }

  @Test
  void theHookRunsAgainWhenAWaitersTurnComes() {
    BackgroundCall first = queue(1024);
    pool.onExhausted(
        size -> {
          if (spills.add(size) && spills.size() == 2) {
            cache.remove().close();
          }
        });
    // The waiting request runs the new hook too.
    eventually(() -> spills.size() == 1);
    spills.clear();
    BackgroundCall second = queue(1);

    first.interrupt();
    second.join();
    assertThat(spills).containsExactly(1L, 1L);
  }

  @Test
  void theFirstWaiterSpillsWhatHasBecomeSpillable() {
    Queue<DeviceBuffer> spillable = new ConcurrentLinkedQueue<>();
    pool.onExhausted(size -> spillable.forEach(DeviceBuffer::close));
    BackgroundCall waiter = queue(1);

    spillable.add(cache.remove());
    waiter.join();
    assertThat(served).containsExactly(1L);
  }

  @Test
  @Tag("slow")
  void theRecorderSeesAWaitAndItsFailure(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("pool.jfr");
    try (Recording recording = new Recording()) {
      recording.enable("io.accelerator.PoolWait").withoutThreshold();
      recording.enable("io.accelerator.AllocationFailure");
      recording.start();
      assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(7, Duration.ofMillis(500)));
      recording.dump(file);
    }
    assertThat(RecordingFile.readAllEvents(file))
        .map(event -> event.getEventType().getName())
        .containsExactlyInAnyOrder("io.accelerator.PoolWait", "io.accelerator.AllocationFailure");
  }

  @Test
  void whatTheHookThrowsTheRequestThrows() {
    RuntimeException failure = new RuntimeException("from the hook");
    pool.onExhausted(
        size -> {
          cache.remove().close();
          throw failure;
        });

    assertThatThrownBy(() -> pool.allocate(1, FOREVER)).isSameAs(failure);
    assertThat(pool.waiters()).isZero();
    assertThat(pool.allocate(QUARTER).isOpen()).isTrue();
  }

  @Test
  void aBlockedHookDelaysNobodyElse() {
    CompletableFuture<Void> release = new CompletableFuture<>();
    pool.onExhausted(size -> release.join());
    BackgroundCall spilling = BackgroundCall.blocked(() -> pool.allocate(1024, FOREVER));

    cache.remove().close();
    pool.allocate(1).close();
    pool.close();
    release.complete(null);
    assertThatThrownBy(spilling::join).hasMessageContaining("it is closed");
  }

  @Test
  void theHookMayAllocateFromThePool() throws Exception {
    pool.onExhausted(
        size -> {
          spills.add(size);
          assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(1));
          cache.remove().close();
          pool.allocate(1).close();
        });

    assertThat(pool.allocate(7, FOREVER).size()).isEqualTo(7);
    assertThat(spills).containsExactly(7L);
  }

  @Test
  void aFreeThatHangsDoesNotOutlastTheTimeout() {
    BufferPool<DeviceBuffer> large = device().createPool(4 << 20);
    large.onExhausted(spills::add);
    large.allocate(1).close();
    CompletableFuture<Void> release = new CompletableFuture<>();
    backend.beforeNext("memRelease", release::join);

    assertFails(Kind.OUT_OF_MEMORY, () -> large.allocate(4 << 20, Duration.ofMillis(1)));
    release.complete(null);
    assertThat(large.allocate(4 << 20).isOpen()).isTrue();
    assertThat(spills).isEmpty();
  }
}
