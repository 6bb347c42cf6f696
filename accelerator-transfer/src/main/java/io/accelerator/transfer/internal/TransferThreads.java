package io.accelerator.transfer.internal;

import io.accelerator.Accelerator;
import io.accelerator.internal.util.CallbackExecutor;
import io.accelerator.internal.util.DaemonThreads;
import io.accelerator.internal.util.ElasticPool;
import io.accelerator.internal.util.Uninterruptibly;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The module's own threads: daemons that ignore interrupts, made on demand and ended when idle. */
public final class TransferThreads {
  /** A task that may throw an {@link IOException}. */
  public interface Task {
    void run() throws IOException;
  }

  private static final long IDLE_SECONDS = 5;
  private static final DaemonThreads FACTORY =
      DaemonThreads.ignoringInterrupts("accelerator-transfer");
  private static final Executor POOL =
      new ThreadPoolExecutor(
          0, Integer.MAX_VALUE, IDLE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(), FACTORY);

  private static final int CALLBACK_THREADS = 16;
  private static final ElasticPool CALLBACKS =
      new ElasticPool("accelerator-transfer-callback", CALLBACK_THREADS);
  private static final long HEAP_PAUSE_NANOS = 10_000_000;

  private TransferThreads() {}

  /** Returns whether the caller is one of these threads, and so may block on a connection. */
  public static boolean isOwnThread() {
    return FACTORY.madeCurrentThread();
  }

  /** Runs work on a thread of its own, or throws {@link OutOfMemoryError} if none can start. */
  public static void execute(Runnable work) {
    POOL.execute(work);
  }

  /** Like {@link #execute}, but returns false if no thread can start. */
  public static boolean tryExecute(Runnable work) {
    try {
      execute(work);
      return true;
    } catch (OutOfMemoryError noThread) {
      return false;
    }
  }

  /** Like {@link #execute}, but on the calling thread if no other can start. */
  public static void executeOrRun(Runnable work) {
    if (!tryExecute(work)) {
      work.run();
    }
  }

  /** Returns where the futures of an accelerator's users complete. */
  public static Executor callbacksOf(Accelerator accelerator) {
    return complete -> runCallbacks(() -> CallbackExecutor.of(accelerator).handOver(complete));
  }

  /** Runs callbacks on a bounded pool, or on the calling thread if no other can start. */
  private static void runCallbacks(Runnable complete) {
    try {
      CALLBACKS.execute(complete);
    } catch (OutOfMemoryError noThread) {
      complete.run();
    }
  }

  /** Runs an action when a future completes or fails, unless it is cancelled. */
  public static void unlessCancelled(CompletableFuture<?> future, Runnable action) {
    var unused =
        future.whenComplete(
            (result, failure) -> {
              if (!future.isCancelled()) {
                action.run();
              }
            });
  }

  /** Runs a step that others wait for, and that is safe to repeat. */
  public static void retryWhileHeapIsFull(Runnable step) {
    while (true) {
      try {
        step.run();
        return;
      } catch (OutOfMemoryError heapIsFull) {
        pauseForHeap();
      }
    }
  }

  /** Pauses between two tries, for code that cannot allocate even a lambda. */
  public static void pauseForHeap() {
    LockSupport.parkNanos(HEAP_PAUSE_NANOS);
  }

  /** Runs a task on a thread of its own. */
  public static CompletableFuture<@Nullable Void> start(Task task) {
    return start(task, POOL);
  }

  /** Like {@link #start}, but on the calling thread if no other can start. */
  public static CompletableFuture<@Nullable Void> startOrRun(Task task) {
    return start(task, TransferThreads::executeOrRun);
  }

  private static CompletableFuture<@Nullable Void> start(Task task, Executor executor) {
    CompletableFuture<@Nullable Void> done = new CompletableFuture<>();
    executor.execute(
        () -> {
          try {
            task.run();
            done.complete(null);
          } catch (IOException | RuntimeException | Error e) {
            while (!done.isDone()) {
              try {
                done.completeExceptionally(e);
              } catch (OutOfMemoryError heapIsFull) {
                pauseForHeap();
              }
            }
          }
        });
    return done;
  }

  /** Waits uninterruptibly, and throws the future's failure unwrapped. */
  public static <T extends @Nullable Object> T join(CompletableFuture<T> future)
      throws IOException {
    try {
      return future.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof IOException failure) {
        throw failure;
      }
      if (e.getCause() instanceof Error failure) {
        throw failure;
      }
      throw e.getCause() instanceof RuntimeException failure ? failure : e;
    }
  }

  /** Waits uninterruptibly, and returns whether the future completed or failed in time. */
  public static boolean await(CompletableFuture<?> future, Duration timeout) {
    return Uninterruptibly.await(
        timeout,
        nanos -> {
          try {
            future.get(nanos, TimeUnit.NANOSECONDS);
            return true;
          } catch (ExecutionException | TimeoutException e) {
            return future.isDone();
          }
        });
  }
}
