package io.accelerator.sim.internal.hazard;

import io.accelerator.internal.util.Uninterruptibly;
import io.accelerator.sim.internal.hazard.Hazard.Use;
import io.accelerator.sim.internal.hazard.Timeline.Point;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A kernel from its launch until it has run. It counts as reading all its arguments. What it writes
 * is known only afterwards, so until then each unordered read of those bytes is a possible hazard.
 */
public final class PendingKernel {
  final Point point;
  final Access access;
  final Ranges arguments;

  /** The first possible hazard on each range, keyed by the range's start and end. */
  private final Map<List<Long>, Hazard> ifWritten = new LinkedHashMap<>();

  private final CountDownLatch ended = new CountDownLatch(1);

  /** Whether its launch has yet to return, and so can still throw {@link #found}. */
  boolean launching = true;

  @Nullable Hazard found;

  PendingKernel(Point point, Ranges arguments) {
    this.point = point;
    this.access = new Access(Access.Kind.KERNEL, point);
    this.arguments = arguments;
  }

  /** Returns whether the kernel must leave memory alone, since its launch or a close has failed. */
  public boolean isCancelled() {
    return access.withdrawn || (access.orphaned && access.failsOnHazard());
  }

  void addEarlierRead(Access read, Ranges bytes) {
    add(bytes, new Hazard(read, Use.of(read, false), access, Use.WRITE, bytes));
  }

  void addLaterRead(Access read, Ranges bytes) {
    add(bytes, new Hazard(access, Use.WRITE, read, Use.of(read, false), bytes));
  }

  private void add(Ranges bytes, Hazard like) {
    bytes.forEach(
        (start, end) ->
            ifWritten.merge(
                List.of(start, end),
                on(Ranges.of(start, end - start), like),
                (old, added) -> isVoid(old) ? added : old));
  }

  boolean hasPossibleHazards() {
    return !ifWritten.isEmpty();
  }

  /** Returns a hazard that the kernel's writes have made real, if there is one. */
  @Nullable Hazard hazardOf(Ranges written) {
    for (Hazard possible : ifWritten.values()) {
      Ranges common = possible.bytes().intersection(written);
      if (!common.isEmpty() && !isVoid(possible)) {
        return on(common, possible);
      }
    }
    return null;
  }

  private static boolean isVoid(Hazard hazard) {
    return hazard.earlier().withdrawn || hazard.later().withdrawn;
  }

  private static Hazard on(Ranges bytes, Hazard like) {
    return new Hazard(like.earlier(), like.earlierUse(), like.later(), like.laterUse(), bytes);
  }

  void markEnded() {
    ended.countDown();
  }

  boolean hasEnded() {
    return ended.getCount() == 0;
  }

  boolean awaitEnd(Duration timeout) {
    return Uninterruptibly.await(timeout, nanos -> ended.await(nanos, TimeUnit.NANOSECONDS));
  }
}
