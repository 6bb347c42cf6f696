package io.accelerator.internal.pool;

/**
 * One allocation from the driver.
 *
 * @param base the address that the driver gave
 * @param padding the extra bytes that were asked of a driver which does not align its memory
 */
record Slab(long base, long size, int padding) {
  static final int ALIGNMENT = 256;

  /** Returns the first aligned address. */
  long start() {
    return base + (-base & (ALIGNMENT - 1));
  }

  /** Rounds a size up to the alignment, but not past {@code most}, which is at least the size. */
  static long roundUp(long size, long most) {
    return size + Math.min(-size & (ALIGNMENT - 1), most - size);
  }
}
