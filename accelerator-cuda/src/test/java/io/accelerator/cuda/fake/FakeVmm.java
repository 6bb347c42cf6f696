package io.accelerator.cuda.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.RawPointers;
import io.accelerator.spi.HostMemory;
import java.util.HashMap;
import java.util.Map;

/** Virtual memory management. A reservation is host memory, so that its chunks join up. */
final class FakeVmm {
  private static final long GRANULARITY = 2 << 20;

  record Chunk(FakeLocation place, long size) {}

  final Map<Long, Chunk> handles = new HashMap<>();
  private final FakeAddressSpace space;
  private long nextHandle = 0x3000_0000_0000L;

  FakeVmm(FakeAddressSpace space) {
    this.space = space;
  }

  private static void requireGranular(long size) {
    FakeDriverError.unlessValid(size > 0 && size % GRANULARITY == 0);
  }

  void cuMemGetAllocationGranularity(long out, long properties, int option) {
    FakeLocation.ofProperties(properties, 32);
    FakeDriverError.unlessValid(option == 0 || option == 1);
    RawPointers.putLong(out, GRANULARITY);
  }

  void cuMemAddressReserve(long out, long size, long alignment, long hint, long flags) {
    requireGranular(size);
    FakeDriverError.unlessValid((alignment | hint | flags) == 0);
    long base = FakeMemory.hostMemory(size);
    space.reservations.put(base, size);
    RawPointers.putLong(out, base);
  }

  void cuMemAddressFree(long base, long size) {
    FakeDriverError.unlessValid(space.regions.subMap(base, base + size).isEmpty());
    FakeDriverError.unlessValid(space.reservations.remove(base, size));
    HostMemory.free(base);
  }

  void cuMemCreate(long out, long size, long properties, long flags) {
    requireGranular(size);
    FakeDriverError.unlessValid(flags == 0);
    Chunk chunk = new Chunk(FakeLocation.ofProperties(properties, 32), size);
    charge(chunk, 1);
    handles.put(++nextHandle, chunk);
    RawPointers.putLong(out, nextHandle);
  }

  private void charge(Chunk chunk, int sign) {
    space.charge(chunk.place().ordinal(), chunk.place().onHost() ? 0 : sign * chunk.size());
  }

  void cuMemRelease(long handle) {
    Chunk chunk = FakeDriverError.ifNull(handles.remove(handle), FakeDriverError.INVALID_VALUE);
    charge(chunk, -1);
  }

  /** The mapping takes over the charge, and leaves the handle an empty one to give back. */
  void cuMemMap(long address, long size, long offset, long handle, long flags) {
    Chunk chunk = FakeDriverError.ifNull(handles.get(handle), FakeDriverError.INVALID_VALUE);
    FakeDriverError.unlessValid(size == chunk.size() && (offset | flags) == 0);
    FakeDriverError.unlessValid(
        space.reservationAt(address + size - 1) != null && space.at(address) == null);
    space.add(Kind.VMM, address, size, chunk.place().ordinal(), chunk.place().onHost());
    handles.put(handle, new Chunk(chunk.place(), 0));
  }

  void cuMemUnmap(long address, long size) {
    FakeAllocation region = space.startingAt(address, Kind.VMM);
    FakeDriverError.unlessValid(size == region.size);
    space.regions.remove(address);
    charge(new Chunk(new FakeLocation(region.onHost, region.ordinal), size), -1);
  }

  void cuMemSetAccess(long address, long size, long descriptors, long count) {
    FakeLocation user = FakeLocation.ofAccess(descriptors, count);
    for (long at = address; at < address + size; at += space.at(at).size) {
      user.addTo(space.startingAt(at, Kind.VMM).users);
    }
  }

  void cuMemGetAccess(long out, long location, long address) {
    FakeAllocation region =
        FakeDriverError.ifNull(space.at(address), FakeDriverError.INVALID_VALUE);
    RawPointers.putLong(out, FakeLocation.at(location).accessIn(region.users));
  }
}
