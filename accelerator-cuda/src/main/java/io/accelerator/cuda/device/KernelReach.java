package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.jna.NativeScratch;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;

/**
 * Says whether a kernel on a device may touch some memory. It must be known before the launch,
 * since a wrong address in a kernel loses the device for the whole process.
 */
record KernelReach(DeviceContext context, PointerClassifier pointers, PeerAccess peers) {
  /**
   * Returns false for the kinds of memory that are out of reach wherever they lie. Of another
   * device's memory, only the plain kind follows peer access.
   */
  boolean mayCover(AddressInfo side) {
    return side.isDevice()
        ? side.deviceIndex() == context.properties().index() || side.kind() == MemoryKind.DEVICE
        : side.kind() == MemoryKind.PINNED;
  }

  /**
   * Asks the driver about the bytes from {@code start} up to {@code end}, which lie in one buffer.
   *
   * @param access the {@code POINTER_ATTRIBUTE_ACCESS_FLAG} that the kernel needs
   */
  boolean covers(AddressInfo side, long start, long end, int access) {
    if (side.kind() == MemoryKind.DEVICE && !isInReachableContext(start, side.deviceIndex())) {
      return false;
    }
    if (side.kind() != MemoryKind.PINNED) {
      return coversByte(start, access)
          && (side.kind() != MemoryKind.VMM || coversByte(end - 1, access));
    }
    // The range may have been pinned in several parts, each with its own flags.
    for (long at = start; at < end; ) {
      long left = pointers.bytesLeftAt(at);
      if (left == 0 || !coversByte(at, access)) {
        return false;
      }
      at += left;
    }
    return true;
  }

  /**
   * Only its own context and that one's peers are promised access to plain memory. The driver's
   * other answers do not show that, at least for a private context on the same device.
   */
  private boolean isInReachableContext(long address, int device) {
    long owner = pointers.contextAt(address);
    return owner == context.handle()
        || (peers.context(device).hasHandle(owner)
            && peers.isEnabled(context.properties().index(), device));
  }

  /** Registered memory has another address on some devices, and may be read-only. */
  private boolean coversByte(long address, int access) {
    long out = NativeScratch.claim();
    try {
      return ask(out, Cu.POINTER_ATTRIBUTE_DEVICE_POINTER, address)
          && NativeScratch.getLong(out) == address
          && ask(out, Cu.POINTER_ATTRIBUTE_ACCESS_FLAGS, address)
          && (NativeScratch.getInt(out) & access) == access;
    } finally {
      NativeScratch.release(out);
    }
  }

  private boolean ask(long out, int attribute, long address) {
    int status = context.run(() -> context.driver().cuPointerGetAttribute(out, attribute, address));
    return context.isAccepted(status, "cuPointerGetAttribute");
  }
}
