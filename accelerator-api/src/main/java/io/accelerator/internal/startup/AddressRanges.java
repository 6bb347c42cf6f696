package io.accelerator.internal.startup;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A set of addresses, kept as ranges that do not overlap. */
final class AddressRanges {
  private final NavigableMap<Long, Long> endByStart = new TreeMap<>();

  void add(long address, long size) {
    long start = address;
    long end = address + size;
    while (overlaps(start, end - start)) {
      Map.Entry<Long, Long> other = endByStart.lowerEntry(end);
      endByStart.remove(other.getKey());
      start = Math.min(start, other.getKey());
      end = Math.max(end, other.getValue());
    }
    if (size > 0) {
      endByStart.put(start, end);
    }
  }

  boolean overlaps(long address, long size) {
    Map.Entry<Long, Long> last = endByStart.lowerEntry(address + size);
    return size > 0 && last != null && last.getValue() > address;
  }
}
