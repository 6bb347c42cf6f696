package io.accelerator.internal.util;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Waits by polling with back-off. That blocks no virtual thread's carrier, and needs no signal from
 * another thread.
 */
public final class Poll {
  private static final long SPIN_NANOS = 20_000;
  private static final long LONGEST_PAUSE_NANOS = 20_000_000;

  /** A pause is this fraction of the time waited so far, which bounds how late a change is seen. */
  private static final int PAUSE_DIVISOR = 16;

  private Poll() {}

  /**
   * Waits until the condition holds. An interrupt does not end the wait, and the interrupt status
   * is kept.
   */
  public static void until(BooleanSupplier condition) {
    Uninterruptibly.await(nanos -> until(condition, nanos, /* eager= */ false));
  }

  /** Waits until the condition holds, and returns false if the time runs out first. */
  public static boolean until(BooleanSupplier condition, Duration timeout)
      throws InterruptedException {
    return until(condition, TimeUnit.NANOSECONDS.convert(timeout), /* eager= */ false);
  }

  /** Like {@link #until(BooleanSupplier)}, for a device's work: it first uses {@link Spin}. */
  public static void eagerlyUntil(BooleanSupplier condition) {
    Uninterruptibly.await(nanos -> until(condition, nanos, /* eager= */ true));
  }

  /** Like {@link #eagerlyUntil(BooleanSupplier)}, and returns false if the time runs out first. */
  public static boolean eagerlyUntil(BooleanSupplier condition, Duration timeout)
      throws InterruptedException {
    return until(condition, TimeUnit.NANOSECONDS.convert(timeout), /* eager= */ true);
  }

  private static boolean until(BooleanSupplier condition, long limit, boolean eager)
      throws InterruptedException {
    long start = System.nanoTime();
    // A waiter in a crowd gets no turn to spin, and then also polls less often.
    boolean spins = eager && limit > 0 && Spin.tryEnter();
    if (spins) {
      try {
        if (Spin.until(condition, limit)) {
          return true;
        }
      } finally {
        Spin.leave();
      }
    }
    while (true) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      if (condition.getAsBoolean()) {
        return true;
      }
      long waited = System.nanoTime() - start;
      if (waited >= limit) {
        return false;
      }
      long longest = Math.min(limit - waited, LONGEST_PAUSE_NANOS);
      pause(waited, spins ? Math.min(longest, Spin.pauseAfter(waited)) : longest);
    }
  }

  /**
   * Pauses between two polls. It spins at first, then parks for longer the longer the wait has
   * lasted.
   */
  public static void pause(long waitedNanos, long longestNanos) {
    if (waitedNanos < SPIN_NANOS) {
      Thread.onSpinWait();
    } else {
      LockSupport.parkNanos(pauseAfter(waitedNanos, longestNanos));
    }
  }

  /** Returns for how many nanoseconds {@link #pause} parks. */
  public static long pauseAfter(long waitedNanos, long longestNanos) {
    return waitedNanos < SPIN_NANOS ? 0 : Math.min(waitedNanos / PAUSE_DIVISOR, longestNanos);
  }
}
