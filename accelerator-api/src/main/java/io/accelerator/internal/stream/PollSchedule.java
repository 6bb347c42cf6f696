package io.accelerator.internal.stream;

import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Spin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Decides which pending completion to query next, so that the work of polling does not grow with
 * their number.
 *
 * <p>A stream finishes its work in order, so only its oldest completion needs a query. That order
 * is not known for recordings that raced, so the stream's other completions take turns at a second
 * query. The longer a stream has shown no progress, the less often it is visited. Between visits
 * the thread parks, except that it spins while a stream's wait is still short.
 */
final class PollSchedule {
  private static final long LONGEST_PAUSE_NANOS = 1_000_000;

  /** With many streams, the longest pause is this much for each, which caps the rate of queries. */
  private static final long PAUSE_PER_STREAM_NANOS = 50_000;

  /** With more streams, each is visited less often, and its future may be later. */
  private static final int FEW_STREAMS = 16;

  /** The thread spins this long for the next completion, since waking it costs its caller more. */
  private static final long LINGER_NANOS = 100_000;

  /** The pending completions of one stream. */
  private static final class StreamQueue {
    final NavigableSet<PendingCompletion> completions =
        new TreeSet<>(PendingCompletion.RECORDING_ORDER);
    @Nullable PendingCompletion lastTurn;
    long lastProgress = System.nanoTime();
    long due = lastProgress + Spin.pauseAfter(0);
  }

  private final Map<Object, StreamQueue> byStream = new HashMap<>();
  private final List<StreamQueue> arrivals = new ArrayList<>();
  private volatile boolean hasArrivals;
  private volatile long lastActivity;

  /** Only the polling thread uses this, so putting back the queue that it took never allocates. */
  private final Queue<StreamQueue> byDueTime =
      new PriorityQueue<>((a, b) -> Long.signum(a.due - b.due));

  /** Adds a completion, and returns whether it is due at once. */
  synchronized boolean add(PendingCompletion completion) {
    StreamQueue queue = byStream.get(completion.stream);
    if (queue != null && !queue.completions.isEmpty()) {
      queue.completions.add(completion);
      return false;
    }
    queue = new StreamQueue();
    queue.completions.add(completion);
    arrivals.add(queue);
    byStream.put(completion.stream, queue);
    hasArrivals = true;
    noteActivity();
    return true;
  }

  synchronized void remove(PendingCompletion completion) {
    StreamQueue queue = byStream.get(completion.stream);
    if (queue != null && queue.completions.remove(completion) && queue.completions.isEmpty()) {
      byStream.remove(completion.stream);
    }
  }

  void noteActivity() {
    lastActivity = System.nanoTime();
  }

  /** Returns whether the last completion came or ended so lately that another is likely soon. */
  boolean expectsArrival() {
    return Spin.isWorthwhile() && System.nanoTime() - lastActivity < LINGER_NANOS;
  }

  /**
   * Visits the stream that is due, or else pauses. Only the polling thread calls it.
   *
   * @return the completion that this has finished, if any
   */
  @Nullable PendingCompletion pollNext() {
    StreamQueue queue = firstDue();
    long now = System.nanoTime();
    if (queue == null || queue.due - now > 0) {
      pause(queue, now);
      return null;
    }
    PendingCompletion finished = poll(oldest(queue));
    if (finished == null) {
      finished = poll(nextInTurn(queue));
    }
    if (finished != null) {
      queue.lastProgress = now;
      noteActivity();
    }
    byDueTime.remove();
    long longest = Math.max(LONGEST_PAUSE_NANOS, byDueTime.size() * PAUSE_PER_STREAM_NANOS);
    long waited = now - queue.lastProgress;
    boolean isPrompt = finished == null && byDueTime.size() < FEW_STREAMS;
    queue.due =
        now
            + (isPrompt
                ? Math.min(Spin.pauseAfter(waited), longest)
                : Poll.pauseAfter(waited, longest));
    byDueTime.add(queue);
    return finished;
  }

  /** Pauses until a stream is due or a new one arrives. */
  private void pause(@Nullable StreamQueue next, long now) {
    if (next != null && isWorthSpinningFor(next, now)) {
      Spin.pause(now - next.lastProgress, next.due, () -> hasArrivals);
    } else if (expectsArrival()) {
      long end = lastActivity + LINGER_NANOS;
      Spin.pause(0, next != null && next.due - end < 0 ? next.due : end, () -> hasArrivals);
    } else {
      LockSupport.parkNanos(next == null ? LONGEST_PAUSE_NANOS : next.due - now);
    }
  }

  private boolean isWorthSpinningFor(StreamQueue queue, long now) {
    if (!Spin.isWorthwhile() || now - queue.lastProgress >= Spin.LIMIT_NANOS) {
      return false;
    }
    PendingCompletion oldest = oldest(queue);
    return oldest != null && !oldest.isQueriedByWaiter();
  }

  private static @Nullable PendingCompletion poll(@Nullable PendingCompletion completion) {
    return completion != null && !completion.isQueriedByWaiter() && completion.poll()
        ? completion
        : null;
  }

  private synchronized @Nullable StreamQueue firstDue() {
    for (int i = arrivals.size() - 1; i >= 0; i--) {
      byDueTime.add(arrivals.get(i));
      arrivals.remove(i);
    }
    hasArrivals = false;
    while (!byDueTime.isEmpty() && byDueTime.element().completions.isEmpty()) {
      byDueTime.remove();
    }
    return byDueTime.peek();
  }

  private synchronized @Nullable PendingCompletion oldest(StreamQueue queue) {
    return queue.completions.isEmpty() ? null : queue.completions.first();
  }

  private synchronized @Nullable PendingCompletion nextInTurn(StreamQueue queue) {
    PendingCompletion after = queue.lastTurn == null ? oldest(queue) : queue.lastTurn;
    queue.lastTurn = after == null ? null : queue.completions.higher(after);
    return queue.lastTurn;
  }

  /** Forgets the streams whose completions are gone. The polling thread calls it as it stops. */
  synchronized void clear() {
    arrivals.clear();
    byDueTime.clear();
  }
}
