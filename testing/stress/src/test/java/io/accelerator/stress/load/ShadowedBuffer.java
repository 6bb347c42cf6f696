package io.accelerator.stress.load;

import io.accelerator.Device;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.MemoryKind;

/** A buffer, the bytes it should hold once its queued work is done, and that work's stream. */
final class ShadowedBuffer {
  final MemoryBuffer buffer;
  final byte[] bytes;

  /** The device whose statistics count the buffer, or null. */
  final Device owner;

  /** The kind whose bytes it adds to, or null if a pool or nothing counts them. */
  final MemoryKind countedAs;

  HostBuffer registration;
  Device registeredWith;
  DeviceStream pendingStream;

  ShadowedBuffer(MemoryBuffer buffer, Device owner, MemoryKind countedAs) {
    this.buffer = buffer;
    this.owner = owner;
    this.countedAs = countedAs;
    bytes = new byte[(int) buffer.size()];
  }

  MemoryBuffer slice(int offset, int length) {
    boolean whole = registration != null && registration.size() == buffer.size();
    return (whole && offset % 2 == 0 ? registration : buffer).slice(offset, length);
  }
}
