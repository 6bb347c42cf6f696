package io.accelerator.hip.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.RawPointers;

/** What a pointer is. No answer tells pool memory from other device memory. */
final class FakeHipPointers {
  private static final int SYNC_MEMOPS = 6;
  private static final int NO_DEVICE = -2;
  private static final int INVALID_DEVICE_POINTER = 17;
  private static final int NOT_FOUND = 500;

  private final HipRelease release;
  private final FakeMemory memory;

  FakeHipPointers(HipRelease release, FakeMemory memory) {
    this.release = release;
    this.memory = memory;
  }

  void hipPointerGetAttributes(long out, long address) {
    FakeDriverError.unlessValid(address != 0 || release == HipRelease.HIP_7);
    FakeAllocation region = memory.at(address);
    RawPointers.at(out, 32).put(new byte[32]);
    RawPointers.putInt(out + 4, region == null ? NO_DEVICE : region.ordinal);
    if (region != null) {
      boolean managed = region.kind == Kind.MANAGED;
      RawPointers.putInt(out, managed ? 3 : region.onHost ? 1 : 2);
      RawPointers.putLong(out + 8, address);
      RawPointers.putLong(out + 16, region.onHost ? address : 0);
      RawPointers.putInt(out + 24, managed ? 1 : 0);
    } else if (isInArena(address)) {
      RawPointers.putInt(out, 2);
      RawPointers.putInt(out + 4, 0);
    }
  }

  /**
   * The layer below keeps device memory mapped after an allocation's end and after its free. One
   * endless allocation of device 0 stands for all such bytes.
   */
  private boolean isInArena(long address) {
    return memory.at(address) == null && memory.wasEverAllocated(address);
  }

  /**
   * It never fails for an attribute, and writes nothing for one that it lacks, such as the pool.
   */
  void hipDrvPointerGetAttributes(int count, long attributes, long values, long address) {
    FakeDriverError.unlessValid(count != 0 && address != 0);
    FakeAllocation region = memory.at(address);
    boolean known = region != null;
    for (int i = 0; i < count; i++) {
      long out = RawPointers.getLong(values + 8L * i);
      switch (RawPointers.getInt(attributes + 4L * i)) {
        case 2 -> RawPointers.putInt(out, !known ? 0 : region.onHost ? 1 : 2);
        case 7 -> RawPointers.putInt(out, known ? (int) region.id : isInArena(address) ? -1 : 0);
        case 8 -> RawPointers.at(out, 1).put((byte) (known && region.kind == Kind.MANAGED ? 1 : 0));
        case 9 -> RawPointers.putInt(out, known ? region.ordinal : NO_DEVICE);
        case 11 -> RawPointers.putLong(out, known ? region.base : 0);
        case 12 -> RawPointers.putInt(out, known ? (int) region.size : 0);
        default -> {}
      }
    }
  }

  void hipPointerSetAttribute(long value, int attribute, long address) {
    FakeDriverError.unlessValid(
        address != 0 && attribute == SYNC_MEMOPS && (RawPointers.getInt(value) & ~1) == 0);
    FakeDriverError.ifNull(memory.at(address), INVALID_DEVICE_POINTER);
  }

  /** The base of a registered range comes out as null. */
  void hipMemGetAddressRange(long baseOut, long sizeOut, long address) {
    if (isInArena(address)) {
      RawPointers.putLong(baseOut, 0);
      RawPointers.putLong(sizeOut, -1);
      return;
    }
    FakeAllocation region = FakeDriverError.ifNull(memory.at(address), NOT_FOUND);
    RawPointers.putLong(baseOut, region.kind == Kind.REGISTERED ? 0 : region.base);
    RawPointers.putLong(sizeOut, region.size);
  }
}
