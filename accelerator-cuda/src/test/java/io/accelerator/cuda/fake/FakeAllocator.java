package io.accelerator.cuda.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.FakeScheduler;
import io.accelerator.fakegpu.RawPointers;
import java.util.Map;

/** Plain allocations, registration, and what a pointer is. */
final class FakeAllocator {
  private final FakeDevices devices;
  private final FakeAddressSpace space;
  private final FakeScheduler work;

  FakeAllocator(FakeDevices devices, FakeAddressSpace space, FakeScheduler work) {
    this.devices = devices;
    this.space = space;
    this.work = work;
  }

  void cuPointerGetAttributes(int count, long attributes, long values, long address) {
    FakeAllocation region = space.at(address);
    for (int i = 0; i < count; i++) {
      int attribute = RawPointers.getInt(attributes + 4L * i);
      long out = RawPointers.getLong(values + 8L * i);
      long value = region == null ? ofUnknown(attribute) : attribute(region, attribute);
      Map.Entry<Long, Long> reservation = space.reservationAt(address);
      if (reservation != null && (attribute == 11 || attribute == 12)) {
        value = attribute == 11 ? reservation.getKey() : reservation.getValue();
      }
      switch (attribute) {
        case 2, 8, 9, 10 -> RawPointers.putInt(out, (int) value);
        case 1, 7, 11, 12, 17 -> RawPointers.putLong(out, value);
        default -> throw new FakeDriverError(FakeDriverError.INVALID_VALUE);
      }
    }
  }

  private static long ofUnknown(int attribute) {
    return attribute == 9 ? -2 : 0;
  }

  private static long attribute(FakeAllocation region, int attribute) {
    return switch (attribute) {
      case 1 -> region.hasContext() ? FakeDevices.contextOf(region.ordinal) : 0;
      case 2 -> region.onHost ? 1 : 2;
      case 7 -> region.id;
      case 8 -> region.kind == Kind.MANAGED ? 1 : 0;
      case 9 -> region.onUnseenGpu ? ofUnknown(attribute) : region.ordinal;
      case 10 -> region.kind == Kind.DEVICE ? 1 : 0;
      case 11 -> region.kind == Kind.POOL && region.onHost ? 0 : region.base;
      case 12 -> region.size;
      case 17 -> region.pool;
      default -> 0;
    };
  }

  /** Answers only what depends on the current context. */
  void cuPointerGetAttribute(long out, int attribute, long address) {
    int device = devices.current();
    FakeAllocation region =
        FakeDriverError.ifNull(space.at(address), FakeDriverError.INVALID_VALUE);
    int access = space.kernelAccess(region, device);
    if (attribute == 16) {
      RawPointers.putInt(out, access);
    } else {
      FakeDriverError.unlessValid(attribute == 3 && access != 0);
      RawPointers.putLong(out, space.kernelAddress(address, device));
    }
  }

  void cuPointerSetAttribute(long value, int attribute, long address) {
    FakeAllocation region =
        FakeDriverError.ifNull(space.at(address), FakeDriverError.INVALID_VALUE);
    FakeDriverError.unlessValid(attribute == 6 && RawPointers.getInt(value) == 1);
    FakeDriverError.unless(region.kind != Kind.VMM, FakeDriverError.NOT_SUPPORTED);
  }

  void cuMemGetInfo_v2(long freeOut, long totalOut) {
    RawPointers.putLong(freeOut, FakeMemory.TOTAL_MEMORY - space.usedBytes(devices.current()));
    RawPointers.putLong(totalOut, FakeMemory.TOTAL_MEMORY);
  }

  void cuMemAlloc_v2(long out, long size) {
    allocate(out, Kind.DEVICE, size);
  }

  void cuMemAllocManaged(long out, long size, int flags) {
    FakeDriverError.unlessValid(flags == 1);
    allocate(out, Kind.MANAGED, size);
  }

  void cuMemHostAlloc(long out, long size, int flags) {
    FakeDriverError.unlessValid(flags < 8);
    allocate(out, Kind.PINNED, size);
  }

  private void allocate(long out, Kind kind, long size) {
    int device = devices.current();
    FakeDriverError.unlessValid(size > 0);
    space.charge(device, kind == Kind.DEVICE ? size : 0);
    RawPointers.putLong(out, space.allocate(kind, size, device, kind == Kind.PINNED).base);
  }

  void cuMemFree_v2(long address) {
    free(space.startingAt(address, Kind.DEVICE, Kind.MANAGED));
  }

  void cuMemFreeHost(long address) {
    free(space.startingAt(address, Kind.PINNED));
  }

  private void free(FakeAllocation region) {
    work.awaitDevice(region.ordinal);
    space.charge(region.ordinal, region.kind == Kind.DEVICE ? -region.size : 0);
    space.free(region);
  }

  void cuMemHostRegister_v2(long address, long size, int flags) {
    int device = devices.current();
    FakeDriverError.unlessValid(
        size > 0 && flags < 16 && address > 0 && address < FakeMemory.DEVICE_ADDRESSES);
    Map.Entry<Long, FakeAllocation> last = space.regions.floorEntry(address + size - 1);
    if (last != null && last.getKey() + last.getValue().size > address) {
      throw new FakeDriverError(
          last.getValue().kind == Kind.REGISTERED ? 712 : FakeDriverError.INVALID_VALUE);
    }
    space.add(Kind.REGISTERED, address, size, device, true).readOnly = (flags & 8) != 0;
  }

  void cuMemHostUnregister(long address) {
    FakeDriverError.ifNull(space.at(address), 713);
    work.awaitDevice(space.startingAt(address, Kind.REGISTERED).ordinal);
    space.regions.remove(address);
  }
}
