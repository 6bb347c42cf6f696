package io.accelerator.cuda.fake;

import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.RawPointers;
import java.util.Set;

/** A {@code CUmemLocation}, read from the structures that hold one. The host counts as device 0. */
record FakeLocation(boolean onHost, int ordinal) {
  static FakeLocation at(long location) {
    int type = RawPointers.getInt(location);
    int id = RawPointers.getInt(location + 4);
    FakeDriverError.unlessValid((type == 1 && (id == 0 || id == 1)) || (type == 3 && id == 0));
    return new FakeLocation(type == 3, id);
  }

  static FakeLocation ofProperties(long properties, int size) {
    FakeDriverError.unlessValid(RawPointers.getLong(properties) == 1);
    for (int reserved = 16; reserved < size; reserved += 8) {
      FakeDriverError.unlessValid(RawPointers.getLong(properties + reserved) == 0);
    }
    return at(properties + 8);
  }

  static FakeLocation ofAccess(long descriptors, long count) {
    FakeDriverError.unlessValid(count == 1 && RawPointers.getInt(descriptors + 8) == 3);
    return at(descriptors);
  }

  void addTo(Set<Integer> devices) {
    if (!onHost) {
      devices.add(ordinal);
    }
  }

  int accessIn(Set<Integer> devices) {
    return !onHost && devices.contains(ordinal) ? 3 : 0;
  }
}
