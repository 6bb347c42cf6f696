package io.accelerator.sim.internal.hazard;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Remembers, for each byte, the last write and the reads that no later read is ordered after. An
 * access that races with an older one also races with one of those.
 */
final class AccessHistory {
  private static final int MIN_UPDATES_BETWEEN_PRUNES = 1024;

  /** An access that was found, and bytes that it touches. */
  record Entry(Access access, boolean write, long start, long end) {
    Ranges bytes() {
      return Ranges.of(start, end - start);
    }
  }

  /** The accesses of the bytes from a key of the map up to {@code end}. */
  private record Segment(long end, @Nullable Access write, List<Access> reads) {
    Segment endingAt(long newEnd) {
      return new Segment(newEnd, write, reads);
    }

    Segment without(Predicate<Access> gone) {
      return new Segment(
          end,
          write == null || gone.test(write) ? null : write,
          reads.stream().filter(gone.negate()).toList());
    }

    boolean isEmpty() {
      return write == null && reads.isEmpty();
    }
  }

  private final NavigableMap<Long, Segment> segments = new TreeMap<>();
  private int updatesUntilPrune = MIN_UPDATES_BETWEEN_PRUNES;

  /** Returns the writes, and if asked the reads, that are not ordered before an access. */
  List<Entry> unordered(Access access, Ranges ranges, boolean withReads) {
    List<Entry> found = new ArrayList<>();
    ranges.forEach(
        (start, end) -> {
          Long first = segments.floorKey(start);
          segments
              .subMap(first == null ? start : first, end)
              .forEach(
                  (key, segment) -> {
                    long from = Math.max(key, start);
                    long to = Math.min(segment.end, end);
                    if (from >= to) {
                      return;
                    }
                    if (segment.write != null && !segment.write.precedes(access.point)) {
                      found.add(new Entry(segment.write, true, from, to));
                    }
                    for (Access read : withReads ? segment.reads : List.<Access>of()) {
                      if (!read.precedes(access.point)) {
                        found.add(new Entry(read, false, from, to));
                      }
                    }
                  });
        });
    return found;
  }

  void addRead(Access access, Ranges ranges) {
    update(
        ranges,
        segment -> {
          List<Access> reads = new ArrayList<>(segment.reads);
          reads.removeIf(read -> read.precedes(access.point));
          reads.add(access);
          return new Segment(segment.end, segment.write, reads);
        });
  }

  void addWrite(Access access, Ranges ranges) {
    update(ranges, segment -> new Segment(segment.end, access, List.of()));
  }

  /** Adds a kernel's write once it has run, by when later accesses may have been added. */
  void addLateWrite(Access kernel, Ranges ranges) {
    update(
        ranges,
        segment ->
            segment.write == null || segment.write.precedes(kernel.point)
                ? new Segment(segment.end, kernel, segment.reads)
                : segment);
  }

  void remove(Ranges ranges, Predicate<Access> gone) {
    if (!segments.isEmpty()) {
      update(ranges, segment -> segment.without(gone));
    }
  }

  /** Drops the accesses that nothing can race with any more. */
  void prune() {
    segments.replaceAll((start, segment) -> segment.without(Access::isOver));
    segments.values().removeIf(Segment::isEmpty);
    updatesUntilPrune = Math.max(MIN_UPDATES_BETWEEN_PRUNES, segments.size());
  }

  int size() {
    return segments.size();
  }

  private void update(Ranges ranges, UnaryOperator<Segment> change) {
    ranges.forEach(
        (start, end) -> {
          splitAt(start);
          splitAt(end);
          for (long at = start; at < end; ) {
            Segment segment = segments.remove(at);
            if (segment == null) {
              Long next = segments.higherKey(at);
              segment = new Segment(next == null ? end : Math.min(next, end), null, List.of());
            }
            put(at, change.apply(segment));
            at = segment.end;
            updatesUntilPrune--;
          }
        });
    if (updatesUntilPrune <= 0) {
      prune();
    }
  }

  private void splitAt(long address) {
    Map.Entry<Long, Segment> before = segments.lowerEntry(address);
    if (before != null && before.getValue().end > address) {
      segments.put(address, before.getValue());
      segments.put(before.getKey(), before.getValue().endingAt(address));
    }
  }

  /** Adds a segment, or extends the one before it if that has the same accesses. */
  private void put(long start, Segment segment) {
    if (segment.isEmpty()) {
      return;
    }
    Map.Entry<Long, Segment> before = segments.lowerEntry(start);
    boolean extend =
        before != null
            && before.getValue().end == start
            && before.getValue().write == segment.write
            && before.getValue().reads.equals(segment.reads);
    segments.put(before != null && extend ? before.getKey() : start, segment);
  }
}
