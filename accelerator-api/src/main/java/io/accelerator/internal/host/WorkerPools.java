package io.accelerator.internal.host;

import io.accelerator.internal.util.CallbackExecutor;
import io.accelerator.internal.util.ElasticPool;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** One accelerator's pools of platform threads. The threads start on demand, and end when idle. */
public final class WorkerPools {
  // With every pool at its usual size, a service on one device stays under 200 threads.
  private static final int CALLBACK_THREADS = 64;
  private static final int ACTION_THREADS = 32;
  private static final int DRIVER_THREADS = 8;

  private static final int MAX_DRIVER_THREADS = 128;
  private static final long THREAD_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long RETRY_NANOS = 1_000_000;

  private final List<ElasticPool> pools = new ArrayList<>();
  private final ElasticPool callbacks = newPool("callback", CALLBACK_THREADS, Integer.MAX_VALUE);
  private final BlockingCalls actions =
      new BlockingCalls(newPool("action", ACTION_THREADS, Integer.MAX_VALUE));
  private final Executor staging;
  private final CallbackExecutor callbackExecutor;

  /** Whether the last callback found no thread, so that the next need not wait for one again. */
  private volatile boolean outOfThreads;

  public WorkerPools(int stagingThreads, CallbackExecutor callbackExecutor) {
    this.callbackExecutor = callbackExecutor;
    staging = newPool("staging", stagingThreads, stagingThreads);
  }

  /** Returns a new pool that runs one task at a time. */
  public Executor newSingleThread(String job) {
    return newPool(job, 1, 1);
  }

  /** Returns a new pool for one kind of driver call. */
  public BlockingCalls newDriverCalls(String job) {
    return new BlockingCalls(newPool(job, DRIVER_THREADS, MAX_DRIVER_THREADS));
  }

  public CallbackExecutor callbackExecutor() {
    return callbackExecutor;
  }

  /** Runs a task that completes a user's future, on the user's executor if there is one. */
  public void runCallback(Runnable task) {
    runOnCallbackThread(callbackExecutor.isSet() ? () -> callbackExecutor.handOver(task) : task);
  }

  /**
   * Runs a task that may run users' code, on one of the library's threads. If no thread can start
   * for a second, the caller runs it.
   */
  public void runOnCallbackThread(Runnable task) {
    long start = System.nanoTime();
    while (true) {
      try {
        callbacks.execute(task);
        outOfThreads = false;
        return;
      } catch (OutOfMemoryError noThreadLeft) {
        if (outOfThreads || System.nanoTime() - start > THREAD_PATIENCE_NANOS) {
          outOfThreads = true;
          task.run();
          return;
        }
        LockSupport.parkNanos(RETRY_NANOS);
      }
    }
  }

  /** Returns whether the calling thread is one of those that complete futures. */
  public boolean isCallbackThread() {
    return callbacks.ownsCurrentThread();
  }

  /** Runs a share of a large copy, when a thread is free. */
  public void runStagingTask(Runnable task) {
    staging.execute(task);
  }

  /** Runs users' code, which may wait for anything, on a platform thread. */
  public <T> T callOnPlatformThread(Supplier<T> action) {
    return actions.call(action);
  }

  /** Lets the threads end. It does not wait for them, since the caller may be a callback on one. */
  public synchronized void shutdown() {
    pools.forEach(ElasticPool::shutdown);
  }

  private synchronized ElasticPool newPool(String job, int usualThreads, int maxThreads) {
    ElasticPool pool = new ElasticPool("accelerator-" + job, usualThreads, maxThreads);
    pools.add(pool);
    return pool;
  }
}
