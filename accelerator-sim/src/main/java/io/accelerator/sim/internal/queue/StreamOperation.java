package io.accelerator.sim.internal.queue;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One entry in a stream's queue: an action, and what must complete before it runs. It is queued
 * once.
 */
public final class StreamOperation {
  enum Type {
    /** Waits for its prerequisite and does nothing else. */
    WAIT,
    /** Reads or writes memory, and never blocks. */
    WORK,
    /** Updates the driver's own state, and so runs even if the device is lost first. */
    BOOKKEEPING,
    /** Runs a user's code, which may block for any length of time. */
    KERNEL
  }

  /** A completed future, for when there is nothing to wait for. */
  static final CompletableFuture<?> COMPLETED = CompletableFuture.completedFuture(null);

  final Type type;
  private final Runnable action;

  /**
   * Completes with {@code System.nanoTime()} when the operation ends, or fails if the device is
   * lost.
   */
  private final CompletableFuture<Long> done = new CompletableFuture<>();

  private CompletableFuture<?> prerequisite = COMPLETED;
  private boolean ran;
  private @Nullable Throwable fault;

  private StreamOperation(Type type, Runnable action) {
    this.type = type;
    this.action = action;
  }

  public static StreamOperation waitFor(CompletableFuture<?> prerequisite) {
    StreamOperation operation = new StreamOperation(Type.WAIT, () -> {});
    operation.after(prerequisite);
    return operation;
  }

  public static StreamOperation work(Runnable action) {
    return new StreamOperation(Type.WORK, action);
  }

  public static StreamOperation bookkeeping(Runnable action) {
    return new StreamOperation(Type.BOOKKEEPING, action);
  }

  static StreamOperation kernel(Runnable action) {
    return new StreamOperation(Type.KERNEL, action);
  }

  /** Adds a prerequisite. It must be called before the operation is queued. */
  void after(CompletableFuture<?> other) {
    if (!succeeded(other)) {
      prerequisite = succeeded(prerequisite) ? other : CompletableFuture.allOf(prerequisite, other);
    }
  }

  public CompletableFuture<Long> done() {
    return done;
  }

  CompletableFuture<?> prerequisite() {
    return prerequisite;
  }

  static boolean succeeded(CompletableFuture<?> future) {
    return future.isDone() && !future.isCompletedExceptionally();
  }

  /** Runs the action unless it has run, and returns what it threw. */
  @Nullable Throwable runOnce() {
    if (!ran) {
      try {
        action.run();
      } catch (Throwable thrown) {
        if (thrown instanceof OutOfMemoryError heapIsFull && type != Type.KERNEL) {
          throw heapIsFull; // Only a kernel cannot be repeated.
        }
        fault = thrown;
      }
      ran = true;
    }
    return fault;
  }

  /** Cancels the operation because its device is lost. A bookkeeping action still runs. */
  void cancel() {
    if (type == Type.BOOKKEEPING) {
      action.run();
    }
    done.cancel(false);
  }
}
