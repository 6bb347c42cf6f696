package io.accelerator.internal.util;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The executor on which a user wants an accelerator's futures to complete, if there is one. Each
 * task runs exactly once, whatever that executor does with it.
 */
public final class CallbackExecutor {
  private static final CallbackExecutor NONE = new CallbackExecutor(null);

  /** Lets other modules find the executor of an open accelerator, with no public method for it. */
  private static final Map<Object, CallbackExecutor> BY_ACCELERATOR = new ConcurrentHashMap<>();

  private final Set<Task> waiting = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Executor executor;
  private volatile @Nullable Object accelerator;

  /** With no executor, each task runs on the thread that hands it over. */
  public CallbackExecutor(@Nullable Executor executor) {
    this.executor = executor;
  }

  /** Returns the executor of an accelerator. One that is closed has none. */
  public static CallbackExecutor of(Object accelerator) {
    return BY_ACCELERATOR.getOrDefault(accelerator, NONE);
  }

  /** Makes {@link #of} return this, until {@link #detach}. */
  public void attachTo(Object accelerator) {
    if (isSet()) {
      this.accelerator = accelerator;
      BY_ACCELERATOR.put(accelerator, this);
    }
  }

  public void detach() {
    Object attached = accelerator;
    if (attached != null) {
      BY_ACCELERATOR.remove(attached);
    }
  }

  public boolean isSet() {
    return executor != null;
  }

  /**
   * Passes a task to the executor, or runs it if there is none or it refuses. The executor may also
   * block or run the task inline, so the caller must be a thread that may run callbacks.
   */
  public void handOver(Runnable action) {
    Task task = isSet() ? tryAdd(action) : null;
    if (task == null) {
      action.run();
      return;
    }
    // Read after the task was added, so that either this call or takeBack runs it.
    Executor current = executor;
    if (current == null || !tryExecute(current, task)) {
      task.run();
    }
  }

  private @Nullable Task tryAdd(Runnable action) {
    try {
      Task task = new Task(action);
      waiting.add(task);
      return task;
    } catch (OutOfMemoryError heapIsFull) {
      return null;
    }
  }

  private static boolean tryExecute(Executor executor, Task task) {
    try {
      executor.execute(task);
      return true;
    } catch (Throwable refused) {
      return false;
    }
  }

  /** Returns whether the executor has begun every task that it was given. */
  public boolean hasBegunAll() {
    return waiting.isEmpty();
  }

  /** Stops using the executor, and gives the tasks that it has not begun to another. */
  public void takeBack(Executor instead) {
    executor = null;
    waiting.forEach(instead::execute);
  }

  private final class Task implements Runnable {
    private final Runnable action;
    private final AtomicBoolean begun = new AtomicBoolean();

    Task(Runnable action) {
      this.action = action;
    }

    @Override
    public void run() {
      if (begun.compareAndSet(false, true)) {
        waiting.remove(this);
        action.run();
      }
    }
  }
}
