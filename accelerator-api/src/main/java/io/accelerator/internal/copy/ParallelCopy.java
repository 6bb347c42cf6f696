package io.accelerator.internal.copy;

import io.accelerator.internal.host.WorkerPools;
import io.accelerator.internal.util.Threads;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One copy shared by the caller and its helper threads. The caller never waits for a helper that
 * has not started.
 */
final class ParallelCopy {
  /** A helper's last piece is usually done sooner than a parked caller would wake. */
  private static final long SPIN_NANOS = 100_000;

  private final WorkerPools workers;
  private final PieceCursor pieces;
  private final BooleanSupplier admitHelper;
  private final Runnable work;
  private final Phaser working = new Phaser(1);
  private final AtomicReference<@Nullable Throwable> helperFailure = new AtomicReference<>();

  /**
   * Prepares a copy.
   *
   * @param admitHelper runs on each helper, which does the work if it returns true
   * @param work copies pieces until none is left
   */
  ParallelCopy(
      WorkerPools workers, PieceCursor pieces, BooleanSupplier admitHelper, Runnable work) {
    this.workers = workers;
    this.pieces = pieces;
    this.admitHelper = admitHelper;
    this.work = work;
  }

  void run(int helpers) {
    run(helpers, work);
  }

  /**
   * Returns once no thread is working. The caller's own failure is thrown before a helper's, since
   * its interrupt closes a file under the helpers.
   */
  void run(int helpers, Runnable callersWork) {
    startHelpers(helpers);
    try {
      callersWork.run();
    } finally {
      pieces.abandon();
      awaitHelpers();
    }
    Throwable failure = helperFailure.get();
    if (failure != null) {
      throw Threads.rethrow(failure);
    }
  }

  private void awaitHelpers() {
    try {
      int phase = working.arriveAndDeregister();
      long start = System.nanoTime();
      while (!working.isTerminated() && System.nanoTime() - start < SPIN_NANOS) {
        Thread.onSpinWait();
      }
      working.awaitAdvance(phase);
    } catch (OutOfMemoryError heapIsFull) {
      while (!working.isTerminated()) {
        Thread.onSpinWait(); // The helpers use the caller's buffer until they end.
      }
    }
  }

  /** Starts one helper, which starts up to two more, so that the caller pays for one wake-up. */
  private void startHelpers(int helpers) {
    try {
      if (helpers > 0) {
        workers.runStagingTask(() -> help(helpers - 1));
      }
    } catch (OutOfMemoryError noThreadLeft) {
      // The threads that are already working will copy all the pieces.
    }
  }

  private void help(int furtherHelpers) {
    if (working.register() < 0) {
      return;
    }
    try {
      if (pieces.anyLeft() && admitHelper.getAsBoolean()) {
        startHelpers(furtherHelpers / 2);
        startHelpers(furtherHelpers - furtherHelpers / 2);
        work.run();
      }
    } catch (RuntimeException | Error e) {
      helperFailure.compareAndSet(null, e);
      pieces.abandon();
    } finally {
      working.arriveAndDeregister();
    }
  }
}
