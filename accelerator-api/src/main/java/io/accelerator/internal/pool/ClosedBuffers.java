package io.accelerator.internal.pool;

import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.memory.PendingWork.Use;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.internal.util.MemoryObserver;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The closed buffers of one pool whose work may still run. Closing records a marker behind that
 * work, and whoever needs memory queries the markers, so no thread watches them.
 */
final class ClosedBuffers {
  private static final int FEW_FENCES = 16;

  private record Closed(Runnable giveBack, AtomicInteger fencesLeft) {}

  /**
   * A point in a stream, and the buffers that wait for it.
   *
   * @param submission the last submission before that point
   * @param marker empty if the driver refused to record one, as it does during a graph capture
   */
  private record Fence(
      StreamState stream, long submission, OptionalLong marker, List<Closed> buffers) {}

  private final Map<StreamState, Deque<Fence>> byStream = new HashMap<>();

  /** The last steps of buffers whose work has ended. */
  private final Queue<Runnable> ready = new ConcurrentLinkedQueue<>();

  private int fences;

  /** Collecting whenever the fences have doubled keeps their events few, at a constant cost. */
  private int collectAt = FEW_FENCES;

  /** Runs a buffer's last step once its uses have ended: now, or in a later {@link #collect}. */
  void add(List<Use> uses, Runnable giveBack) {
    Closed buffer = new Closed(giveBack, new AtomicInteger(uses.size() + 1));
    for (Use use : uses) {
      if (!tryJoinFence(use, buffer)) {
        addFence(use.stream(), buffer);
      }
    }
    passFence(buffer);
    Cleanup.releaseOrWarn("pooled memory", isDueToCollect() ? this::collect : this::giveBackReady);
  }

  /** Buffers of one launch share a marker, since a driver blocks once its queue is full. */
  private synchronized boolean tryJoinFence(Use use, Closed buffer) {
    Deque<Fence> queue = byStream.get(use.stream());
    return queue != null
        && queue.getLast().submission >= use.submission()
        && queue.getLast().buffers.add(buffer);
  }

  private void addFence(StreamState stream, Closed buffer) {
    // The simulator would take this shortcut's query for the program's wait, and miss a hazard.
    if ((!MemoryObserver.isOn() && isIdle(stream)) || !stream.tryUseHandle()) {
      passFence(buffer);
      return;
    }
    try {
      long submission = stream.submissions().countSubmission();
      enqueue(new Fence(stream, submission, tryRecord(stream), new ArrayList<>(List.of(buffer))));
    } finally {
      stream.leaveHandle();
    }
  }

  private static OptionalLong tryRecord(StreamState stream) {
    try {
      return OptionalLong.of(stream.waiter().recordMarker(stream.handle()));
    } catch (RuntimeException refused) {
      return OptionalLong.empty();
    }
  }

  private synchronized void enqueue(Fence fence) {
    byStream.computeIfAbsent(fence.stream, unused -> new ArrayDeque<>()).add(fence);
    fences++;
  }

  private synchronized boolean isDueToCollect() {
    return fences >= collectAt;
  }

  /** Gives back the blocks whose work has ended, without waiting for the others. */
  void collect() {
    List<Fence> reached = new ArrayList<>();
    try {
      removeReached(reached);
    } finally {
      for (Fence fence : reached) {
        fence.marker.ifPresent(fence.stream.waiter()::releaseMarker);
        fence.buffers.forEach(this::passFence);
      }
    }
    giveBackReady();
  }

  /** Waits for all the work, and gives back the blocks. */
  void awaitAll() {
    lastFences().forEach(fence -> fence.stream.awaitQuietly(fence.submission));
    collect();
  }

  private synchronized List<Fence> lastFences() {
    return byStream.values().stream().map(Deque::getLast).toList();
  }

  private synchronized void removeReached(List<Fence> reached) {
    for (Iterator<Deque<Fence>> queues = byStream.values().iterator(); queues.hasNext(); ) {
      Deque<Fence> queue = queues.next();
      while (!queue.isEmpty() && isReached(queue.getFirst())) {
        reached.add(queue.getFirst());
        queue.removeFirst();
        fences--;
      }
      if (queue.isEmpty()) {
        queues.remove();
      }
    }
    collectAt = 2 * fences + FEW_FENCES;
  }

  private void passFence(Closed buffer) {
    if (buffer.fencesLeft.decrementAndGet() == 0) {
      ready.add(buffer.giveBack);
    }
  }

  private void giveBackReady() {
    for (Runnable step = ready.poll(); step != null; step = ready.poll()) {
      try {
        step.run();
      } catch (RuntimeException | Error e) {
        ready.add(step);
        throw e;
      }
    }
  }

  private static boolean isReached(Fence fence) {
    StreamState stream = fence.stream;
    if (stream.submissions().isComplete(fence.submission)) {
      return true;
    }
    try {
      return fence.marker.isPresent()
          ? MemoryObserver.queryUnobserved(
              () -> stream.device().calls().queryEvent(fence.marker.getAsLong()))
          : isIdle(stream);
    } catch (RuntimeException e) {
      return stream.device().health().isLost();
    }
  }

  /**
   * A closed stream, or one of a lost device, runs no more work. A refused query proves nothing.
   */
  private static boolean isIdle(StreamState stream) {
    if (!stream.tryUseHandle()) {
      return true;
    }
    try {
      return stream.isIdle();
    } catch (RuntimeException e) {
      return stream.device().health().isLost();
    } finally {
      stream.leaveHandle();
    }
  }
}
