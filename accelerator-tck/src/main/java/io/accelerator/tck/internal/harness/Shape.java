package io.accelerator.tck.internal.harness;

import java.util.stream.LongStream;

/** The bytes that a copy or a fill moves, as offsets into its source and its destination. */
public record Shape(
    long srcOffset, long dstOffset, long rowBytes, long rows, long srcPitch, long dstPitch) {
  public static Shape contiguous(long srcOffset, long dstOffset, long size) {
    return new Shape(srcOffset, dstOffset, size, 1, size, size);
  }

  long srcAt(long row, long column) {
    return srcOffset + row * srcPitch + column;
  }

  long dstAt(long row, long column) {
    return dstOffset + row * dstPitch + column;
  }

  public long srcEnd() {
    return srcAt(rows - 1, rowBytes);
  }

  public long dstEnd() {
    return dstAt(rows - 1, rowBytes);
  }

  /**
   * Returns the rows as pieces for {@code tryCopyBlocks}, the last first. That call takes at least
   * two, so a single row has its last byte cut off as a piece of its own.
   */
  long[] asPieces() {
    if (rows == 1) {
      long last = rowBytes - 1;
      return new long[] {srcAt(0, last), dstAt(0, last), 1, srcOffset, dstOffset, last};
    }
    return LongStream.iterate(rows - 1, row -> row >= 0, row -> row - 1)
        .flatMap(row -> LongStream.of(srcAt(row, 0), dstAt(row, 0), rowBytes))
        .toArray();
  }

  @Override
  public String toString() {
    String bytes = rowBytes + " bytes from offset " + srcOffset + " to " + dstOffset;
    return rows == 1
        ? bytes
        : "%s rows of %s, at pitches %s and %s".formatted(rows, bytes, srcPitch, dstPitch);
  }
}
