package io.accelerator.sim.internal.hazard;

import io.accelerator.sim.internal.hazard.Timeline.Point;
import org.jspecify.annotations.Nullable;

/** One operation that touches memory: a piece of a stream's work, or an act of the host. */
final class Access {
  enum Kind {
    COPY("a copy"),
    FILL("a fill"),
    KERNEL("a kernel"),
    ALLOCATION("the stream-ordered allocation"),
    FREE("the buffer's close"),
    CPU("a blocking copy or fill by the CPU");

    private final String words;

    Kind(String words) {
      this.words = words;
    }
  }

  final Kind kind;

  /** The place in its stream, or null if the host does it at once. */
  final @Nullable Point point;

  final @Nullable Throwable origin;

  /** Whether this is a kernel whose launch failed after it was recorded. */
  volatile boolean withdrawn;

  /** Whether its memory was given up too early, which has been reported. */
  volatile boolean orphaned;

  Access(Kind kind, @Nullable Point point) {
    this.kind = kind;
    this.point = point;
    origin = point == null ? null : new Throwable("The earlier access was queued here.");
  }

  /** Returns whether this is ordered before everything that is yet to come. */
  boolean isOver() {
    return withdrawn || point == null || point.isAwaited();
  }

  /** Returns whether this is ordered before a point, or before the host's present if it is null. */
  boolean precedes(@Nullable Point later) {
    return isOver() || (later != null && point != null && later.isBehind(point));
  }

  boolean failsOnHazard() {
    return point != null && point.timeline.failsOnHazard();
  }

  @Override
  public String toString() {
    return point == null ? kind.words : kind.words + " on " + point.timeline;
  }
}
