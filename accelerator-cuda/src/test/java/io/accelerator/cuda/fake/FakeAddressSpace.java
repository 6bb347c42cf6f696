package io.accelerator.cuda.fake;

import io.accelerator.cuda.fake.FakeAllocation.Kind;
import io.accelerator.spi.HostMemory;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The unified address space. Freed device addresses are reused at once, buffer ids never. */
final class FakeAddressSpace {
  /** {@link HostMemory} refuses addresses from here up, so a touch by the CPU is caught. */
  static final long DEVICE_ADDRESSES = 1L << 57;

  static final int READ = 1;
  static final int READ_WRITE = 3;

  private static final long HOST_MEMORY = 4L << 30;

  final NavigableMap<Long, FakeAllocation> regions = new TreeMap<>();
  final NavigableMap<Long, Long> reservations = new TreeMap<>();
  private final Map<Long, Deque<Long>> freedBySize = new HashMap<>();

  /** The token last given out for each address, until the next allocation there. */
  private final Map<Long, byte[]> tokens = new HashMap<>();

  private final FakeDevices devices;
  private long nextAddress = DEVICE_ADDRESSES;
  private long nextId;

  FakeAddressSpace(FakeDevices devices) {
    this.devices = devices;
  }

  FakeAllocation at(long address) {
    Map.Entry<Long, FakeAllocation> below = regions.floorEntry(address);
    return below != null && address - below.getKey() < below.getValue().size
        ? below.getValue()
        : null;
  }

  FakeAllocation startingAt(long address, Kind... kinds) {
    FakeAllocation region =
        FakeDriverError.ifNull(regions.get(address), FakeDriverError.INVALID_VALUE);
    FakeDriverError.unlessValid(Arrays.asList(kinds).contains(region.kind));
    return region;
  }

  Map.Entry<Long, Long> reservationAt(long address) {
    Map.Entry<Long, Long> below = reservations.floorEntry(address);
    return below != null && address - below.getKey() < below.getValue() ? below : null;
  }

  /** Takes bytes from a device's memory, or gives them back. */
  void charge(int ordinal, long bytes) {
    FakeGpu gpu = devices.gpus.get(ordinal);
    FakeDriverError.unless(
        bytes <= FakeGpu.TOTAL_MEMORY - gpu.usedBytes, FakeDriverError.OUT_OF_MEMORY);
    gpu.usedBytes += bytes;
  }

  static long hostMemory(long size) {
    FakeDriverError.unless(size <= HOST_MEMORY, FakeDriverError.OUT_OF_MEMORY);
    return HostMemory.allocate(size);
  }

  FakeAllocation add(Kind kind, long base, long size, int ordinal, boolean onHost) {
    FakeAllocation region = new FakeAllocation(kind, base, size, ordinal, onHost, ++nextId);
    regions.put(base, region);
    return region;
  }

  /** Adds a region at addresses of its own, which the CPU can reach only where a real one could. */
  FakeAllocation allocate(Kind kind, long size, int ordinal, boolean onHost) {
    if (onHost || kind == Kind.MANAGED) {
      return add(kind, hostMemory(size), size, ordinal, onHost);
    }
    Long base = freed(size).poll();
    if (base == null) {
      base = nextAddress;
      nextAddress += (size + 511) & -512;
    }
    FakeAllocation region = add(kind, base, size, ordinal, false);
    byte[] stale = tokens.remove(base);
    if (stale != null && kind == Kind.DEVICE) {
      // The real driver opens the later allocation for the token of the freed one.
      share(region).inherit(stale);
    }
    return region;
  }

  /** Returns the token with which other processes open a region. */
  byte[] export(FakeAllocation region) {
    byte[] token = share(region).token;
    tokens.put(region.base, token);
    return token;
  }

  private FakeIpcFile share(FakeAllocation region) {
    if (region.file == null) {
      int serial = devices.gpus.get(region.ordinal).serial;
      region.moveTo(FakeIpcFile.create(FakeIpcFile.MEMORY, serial, region.size));
    }
    return region.file;
  }

  void free(FakeAllocation region) {
    regions.remove(region.base);
    region.discardStorage();
    if (region.base >= DEVICE_ADDRESSES) {
      freed(region.size).push(region.base);
    } else {
      HostMemory.free(region.base);
    }
  }

  private Deque<Long> freed(long size) {
    return freedBySize.computeIfAbsent(size, s -> new ArrayDeque<>());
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
