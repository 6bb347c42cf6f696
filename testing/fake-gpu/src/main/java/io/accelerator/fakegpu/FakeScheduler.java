package io.accelerator.fakegpu;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Queued work, which runs only as far as is asked. Callers hold the lock. */
public final class FakeScheduler {
  /** Asking runs whatever leads up to it, and tells whether it has been reached. */
  public interface Mark extends BooleanSupplier {
    Mark REACHED = () -> true;

    default void advance() {
      boolean unused = getAsBoolean();
    }
  }

  private record Step(List<Mark> after, Runnable action) {}

  /** A stream. A legacy one and the blocking ones of its context wait for each other. */
  public class Queue {
    public final int device;
    public final long context;
    public final boolean legacy;
    public final boolean blocking;

    /** The end of the last step that is more than a recording. */
    public Mark lastWork = Mark.REACHED;

    private final Deque<Step> steps = new ArrayDeque<>();
    private long finished;

    public Queue(int device, long context, boolean legacy, boolean blocking) {
      this.device = device;
      this.context = context;
      this.legacy = legacy;
      this.blocking = blocking;
    }

    public Mark end() {
      long count = finished + steps.size();
      return () -> advanceTo(count);
    }

    public Mark add(Mark condition, Runnable action) {
      List<Mark> after = new ArrayList<>(List.of(condition));
      for (Queue other : busy) {
        if (other.context == context && (legacy ? other.blocking : blocking && other.legacy)) {
          after.add(other.end());
        }
      }
      if (steps.isEmpty()) {
        busy.add(this);
      }
      steps.add(new Step(after, action));
      lastWork = end();
      return lastWork;
    }

    public Mark add(Runnable action) {
      return add(Mark.REACHED, action);
    }

    private boolean advanceTo(long count) {
      while (finished < count) {
        if (sticky != 0 || !steps.element().after().stream().allMatch(Mark::getAsBoolean)) {
          return false;
        }
        try {
          steps.remove().action().run();
        } catch (FakeDriverError releasedTooEarly) {
          sticky = 700;
        }
        finished++;
        if (steps.isEmpty()) {
          busy.remove(this);
        }
      }
      return true;
    }
  }

  private final Object lock;
  private final List<Queue> busy = new ArrayList<>();

  /** The status of every call once the device has faulted, else 0. */
  public int sticky;

  FakeScheduler(Object lock) {
    this.lock = lock;
  }

  public void advanceAll() {
    List.copyOf(busy).forEach(queue -> queue.end().advance());
  }

  public void poll(Mark mark) {
    boolean reached = mark.getAsBoolean();
    FakeDriverError.unless(sticky == 0, sticky);
    FakeDriverError.unless(reached, FakeDriverError.NOT_READY);
  }

  /** Polls, since gates and other processes change memory without telling anyone. */
  public void await(Mark mark) {
    boolean interrupted = false;
    while (!mark.getAsBoolean() && sticky == 0) {
      try {
        lock.wait(1);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    FakeDriverError.unless(sticky == 0, sticky);
  }

  public void awaitDevice(int ordinal) {
    busy.stream().filter(q -> q.device == ordinal).map(Queue::end).toList().forEach(this::await);
  }
}
