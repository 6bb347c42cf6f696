package io.accelerator.transfer.internal.staging;

import io.accelerator.transfer.internal.Timer;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps something between two messages, and releases it if the next one is long in coming. */
public final class IdleSlot<T> {
  private final long idleNanos;
  private final Consumer<T> release;

  /** Held during a release, so that none is still to come once {@link #clear} has returned. */
  private final ReentrantLock lock = new ReentrantLock();

  private @Nullable T kept;
  private long keptAt;
  private @Nullable Future<?> timer;

  public IdleSlot(Duration idleTime, Consumer<T> release) {
    idleNanos = idleTime.toNanos();
    this.release = release;
  }

  /** Hands over what is kept, if anything. */
  public @Nullable T take() {
    lock.lock();
    try {
      T taken = kept;
      kept = null;
      return taken;
    } finally {
      lock.unlock();
    }
  }

  /** Fills the empty slot. A timer that is running is left alone, so this is cheap. */
  public void put(T value) {
    lock.lock();
    try {
      kept = value;
      keptAt = System.nanoTime();
      if (timer == null) {
        checkAfter(idleNanos);
      }
    } finally {
      lock.unlock();
    }
  }

  /** Releases what is kept now. */
  public void clear() {
    lock.lock();
    try {
      if (timer != null) {
        timer.cancel(false);
        timer = null;
      }
      T taken = take();
      if (taken != null) {
        release.accept(taken);
      }
    } finally {
      lock.unlock();
    }
  }

  private void checkAfter(long nanos) {
    try {
      timer = Timer.schedule(Duration.ofNanos(nanos), this::check);
    } catch (OutOfMemoryError noThread) {
      timer = null; // The next message tries again, and closing the channel releases it.
    }
  }

  private void check() {
    lock.lock();
    try {
      long left = keptAt + idleNanos - System.nanoTime();
      if (kept != null && left > 0) {
        checkAfter(left);
      } else {
        clear();
      }
    } finally {
      lock.unlock();
    }
  }
}
