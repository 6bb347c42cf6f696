package io.accelerator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.BackgroundCall.ThreadKind;
import io.accelerator.testing.FakeBackendFixture;
import io.accelerator.testing.FakeStreamGate;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link Accelerator#close(Duration)}. The backend notes any free under queued work. */
class TimedCloseTest extends FakeBackendFixture {
  private static final Duration SHORT = Duration.ofMillis(5);

  @ParameterizedTest
  @MethodSource(EVERY_THREAD_KIND)
  void workThatEndsInTimeIsWaitedForEvenByAnInterruptedThread(ThreadKind threadKind) {
    DeviceStream stream = device().createStream();
    FakeStreamGate gate = hold(stream);
    stream.fill(device().allocate(8), (byte) 1);
    List<CompletableFuture<Void>> futures = List.of(stream.whenDone(), accelerator().whenClosed());

    BackgroundCall closing =
        BackgroundCall.start(
                threadKind,
                () -> {
                  Thread.currentThread().interrupt();
                  assertThat(accelerator().close(ChronoUnit.FOREVER.getDuration())).isTrue();
                  assertThat(Thread.interrupted()).isTrue();
                })
            .assertWaits();
    assertThat(accelerator().isOpen()).isFalse();
    gate.open();
    closing.join();
    assertThat(futures).allSatisfy(future -> assertThat(future).isCompleted());
    assertThat(backend.closes()).isEqualTo(1);
    assertThat(accelerator().close(Duration.ZERO)).isTrue();
  }

  @Test
  void workThatHangsIsAbandonedAndListedUntilTheNextClose() {
    builder.set("accelerator.leaks", "fail");
    DeviceBuffer used = device().allocate(8);
    DeviceStream stream = device().createStream();
    DeviceStream idle = device().createStream();
    FakeStreamGate gate = hold(stream);
    stream.fill(used, (byte) 1);
    List<CompletableFuture<Void>> futures = List.of(stream.whenDone(), accelerator().whenClosed());
    CompletableFuture<?> lost = device().whenLost();

    assertThat(accelerator().close(SHORT)).isFalse();
    assertThat(logs.warnings())
        .singleElement()
        .asString()
        .contains("did not close within 5 ms", used.toString(), stream.toString())
        .doesNotContain(idle.toString());
    futures.forEach(future -> assertFails(Kind.BUSY, () -> BackgroundCall.join(future)));
    assertThat(lost.handle((value, failure) -> failure).join()).isNotNull();
    assertThatIllegalStateException().isThrownBy(() -> used.fill((byte) 2));
    used.close();
    stream.close();
    gate.open();
    assertThat(backend.count("memRelease")).isZero();

    assertThat(accelerator().close(BackgroundCall.DEADLINE)).isTrue();
    assertThat(backend.count("memRelease")).isEqualTo(1);
    assertThat(accelerator().whenClosed()).isCompleted();
  }

  @Test
  void anotherThreadsCloseMayFinishWhileThisOneIsGivingUp() {
    CompletableFuture<Void> closed = accelerator().whenClosed();
    CompletableFuture<Void> otherReturned = new CompletableFuture<>();
    Runnable letTheOtherFinish =
        () -> {
          backend.openGates();
          BackgroundCall.join(closed);
          // Ends before the timed close gives up, which would fail the future and hide a hang.
          otherReturned.completeOnTimeout(null, 200, TimeUnit.MILLISECONDS).join();
        };
    accelerator().wrapHost(ByteBuffer.allocateDirect(8), letTheOtherFinish);
    DeviceBuffer pooled = device().createPool(256).allocate(8);
    DeviceStream stream = device().createStream();
    hold(stream);
    stream.fill(pooled, (byte) 1);
    CompletableFuture<Void> released = pooled.closeAsync();
    BackgroundCall other =
        BackgroundCall.blocked(
            () -> {
              accelerator().close();
              otherReturned.complete(null);
            });

    boolean unused = accelerator().close(Duration.ZERO); // Either thread may be the first.
    other.join();
    assertThat(released).isDone();
  }

  @Test
  void aLaterCloseDoesNotHangOnAbandonedWork() {
    hold(device().createStream());
    assertThat(accelerator().close(Duration.ZERO)).isFalse();

    BackgroundCall.start(accelerator()::close).join();
    assertThat(logs.warnings()).hasSize(2);
    assertThat(backend.closes()).isZero();
  }

