package io.accelerator.hip.device;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.Allocation;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The blocks of one pool. The runtime cannot tell them from other device memory, still knows one
 * that was freed, and reuses it under its old id and size.
 */
final class PoolBlocks {
  private record Block(Allocation range, PoolBlocks pool) {}

  /** All backends share the tables, since each knows the others' memory. The class is the lock. */
  private static final NavigableMap<long[], Block> LIVE = new TreeMap<>(Arrays::compare);

  /** Each block that was ever freed, as the runtime describes it. */
  private static final NavigableMap<long[], Block> FREED = new TreeMap<>(Arrays::compare);

  /** A key that is reused, so that a look-up allocates nothing. */
  private static final long[] PROBE = new long[1];

  /** The runtime's own ids have 32 bits. */
  private static final AtomicLong IDS = new AtomicLong(1L << 32);

  private final LongFunction<Optional<Allocation>> runtime;
  private final AtomicLong freesUntilPruning = new AtomicLong(1024);

  PoolBlocks(LongFunction<Optional<Allocation>> runtime) {
    this.runtime = runtime;
  }

  /** Returns the live block of any pool that contains an address. */
  static synchronized @Nullable Allocation liveAt(long address) {
    PROBE[0] = address;
    long[] base = LIVE.floorKey(PROBE);
    Block block = base == null ? null : LIVE.get(base);
    return block != null && address - block.range.base() < block.range.size() ? block.range : null;
  }

  /** Returns whether what the runtime calls an allocation is a block that a pool took back. */
  static synchronized boolean wasFreed(long base, long runtimeId) {
    PROBE[0] = base;
    Block block = FREED.get(PROBE);
    return block != null && block.range.bufferId() == runtimeId;
  }

  void add(long address, long size) {
    put(LIVE, Allocation.of(address, size, IDS.incrementAndGet()));
  }

  /** Notes a free before making it, since another thread may be given the block at once. */
  void remove(long address, Runnable free) {
    try {
      runtime.apply(address).ifPresent(range -> put(FREED, range));
      if (freesUntilPruning.decrementAndGet() == 0) {
        prune();
      }
    } catch (AcceleratorException ignored) {
      // It is better to call the block device memory for a while than never to free it.
    }
    Block block;
    synchronized (PoolBlocks.class) {
      block = LIVE.remove(new long[] {address});
    }
    try {
      free.run();
    } catch (RuntimeException | Error e) {
      if (block != null) {
        put(LIVE, block.range);
      }
      throw e;
    }
  }

  private void put(Map<long[], Block> table, Allocation range) {
    synchronized (PoolBlocks.class) {
      table.put(new long[] {range.base()}, new Block(range, this));
    }
  }

  /** Forgets the blocks that the pool has given back to the device. */
  private void prune() {
    List<Block> blocks;
    synchronized (PoolBlocks.class) {
      blocks = FREED.values().stream().filter(block -> block.pool == this).toList();
    }
    freesUntilPruning.set(1024L + blocks.size());
    for (Block block : blocks) {
      if (!runtime.apply(block.range.base()).equals(Optional.of(block.range))) {
        synchronized (PoolBlocks.class) {
          FREED.remove(new long[] {block.range.base()}, block);
        }
      }
    }
  }

  void close() {
    synchronized (PoolBlocks.class) {
      LIVE.values().removeIf(block -> block.pool == this);
      FREED.values().removeIf(block -> block.pool == this);
    }
  }
}
