package io.accelerator.sim.internal.hazard;

import java.util.Arrays;

/** Finds what a kernel wrote, by comparing an argument's bytes before and after it ran. */
public final class ChangedBytes {
  private static final int MAX_RUNS = 8192;

  private ChangedBytes() {}

  /**
   * Adds the runs of changed bytes to a list. If there are too many to keep, the nearest are joined
   * together with the bytes between them.
   */
  public static void addTo(Ranges changed, long address, byte[] before, byte[] after) {
    for (long gap = 0; ; gap = 4 * gap + 7) {
      Ranges runs = new Ranges();
      int count = 0;
      int start = next(before, after, 0);
      for (; start >= 0 && count < MAX_RUNS; count++) {
        int end = start + 1;
        for (int at = end; at < after.length && at - end <= gap; at++) {
          end = before[at] == after[at] ? end : at + 1;
        }
        runs.add(address + start, end - start);
        start = next(before, after, end);
      }
      if (start < 0) {
        runs.forEach((from, to) -> changed.add(from, to - from));
        return;
      }
    }
  }

  /** Returns the first index from {@code from} on at which the arrays differ, or -1. */
  private static int next(byte[] before, byte[] after, int from) {
    int offset = Arrays.mismatch(before, from, before.length, after, from, after.length);
    return offset < 0 ? -1 : from + offset;
  }
}
