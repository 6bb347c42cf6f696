package io.accelerator.internal.startup;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.device.Refusals;
import io.accelerator.internal.lifetime.CloseGuard;
import io.accelerator.internal.lifetime.Resource;
import io.accelerator.internal.lifetime.ResourceRegistry;
import io.accelerator.internal.memory.MemoryOwner;
import io.accelerator.internal.stream.CompletionPoller;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.stream.EventState;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Threads;
import io.accelerator.internal.util.Uninterruptibly;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to close an accelerator within a time limit. Any driver call may get stuck, so a
 * thread of its own makes them all, and the caller only waits for that thread.
 *
 * <ol>
 *   <li>Refuse new use of every resource.
 *   <li>Poll until no call is in progress and no stream has work. Nothing is freed meanwhile, since
 *       a driver's free waits for the whole device and cannot be called off.
 *   <li>If that happens in time, close as usual. Otherwise release only what needs no wait.
 *   <li>Once the caller has given up, stop before the next resource.
 * </ol>
 */
final class TimedClose {
  /** How much longer than its limit the caller waits for step 3. */
  private static final Duration RELEASE_TIME = Duration.ofMillis(500);

  /** The poller may see the end of the work somewhat later than this class does. */
  private static final Duration POLLER_TIME = Duration.ofMillis(100);

  private final CloseGuard guard;
  private final ResourceRegistry registry;
  private final CompletionPoller poller;
  private final Duration limit;
  private final long start = System.nanoTime();
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile boolean givenUp;
  private volatile @Nullable Throwable failure;

  TimedClose(CloseGuard guard, ResourceRegistry registry, CompletionPoller poller, Duration limit) {
    this.guard = guard;
    this.registry = registry;
    this.poller = poller;
    this.limit = Duration.ofNanos(TimeUnit.NANOSECONDS.convert(limit)); // So that adding is safe.
  }

  /**
   * Makes the attempt, and returns when it has ended or the time is up.
   *
   * @param close closes as usual, and runs its argument before each resource, which throws to stop
   */
  void run(ThreadFactory threads, Consumer<Runnable> close) {
    guard.markClosed();
    threads.newThread(() -> attempt(close)).start();
    Uninterruptibly.await(
        timeLeft().plus(RELEASE_TIME), nanos -> ended.await(nanos, TimeUnit.NANOSECONDS));
    Throwable thrown = failure;
    givenUp = true;
    if (thrown != null && !Refusals.isBusy(thrown)) {
      throw Threads.rethrow(thrown);
    }
  }

  private void attempt(Consumer<Runnable> close) {
    try {
      registry.refuseUse();
      List<StreamState> busy = streams();
      if (Poll.until(() -> isQuiet(busy), timeLeft())
          || (busy.isEmpty() && Poll.until(() -> isQuiet(busy), POLLER_TIME))) {
        close.accept(this::requireTime);
      } else {
        registry.abandon();
        releaseWhatNeedsNoWait();
      }
    } catch (InterruptedException | RuntimeException | Error e) {
      failure = e;
    } finally {
      ended.countDown();
    }
  }

  /** Also drops the streams that are idle, since no call can give them new work. */
  private boolean isQuiet(List<StreamState> busy) {
    if (!guard.isDrained()) {
      return false;
    }
    busy.removeIf(stream -> !stream.mayHaveWork());
    return busy.isEmpty() && poller.allHandlesAreBack();
  }

  private void releaseWhatNeedsNoWait() {
    boolean callsHaveEnded = guard.isDrained();
    Set<StreamState> busy =
        streams().stream().filter(StreamState::mayHaveWork).collect(Collectors.toSet());
    Set<CheckedDevice> busyDevices =
        busy.stream().map(StreamState::device).collect(Collectors.toSet());
    Predicate<DeviceState> isIdle =
        device -> callsHaveEnded && !busyDevices.contains(device.checked());
    // A wrapper is newer than the buffer whose address it borrowed, and keeps that buffer too.
    AddressRanges kept = new AddressRanges();
    registry.releaseIf(
        (resource, inUse) -> {
          requireTime();
          if (resource instanceof MemoryOwner memory) {
            MemoryOwner.Extent extent = memory.extent();
            if (!inUse
                && memory.isReleasableAtOnce(isIdle)
                && !kept.overlaps(extent.address(), extent.size())) {
              return true;
            }
            kept.add(extent.address(), extent.size());
            return false;
          }
          return resource instanceof StreamState stream
              ? !busy.contains(stream)
              : resource instanceof EventState && !inUse;
        });
  }

  private List<StreamState> streams() {
    List<StreamState> streams = new ArrayList<>();
    for (Resource resource : registry.oldestFirst()) {
      if (resource instanceof StreamState stream) {
        streams.add(stream);
      }
    }
    return streams;
  }

  private Duration timeLeft() {
    return limit.minusNanos(System.nanoTime() - start);
  }

  private void requireTime() {
    if (givenUp) {
      throw new CancellationException();
    }
  }
}
