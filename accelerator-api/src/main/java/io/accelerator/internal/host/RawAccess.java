package io.accelerator.internal.host;

import java.nio.ByteBuffer;

/**
 * The access to host memory that differs between JDKs. Ranges are already checked and not empty.
 * Array offsets count bytes.
 */
interface RawAccess {
  int ALIGNMENT = 256;

  /** Allocates, or throws {@link OutOfMemoryError}. */
  long allocate(long size) throws Throwable;

  /** Returns false if the address is not that of a live allocation. */
  boolean free(long address) throws Throwable;

  void move(long src, long dst, long size) throws Throwable;

  void fill(long address, long size, byte value) throws Throwable;

  void fromArray(Object array, long offset, long dst, long size) throws Throwable;

  void toArray(long src, Object array, long offset, long size) throws Throwable;

  ByteBuffer view(long address, int size) throws Throwable;

  long addressOf(ByteBuffer direct) throws Throwable;

  /** Makes a buffer's memory reachable by address, until the returned action runs. */
  Runnable borrow(ByteBuffer direct) throws Throwable;
}
