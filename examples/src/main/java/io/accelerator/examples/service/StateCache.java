package io.accelerator.examples.service;

import io.accelerator.BufferPool;
import io.accelerator.DeviceBuffer;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps recently used states in a device pool, and spills the others to the host. */
final class StateCache {
  private final BufferPool<DeviceBuffer> pool;
  private final LongAdder spills = new LongAdder();

  /** The sessions whose state may be spilled, least recently used first. */
  private final Set<Session> idle = new LinkedHashSet<>();

  StateCache(BufferPool<DeviceBuffer> pool) {
    this.pool = pool;
    pool.onExhausted(bytesWanted -> spillOne()); // All states have one size.
  }

  /** Brings a session's state to the device, and keeps it there while an action queues work. */
  void use(Session session, Deadline deadline, Consumer<DeviceBuffer> action)
      throws InterruptedException {
    session.lock.lockInterruptibly();
    try {
      removeIdle(session);
      if (session.onDevice == null) {
        session.onDevice = upload(session, deadline);
      }
      action.accept(session.onDevice);
    } finally {
      session.lock.unlock();
      addIdle(session);
    }
    // A waiter whose hook found nothing to spill would not look again for half a second.
    if (pool.waiters() > 0) {
      spillOne();
    }
  }

  private DeviceBuffer upload(Session session, Deadline deadline) throws InterruptedException {
    DeviceBuffer state = pool.allocate(session.onHost.size(), deadline.left());
    try {
      session.stream.copy(session.onHost, state);
      return state;
    } catch (RuntimeException e) {
      state.close();
      throw e;
    }
  }

  private void spillOne() {
    Session oldest = pollIdle();
    while (oldest != null && !trySpill(oldest)) {
      oldest = pollIdle();
    }
  }

  /** Never waits for the lock, whose holder may itself be waiting for the pool. */
  private boolean trySpill(Session session) {
    if (!session.lock.tryLock()) {
      return false;
    }
    try {
      DeviceBuffer state = session.onDevice;
      if (state == null) {
        return false;
      }
      session.stream.copy(state, session.onHost);
      state.close(); // Returns at once. The memory goes back to the pool after the copy.
      session.onDevice = null;
      spills.increment();
      return true;
    } catch (RuntimeException e) {
      addIdle(session);
      throw e;
    } finally {
      session.lock.unlock();
    }
  }

  /** Gives up a session's memory, on both sides. */
  void remove(Session session) {
    session.lock.lock();
    try {
      removeIdle(session);
      if (session.onDevice != null) {
        session.onDevice.close();
        session.onDevice = null;
      }
      session.onHost.close();
    } finally {
      session.lock.unlock();
    }
  }

  long spills() {
    return spills.sum();
  }

  private synchronized void addIdle(Session session) {
    idle.add(session);
  }

  private synchronized void removeIdle(Session session) {
    idle.remove(session);
  }

  private synchronized @Nullable Session pollIdle() {
    Iterator<Session> oldestFirst = idle.iterator();
    if (!oldestFirst.hasNext()) {
      return null;
    }
    Session oldest = oldestFirst.next();
    oldestFirst.remove();
    return oldest;
  }
}
