package io.accelerator.examples.transfer;

import io.accelerator.Device;
import io.accelerator.model.Capability;

/** The ways to get a buffer. */
enum BufferKind {
  HOST,
  PINNED,
  REGISTERED,
  PLAIN,
  MANAGED,
  POOL,
  VMM,
  STREAM_ORDERED,
  BUFFER_POOL;

  /** Larger managed buffers are slow to page in and out of a GPU that other programs use. */
  static final int LARGEST_MANAGED = 1 << 20;

  boolean isHostMemory() {
    return this == HOST || this == PINNED || this == REGISTERED;
  }

  boolean existsOn(Device device) {
    return switch (this) {
      case HOST, PINNED, PLAIN, BUFFER_POOL -> true;
      case REGISTERED -> device.supports(Capability.PINNING);
      case MANAGED -> device.supports(Capability.MANAGED_MEMORY);
      case POOL -> device.supports(Capability.POOL_MEMORY);
      case VMM -> device.supports(Capability.VMM_MEMORY);
      case STREAM_ORDERED -> device.supports(Capability.ORDERED_MEMORY);
    };
  }
}
