package io.accelerator.internal.host;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Something that happens once, such as a device's loss. Each listener gets a future of its own,
 * which is forgotten as soon as it is done, so cancelling it removes the listener.
 */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are meant to compare by identity.
public final class Signal<T extends @Nullable Object> {
  private static final long RETRY_NANOS = 1_000_000;

  private final WorkerPools workers;
  private final Set<CompletableFuture<T>> listeners = ConcurrentHashMap.newKeySet();
  private @Nullable Consumer<CompletableFuture<T>> outcome;
  private boolean isFinal;

  public Signal(WorkerPools workers) {
    this.workers = workers;
  }

  public synchronized CompletableFuture<T> newFuture() {
    CompletableFuture<T> future = new CompletableFuture<>();
    if (outcome == null) {
      var unused = future.handle((value, failure) -> listeners.remove(future));
      listeners.add(future);
    } else {
      outcome.accept(future);
    }
    return future;
  }

  /** Completes the futures on callback threads. Only the first outcome counts. */
  public void complete(T value) {
    finish(future -> future.complete(value), true);
  }

  /** Cancels the futures, unless the signal was completed. */
  public void cancel() {
    finish(future -> future.cancel(false), true);
  }

  /** Fails the futures, until the signal is completed after all. */
  public void failForNow(Throwable failure) {
    finish(future -> future.completeExceptionally(failure), false);
  }

  /** A repeated call hands out the first outcome again, in case the first call threw halfway. */
  private void finish(Consumer<CompletableFuture<T>> proposed, boolean forGood) {
    Consumer<CompletableFuture<T>> first;
    synchronized (this) {
      first = isFinal && outcome != null ? outcome : proposed;
      outcome = first;
      isFinal |= forGood;
    }
    listeners.forEach(future -> workers.runCallback(() -> deliver(first, future)));
  }

  private void deliver(Consumer<CompletableFuture<T>> first, CompletableFuture<T> future) {
    while (!future.isDone()) {
      try {
        first.accept(future);
      } catch (OutOfMemoryError heapIsFull) {
        LockSupport.parkNanos(RETRY_NANOS);
      }
    }
  }

  /** Returns whether each future is done, though its callbacks may still run. */
  public boolean areFuturesDone() {
    return listeners.stream().allMatch(CompletableFuture::isDone);
  }
}
