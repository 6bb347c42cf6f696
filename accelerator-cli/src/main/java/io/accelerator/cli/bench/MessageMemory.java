package io.accelerator.cli.bench;

import io.accelerator.Device;
import io.accelerator.model.Capability;
import io.accelerator.model.MemoryKind;

/** The memory that both ends of a {@link PingPong} keep a message in. */
public enum MessageMemory {
  /** One range of plain device memory. */
  PLAIN(MemoryKind.DEVICE),
  /** One range from the driver's pool, which has no IPC handle. */
  POOL(MemoryKind.POOL),
  /** One range of VMM memory, which has no IPC handle. */
  VMM(MemoryKind.VMM),
  /** Plain device memory, cut as {@link ScatteredBlocks} does. */
  BLOCKS(MemoryKind.DEVICE);

  final MemoryKind kind;

  MessageMemory(MemoryKind kind) {
    this.kind = kind;
  }

  boolean isOfferedBy(Device device) {
    return kind == MemoryKind.DEVICE || device.supports(Capability.toAllocate(kind));
  }
}
