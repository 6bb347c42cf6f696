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
      // The runtime has no working flag for read-only pages.
      int status =
          context.run(
              () -> context.driver().hipHostRegister(address, size, Hip.HOST_REGISTER_PORTABLE));
      if (status != Hip.ERROR_HOST_MEMORY_ALREADY_REGISTERED) {
        context.check(status, "hipHostRegister");
      }
      return status == Hip.SUCCESS;
    }
  }

  @Override
  public void hostUnregister(long address, long size) {
    context.call("hipHostUnregister", () -> context.driver().hipHostUnregister(address));
  }
}
