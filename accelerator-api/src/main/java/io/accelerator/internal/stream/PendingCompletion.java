package io.accelerator.internal.stream;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.device.Refusals;
import io.accelerator.internal.device.StreamCalls;
import io.accelerator.internal.util.CallbackExecutor;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One recording of a native event, and the futures that wait for it. It finishes once: when the
 * event is done, when querying it fails, or when its last future is cancelled.
 */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are meant to compare by identity.
final class PendingCompletion {
  /**
   * Gives back the native handles that the completion used. It runs before any future completes.
   */
  interface OnFinish {
    void run(boolean reached);

    /** Returns whether the handles stay in use until the event is done, even with no future. */
    default boolean mustBeReached() {
      return false;
    }
  }

  private static final long RETRY_NANOS = 1_000_000;
  private static final AtomicLong IDS = new AtomicLong();

  /** The order in which the completions of one stream are expected to finish. */
  static final Comparator<PendingCompletion> RECORDING_ORDER =
      Comparator.<PendingCompletion>comparingLong(c -> c.recording).thenComparingLong(c -> c.id);

  /** Identifies the stream that the event was recorded on. */
  final Object stream;

  /** Completes one of the futures, and runs its callbacks. */
  final Runnable completeOneFuture = this::completeOneFuture;

  private final long recording;
  private final long id = IDS.incrementAndGet();
  private final StreamCalls calls;
  private final CallbackExecutor executor;
  private final Set<WorkFuture> futures = new LinkedHashSet<>(2);
  private final AtomicBoolean queriedByWaiter = new AtomicBoolean();
  private volatile boolean retired;
  private long event;
  private OnFinish onFinish;
  private boolean abandoned;
  private boolean finished;
  private boolean reached;
  private @Nullable Throwable failure;
  private long refusedSince;

  /**
   * Makes a completion with no future yet.
   *
   * @param stream the counter of the stream that the event was recorded on, if that is known
   * @param recording the number that the counter gave the recording
   */
  PendingCompletion(
      CheckedDevice device,
      long event,
      OnFinish onFinish,
      @Nullable SubmissionCounter stream,
      long recording) {
    this.calls = device.calls();
    this.executor = device.workers().callbackExecutor();
    this.event = event;
    this.onFinish = onFinish;
    this.stream = stream == null ? new Object() : stream;
    this.recording = recording;
  }

  /** Adds a future, or returns false if the completion has finished. */
  synchronized boolean tryAdd(WorkFuture future) {
    abandoned = false;
    return !finished && futures.add(future);
  }

  /** Drops a future that is done. */
  synchronized void drop(WorkFuture future) {
    futures.remove(future);
    abandoned = futures.isEmpty();
  }

  /** Finishes the completion if all its futures were cancelled, and returns whether it did. */
  synchronized boolean tryFinishAbandoned() {
    return abandoned && !onFinish.mustBeReached() && tryFinish();
  }

  /** Returns false if the completion had finished already. */
  synchronized boolean tryFinish() {
    boolean first = !finished;
    finished = true;
    return first;
  }

  /**
   * Switches to an event with the same recording, or returns false if the completion has finished.
   * After a switch the old action never runs.
   */
  synchronized boolean trySwitchEvent(long newEvent, OnFinish newOnFinish) {
    if (!finished) {
      event = newEvent;
      onFinish = newOnFinish;
    }
    return !finished;
  }

  synchronized boolean isFinished() {
    return finished;
  }

  /** Queries the event, and returns whether that has finished the completion. */
  synchronized boolean poll() {
    if (finished) {
      return false;
    }
    try {
      reached = calls.queryEvent(event);
      finished = reached;
      refusedSince = 0;
    } catch (RuntimeException | Error e) {
      long now = System.nanoTime();
      refusedSince = refusedSince == 0 ? now : refusedSince;
      if (!isWorthRetrying(e) || now - refusedSince > Refusals.patienceNanos()) {
        failure = e;
        finished = true;
      }
    }
    return finished;
  }

  private boolean isWorthRetrying(Throwable e) {
    return e instanceof AcceleratorException known
        ? known.kind() == Kind.BUSY
            || (known.kind() != Kind.DEVICE_LOST && onFinish.mustBeReached())
        : e instanceof OutOfMemoryError;
  }

  void runOnFinish() {
    try {
      onFinish.run(reached);
    } finally {
      retired = true;
    }
  }

  /** Returns whether it has finished and its handles are back, so that its futures may complete. */
  boolean isRetired() {
    return retired;
  }

  /** Lets one waiter query the event in the poller's place, until {@link #stopQuerying}. */
  boolean tryStartQuerying() {
    return queriedByWaiter.compareAndSet(false, true);
  }

  void stopQuerying() {
    queriedByWaiter.set(false);
  }

  boolean isQueriedByWaiter() {
    return queriedByWaiter.get();
  }

  synchronized int futureCount() {
    return futures.size();
  }

  private void completeOneFuture() {
    WorkFuture future = null;
    while (true) {
      try {
        future = future == null ? takeFuture() : future;
        if (future != null) {
          deliver(future);
        }
        return;
      } catch (OutOfMemoryError heapIsFull) {
        LockSupport.parkNanos(RETRY_NANOS);
      }
    }
  }

  private void deliver(WorkFuture future) {
    if (future.usesExecutor) {
      executor.handOver(() -> complete(future));
    } else {
      complete(future);
    }
  }

  /** Gives a future the outcome, on the calling thread. The completion is retired. */
  void complete(WorkFuture future) {
    if (failure == null) {
      future.complete(null);
    } else {
      future.completeExceptionally(failure);
    }
  }

  private synchronized @Nullable WorkFuture takeFuture() {
    WorkFuture first = futures.isEmpty() ? null : futures.iterator().next();
    futures.remove(first);
    return first;
  }
}
