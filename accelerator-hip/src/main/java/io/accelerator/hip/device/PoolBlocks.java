package io.accelerator.hip.device;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The part of each pool's block that is in use. To the runtime, a block is plain device memory. All
 * backends share this table, since each knows the others' memory.
 */
final class PoolBlocks {
  /** A size of 0 marks a block that has been freed. */
  record Use(long block, long size, long bufferId) {}

  /** Sorted by address. A map would box its key, and {@code checkAddr} must not allocate. */
  private static final List<Use> USES = new ArrayList<>();

  /** The runtime's own ids have 32 bits. */
  private static long lastId = 1L << 32;

  private PoolBlocks() {}

  /** Returns null unless a block starts at this address. */
  static synchronized @Nullable Use inUse(long block) {
    int at = position(block);
    return at < USES.size() && USES.get(at).block == block ? USES.get(at) : null;
  }

  static synchronized void use(long block, long size) {
    Use use = new Use(block, size, ++lastId);
    if (inUse(block) == null) {
      USES.add(position(block), use);
    } else {
      USES.set(position(block), use);
    }
  }

  static synchronized void remove(long block) {
    if (inUse(block) != null) {
      USES.remove(position(block));
    }
  }

  /** Returns the index of the first block at or above an address. */
  private static int position(long address) {
    int low = 0;
    int high = USES.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (USES.get(middle).block < address) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
