package io.accelerator.hip.probe;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.device.DeviceContext;
import io.accelerator.jna.CounterGates;
import io.accelerator.jna.ForeignAllocation;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.PciAddress;
import io.accelerator.spi.Memory;
import io.accelerator.spi.Probes;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/**
 * Gates and foreign memory for the conformance kit. The provider keeps no table of these kinds of
 * memory, so its own allocator can stand in for another library's.
 */
public final class HipProbes implements Probes, CounterGates.Driver {
  private final DeviceContext context;
  private final Memory memory;
  private final CounterGates gates;

  public HipProbes(DeviceContext context, Memory memory) {
    this.context = context;
    this.memory = memory;
    this.gates = new CounterGates(this, Duration.ofSeconds(60), context.loggerName());
  }

  public CounterGates gates() {
    return gates;
  }

  @Override
  public Gate hold(long stream) {
    return gates.hold(stream);
  }

  @Override
  public long allocateCounters(long bytes) {
    return memory.memAlloc(MemoryKind.PINNED, bytes);
  }

  @Override
  public void freeCounters(long address) {
    context.cleanUp("hipHostFree", () -> context.driver().hipHostFree(address));
  }

  @Override
  public void queueWait(long stream, long address, int value) {
    context.call(
        "hipStreamWaitValue32",
        () ->
            context
                .driver()
                .hipStreamWaitValue32(stream, address, value, Hip.STREAM_WAIT_VALUE_GTE, ~0));
  }

  @Override
  public Optional<PciAddress> parsePciAddress(String raw) {
    return Optional.of(PciAddress.parse(raw));
  }

  @Override
  public Optional<String> rawPciAddress() {
    return Optional.of(context.properties().pciText());
  }

  /** The runtime says that another library's pool and VMM memory is plain device memory. */
  @Override
  public Set<Placement> foreignPlacements() {
    return memory.kinds().contains(MemoryKind.MANAGED)
        ? Set.of(Placement.DEVICE, Placement.PINNED, Placement.MANAGED)
        : Set.of(Placement.DEVICE, Placement.PINNED);
  }

  @Override
  public ForeignMemory allocateForeign(Placement placement, long size) {
    if (!foreignPlacements().contains(placement)) {
      return Probes.super.allocateForeign(placement, size);
    }
    MemoryKind kind = MemoryKind.valueOf(placement.name());
    long address = memory.memAlloc(kind, size);
    return new ForeignAllocation(address, size, () -> memory.memRelease(kind, address, size));
  }
}
