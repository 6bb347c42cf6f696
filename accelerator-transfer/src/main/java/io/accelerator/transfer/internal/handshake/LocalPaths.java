package io.accelerator.transfer.internal.handshake;

import io.accelerator.transfer.internal.TransferSettings;
import io.accelerator.transfer.internal.ring.SharedRings;
import io.accelerator.transfer.internal.wire.EagerRing;
import org.jspecify.annotations.Nullable;

/**
 * The paths that the handshake opened between two processes on one machine.
 *
 * @param whyNoRings empty if there are rings
 * @param stagingBytes the largest device buffer for staging, or 0 if there may be none
 * @param whyNoStaging empty if there may be one
 */
public record LocalPaths(
    @Nullable SharedRings rings, String whyNoRings, long stagingBytes, String whyNoStaging) {
  /**
   * Up to this size a message reaches a device sooner through the ring than by a copy from another
   * process's memory, which makes the GPU that they share switch between them.
   */
  private static final long CROSSOVER_BYTES = 3 << 20;

  /** Each further piece costs about 5 microseconds, which smaller ones do not earn back. */
  private static final int LARGEST_PIECE = 512 << 10;

  private static final int PIECES_IN_RING = 2;
  private static final int PAGE = 4096;

  /** Returns the size of the pieces in which a staged message goes through a ring. */
  public static int pieceBytes(int chunkSize) {
    return Math.min(chunkSize, LARGEST_PIECE);
  }

  static int ringBytes(int eagerLimit, int chunkSize) {
    int needed =
        Math.max(EagerRing.bytesNeeded(eagerLimit), PIECES_IN_RING * pieceBytes(chunkSize));
    return (needed + PAGE - 1) & -PAGE;
  }

  /** Unmaps the rings of a channel that never started. */
  public void unmapRings() {
    if (rings != null) {
      rings.unmap();
    }
  }

  /** Lowering the eager limit is how users ask for smaller messages to stay on the device. */
  boolean ringIsFaster(long size, int eagerLimit) {
    return rings != null && size <= CROSSOVER_BYTES && eagerLimit >= TransferSettings.DEFAULT_EAGER;
  }
}
