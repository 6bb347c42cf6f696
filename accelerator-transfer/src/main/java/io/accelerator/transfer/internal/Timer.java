package io.accelerator.transfer.internal;

import io.accelerator.internal.util.DaemonThreads;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Runs short actions after a delay, on one thread that ends when none is pending. */
public final class Timer {
  private static final long IDLE_SECONDS = 1;
  private static final ScheduledThreadPoolExecutor EXECUTOR =
      new ScheduledThreadPoolExecutor(
          1, DaemonThreads.ignoringInterrupts("accelerator-transfer-timer"));

  static {
    EXECUTOR.setRemoveOnCancelPolicy(true);
    EXECUTOR.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
    EXECUTOR.allowCoreThreadTimeOut(true);
  }

  private Timer() {}

  /**
   * Schedules an action that does not block. Cancelling the result removes it at once.
   *
   * @throws OutOfMemoryError if the thread cannot start
   */
  public static Future<?> schedule(Duration delay, Runnable action) {
    EXECUTOR.prestartCoreThread(); // A failure after queueing would leave the action there.
    return EXECUTOR.schedule(action, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
  }

  /** Returns the number of pending actions, for tests. */
  public static int pending() {
    return EXECUTOR.getQueue().size();
  }
}
