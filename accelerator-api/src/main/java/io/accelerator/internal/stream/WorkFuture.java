package io.accelerator.internal.stream;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The future of some queued work. A thread that waits for it first queries the device itself, which
 * saves the two thread hand-offs from the poller to a callback thread and on to the waiter.
 */
final class WorkFuture extends CompletableFuture<Void> {
  /** Whether it completes on the user's callback executor. */
  final boolean usesExecutor;

  /** Queries for at most so many nanoseconds. Null once done, so that this keeps nothing alive. */
  private volatile @Nullable LongConsumer query;

  WorkFuture(boolean usesExecutor) {
    this.usesExecutor = usesExecutor;
  }

  /** Sets how a waiter queries the device, and what runs once this future is done in any way. */
  void attach(LongConsumer query, Runnable onDone) {
    this.query = query;
    var unused =
        handle(
            (value, failure) -> {
              this.query = null;
              onDone.run();
              return true;
            });
  }

  /** Returns whether completing it runs no user's callback, so that a waiter may do it. */
  boolean mayCompleteOnWaiter() {
    return !usesExecutor && getNumberOfDependents() <= 1; // The one is attach's.
  }

  @Override
  public Void join() {
    queryFor(Long.MAX_VALUE);
    return super.join();
  }

  @Override
  public Void get() throws InterruptedException, ExecutionException {
    queryFor(Long.MAX_VALUE);
    return super.get();
  }

  @Override
  public Void get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    long start = System.nanoTime();
    long nanos = Math.max(0, unit.toNanos(timeout));
    queryFor(nanos);
    return super.get(nanos - (System.nanoTime() - start), TimeUnit.NANOSECONDS);
  }

  private void queryFor(long nanos) {
    LongConsumer current = query;
    if (current != null && nanos > 0 && mayCompleteOnWaiter()) {
      current.accept(nanos);
    }
  }
}
