package io.accelerator.sim.internal.hazard;

import io.accelerator.sim.internal.SimConfig;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.SimErrors;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A stream's vector clock: it numbers the stream's work, and knows what that work waits for. */
public final class Timeline {
  /** A position in a stream's work, with the positions in other streams that come before it. */
  public static final class Point {
    final Timeline timeline;
    private final long position;
    private final Map<Timeline, Long> after;

    private Point(Timeline timeline) {
      this.timeline = timeline;
      position = timeline.last;
      after = timeline.after;
    }

    /** Returns whether the device runs another point first, or it is this one. */
    boolean isBehind(Point other) {
      long reached = other.timeline == timeline ? position : after.getOrDefault(other.timeline, 0L);
      return reached >= other.position;
    }

    /** Returns whether the host knows that the work up to here has ended. */
    boolean isAwaited() {
      return timeline.isAwaited(position);
    }

    void markAwaited() {
      if (!isAwaited()) {
        after.forEach(Timeline::markAwaited);
        timeline.markAwaited(position);
      }
    }
  }

  private final @Nullable SimDeviceState device;
  private final @Nullable Timeline defaultStream;
  private volatile long handle;
  private long last;
  private long awaited;

  /** Points share this map, so it is replaced and never changed. */
  private Map<Timeline, Long> after = Map.of();

  /**
   * Starts a stream's timeline.
   *
   * @param device null for the timeline that stands for other processes
   * @param defaultStream the stream that each piece of work waits for, if any
   */
  public Timeline(@Nullable SimDeviceState device, @Nullable Timeline defaultStream) {
    this.device = device;
    this.defaultStream = defaultStream;
  }

  /** Sets the handle by which reports name the stream. */
  public void setHandle(long handle) {
    this.handle = handle;
  }

  Point end() {
    return new Point(this);
  }

  /** Returns the point of a new piece of work. */
  Point advance() {
    if (defaultStream != null) {
      waitFor(defaultStream.end());
    }
    last++;
    return end();
  }

  void waitFor(Point point) {
    if (point.isAwaited() || end().isBehind(point)) {
      return;
    }
    Map<Timeline, Long> merged = new HashMap<>(after);
    point.after.forEach((timeline, position) -> merged.merge(timeline, position, Math::max));
    merged.put(point.timeline, point.position);
    merged.remove(this);
    after = withoutAwaited(merged);
    last++;
  }

  void prune() {
    after = withoutAwaited(new HashMap<>(after));
  }

  private static Map<Timeline, Long> withoutAwaited(Map<Timeline, Long> positions) {
    positions.entrySet().removeIf(entry -> entry.getKey().isAwaited(entry.getValue()));
    return positions;
  }

  boolean isLost() {
    return device != null && device.isLost();
  }

  boolean failsOnHazard() {
    return device != null && device.config().hazards() == SimConfig.OnHazard.FAIL;
  }

  private boolean isAwaited(long position) {
    return awaited >= position || isLost();
  }

  private void markAwaited(long position) {
    awaited = Math.max(awaited, position);
    if (awaited == last) {
      after = Map.of(); // Or a chain of closed streams would stay reachable.
    }
  }

  @Override
  public String toString() {
    return (handle == 0 ? "the default stream" : "stream " + SimErrors.hex(handle))
        + " of "
        + device;
  }
}