  @Test
  void onlyWhatNeedsNoWaitIsReleased() {
    List<String> released = new CopyOnWriteArrayList<>();
    DeviceBuffer unused = device().allocate(16);
    DeviceBuffer used = device().wrap(unused.address(), 8, () -> released.add("used"));
    device().wrap(unused.address() + 8, 8, () -> released.add("unused"));
    otherDevice().allocate(8);
    DeviceStream stream = device().createStream();
    hold(stream);
    stream.fill(used, (byte) 1);

    assertThat(accelerator().close(SHORT)).isFalse();
    BackgroundCall.eventually(() -> backend.count("memRelease") > 0);
    assertThat(backend.calls("memRelease")).allMatch(call -> call.device() == 1);
    assertThat(released).containsExactly("unused");
  }

  @Test
  void memoryIsKeptExactlyIfANewerWrapperOfItIsKept() {
    Random random = new Random(15);
    HostBuffer memory = device().allocatePinned(4096);
    DeviceStream stream = device().createStream();
    hold(stream);
    Set<Integer> released = ConcurrentHashMap.newKeySet();
    List<int[]> wrappers = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      int number = i;
      int start = random.nextInt(4000);
      int size = 1 + random.nextInt(60);
      int busy = random.nextInt(4);
      HostBuffer wrapper =
          accelerator().wrapHost(memory.address() + start, size, () -> released.add(number));
      if (busy == 0) {
        stream.keepAlive(wrapper);
      }
      wrappers.add(new int[] {start, start + size, busy});
    }
    BitSet kept = new BitSet();
    Set<Integer> expected = new HashSet<>();
    for (int i = wrappers.size() - 1; i >= 0; i--) {
      int[] wrapper = wrappers.get(i);
      if (wrapper[2] == 0 || !kept.get(wrapper[0], wrapper[1]).isEmpty()) {
        kept.set(wrapper[0], wrapper[1]);
      } else {
        expected.add(i);
      }
    }

    assertThat(accelerator().close(SHORT)).isFalse();
    assertThat(released).isNotEmpty().isEqualTo(expected);
  }

  @Test
  void aPoolsWaitersAreWokenAndItsMemoryIsKept() {
    BufferPool<DeviceBuffer> pool = device().createPool(256);
    DeviceStream stream = device().createStream();
    hold(stream);
    stream.fill(pool.allocate(256), (byte) 1);
    BackgroundCall.Action waits =
        () ->
            assertThatIllegalStateException()
                .isThrownBy(() -> pool.allocate(256, Duration.ofDays(1)));
    List<BackgroundCall> waiters =
        List.of(BackgroundCall.blocked(waits), BackgroundCall.blocked(waits));

    assertThat(accelerator().close(SHORT)).isFalse();
    waiters.forEach(BackgroundCall::join);
    pool.close();
    assertThat(backend.count("memRelease")).isZero();
  }

  @Test
  void aCallThatIsStuckInTheDriverDoesNotHoldTheCaller() {
    DeviceBuffer older = device().allocate(8);
    device().allocate(8);
    CompletableFuture<Void> driver = new CompletableFuture<>();
    backend.beforeNext("memRelease", driver::join);

    assertThat(accelerator().close(Duration.ZERO)).isFalse();
    assertThat(logs.warnings()).singleElement().asString().contains(older.toString());
    driver.complete(null);
    assertThat(accelerator().close(BackgroundCall.DEADLINE)).isTrue();
  }

  @Test
  void aLaunchThatDoesNotReturnKeepsAllDeviceMemory() {
    DeviceBuffer buffer = device().allocate(8);
    DeviceStream stream = device().createStream();
    CompletableFuture<Void> goOn = new CompletableFuture<>();
    BackgroundCall launching =
        BackgroundCall.blocked(() -> stream.submit(List.of(buffer), nativeStream -> goOn.join()));

    assertThat(accelerator().close(SHORT)).isFalse();
    assertThat(backend.count("memRelease")).isZero();
    goOn.complete(null);
    launching.join();
  }

  @Test
  void leaksAreReportedAndAReleaseActionMayCloseAgain() {
    builder.set("accelerator.leaks", "fail");
    Accelerator accelerator = accelerator();
    List<Boolean> inner = new ArrayList<>();
    HostBuffer memory = accelerator.allocateHost(8);
    accelerator.wrapHost(memory.address(), 8, () -> inner.add(accelerator.close(SHORT)));

    assertThatIllegalStateException()
        .isThrownBy(() -> accelerator.close(BackgroundCall.DEADLINE))
        .withMessageContaining("2 resources still open");
    assertThat(inner).containsExactly(false);
  }

  @Test
  void aLostDeviceHasNoWorkToWaitFor() {
    hold(device().createStream());
    backend.device(0).lose();

    assertThat(accelerator().close(BackgroundCall.DEADLINE)).isTrue();
  }

  @Test
  void aNegativeTimeoutClosesNothing() {
    Accelerator accelerator = accelerator();

    assertRefused(IllegalArgumentException.class, () -> accelerator.close(Duration.ofNanos(-1)));
    assertThat(accelerator.isOpen()).isTrue();
  }
}
