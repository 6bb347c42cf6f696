package io.accelerator.fakegpu;

import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.spi.HostMemory;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The unified address space of a process with two devices. Freed device addresses are reused at
 * once, buffer ids never.
 */
public class FakeMemory {
  /** {@link HostMemory} refuses addresses from here up, so a touch by the CPU is caught. */
  public static final long DEVICE_ADDRESSES = 1L << 57;

  /** The bytes that each device has. */
  public static final long TOTAL_MEMORY = 1L << 30;

  private static final long HOST_MEMORY = 4L << 30;

  public final NavigableMap<Long, FakeAllocation> regions = new TreeMap<>();
  private final Map<Long, Deque<Long>> freedBySize = new HashMap<>();

  /** The token last given out for each address, until the next allocation there. */
  private final Map<Long, byte[]> tokens = new HashMap<>();

  private final long[] usedBytes = new long[2];
  private final long firstAddress;
  private long nextAddress;
  private long nextId;

  /** Its device memory starts this far above {@link #DEVICE_ADDRESSES}. */
  public FakeMemory(long offset) {
    firstAddress = DEVICE_ADDRESSES + offset;
    nextAddress = firstAddress;
  }

  public @Nullable FakeAllocation at(long address) {
    Map.Entry<Long, FakeAllocation> below = regions.floorEntry(address);
    return below != null && address - below.getKey() < below.getValue().size
        ? below.getValue()
        : null;
  }

  /** Returns whether a device address is or was in an allocation, or in the padding after one. */
  public boolean wasEverAllocated(long address) {
    return address >= firstAddress && address < nextAddress;
  }

  public FakeAllocation startingAt(long address, Kind... kinds) {
    FakeAllocation region =
        FakeDriverError.ifNull(regions.get(address), FakeDriverError.INVALID_VALUE);
    FakeDriverError.unlessValid(Arrays.asList(kinds).contains(region.kind));
    return region;
  }

  /** Takes bytes from a device's memory, or gives them back. */
  public void charge(int ordinal, long bytes) {
    FakeDriverError.unless(
        bytes <= TOTAL_MEMORY - usedBytes[ordinal], FakeDriverError.OUT_OF_MEMORY);
    usedBytes[ordinal] += bytes;
  }

  public static long hostMemory(long size) {
    FakeDriverError.unless(size <= HOST_MEMORY, FakeDriverError.OUT_OF_MEMORY);
    return HostMemory.allocate(size);
  }

  public FakeAllocation add(Kind kind, long base, long size, int ordinal, boolean onHost) {
    FakeAllocation region = new FakeAllocation(kind, base, size, ordinal, onHost, ++nextId);
    regions.put(base, region);
    return region;
  }

  /** Adds a region at addresses of its own, which the CPU can reach only where a real one could. */
  public FakeAllocation allocate(Kind kind, long size, int ordinal, boolean onHost) {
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
    if (stale != null && kind == Kind.DEVICE && reusesStaleTokens()) {
      share(region).inherit(stale);
    }
    return region;
  }

  /** Returns the token with which other processes open a region. */
  public byte[] export(FakeAllocation region) {
    byte[] token = share(region).token;
    tokens.put(region.base, token);
    return token;
  }

  private FakeIpcFile share(FakeAllocation region) {
    FakeIpcFile file = region.file;
    if (file == null) {
      file = FakeIpcFile.create(FakeIpcFile.MEMORY, serial(region.ordinal), region.size);
      region.moveTo(file);
    }
    return file;
  }

  public void free(FakeAllocation region) {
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

  /** Returns the bytes that allocations and pools hold on a device. */
  public long usedBytes(int ordinal) {
    return usedBytes[ordinal];
  }

  /** Returns the number by which other processes know a device. */
  protected int serial(int ordinal) {
    return ordinal;
  }

  /** Returns whether the token of freed memory opens the next allocation at its address. */
  protected boolean reusesStaleTokens() {
    return false;
  }
}
