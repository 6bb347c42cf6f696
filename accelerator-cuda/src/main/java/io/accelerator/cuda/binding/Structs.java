package io.accelerator.cuda.binding;

import io.accelerator.jna.NativeScratch;

/** Writes the driver's structures into scratch memory. */
public final class Structs {
  private static final int COPY_SIDE_BYTES = 56;

  private Structs() {}

  /** Writes a {@code CUmemLocation}, 8 bytes. */
  public static void location(long at, int type, int id) {
    NativeScratch.putInt(at, type);
    NativeScratch.putInt(at + 4, id);
  }

  /** Writes a {@code CUmemAccessDesc} that allows reading and writing, 12 bytes. */
  public static void readWriteAccess(long at, int locationType, int id) {
    NativeScratch.putInt(at + 8, Cu.MEM_ACCESS_FLAGS_PROT_READWRITE);
    location(at, locationType, id);
  }

  /**
   * Fills a slot with a {@code CUmemAllocationProp} or a {@code CUmemPoolProps}. The two start
   * alike, and the rest of each is zero.
   */
  public static void properties(long slot, int locationType, int id) {
    NativeScratch.clear(slot);
    NativeScratch.putInt(slot, Cu.MEM_ALLOCATION_TYPE_PINNED);
    location(slot + 8, locationType, id);
  }

  /**
   * Writes a kernel's arguments into a slot, and returns the array of pointers to them. CUDA runs
   * only on little-endian hosts, so a narrower argument is read correctly too.
   */
  public static long kernelArguments(long slot, long... values) {
    long pointers = slot + NativeScratch.SLOT_BYTES / 2;
    for (int i = 0; i < values.length; i++) {
      long offset = (long) i * Long.BYTES;
      NativeScratch.putLong(slot + offset, values[i]);
      NativeScratch.putLong(pointers + offset, slot + offset);
    }
    return pointers;
  }

  /** Starts a {@code CUDA_MEMCPY2D} in a slot. Its source and destination follow. */
  public static void copyRows(long slot, long rowBytes, long rows) {
    NativeScratch.clear(slot);
    NativeScratch.putLong(slot + 2 * COPY_SIDE_BYTES, rowBytes);
    NativeScratch.putLong(slot + 2 * COPY_SIDE_BYTES + 8, rows);
  }

  /** Sets the source of a {@code CUDA_MEMCPY2D}. */
  public static void source(long copy, boolean onDevice, long address, long pitch) {
    NativeScratch.putInt(copy + 16, onDevice ? Cu.MEMORYTYPE_UNIFIED : Cu.MEMORYTYPE_HOST);
    NativeScratch.putLong(copy + (onDevice ? 32 : 24), address);
    NativeScratch.putLong(copy + 48, pitch);
  }

  /** Sets the destination of a {@code CUDA_MEMCPY2D}, which is laid out like its source. */
  public static void destination(long copy, boolean onDevice, long address, long pitch) {
    source(copy + COPY_SIDE_BYTES, onDevice, address, pitch);
  }
}
