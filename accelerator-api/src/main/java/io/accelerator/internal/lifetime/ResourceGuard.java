package io.accelerator.internal.lifetime;

import io.accelerator.internal.util.Poll;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/**
 * A reference count with a closed bit: it counts the calls that are using one resource, and refuses
 * new ones once it is closed.
 *
 * <p>Event queries and records use a single-user fast path, which needs one atomic update instead
 * of two. Those driver calls are so short that the second update shows in their time.
 */
public final class ResourceGuard {
  private static final AtomicIntegerFieldUpdater<ResourceGuard> STATE =
      AtomicIntegerFieldUpdater.newUpdater(ResourceGuard.class, "state");
  private static final AtomicIntegerFieldUpdater<ResourceGuard> FAST_USER =
      AtomicIntegerFieldUpdater.newUpdater(ResourceGuard.class, "fastUser");
  private static final int CLOSED = 1;
  private static final int USER = 2;

  private volatile int state;

  /** 1 while the fast path is taken. That user is not counted in {@link #state}. */
  private volatile int fastUser;

  /** Returns false if the guard is closed. After true, the caller must {@link #leave()}. */
  public boolean tryEnter() {
    // Checking first keeps refused callers from raising the count that the closer waits on.
    if (isClosed()) {
      return false;
    }
    if ((STATE.getAndAdd(this, USER) & CLOSED) == 0) {
      return true;
    }
    leave();
    return false;
  }

  /** Returns whether the guard is closed and this was its last counted user. */
  public boolean leave() {
    return STATE.getAndAdd(this, -USER) == CLOSED + USER;
  }

  /**
   * Enters by the fast path. Returns false if another call has it or the guard is closed. After
   * true, the caller must {@link #leaveFast()}.
   */
  public boolean tryEnterFast() {
    if (isClosed() || !FAST_USER.compareAndSet(this, 0, 1)) {
      return false;
    }
    if (!isClosed()) {
      return true;
    }
    leaveFast();
    return false;
  }

  public void leaveFast() {
    FAST_USER.lazySet(this, 0);
  }

  public boolean isClosed() {
    return (state & CLOSED) != 0;
  }

  /** Refuses new users, and returns whether the guard was open until now. */
  public boolean markClosed() {
    return !isClosed() && (STATE.getAndUpdate(this, s -> s | CLOSED) & CLOSED) == 0;
  }

  boolean hasUsers() {
    return state >= USER || fastUser != 0;
  }

  /** Returns whether the guard is closed and its last user has left. */
  public boolean isDrained() {
    return state == CLOSED && fastUser == 0;
  }

  public void closeAndDrain() {
    markClosed();
    if (!isDrained()) {
      Poll.until(this::isDrained);
    }
  }
}
