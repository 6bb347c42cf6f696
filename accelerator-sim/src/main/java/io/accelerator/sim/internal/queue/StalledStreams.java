package io.accelerator.sim.internal.queue;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The streams that a full heap has stopped. The thread that meets the full heap cannot wait for
 * room, since it may be the one that would make it. So every query and wait restarts them.
 */
public final class StalledStreams {
  private static final long RETRY_NANOS = 10_000_000;

  /** A stream's link in the list, made in advance so that joining allocates nothing. */
  static final class Link {
    private final Runnable resume;
    private @Nullable Link next;

    Link(Runnable resume) {
      this.resume = resume;
    }
  }

  private static final List<Thread> WAITERS = new ArrayList<>();
  private static volatile @Nullable Link first;

  private StalledStreams() {}

  static synchronized void add(Link link) {
    link.next = first;
    first = link;
    for (int i = 0; i < WAITERS.size(); i++) {
      if (!WAITERS.get(i).equals(Thread.currentThread())) {
        LockSupport.unpark(WAITERS.get(i));
      }
    }
  }

  public static void resumeAll() {
    for (Link link = first == null ? null : takeAll(); link != null; ) {
      Link current = link;
      link = current.next;
      current.next = null;
      current.resume.run();
    }
  }

  /** Waits until a stream's work has ended, in any way. It keeps the interrupt status. */
  static void await(CompletableFuture<?> work) {
    if (work.isDone()) {
      return;
    }
    Thread caller = Thread.currentThread();
    var unused = work.whenComplete((result, failure) -> LockSupport.unpark(caller));
    boolean interrupted = false;
    addWaiter(caller);
    while (!work.isDone()) {
      if (first == null) {
        LockSupport.park(work);
      } else {
        LockSupport.parkNanos(RETRY_NANOS);
        resumeAll();
      }
      interrupted |= Thread.interrupted();
    }
    removeWaiter(caller);
    if (interrupted) {
      caller.interrupt();
    }
  }

  private static synchronized @Nullable Link takeAll() {
    Link taken = first;
    first = null;
    return taken;
  }

  private static synchronized void addWaiter(Thread waiter) {
    WAITERS.add(waiter);
  }

  private static synchronized void removeWaiter(Thread waiter) {
    WAITERS.remove(waiter);
  }
}
