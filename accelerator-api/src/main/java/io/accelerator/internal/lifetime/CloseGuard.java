package io.accelerator.internal.lifetime;

import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Threads;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Supplier;

/**
 * Counts the calls in progress on an accelerator, so that closing can wait for them. All threads
 * update the count, so it is striped over cache lines.
 */
public final class CloseGuard {
  private static final int STRIPES = 64;
  private static final int INTS_PER_STRIPE = 32;

  private final AtomicIntegerArray users = new AtomicIntegerArray((STRIPES + 1) * INTS_PER_STRIPE);
  private volatile boolean closed;

  /** Counts a call, and returns the slot to pass to {@link #leave}. Throws if closing has begun. */
  public int enter() {
    requireOpen(); // Keeps refused callers from raising the count that the closer waits on.
    int slot = slot(Threads.stripe(STRIPES));
    users.getAndIncrement(slot);
    if (closed) {
      leave(slot);
      throw closedError();
    }
    return slot;
  }

  public void leave(int slot) {
    users.getAndDecrement(slot);
  }

  /** Runs a call that closing must wait for. */
  public <T> T use(Supplier<T> call) {
    int slot = enter();
    try {
      return call.get();
    } finally {
      leave(slot);
    }
  }

  public boolean isOpen() {
    return !closed;
  }

  public void requireOpen() {
    if (closed) {
      throw closedError();
    }
  }

  /** Refuses new calls. */
  public void markClosed() {
    closed = true;
  }

  /** Returns whether no call is in progress. The guard is closed. */
  public boolean isDrained() {
    for (int stripe = 0; stripe < STRIPES; stripe++) {
      if (users.get(slot(stripe)) != 0) {
        return false;
      }
    }
    return true;
  }

  /** Refuses new calls, and waits for those in progress. */
  public void closeAndDrain() {
    markClosed();
    Poll.until(this::isDrained);
  }

  /** The first cache line is left unused, since every access reads the array's length from it. */
  private static int slot(int stripe) {
    return (stripe + 1) * INTS_PER_STRIPE;
  }

  private static IllegalStateException closedError() {
    return new IllegalStateException(
        "The accelerator is closed. Keep it open while you use it, or open another.");
  }
}
