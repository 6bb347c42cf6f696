package io.accelerator.sim.internal.device;

import io.accelerator.model.PciAddress;
import io.accelerator.sim.internal.SimConfig;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.hazard.HazardDetector;
import io.accelerator.sim.internal.ipc.IpcStore;
import io.accelerator.sim.internal.memory.MemoryAccessLock;
import io.accelerator.sim.internal.memory.RegionAllocator;
import io.accelerator.sim.internal.queue.SimEvent;
import io.accelerator.sim.internal.queue.SimHandleTable;
import io.accelerator.sim.internal.queue.SimStreamTable;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.DeviceInfo;
import io.accelerator.spi.Events;
import io.accelerator.spi.Interop;
import io.accelerator.spi.IpcEvents;
import io.accelerator.spi.IpcMemory;
import io.accelerator.spi.Memory;
import io.accelerator.spi.OrderedMemory;
import io.accelerator.spi.Pinning;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Streams;
import io.accelerator.spi.Timing;
import java.util.Optional;

/**
 * One simulated device. It builds the device's allocator and streams, and the SPI facets over them.
 */
public final class SimDeviceBackend implements DeviceBackend {
  /** Far from the PCI domains of real machines, so that sysfs never lists the device. */
  private static final long PCI_DOMAIN = 0x51b0_0000L;

  private static final long NOMINAL_BANDWIDTH = 100_000_000_000L;

  private final SimDeviceState state;
  private final RegionAllocator allocator;
  private final SimStreamTable streamTable;
  private final DeviceInfo info;
  private final SimMemory memory;
  private final SimStreams streams;
  private final SimEvents events;
  private final SimIpcMemory ipcMemory;
  private final SimInterop interop;
  private final SimProbes probes;

  SimDeviceBackend(
      int index,
      SimConfig config,
      long firstAddress,
      IpcStore ipcStore,
      SimHandleTable<SimEvent> allEvents) {
    state = new SimDeviceState(index, config);
    info =
        DeviceInfo.of("Simulated device " + index, config.memory())
            .withUuid("SIM-00000000-0000-0000-0000-%012x".formatted(index))
            .withPciAddress(PciAddress.parse(pciText(index)))
            .withNumaNode(0)
            .withMemoryBandwidth(NOMINAL_BANDWIDTH);
    allocator = new RegionAllocator(state, firstAddress);
    streamTable = new SimStreamTable(state);
    memory = new SimMemory(state, allocator, streamTable);
    streams = new SimStreams(state, streamTable);
    events = new SimEvents(state, streamTable, allEvents, ipcStore);
    ipcMemory = new SimIpcMemory(state, allocator, ipcStore);
    interop = new SimInterop(this, state, streamTable, events);
    probes = new SimProbes(pciText(index), events, ipcMemory, state, allocator, streamTable);
    state.onLoss(this::stopWork);
    HazardDetector hazards = HazardDetector.of(state);
    if (hazards != null) {
      hazards.addDevice(state, streamTable::findTimeline);
    }
  }

  /** Returns a device's PCI address as the simulated driver words it. */
  private static String pciText(int index) {
    return "%08X:%02X:00.0".formatted(PCI_DOMAIN + index / 256, index % 256);
  }

  public SimDeviceState state() {
    return state;
  }

  public RegionAllocator allocator() {
    return allocator;
  }

  public SimStreamTable streamTable() {
    return streamTable;
  }

  public void failNextCopies(int count) {
    streams.failNextCopies(count);
  }

  public int eventCount() {
    return events.count();
  }

  public int ipcMappingCount() {
    return ipcMemory.opens();
  }

  /** Drops the queued work of a lost device, which ends every wait for it. */
  private void stopWork() {
    // A copy checks for a loss before each piece, so only the piece in progress is waited for.
    MemoryAccessLock.awaitAccesses();
    streamTable.cancelAll();
  }

  void close() {
    allocator.freezeCounts();
    state.lose("Its simulator was closed.", null);
    events.close();
    HazardDetector hazards = HazardDetector.of(state);
    if (hazards != null) {
      hazards.removeDevice(state);
    }
    allocator.freeAll();
  }

  @Override
  public DeviceInfo info() {
    return info;
  }

  @Override
  public Memory memory() {
    return memory;
  }

  @Override
  public Streams streams() {
    return streams;
  }

  @Override
  public Events events() {
    return events;
  }

  @Override
  public Optional<Pinning> pinning() {
    return Optional.of(memory);
  }

  @Override
  public Optional<OrderedMemory> orderedMemory() {
    return Optional.of(memory);
  }

  @Override
  public Optional<IpcMemory> ipcMemory() {
    return state.config().ipc() == SimConfig.Ipc.OFF ? Optional.empty() : Optional.of(ipcMemory);
  }

  @Override
  public Optional<IpcEvents> ipcEvents() {
    return state.config().ipc() == SimConfig.Ipc.OFF ? Optional.empty() : Optional.of(events);
  }

  @Override
  public Optional<Timing> timing() {
    return Optional.of(events);
  }

  @Override
  public Optional<Interop> interop() {
    return Optional.of(interop);
  }

  @Override
  public Optional<Probes> probes() {
    return Optional.of(probes);
  }

  @Override
  public String toString() {
    return state.toString();
  }
}
