package io.accelerator.internal.copy;

/** Bytes that have no address to give a driver, and so are staged in both directions. */
interface HostData extends DownloadTarget {
  /** Copies some of these bytes to a host address. */
  void read(long offset, long dst, long length);
}
