package io.accelerator.internal.util;

import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;

/**
 * Waits for a device's work without parking. A parked thread wakes 50 µs late or more, which is
 * longer than a small copy takes. Both the time and the number of spinning threads are bounded.
 */
public final class Spin {
  /** After this long, the delay of parking is small beside the wait. */
  public static final long LIMIT_NANOS = 10_000_000;

  private static final int CORES = Runtime.getRuntime().availableProcessors();
  private static final Semaphore SPINNERS = new Semaphore(Math.max(1, CORES / 4));

  /** Queries with no pause would keep a driver's locks from the threads that queue work. */
  private static final long SHORTEST_PAUSE_NANOS = 1_000;

  /** A pause is this fraction of the time waited, so the end is seen less than 1% late. */
  private static final int PAUSE_DIVISOR = 128;

  /** A longer wait yields in each pause, so that other threads can have its core or carrier. */
  private static final long YIELD_AFTER_NANOS = 500_000;

  /** A yield that lasts this long shows that other threads need the cores. */
  private static final long SLOW_YIELD_NANOS = 1_000_000;

  /** Nobody spins for this long after two slow yields within that time. One may be chance. */
  private static final long BACK_OFF_NANOS = 50_000_000;

  private static volatile long lastSlowYield = System.nanoTime() - BACK_OFF_NANOS;
  private static volatile long backOffUntil = System.nanoTime();

  private Spin() {}

  /** Returns false while no core is to spare, since spinning may then delay what it waits for. */
  public static boolean isWorthwhile() {
    return CORES > 1 && System.nanoTime() - backOffUntil >= 0;
  }

  /** Returns whether the caller may spin. After true, it must {@link #leave()}. */
  public static boolean tryEnter() {
    return isWorthwhile() && SPINNERS.tryAcquire();
  }

  public static void leave() {
    SPINNERS.release();
  }

  /** Returns the pause before the next query, in a wait that has lasted so long. */
  public static long pauseAfter(long waitedNanos) {
    return Math.max(SHORTEST_PAUSE_NANOS, waitedNanos / PAUSE_DIVISOR);
  }

  /**
   * Polls until the condition holds. It returns false once the given time or {@link #LIMIT_NANOS}
   * has passed, if the cores get busy, or if the thread is interrupted, whose status it keeps.
   */
  public static boolean until(BooleanSupplier condition, long nanos) {
    long limit = Math.min(nanos, LIMIT_NANOS);
    long start = System.nanoTime();
    while (isWorthwhile() && !Thread.currentThread().isInterrupted()) {
      if (condition.getAsBoolean()) {
        return true;
      }
      long now = System.nanoTime();
      if (now - start >= limit) {
        return false;
      }
      pause(now - start, now + pauseAfter(now - start), () -> false);
    }
    return false;
  }

  /** Spins until a {@link System#nanoTime} or until {@code wake} holds, as one pause of a wait. */
  @SuppressWarnings("ThreadPriorityCheck") // The yield is for fairness, not for correctness.
  public static void pause(long waitedNanos, long end, BooleanSupplier wake) {
    if (waitedNanos > YIELD_AFTER_NANOS) {
      long before = System.nanoTime();
      Thread.yield();
      long after = System.nanoTime();
      if (after - before > SLOW_YIELD_NANOS) {
        if (before - lastSlowYield < BACK_OFF_NANOS && before - lastSlowYield > 0) {
          backOffUntil = after + BACK_OFF_NANOS;
        }
        lastSlowYield = after;
      }
    }
    while (end - System.nanoTime() > 0 && !wake.getAsBoolean()) {
      Thread.onSpinWait();
    }
  }
}
