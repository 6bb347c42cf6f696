package io.accelerator.sim.internal.device;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.hazard.HazardDetector;
import io.accelerator.sim.internal.hazard.Ranges;
import io.accelerator.sim.internal.memory.CheckedRange;
import io.accelerator.sim.internal.memory.MemoryRegion;
import io.accelerator.sim.internal.memory.MemoryRegion.Origin;
import io.accelerator.sim.internal.memory.RegionAllocator;
import io.accelerator.sim.internal.queue.SimStream;
import io.accelerator.sim.internal.queue.SimStreamTable;
import io.accelerator.sim.internal.queue.StreamOperation;
import io.accelerator.spi.Memory;
import io.accelerator.spi.OrderedMemory;
import io.accelerator.spi.Pinning;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Allocates, frees and pins memory. As on a real GPU, a release on a lost device takes effect and
 * then throws.
 */
final class SimMemory implements Memory, OrderedMemory, Pinning {
  static final long VMM_CHUNK = 2 << 20;

  private static final Set<MemoryKind> KINDS =
      Collections.unmodifiableSet(EnumSet.complementOf(EnumSet.of(MemoryKind.HOST)));

  private final SimDeviceState device;
  private final RegionAllocator allocator;
  private final SimStreamTable streamTable;
  private final @Nullable HazardDetector hazards;

  SimMemory(SimDeviceState device, RegionAllocator allocator, SimStreamTable streamTable) {
    this.device = device;
    this.allocator = allocator;
    this.streamTable = streamTable;
    hazards = HazardDetector.of(device);
  }

  @Override
  public Set<MemoryKind> kinds() {
    return KINDS;
  }

  @Override
  public long memAlloc(MemoryKind kind, long size) {
    return switch (kind) {
      case HOST ->
          throw new AcceleratorException(
              Kind.UNSUPPORTED, "No device allocates HOST memory. Use Accelerator.allocateHost.");
      case PINNED -> allocator.allocateHost(Origin.ALLOCATED, AddressInfo.PINNED, size).base();
      case DEVICE, MANAGED, POOL, VMM -> allocate(Origin.ALLOCATED, kind, size).base();
    };
  }

  @Override
  public void memRelease(MemoryKind kind, long address, long size) {
    MemoryRegion region =
        allocator.release(
            "free as " + kind + " memory",
            address,
            size,
            r -> r.origin() == Origin.ALLOCATED && r.info().kind() == kind);
    RuntimeException hazard = hazards == null ? null : hazards.free(null, Ranges.of(address, size));
    waitAndFree(region);
    if (hazard != null) {
      throw hazard;
    }
  }

  @Override
  public long freeMemory() {
    device.requireAlive();
    return device.config().memory() - allocator.deviceBytes();
  }

  @Override
  public long memAllocStream(long stream, long size) {
    SimStream queue = streamTable.get(stream);
    MemoryRegion region = allocate(Origin.STREAM_ORDERED, MemoryKind.POOL, size);
    if (hazards != null) {
      hazards.allocate(queue.timeline(), Ranges.of(region.base(), size));
    }
    try {
      queue.add(StreamOperation.bookkeeping(region::markAllocated));
    } catch (AcceleratorException lost) {
      allocator.free(region);
      throw lost;
    }
    return region.base();
  }

  @Override
  public void memReleaseStream(long stream, long address, long size) {
    SimStream queue = streamTable.get(stream);
    MemoryRegion region =
        allocator.release(
            "free in stream order", address, size, r -> r.origin() == Origin.STREAM_ORDERED);
    RuntimeException hazard =
        hazards == null ? null : hazards.free(queue.timeline(), Ranges.of(address, size));
    queue.add(
        StreamOperation.bookkeeping(
            () -> {
              if (hazards != null) {
                hazards.forget(Ranges.of(address, size));
              }
              allocator.free(region);
            }));
    if (hazard != null) {
      throw hazard;
    }
  }

  @Override
  public boolean hostRegister(long address, long size, boolean readOnly) {
    device.requireAlive();
    CheckedRange.requireHost(address, size);
    return allocator.register(
        readOnly ? Origin.REGISTERED_READ_ONLY : Origin.REGISTERED, address, size);
  }

  @Override
  public void hostUnregister(long address, long size) {
    waitAndFree(allocator.release("unpin", address, size, r -> r.origin().isRegistration()));
  }

  private MemoryRegion allocate(Origin origin, MemoryKind kind, long size) {
    long chunk = kind == MemoryKind.VMM ? VMM_CHUNK : size;
    return allocator.allocateDevice(
        origin, AddressInfo.onDevice(kind, device.index()), size, chunk);
  }

  private void waitAndFree(MemoryRegion region) {
    if (device.config().blocking()) {
      // A real driver may wait for the whole device here.
      streamTable.awaitAll();
    }
    allocator.free(region);
    device.requireAlive();
  }
}
