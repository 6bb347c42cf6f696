package io.accelerator.internal.copy;

import java.lang.ref.WeakReference;

/**
 * A checked copy between two lists of ranges, cut into the pieces that {@code
 * Streams.tryCopyBlocks} takes. Pieces that are neighbours on both sides are merged. The list with
 * more ranges keeps the plan, for the next copy with the other list.
 */
final class BlockCopyPlan {
  /** Weak, since that list has plans of its own, and the chain could grow without end. */
  private final WeakReference<BlockLayout> otherList;

  /** The offset of the other list's only range, or -1. Such a list is often made for each call. */
  private final long otherOffset;

  private final long otherSize;

  /** The last distance at which the two lists were found not to overlap. */
  private volatile long checkedDistance;

  private final long size;
  private final long[] pieces;
  private final int count;

  /**
   * Returns the plan of a copy. The source must be no larger than the destination.
   *
   * @param distance the address of the source's buffer, less that of the destination's
   * @throws IllegalArgumentException if the destination overlaps itself or the source
   */
  static BlockCopyPlan of(BlockLayout src, BlockLayout dst, long distance) {
    boolean keptBySource = src.count() > dst.count();
    BlockLayout other = keptBySource ? dst : src;
    BlockCopyPlan plan = keptBySource ? src.planAsSource : dst.planAsDestination;
    if (plan == null || !plan.isFor(other)) {
      requireNoOverlap(src, dst, distance);
      plan = new BlockCopyPlan(src, dst, other, distance);
      if (keptBySource) {
        src.planAsSource = plan;
      } else {
        dst.planAsDestination = plan;
      }
    } else if (plan.checkedDistance != distance) {
      requireNoOverlap(src, dst, distance);
      plan.checkedDistance = distance;
    }
    return plan;
  }

  private boolean isFor(BlockLayout other) {
    return other.count() == 1
        ? other.offset(0) == otherOffset && other.size() == otherSize
        : otherList.refersTo(other);
  }

  private static void requireNoOverlap(BlockLayout src, BlockLayout dst, long distance) {
    if (!dst.isDisjoint()) {
      throw new IllegalArgumentException(
          "Cannot copy to ranges that overlap each other, as two do at offset %s. List each byte of the destination once."
              .formatted(dst.firstRepeatedOffset()));
    }
    long shared = dst.firstOffsetSharedWith(src, distance);
    if (shared >= 0) {
      throw new IllegalArgumentException(
          "Cannot copy to ranges that overlap the source, as one does at offset %s. Copy through another buffer."
              .formatted(shared));
    }
  }

  private BlockCopyPlan(BlockLayout src, BlockLayout dst, BlockLayout other, long distance) {
    otherList = new WeakReference<>(other);
    otherOffset = other.count() == 1 ? other.offset(0) : -1;
    otherSize = other.size();
    checkedDistance = distance;
    size = src.size();
    pieces = new long[3 * (src.count() + dst.count())];
    int used = 0;
    int read = 0;
    int written = 0;
    long srcEnd = -1;
    long dstEnd = -1;
    for (long position = 0; position < size; ) {
      while (src.position(read + 1) <= position) {
        read++;
      }
      while (dst.position(written + 1) <= position) {
        written++;
      }
      long from = src.offset(read) + position - src.position(read);
      long to = dst.offset(written) + position - dst.position(written);
      long length = Math.min(src.position(read + 1), dst.position(written + 1)) - position;
      if (from == srcEnd && to == dstEnd) {
        pieces[used - 1] += length;
      } else {
        pieces[used++] = from;
        pieces[used++] = to;
        pieces[used++] = length;
      }
      srcEnd = from + length;
      dstEnd = to + length;
      position += length;
    }
    count = used / 3;
  }

  /** Returns each piece's source offset, destination offset and length. Callers only read it. */
  long[] pieces() {
    return pieces;
  }

  long size() {
    return size;
  }

  int count() {
    return count;
  }
}
