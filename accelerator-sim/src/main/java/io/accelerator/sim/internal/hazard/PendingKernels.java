package io.accelerator.sim.internal.hazard;

import io.accelerator.sim.internal.hazard.Timeline.Point;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The kernels that have yet to run, and what keeps them from running. */
final class PendingKernels {
  private final Map<Timeline, Deque<PendingKernel>> byStream = new LinkedHashMap<>();
  private final Set<Point> holds = new HashSet<>();

  /** The kernels that a call has waited for in vain. */
  private final Set<Point> slow = new HashSet<>();

  void add(PendingKernel kernel) {
    byStream.computeIfAbsent(kernel.point.timeline, stream -> new ArrayDeque<>()).add(kernel);
  }

  void remove(PendingKernel kernel) {
    byStream.computeIfPresent(
        kernel.point.timeline,
        (stream, kernels) -> kernels.remove(kernel) && kernels.isEmpty() ? null : kernels);
    slow.remove(kernel.point);
    kernel.markEnded();
  }

  /** Returns the kernels that have some of the bytes, and are not ordered before a point. */
  List<PendingKernel> unordered(@Nullable Point point, Ranges bytes) {
    List<PendingKernel> found = new ArrayList<>();
    for (Deque<PendingKernel> kernels : byStream.values()) {
      for (Iterator<PendingKernel> older = kernels.descendingIterator(); older.hasNext(); ) {
        PendingKernel kernel = older.next();
        if (kernel.access.precedes(point)) {
          break;
        }
        if (!kernel.isCancelled() && !kernel.arguments.intersection(bytes).isEmpty()) {
          found.add(kernel);
        }
      }
    }
    return found;
  }

  void addHold(Point hold) {
    holds.add(hold);
  }

  void removeHold(Point hold) {
    holds.remove(hold);
  }

  void removeLostHolds() {
    holds.removeIf(hold -> hold.timeline.isLost());
  }

  void markSlow(PendingKernel kernel) {
    if (!kernel.hasEnded()) {
      slow.add(kernel.point);
    }
  }

  boolean isHeld(Point point) {
    return holds.stream().anyMatch(point::isBehind);
  }

  boolean isWorthWaitingFor(PendingKernel kernel) {
    return !isHeld(kernel.point) && slow.stream().noneMatch(kernel.point::isBehind);
  }
}
