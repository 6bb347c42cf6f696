package io.accelerator.internal.copy;

import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * An immutable list of ranges, apart from any buffer. An <i>offset</i> counts the buffer's bytes,
 * and a <i>position</i> counts the list's, as if its ranges were packed together.
 */
public final class BlockLayout {
  static final int MAX_COUNT = 1 << 22;

  private final long[] offsets;

  /** The position of each range, followed by the list's size. */
  private final long[] positions;

  private final long lowestOffset;
  private final long highestEnd;

  /** True where the ranges are known to be disjoint without sorting them. */
  private final boolean knownDisjoint;

  private volatile @Nullable SortedRanges sorted;

  // The last plans in which this list had the more ranges. The next copy is likely to repeat one.
  volatile @Nullable BlockCopyPlan planAsSource;
  volatile @Nullable BlockCopyPlan planAsDestination;

  private BlockLayout(long[] offsets, long[] positions, boolean knownDisjoint) {
    this.offsets = offsets;
    this.positions = positions;
    this.knownDisjoint = knownDisjoint || offsets.length < 2;
    long lowest = offsets.length == 0 ? 0 : Long.MAX_VALUE;
    long highest = 0;
    for (int i = 0; i < offsets.length; i++) {
      lowest = Math.min(lowest, offsets[i]);
      highest = Math.max(highest, offsets[i] + length(i));
    }
    lowestOffset = lowest;
    highestEnd = highest;
  }

  /** Reads each element once, so another thread's change cannot slip past the checks. */
  public static BlockLayout ofRanges(long bufferSize, long[] givenOffsets, long[] lengths) {
    if (givenOffsets.length != lengths.length) {
      throw new IllegalArgumentException(
          "Cannot make ranges of %s offsets and %s lengths. Pass one length for each offset."
              .formatted(givenOffsets.length, lengths.length));
    }
    requireCount(lengths.length);
    long[] offsets = givenOffsets.clone();
    long[] positions = new long[offsets.length + 1];
    for (int i = 0; i < offsets.length; i++) {
      long length = lengths[i];
      if (offsets[i] < 0 || length < 0 || length > bufferSize - offsets[i]) {
        throw new IndexOutOfBoundsException(
            "Range %s, of %s bytes at offset %s, is not inside the buffer, which has %s."
                .formatted(i, length, offsets[i], bufferSize));
      }
      positions[i + 1] = advance(positions[i], length);
    }
    return new BlockLayout(offsets, positions, false);
  }

  public static BlockLayout ofIndexes(long bufferSize, long blockBytes, int[] givenIndexes) {
    if (blockBytes < 0) {
      throw new IllegalArgumentException("A block cannot have %s bytes.".formatted(blockBytes));
    }
    requireCount(givenIndexes.length);
    int[] indexes = givenIndexes.clone();
    long blocksInBuffer = blockBytes == 0 ? Long.MAX_VALUE : bufferSize / blockBytes;
    long[] offsets = new long[indexes.length];
    long[] positions = new long[indexes.length + 1];
    for (int i = 0; i < indexes.length; i++) {
      if (indexes[i] < 0 || indexes[i] >= blocksInBuffer) {
        throw new IndexOutOfBoundsException(
            "Block %s, at indexes[%s], is not inside the buffer: blocks have %s bytes, and the buffer has %s."
                .formatted(indexes[i], i, blockBytes, bufferSize));
      }
      offsets[i] = indexes[i] * blockBytes;
      positions[i + 1] = advance(positions[i], blockBytes);
    }
    boolean bitsAreCheap = blocksInBuffer <= 4L * Long.SIZE * indexes.length;
    return new BlockLayout(offsets, positions, bitsAreCheap && areDistinct(indexes));
  }

  /** A cache's block table changes with each request, and this is far faster than sorting it. */
  private static boolean areDistinct(int[] indexes) {
    BitSet seen = new BitSet();
    for (int index : indexes) {
      seen.set(index);
    }
    return seen.cardinality() == indexes.length;
  }

  private static void requireCount(int count) {
    if (count > MAX_COUNT) {
      throw new IllegalArgumentException(
          "Cannot list %s ranges: the limit is %s. Split them into several lists."
              .formatted(count, MAX_COUNT));
    }
  }

  private static long advance(long position, long length) {
    if (length > Long.MAX_VALUE - position) {
      throw new IllegalArgumentException(
          "The ranges add up to more bytes than a long can count. Split them into several lists.");
    }
    return position + length;
  }

  public int count() {
    return offsets.length;
  }

  public long size() {
    return positions[offsets.length];
  }

  public long offset(int range) {
    return offsets[range];
  }

  long position(int range) {
    return positions[range];
  }

  public long length(int range) {
    return positions[range + 1] - positions[range];
  }

  public void requireInside(long bufferSize) {
    if (highestEnd > bufferSize) {
      throw new IndexOutOfBoundsException(
          "The ranges reach to offset %s, but the buffer has %s bytes."
              .formatted(highestEnd, bufferSize));
    }
  }

  public BlockLayout slice(long position, long length) {
    if (position < 0 || length < 0 || length > size() - position) {
      throw new IndexOutOfBoundsException(
          "Cannot slice %s bytes at offset %s: the ranges have %s."
              .formatted(length, position, size()));
    }
    if (length == size()) {
      return this;
    }
    if (length == 0) {
      return new BlockLayout(new long[0], new long[1], true);
    }
    int first = rangeAt(position);
    int count = rangeAt(position + length - 1) + 1 - first;
    long[] cutOffsets = Arrays.copyOfRange(offsets, first, first + count);
    cutOffsets[0] += position - positions[first];
    long[] cutPositions = new long[count + 1];
    for (int i = 1; i < count; i++) {
      cutPositions[i] = positions[first + i] - position;
    }
    cutPositions[count] = length;
    return new BlockLayout(
        cutOffsets, cutPositions, knownDisjoint || (sorted != null && isDisjoint()));
  }

  /** Returns the range that holds a position. Empty ranges before it have that position too. */
  private int rangeAt(long position) {
    int low = 0;
    int high = count();
    while (high - low > 1) {
      int middle = (low + high) >>> 1;
      if (positions[middle] <= position) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }

  public boolean isDisjoint() {
    return knownDisjoint || firstRepeatedOffset() < 0;
  }

  /** Returns the lowest offset that two ranges share, or -1. */
  long firstRepeatedOffset() {
    return sorted().firstRepeatedOffset();
  }

  /**
   * Returns the lowest offset that is also in a range of another list, or -1.
   *
   * @param distance the address of the other list's buffer, less that of this one's
   */
  long firstOffsetSharedWith(BlockLayout other, long distance) {
    boolean near =
        Memmove.overlap(
            lowestOffset,
            highestEnd - lowestOffset,
            distance + other.lowestOffset,
            other.highestEnd - other.lowestOffset);
    return near ? sorted().firstOffsetSharedWith(other.sorted(), distance) : -1;
  }

  private SortedRanges sorted() {
    SortedRanges known = sorted;
    if (known == null) {
      known = new SortedRanges(offsets, positions);
      sorted = known;
    }
    return known;
  }
}
