package io.accelerator.internal.copy;

import java.lang.ref.WeakReference;

/**
 * A checked copy between two lists of ranges, cut into the pieces that {@code
 * Streams.tryCopyBlocks} takes. Pieces that are neighbours on both sides are merged.
 */
final class BlockCopyPlan {
  /** Weak, since the source has a last plan of its own, and the chain could grow without end. */
  private final WeakReference<BlockLayout> source;

  private final long distance;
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
    BlockCopyPlan plan = dst.lastPlan;
    if (plan == null || !plan.source.refersTo(src) || plan.distance != distance) {
      requireNoOverlap(src, dst, distance);
      plan = new BlockCopyPlan(src, dst, distance);
      dst.lastPlan = plan;
    }
    return plan;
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

  private BlockCopyPlan(BlockLayout src, BlockLayout dst, long distance) {
    this.source = new WeakReference<>(src);
    this.distance = distance;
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
