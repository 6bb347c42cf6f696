package io.accelerator.internal.pool;

import org.jspecify.annotations.Nullable;

/** A range of a slab. It is free, or in use, or waits for the work on a closed buffer. */
final class Block {
  final long address;
  long size;
  boolean free;

  /** The neighbours in the slab. */
  @Nullable Block below;

  @Nullable Block above;

  /** The links of the list that holds this block: the free ones of its size, or those in use. */
  @Nullable Block previous;

  @Nullable Block next;

  /** The buffer, while the block is in use. */
  @Nullable PooledOwner user;

  Block(long address, long size) {
    this.address = address;
    this.size = size;
  }

  /** Puts this block before the first of a list, and returns it. */
  Block linkBefore(@Nullable Block first) {
    next = first;
    if (first != null) {
      first.previous = this;
    }
    return this;
  }

  /** Takes this block out of its list, and returns the block that followed it. */
  @Nullable Block unlink() {
    Block following = next;
    if (previous != null) {
      previous.next = following;
    }
    if (following != null) {
      following.previous = previous;
    }
    previous = null;
    next = null;
    return following;
  }
}
