package io.accelerator.cuda.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeMemory;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What CUDA adds to the address space: reservations, and who may reach a region. */
final class FakeAddressSpace extends FakeMemory {
  static final int READ = 1;
  static final int READ_WRITE = 3;

  final NavigableMap<Long, Long> reservations = new TreeMap<>();
  private final FakeDevices devices;

  FakeAddressSpace(FakeDevices devices) {
    super(0);
    this.devices = devices;
  }

  @Override
  protected int serial(int ordinal) {
    return devices.gpus.get(ordinal).serial;
  }

  @Override
  protected boolean reusesStaleTokens() {
    return true;
  }

  Map.Entry<Long, Long> reservationAt(long address) {
    Map.Entry<Long, Long> below = reservations.floorEntry(address);
    return below != null && address - below.getKey() < below.getValue() ? below : null;
  }

  /** Returns what a kernel on a device may do with a region: 0, READ or READ_WRITE. */
  int kernelAccess(FakeAllocation region, int device) {
    boolean mapped =
        switch (region.kind) {
          case POOL, VMM -> region.users.contains(device);
          case DEVICE, OPENED ->
              region.ordinal == device || devices.gpus.get(device).peers.contains(region.ordinal);
          case MANAGED, PINNED, REGISTERED -> true;
        };
    return !mapped ? 0 : region.readOnly ? READ : READ_WRITE;
  }

  /** Returns where a kernel on a device sees a byte of some region. */
  long kernelAddress(long address, int device) {
    return at(address).kind == Kind.REGISTERED && devices.gpus.get(device).remapsRegisteredMemory
        ? address + 2 * DEVICE_ADDRESSES
        : address;
  }

  /** Refuses to queue a copy across VMM chunks on a thread that has no context. */
  void admit(long address, long size) {
    FakeAllocation region = at(address);
    if (region != null && region.kind == Kind.VMM && address + size > region.base + region.size) {
      FakeDriverError.unlessValid(devices.currentOrNone() >= 0);
    }
  }

  /**
   * Returns where a range's bytes really are, if a device may copy them. The first byte decides
   * what the range is, and only VMM chunks join up.
   */
  long resolve(long address, long size, int device) {
    FakeAllocation region = at(address);
    if (region == null) {
      FakeDriverError.unlessValid(address > 0 && address < DEVICE_ADDRESSES);
      FakeDriverError.unlessValid(reservationAt(address) == null);
      return address;
    }
    for (FakeAllocation part = region; ; part = at(part.base + part.size)) {
      FakeDriverError.unlessValid(part != null && part.kind == region.kind);
      if (part.kind == Kind.POOL && part.onHost && part.users.isEmpty()) {
        throw new AssertionError(
            "The real driver crashes on a host pool that no device may access.");
      }
      FakeDriverError.unlessValid(part.hasContext() || part.users.contains(device));
      if (address + size <= part.base + part.size) {
        return region.storage() + (address - region.base);
      }
      FakeDriverError.unlessValid(part.kind == Kind.VMM);
    }
  }
}
