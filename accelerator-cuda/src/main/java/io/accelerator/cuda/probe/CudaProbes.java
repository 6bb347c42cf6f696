package io.accelerator.cuda.probe;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.cuda.device.CudaMemory;
import io.accelerator.cuda.device.DeviceContext;
import io.accelerator.cuda.device.DeviceProperties;
import io.accelerator.cuda.device.GuardedStreams;
import io.accelerator.cuda.device.MemoryLocation;
import io.accelerator.cuda.device.StreamOrderedPool;
import io.accelerator.cuda.device.VirtualMemory;
import io.accelerator.cuda.device.VirtualMemory.Layout;
import io.accelerator.jna.CounterGates;
import io.accelerator.jna.ForeignAllocation;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.PciAddress;
import io.accelerator.spi.Memory;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Probes.Placement;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Gates and foreign memory for the conformance kit. The provider keeps no table of allocations, so
 * its own allocators can stand in for another library's.
 */
public final class CudaProbes implements Probes {
  private final DeviceContext context;
  private final CounterGates gates;
  private final Optional<CudaDriver.Pools> pools;
  private final Optional<VirtualMemory> vmm;
  private final Memory plain;
  private final Set<Placement> placements = EnumSet.of(Placement.DEVICE, Placement.PINNED);

  public CudaProbes(
      DeviceContext context,
      CounterGates gates,
      Optional<CudaDriver.Pools> pools,
      Optional<VirtualMemory> vmm) {
    this.context = context;
    this.gates = gates;
    this.pools = pools;
    this.vmm = vmm;
    this.plain = new CudaMemory(context, Optional.empty(), Optional.empty());
    DeviceProperties properties = context.properties();
    offer(plain.kinds().contains(MemoryKind.MANAGED), Placement.MANAGED);
    offer(pools.isPresent(), Placement.POOL);
    offer(vmm.isPresent(), Placement.VMM, Placement.VMM_CHUNKS);
    offer(
        pools.isPresent() && properties.has(Cu.DEVICE_ATTRIBUTE_HOST_NUMA_MEMORY_POOLS_SUPPORTED),
        Placement.HOST_POOL,
        Placement.HOST_POOL_DEVICE_ACCESS);
    offer(
        vmm.isPresent()
            && properties.has(Cu.DEVICE_ATTRIBUTE_HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED),
        Placement.HOST_VMM,
        Placement.HOST_VMM_DEVICE_ACCESS);
  }

  private void offer(boolean supported, Placement... offered) {
    if (supported) {
      Collections.addAll(placements, offered);
    }
  }

  @Override
  public Gate hold(long stream) {
    return gates.hold(stream);
  }

  /** The driver opens the handle of a destroyed event. */
  @Override
  public boolean refusesStaleEventTokens() {
    return false;
  }

  @Override
  public Optional<PciAddress> parsePciAddress(String raw) {
    return Optional.of(DeviceProperties.parsePciAddress(raw));
  }

  @Override
  public Optional<String> rawPciAddress() {
    try {
      return Optional.of(context.properties().pciText());
    } catch (AcceleratorException none) {
      // The device works without one, and the backend's notes say why it has none.
      return Optional.empty();
    }
  }

  @Override
  public Set<Placement> foreignPlacements() {
    return Collections.unmodifiableSet(placements);
  }

  @Override
  public ForeignMemory allocateForeign(Placement placement, long size) {
    if (!placements.contains(placement)) {
      return Probes.super.allocateForeign(placement, size);
    }
    context.properties().requireCapacity(size);
    MemoryLocation device = MemoryLocation.of(context.properties());
    MemoryLocation host = MemoryLocation.hostNear(context.properties());
    return switch (placement) {
      case DEVICE -> plain(MemoryKind.DEVICE, size);
      case MANAGED -> plain(MemoryKind.MANAGED, size);
      case PINNED -> plain(MemoryKind.PINNED, size);
      case POOL -> pooled(device, size, List.of());
      case HOST_POOL -> pooled(host, size, List.of());
      case HOST_POOL_DEVICE_ACCESS -> pooled(host, size, List.of(device));
      case VMM -> mapped(device, size, 1, List.of(device));
      case VMM_CHUNKS -> mapped(device, size, 3, List.of(device));
      case HOST_VMM -> mapped(host, size, 1, List.of(host));
      case HOST_VMM_DEVICE_ACCESS -> mapped(host, size, 1, List.of(host, device));
    };
  }

  private ForeignMemory plain(MemoryKind kind, long size) {
    long address = plain.memAlloc(kind, size);
    return new ForeignAllocation(address, size, () -> plain.memRelease(kind, address, size));
  }

  private ForeignMemory pooled(MemoryLocation where, long size, List<MemoryLocation> users) {
    StreamOrderedPool pool =
        new StreamOrderedPool(new GuardedStreams(context), pools.orElseThrow(), where, 0);
    try {
      users.forEach(pool::grant);
      long address = pool.allocateNow(size);
      return new ForeignAllocation(
          address,
          size,
          () -> {
            try {
              pool.releaseNow(address, size);
            } finally {
              pool.close();
            }
          });
    } catch (RuntimeException e) {
      pool.close();
      throw e;
    }
  }

  private ForeignMemory mapped(
      MemoryLocation where, long size, int chunks, List<MemoryLocation> users) {
    VirtualMemory memory = vmm.orElseThrow();
    long chunkBytes = memory.chunkBytes(where, (size + chunks - 1) / chunks);
    Layout layout = new Layout(chunkBytes, chunks, chunks + 1);
    long address = memory.map(where, layout, users);
    return new ForeignAllocation(
        address, layout.mappedBytes(), () -> memory.unmap(address, layout));
  }
}
