package io.accelerator.hip.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.FakeScheduler;
import io.accelerator.fakegpu.RawPointers;

/** Plain allocations and registration. A release waits for the streams of the memory's device. */
final class FakeHipAllocator {
  private static final int COHERENT_AND_NOT = 0xc000_0000;
  private static final int NOT_REGISTERED = 713;

  private final HipRelease release;
  private final FakeHipDevices devices;
  private final FakeHipCaptures captures;
  private final FakeScheduler work;
  private final FakeMemory memory;

  FakeHipAllocator(
      HipRelease release,
      FakeHipDevices devices,
      FakeHipCaptures captures,
      FakeScheduler work,
      FakeMemory memory) {
    this.release = release;
    this.devices = devices;
    this.captures = captures;
    this.work = work;
    this.memory = memory;
  }

  void hipMemGetInfo(long freeOut, long totalOut) {
    long free = FakeMemory.TOTAL_MEMORY - memory.usedBytes(devices.current());
    RawPointers.putLong(freeOut, free & -1024);
    RawPointers.putLong(totalOut, FakeMemory.TOTAL_MEMORY);
  }

  void hipMalloc(long out, long size) {
    captures.unsafeCall();
    allocate(out, Kind.DEVICE, size);
  }

  void hipMallocManaged(long out, long size, int flags) {
    if (release == HipRelease.HIP_7) {
      captures.unsafeCall();
    }
    FakeDriverError.unlessValid(size != 0 && (flags == 1 || flags == 2));
    allocate(out, Kind.MANAGED, size);
  }

  void hipHostMalloc(long out, long size, int flags) {
    captures.unsafeCall();
    FakeDriverError.unlessValid((flags & COHERENT_AND_NOT) != COHERENT_AND_NOT);
    allocate(out, Kind.PINNED, size);
  }

  /** Managed memory is host memory to the runtime, except in the answer about a pointer. */
  private void allocate(long out, Kind kind, long size) {
    int device = devices.current();
    FakeDriverError.unless(size >= 0, FakeDriverError.OUT_OF_MEMORY);
    memory.charge(device, kind == Kind.DEVICE ? size : 0);
    RawPointers.putLong(
        out, size == 0 ? 0 : memory.allocate(kind, size, device, kind != Kind.DEVICE).base);
  }

  void hipFree(long address) {
    captures.unsafeCall();
    free(address);
  }

  void hipHostFree(long address) {
    captures.unsafeCall();
    FakeAllocation region = memory.at(address);
    FakeDriverError.unlessValid(region == null || region.kind != Kind.REGISTERED);
    free(address);
  }

  private void free(long address) {
    if (address == 0) {
      return;
    }
    FakeAllocation region =
        FakeDriverError.ifNull(memory.at(address), FakeDriverError.INVALID_VALUE);
    RuntimeCrash.unless(
        region.base == address && region.kind != Kind.REGISTERED && region.kind != Kind.OPENED,
        "a free of what no allocation returned");
    work.awaitDevice(region.ordinal);
    memory.charge(region.ordinal, region.onHost ? 0 : -region.size);
    memory.free(region);
  }

  /** It looks for no overlap. A range inside another hides the rest of that one. */
  void hipHostRegister(long address, long size, int flags) {
    captures.unsafeCall();
    FakeDriverError.unlessValid(
        size > 0 && flags < 16 && address > 0 && address < FakeMemory.DEVICE_ADDRESSES);
    if (!memory.regions.containsKey(address)) {
      memory.add(Kind.REGISTERED, address, size, devices.current(), true);
    }
  }

  void hipHostUnregister(long address) {
    captures.unsafeCall();
    FakeDriverError.unlessValid(address != 0);
    FakeAllocation region = FakeDriverError.ifNull(memory.at(address), NOT_REGISTERED);
    RuntimeCrash.unless(
        region.base == address && region.kind == Kind.REGISTERED,
        "unregistering what is not the start of a registered range");
    work.awaitDevice(region.ordinal);
    memory.regions.remove(address);
  }
}
