package io.accelerator.hip.device;

import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The part of each pool's block that is in use. To the runtime, a block is plain device memory. All
 * backends share this table, since each knows the others' memory.
 */
final class PoolBlocks {
  /** A size of 0 marks a block that has been freed. */
  record Use(long size, long bufferId) {}

  private static final Map<long[], Use> IN_USE = new TreeMap<>(Arrays::compare);

  /** A key that is reused, so that a look-up allocates nothing. */
  private static final long[] PROBE = new long[1];

  /** The runtime's own ids have 32 bits. */
  private static long lastId = 1L << 32;

  private PoolBlocks() {}

  /** Returns null unless a block starts at this address. */
  static synchronized @Nullable Use inUse(long block) {
    PROBE[0] = block;
    return IN_USE.get(PROBE);
  }

  static synchronized void use(long block, long size) {
    IN_USE.put(new long[] {block}, new Use(size, ++lastId));
  }

  static synchronized void remove(long block) {
    IN_USE.remove(new long[] {block});
  }
}
