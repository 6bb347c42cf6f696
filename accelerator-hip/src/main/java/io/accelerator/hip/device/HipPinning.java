package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Pinning;

/** Pins existing host memory, for every device. */
public record HipPinning(DeviceContext context, PointerClassifier pointers) implements Pinning {
  private static final long PAGE_BYTES = 4096;

  /** Keeps two backends from pinning the same range at once. */
  private static final Object LOCK = new Object();

  /** The runtime pins a range twice without complaint, and then loses track of one. */
  @Override
  public boolean hostRegister(long address, long size, boolean readOnly) {
    synchronized (LOCK) {
      for (long offset = 0; offset < size + PAGE_BYTES - 1; offset += PAGE_BYTES) {
        if (pointers.classify(address + Math.min(offset, size - 1)).kind() != MemoryKind.HOST) {
          return false;
        }
      }
      int status = register(address, size, Hip.HOST_REGISTER_PORTABLE);
      // Tried last, since other code may copy into pages that only this caller treats as read-only.
      if (status == Hip.ERROR_INVALID_VALUE && readOnly) {
        status = register(address, size, Hip.HOST_REGISTER_PORTABLE | Hip.HOST_REGISTER_READ_ONLY);
      }
      if (status != Hip.ERROR_HOST_MEMORY_ALREADY_REGISTERED) {
        context.check(status, "hipHostRegister");
      }
      return status == Hip.SUCCESS;
    }
  }

  private int register(long address, long size, int flags) {
    return context.run(() -> context.driver().hipHostRegister(address, size, flags));
  }

  @Override
  public void hostUnregister(long address, long size) {
    context.call("hipHostUnregister", () -> context.driver().hipHostUnregister(address));
  }
}
