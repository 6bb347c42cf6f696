package io.accelerator.internal.copy;

import io.accelerator.internal.memory.BufferView;

/** Counts the bytes that enter and leave each device's memory. */
final class Traffic {
  private Traffic() {}

  static void count(BufferView src, BufferView dst, long bytes) {
    if (src.info().deviceIndex() != dst.info().deviceIndex()) {
      countFrom(src, bytes);
      countTo(dst, bytes);
    }
  }

  static void countFrom(BufferView src, long bytes) {
    if (src.isDevice()) {
      src.device().checked().counters().bytesFromDevice.addAndGet(bytes);
    }
  }

  static void countTo(BufferView dst, long bytes) {
    if (dst.isDevice()) {
      dst.device().checked().counters().bytesToDevice.addAndGet(bytes);
    }
  }
}
