package io.accelerator.sim.internal.device;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.MemoryKind;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.SimErrors;
import io.accelerator.sim.internal.hazard.HazardDetector;
import io.accelerator.sim.internal.ipc.ExportSlot;
import io.accelerator.sim.internal.ipc.IpcStore;
import io.accelerator.sim.internal.ipc.SimulatorId;
import io.accelerator.sim.internal.memory.AddressSpace;
import io.accelerator.sim.internal.memory.BackingStorage;
import io.accelerator.sim.internal.memory.MemoryRegion;
import io.accelerator.sim.internal.memory.RegionAllocator;
import io.accelerator.spi.IpcMemory;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Exports and imports device memory. An allocation moves into the shared file at its first export.
 */
final class SimIpcMemory implements IpcMemory {
  private static final class Mapping {
    final ExportSlot slot;
    final MemoryRegion region;
    int opens;

    Mapping(ExportSlot slot, MemoryRegion region) {
      this.slot = slot;
      this.region = region;
    }
  }

  private record SharedStorage(ExportSlot slot, Runnable onFree) implements BackingStorage {
    @Override
    public int contiguousBytes(long offset) {
      return BackingStorage.super.contiguousBytes(slot.dataOffset() + offset);
    }

    @Override
    public ByteBuffer view(long offset, int length) {
      return slot.file().view(slot.dataOffset() + offset, length);
    }

    @Override
    public boolean isStale() {
      return !slot.isLive();
    }

    @Override
    public void free() {
      onFree.run();
    }
  }

  private final SimDeviceState device;
  private final RegionAllocator allocator;
  private final IpcStore ipcStore;
  private final @Nullable HazardDetector hazards;
  private final Map<Long, Mapping> byAddress = new HashMap<>();

  /** The open mappings of each exporter, keyed by the memory's address in that exporter. */
  private final Map<SimulatorId, NavigableMap<Long, Mapping>> byExporter = new HashMap<>();

  SimIpcMemory(SimDeviceState device, RegionAllocator allocator, IpcStore ipcStore) {
    this.device = device;
    this.allocator = allocator;
    this.ipcStore = ipcStore;
    hazards = HazardDetector.of(device);
  }

  @Override
  public boolean canExport(long address) {
    MemoryRegion region = AddressSpace.at(address);
    return region != null
        && region.device() == device
        && region.info().kind() == MemoryKind.DEVICE
        && region.origin() != MemoryRegion.Origin.IMPORTED;
  }

  @Override
  public synchronized byte[] getIpcHandle(long base) {
    MemoryRegion region = regionAt(base);
    if (!canExport(base) || region.base() != base) {
      throw SimErrors.invalid(
          "Cannot export %s of the %s: %s exports only its own DEVICE allocations, from their start."
              .formatted(SimErrors.hex(base), region, device));
    }
    if (region.storage() instanceof SharedStorage exported) {
      return exported.slot().token();
    }
    ExportSlot slot = ipcStore.export(ExportSlot.Type.MEMORY, region.size(), base);
    try {
      region.moveTo(new SharedStorage(slot, () -> ipcStore.withdraw(slot)));
    } catch (AcceleratorException freedMeanwhile) {
      ipcStore.withdraw(slot);
      throw freedMeanwhile;
    }
    return slot.token();
  }

  @Override
  public synchronized Allocation openIpcHandle(byte[] handle) {
    device.requireAlive();
    ExportSlot slot = ipcStore.open(ExportSlot.Type.MEMORY, handle);
    Mapping mapping = mappingOf(slot);
    mapping.opens++;
    return mapping.region.allocationAt(mapping.region.base());
  }

  @Override
  public synchronized void closeIpcHandle(long base) {
    Mapping mapping = byAddress.get(base);
    if (mapping == null) {
      throw SimErrors.invalid(
          "No IPC handle is open at " + SimErrors.hex(base) + " on " + device + ".");
    }
    if (--mapping.opens == 0) {
      byAddress.remove(base);
      byExporter.computeIfPresent(
          mapping.slot.file().owner(),
          (owner, mappings) -> {
            mappings.remove(mapping.slot.address());
            return mappings.isEmpty() ? null : mappings;
          });
      RuntimeException hazard = hazards == null ? null : hazards.unmap(base, mapping.slot.size());
      allocator.free(mapping.region);
      if (hazard != null) {
        throw hazard;
      }
    }
    device.requireAlive();
  }

  @Override
  public boolean enableSyncMemops(long address) {
    return regionAt(address).info().kind() != MemoryKind.VMM;
  }

  /** Returns how many times a handle was opened and not yet closed. */
  synchronized int opens() {
    return byAddress.values().stream().mapToInt(mapping -> mapping.opens).sum();
  }

  private Mapping mappingOf(ExportSlot slot) {
    NavigableMap<Long, Mapping> mappings =
        byExporter.getOrDefault(slot.file().owner(), new TreeMap<>());
    Map.Entry<Long, Mapping> last = mappings.lowerEntry(slot.address() + slot.size());
    if (last != null && last.getValue().slot.isSameExport(slot)) {
      return last.getValue();
    }
    if (last != null && last.getKey() + last.getValue().slot.size() > slot.address()) {
      throw new AcceleratorException(
          Kind.BUSY,
          "The exporter has reused the addresses of memory that is still mapped here, as the "
              + last.getValue().region
              + ". Close that mapping first.");
    }
    AddressInfo info = AddressInfo.onDevice(MemoryKind.DEVICE, device.index());
    MemoryRegion region = allocator.map(info, slot.size(), new SharedStorage(slot, () -> {}));
    if (hazards != null && isExportedHere(slot)) {
      hazards.addAlias(device, region.base(), slot.size(), slot.address());
    }
    Mapping mapping = new Mapping(slot, region);
    mappings.put(slot.address(), mapping);
    byExporter.put(slot.file().owner(), mappings);
    byAddress.put(region.base(), mapping);
    return mapping;
  }

  private static boolean isExportedHere(ExportSlot slot) {
    MemoryRegion region = AddressSpace.at(slot.address());
    return region != null
        && region.origin() != MemoryRegion.Origin.IMPORTED
        && region.storage() instanceof SharedStorage shared
        && shared.slot().secret() == slot.secret();
  }

  private MemoryRegion regionAt(long address) {
    device.requireAlive();
    MemoryRegion region = AddressSpace.at(address);
    if (region == null) {
      throw SimErrors.invalid("There is no allocation at " + SimErrors.hex(address) + ".");
    }
    return region;
  }
}
