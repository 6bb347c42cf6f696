package io.accelerator.internal.stream;

import io.accelerator.internal.host.WorkerPools;
import io.accelerator.internal.util.Log;
import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Spin;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Completes the futures of one accelerator. A future takes these steps:
 *
 * <ol>
 *   <li>A stream or an event passes a {@link PendingCompletion} to {@link #start}.
 *   <li>One thread queries the events, as the {@link PollSchedule} says. It runs only while there
 *       are some, and outlasts a full heap.
 *   <li>When an event is done or its query fails, that thread gives back the completion's native
 *       handles. If the last future is cancelled first, the cancelling thread does.
 *   <li>Each future is completed on a callback thread, so that a slow callback does not stop the
 *       polling. That thread passes it on to the user's executor, if there is one.
 * </ol>
 *
 * <p>A thread that waits for a future with no callbacks takes over steps 2 to 4 for as long as it
 * may {@link Spin}.
 */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are meant to compare by identity.
public final class CompletionPoller {
  private static final long RETRY_NANOS = 1_000_000;

  private final WorkerPools workers;
  private final Executor thread;
  private final PollSchedule schedule = new PollSchedule();
  private final Set<WorkFuture> futures = ConcurrentHashMap.newKeySet();

  /** The completions that are being made, or whose handles have not been given back. */
  private int outstanding;

  private boolean polling;
  private volatile @Nullable Thread pollingThread;

  /** What the polling thread has still to hand to callback threads: a task, and how many times. */
  private @Nullable Runnable delivery;

  private int deliveriesLeft;

  public CompletionPoller(WorkerPools workers) {
    this.workers = workers;
    this.thread = workers.newSingleThread("poller");
  }

  /**
   * Makes a completion, polls it, and returns its first future. The thread is started first, so
   * that there is nothing to undo if it cannot be.
   *
   * @param forUser false if the library itself waits for the future, and so must not depend on the
   *     user's executor
   */
  CompletableFuture<Void> start(Supplier<PendingCompletion> make, boolean forUser) {
    reserve();
    PendingCompletion completion = null;
    try {
      completion = make.get();
      CompletableFuture<Void> future = Objects.requireNonNull(tryJoin(completion, forUser));
      if (schedule.add(completion)) {
        LockSupport.unpark(pollingThread);
      }
      return future;
    } catch (RuntimeException | Error e) {
      if (completion == null) {
        unreserve();
      } else if (completion.tryFinish()) {
        retire(completion);
        completion.completeOneFuture.run(); // Nobody has it, but closing would wait for it.
      }
      throw e;
    }
  }

  /** Returns one more future of a completion, or null if that has finished. */
  @Nullable CompletableFuture<Void> tryJoin(PendingCompletion completion, boolean forUser) {
    WorkFuture future = new WorkFuture(forUser && workers.callbackExecutor().isSet());
    future.attach(
        nanos -> queryAsWaiter(completion, future, nanos), () -> forget(completion, future));
    if (!completion.tryAdd(future)) {
      return null;
    }
    futures.add(future);
    if (future.isDone()) {
      futures.remove(future);
    }
    return future;
  }

  private void forget(PendingCompletion completion, WorkFuture future) {
    completion.drop(future);
    retireIfAbandoned(completion);
    futures.remove(future);
  }

  private void queryAsWaiter(PendingCompletion completion, WorkFuture future, long nanos) {
    if (!Spin.tryEnter()) {
      return;
    }
    try {
      if (completion.tryStartQuerying()) {
        try {
          Spin.until(() -> future.isDone() || queryOnce(completion, future), nanos);
        } finally {
          completion.stopQuerying();
        }
      }
    } finally {
      Spin.leave();
    }
  }

  /** Returns whether the completion is retired, by this call or by another thread. */
  private boolean queryOnce(PendingCompletion completion, WorkFuture own) {
    boolean finishedHere = completion.poll();
    if (finishedHere) {
      retire(completion);
    } else if (!completion.isRetired()) {
      return false;
    }
    try {
      if (own.mayCompleteOnWaiter()) {
        completion.complete(own);
      }
    } finally {
      for (int left = finishedHere ? completion.futureCount() : 0; left > 0; left--) {
        workers.runOnCallbackThread(completion.completeOneFuture);
      }
    }
    return true;
  }

  /** Gives back a completion's handles if its futures are all cancelled, and it allows that. */
  void retireIfAbandoned(PendingCompletion completion) {
    if (completion.tryFinishAbandoned()) {
      retire(completion);
    }
  }

  private synchronized void reserve() {
    if (!polling) {
      thread.execute(this::pollUntilIdle);
      polling = true;
    }
    outstanding++;
  }

  private synchronized void unreserve() {
    outstanding--;
  }

  /** Gives back the handles of a completion that the caller has finished. */
  private void retire(PendingCompletion completion) {
    try {
      schedule.remove(completion);
      completion.runOnFinish();
    } catch (RuntimeException | Error e) {
      Log.warnIfPossible("Releasing a future's event failed. The clean-up goes on.", e);
    } finally {
      unreserve();
    }
  }

  /** Waits until every completion has finished, and has given back its native handles. */
  public void drain() {
    // Where no other thread could start, a callback runs on the polling thread.
    while (Thread.currentThread().equals(pollingThread) && hasWork()) {
      step();
    }
    Poll.until(this::allHandlesAreBack);
  }

  /** Returns whether each future is done, though its callbacks may still run. */
  public boolean areFuturesDone() {
    return futures.stream().allMatch(WorkFuture::isDone);
  }

  /** Fails every pending future. Like cancelling, that gives back what was kept for them. */
  public void failFutures(Throwable failure) {
    for (WorkFuture future : futures) {
      Runnable fail = () -> future.completeExceptionally(failure);
      if (future.usesExecutor) {
        workers.runCallback(fail);
      } else {
        workers.runOnCallbackThread(fail);
      }
    }
  }

  /** Returns whether {@link #drain} would not wait. */
  public synchronized boolean allHandlesAreBack() {
    return outstanding == 0;
  }

  private boolean hasWork() {
    return delivery != null || !allHandlesAreBack();
  }

  private void pollUntilIdle() {
    pollingThread = Thread.currentThread();
    schedule.noteActivity();
    while (schedule.expectsArrival() || !tryStop()) {
      step();
    }
  }

  private synchronized boolean tryStop() {
    if (hasWork()) {
      return false;
    }
    schedule.clear();
    pollingThread = null;
    polling = false;
    return true;
  }

  private void step() {
    Thread.interrupted(); // A set interrupt status would turn each pause into a spin.
    try {
      Runnable task = delivery;
      if (task != null) {
        delivery = --deliveriesLeft > 0 ? task : null;
        workers.runOnCallbackThread(task);
        return;
      }
      PendingCompletion finished = schedule.pollNext();
      if (finished != null) {
        deliveriesLeft = finished.futureCount();
        delivery = deliveriesLeft > 0 ? finished.completeOneFuture : null;
        retire(finished);
      }
    } catch (OutOfMemoryError heapIsFull) {
      LockSupport.parkNanos(RETRY_NANOS);
    }
  }
}
