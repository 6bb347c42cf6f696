package io.accelerator.internal.copy;

import java.util.Arrays;

/**
 * The ranges of a {@link BlockLayout} that are not empty, in address order, for finding overlaps.
 * Starts and ends are sorted apart. That may pair a start with another range's end, but every byte
 * is still covered as many times as it was.
 */
final class SortedRanges {
  private final long[] starts;
  private final long[] ends;
  private final int count;
  private final long firstRepeatedOffset;

  SortedRanges(long[] offsets, long[] positions) {
    starts = new long[offsets.length];
    ends = new long[offsets.length];
    int kept = 0;
    for (int i = 0; i < offsets.length; i++) {
      long length = positions[i + 1] - positions[i];
      if (length > 0) {
        starts[kept] = offsets[i];
        ends[kept++] = offsets[i] + length;
      }
    }
    count = kept;
    Arrays.sort(starts, 0, count);
    Arrays.sort(ends, 0, count);
    int next = 1;
    while (next < count && starts[next] >= ends[next - 1]) {
      next++;
    }
    firstRepeatedOffset = next < count ? starts[next] : -1;
  }

  /** Returns the lowest offset that two ranges share, or -1. */
  long firstRepeatedOffset() {
    return firstRepeatedOffset;
  }

  /**
   * Returns the lowest offset that is also in one of the other ranges, moved by a distance, or -1.
   */
  long firstOffsetSharedWith(SortedRanges other, long distance) {
    int mine = 0;
    int theirs = 0;
    while (mine < count && theirs < other.count) {
      if (ends[mine] <= other.starts[theirs] + distance) {
        mine++;
      } else if (other.ends[theirs] + distance <= starts[mine]) {
        theirs++;
      } else {
        return Math.max(starts[mine], other.starts[theirs] + distance);
      }
    }
    return -1;
  }
}
