package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.Timer;
import io.accelerator.transfer.internal.TransferThreads;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Runs calls one at a time, in the order they were made. A blocking call that finds none ahead of
 * it runs on the calling thread, which saves two hand-offs. If the queued calls need a thread and
 * none can start, they fail without having begun, and later calls work. So does a call whose
 * deadline passes while it is queued.
 */
final class SerialExecutor {
  /** A call that may throw an {@link IOException}. */
  interface Call<T> {
    T run() throws IOException;

    /** Releases what the call holds. It is called instead of {@link #run}. */
    default void abandon() {}
  }

  /** A queued call, whose future is completed on {@code completer}. */
  private static final class Task<T> {
    final Call<T> call;
    final CompletableFuture<T> future = new CompletableFuture<>();
    final Executor completer;

    /** Takes the task out of the queue at its deadline. */
    @Nullable Future<?> expiry;

    Task(Call<T> call, Executor completer) {
      this.call = call;
      this.completer = completer;
    }

    void run() {
      cancelExpiry();
      T result = null;
      Throwable failure = null;
      try {
        result = call.run();
      } catch (IOException | RuntimeException | Error e) {
        failure = e;
      }
      finish(result, failure);
    }

    void abandon(Throwable failure) {
      cancelExpiry();
      try {
        call.abandon();
      } finally {
        finish(null, failure);
      }
    }

    private void cancelExpiry() {
      if (expiry != null) {
        expiry.cancel(false);
      }
    }

    private void finish(@Nullable T result, @Nullable Throwable failure) {
      while (true) {
        try {
          completer.execute(
              failure == null
                  ? () -> future.complete(result)
                  : () -> future.completeExceptionally(failure));
          return;
        } catch (OutOfMemoryError heapIsFull) {
          TransferThreads.pauseForHeap();
        }
      }
    }
  }

  /** Linked, since an {@code ArrayDeque} loses its elements if growing it fails. */
  private final Queue<Task<?>> waiting = new ConcurrentLinkedQueue<>();

  private final Runnable runWaiting = this::runWaiting;
  private final Executor callbacks;
  private boolean busy;
  private volatile @Nullable Thread worker;

  SerialExecutor(Executor callbacks) {
    this.callbacks = callbacks;
  }

  <T> T call(Call<T> call, Deadline deadline) throws IOException {
    if (!tryAcquire()) {
      return TransferThreads.join(enqueue(call, deadline, Runnable::run));
    }
    try {
      return call.run();
    } finally {
      if (!releaseIfIdle()) {
        startWorker();
      }
    }
  }

  /** Queues a call. Its future completes on a separate thread, so callbacks delay no later call. */
  <T> CompletableFuture<T> submit(Call<T> call, Deadline deadline) {
    return enqueue(call, deadline, callbacks);
  }

  /** Waits for the calls made so far. It needs no thread. */
  void drain() {
    Task<Boolean> reached = new Task<>(() -> true, Runnable::run);
    synchronized (this) {
      // Callbacks run on the worker, between two calls, only when no other thread can start.
      if (!busy || Thread.currentThread().equals(worker)) {
        return;
      }
      waiting.add(reached);
    }
    reached.future.exceptionally(abandoned -> true).join();
  }

  private <T> CompletableFuture<T> enqueue(Call<T> call, Deadline deadline, Executor completer) {
    Task<T> task;
    boolean first;
    try {
      task = new Task<>(call, completer);
      synchronized (this) {
        if (busy && deadline.isLimited()) {
          task.expiry = Timer.schedule(deadline.remaining(), () -> expire(task, deadline));
        }
        waiting.add(task);
        first = tryAcquire();
      }
    } catch (OutOfMemoryError noHeapOrThread) {
      call.abandon();
      throw noHeapOrThread;
    }
    if (first) {
      startWorker();
    }
    return task.future;
  }

  private void expire(Task<?> task, Deadline deadline) {
    SocketTimeoutException failure = deadline.withdrawn("earlier calls");
    synchronized (this) {
      if (!waiting.remove(task)) {
        return;
      }
    }
    task.abandon(failure);
  }

  private void startWorker() {
    try {
      TransferThreads.execute(runWaiting);
    } catch (OutOfMemoryError noThread) {
      abandonWaiting(noThread);
    }
  }

  private void abandonWaiting(Throwable failure) {
    while (true) {
      List<Task<?>> abandoned;
      try {
        synchronized (this) {
          abandoned = new ArrayList<>(waiting);
          waiting.clear();
          busy = false;
        }
      } catch (OutOfMemoryError heapIsFull) {
        TransferThreads.pauseForHeap();
        continue;
      }
      for (int i = 0; i < abandoned.size(); i++) {
        abandoned.get(i).abandon(failure);
      }
      return;
    }
  }

  private void runWaiting() {
    for (Task<?> task = nextOrRelease(); task != null; task = nextOrRelease()) {
      task.run();
    }
  }

  private synchronized boolean tryAcquire() {
    boolean free = !busy;
    busy = true;
    return free;
  }

  private synchronized boolean releaseIfIdle() {
    busy = !waiting.isEmpty();
    return !busy;
  }

  private synchronized @Nullable Task<?> nextOrRelease() {
    Task<?> next = waiting.poll();
    busy = next != null;
    worker = busy ? Thread.currentThread() : null;
    return next;
  }
}
