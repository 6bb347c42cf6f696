package io.accelerator.cli.bench;

import io.accelerator.Blocks;
import io.accelerator.MemoryBuffer;

/**
 * The scattered data that benchmarks move: blocks of 4 KiB, out of order, with a gap after each so
 * that none can be merged with another.
 */
public final class ScatteredBlocks {
  private static final int BLOCK = 4 << 10;

  /** A prime above any count of blocks, so that stepping by it visits each place once. */
  private static final long STEP = 1_000_003;

  private ScatteredBlocks() {}

  /** Returns the size of a buffer that can hold so many scattered bytes. */
  public static long bufferSize(long bytes) {
    return 2L * BLOCK * count(bytes);
  }

  /** Scatters so many bytes over a buffer. The last block may be short. */
  public static Blocks in(MemoryBuffer buffer, long bytes) {
    long[] offsets = new long[count(bytes)];
    long[] lengths = new long[offsets.length];
    for (int i = 0; i < offsets.length; i++) {
      offsets[i] = i * STEP % offsets.length * 2 * BLOCK;
      lengths[i] = Math.min(BLOCK, bytes - (long) i * BLOCK);
    }
    return Blocks.of(buffer, offsets, lengths);
  }

  private static int count(long bytes) {
    return Math.toIntExact((bytes + BLOCK - 1) / BLOCK);
  }
}
