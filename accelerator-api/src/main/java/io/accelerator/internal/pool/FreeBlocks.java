package io.accelerator.internal.pool;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A best-fit allocator that merges free neighbours. Its time depends only on how many different
 * sizes are free, and not on the number of blocks. It is not thread-safe.
 */
final class FreeBlocks {
  private final NavigableMap<Long, Block> firstBySize = new TreeMap<>();

  /** The last block that was freed or cut stays out of the map, as the next call often takes it. */
  private @Nullable Block recent;

  /** Cuts a block from the start of the smallest free one that fits, or returns null. */
  @Nullable Block take(long size) {
    Map.Entry<Long, Block> listed = firstBySize.ceilingEntry(size);
    Block block = listed == null ? null : listed.getValue();
    if (recent != null && recent.size >= size && (block == null || recent.size <= block.size)) {
      block = recent;
    }
    if (block == null) {
      return null;
    }
    remove(block);
    return cut(block, size);
  }

  /** Shortens a block that is not free, and frees the rest. */
  Block cut(Block block, long size) {
    long kept = Slab.roundUp(size, block.size);
    if (kept < block.size) {
      Block rest = new Block(block.address + kept, block.size - kept);
      rest.below = block;
      rest.above = block.above;
      if (block.above != null) {
        block.above.below = rest;
      }
      block.above = rest;
      block.size = kept;
      insert(rest);
    }
    return block;
  }

  /** Frees a block. Of merged blocks the lowest survives, so a slab keeps its first block. */
  void add(Block block) {
    Block above = block.above;
    if (above != null && above.free) {
      remove(above);
      merge(block, above);
    }
    Block below = block.below;
    if (below != null && below.free) {
      remove(below);
      merge(below, block);
      insert(below);
    } else {
      insert(block);
    }
  }

  void remove(Block block) {
    block.free = false;
    if (block == recent) {
      recent = null;
      return;
    }
    boolean wasFirst = block.previous == null;
    Block following = block.unlink();
    if (wasFirst && following == null) {
      firstBySize.remove(block.size);
    } else if (wasFirst) {
      firstBySize.put(block.size, following);
    }
  }

  long largest() {
    long listed = firstBySize.isEmpty() ? 0 : firstBySize.lastKey();
    return recent == null ? listed : Math.max(listed, recent.size);
  }

  private void insert(Block block) {
    Block older = recent;
    if (older != null) {
      older.linkBefore(firstBySize.put(older.size, older));
    }
    recent = block;
    block.free = true;
  }

  private static void merge(Block lower, Block upper) {
    lower.size += upper.size;
    lower.above = upper.above;
    if (upper.above != null) {
      upper.above.below = lower;
    }
  }
}
