package io.accelerator.internal.copy;

/** The destination of a staged download. Several threads may write disjoint parts at once. */
interface DownloadTarget {
  long size();

  /** Copies bytes from a host address into this target. */
  void write(long src, long offset, long length);

  /** Returns whether the calling helper thread may take part in the copy. */
  default boolean admitsHelper() {
    return true;
  }
}
