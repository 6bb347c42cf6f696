package io.accelerator.sim.internal.device;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.PciAddress;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.SimErrors;
import io.accelerator.sim.internal.hazard.HazardDetector;
import io.accelerator.sim.internal.memory.AddressSpace;
import io.accelerator.sim.internal.memory.MemoryRegion;
import io.accelerator.sim.internal.memory.MemoryRegion.Origin;
import io.accelerator.sim.internal.memory.RangeAllocator;
import io.accelerator.sim.internal.memory.RegionAllocator;
import io.accelerator.sim.internal.queue.SimStream;
import io.accelerator.sim.internal.queue.SimStreamTable;
import io.accelerator.sim.internal.queue.StreamOperation;
import io.accelerator.spi.Probes;
import java.util.EnumSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The conformance kit's test hooks: gates that hold a stream, device loss, live counts, and memory
 * that appears to come from another library, so that the ordinary calls refuse to free it.
 */
final class SimProbes implements Probes {
  private static final int CHUNKS = 3;

  private final String pciText;
  private final SimEvents events;
  private final SimIpcMemory ipcMemory;
  private final SimDeviceState device;
  private final RegionAllocator allocator;
  private final SimStreamTable streamTable;

  SimProbes(
      String pciText,
      SimEvents events,
      SimIpcMemory ipcMemory,
      SimDeviceState device,
      RegionAllocator allocator,
      SimStreamTable streamTable) {
    this.pciText = pciText;
    this.events = events;
    this.ipcMemory = ipcMemory;
    this.device = device;
    this.allocator = allocator;
    this.streamTable = streamTable;
  }

  @Override
  public Gate hold(long stream) {
    CompletableFuture<Boolean> opened = new CompletableFuture<>();
    SimStream queue = streamTable.get(stream);
    queue.add(StreamOperation.waitFor(opened));
    HazardDetector hazards = HazardDetector.of(device);
    Runnable endHold = hazards == null ? () -> {} : hazards.hold(queue.timeline());
    return () -> {
      opened.complete(true);
      endHold.run();
    };
  }

  @Override
  public Set<Placement> foreignPlacements() {
    return EnumSet.allOf(Placement.class);
  }

  @Override
  public ForeignMemory allocateForeign(Placement placement, long size) {
    SimErrors.requirePositive(size);
    return new Foreign(
        allocator,
        switch (placement) {
          case DEVICE -> onDevice(MemoryKind.DEVICE, size, 1);
          case MANAGED -> onDevice(MemoryKind.MANAGED, size, 1);
          case POOL, HOST_POOL_DEVICE_ACCESS -> onDevice(MemoryKind.POOL, size, 1);
          case VMM, HOST_VMM_DEVICE_ACCESS -> onDevice(MemoryKind.VMM, chunkOf(size, 1), 1);
          case VMM_CHUNKS -> onDevice(MemoryKind.VMM, chunkOf(size, CHUNKS), CHUNKS);
          case PINNED -> onHost(MemoryKind.PINNED, size);
          case HOST_POOL -> onHost(MemoryKind.POOL, size);
          case HOST_VMM -> onHost(MemoryKind.VMM, size);
        });
  }

  @Override
  public Optional<PciAddress> parsePciAddress(String raw) {
    return Optional.of(PciAddress.parse(raw));
  }

  @Override
  public Optional<String> rawPciAddress() {
    return Optional.of(pciText);
  }

  @Override
  public boolean lose() {
    device.lose("The conformance kit asked for that.", null);
    return true;
  }

  @Override
  public OptionalLong countLive(Resource type) {
    return OptionalLong.of(
        switch (type) {
          case STREAM -> streamTable.count() + streamTable.wrappedCount();
          case EVENT -> events.count();
          case MEMORY -> allocator.regionCount();
          case IPC_HANDLE -> ipcMemory.opens();
        });
  }

  /**
   * Returns the size of each chunk. A huge size is capped, so that it still fails but cannot
   * overflow.
   */
  private static long chunkOf(long size, int chunks) {
    long share = (Math.min(size, AddressSpace.DEVICE_RANGE_BYTES) + chunks - 1) / chunks;
    return RangeAllocator.roundUp(share, SimMemory.VMM_CHUNK);
  }

  private MemoryRegion onDevice(MemoryKind kind, long chunkSize, int chunks) {
    AddressInfo info = AddressInfo.onDevice(kind, device.index());
    return allocator.allocateDevice(Origin.FOREIGN, info, chunkSize * chunks, chunkSize);
  }

  private MemoryRegion onHost(MemoryKind kind, long size) {
    return allocator.allocateHost(Origin.FOREIGN, AddressInfo.onHost(kind), size);
  }

  private record Foreign(RegionAllocator allocator, MemoryRegion region) implements ForeignMemory {
    @Override
    public long address() {
      return region.base();
    }

    @Override
    public long size() {
      return region.size();
    }

    @Override
    public void close() {
      allocator.free(region);
    }
  }
}
