package io.accelerator.transfer;

import io.accelerator.Device;
import io.accelerator.HostBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.Capability;
import io.accelerator.transfer.internal.TransferSettings;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** Pins memory whose copies work without it. */
final class Pinner {
  private Pinner() {}

  /** Returns the pinned view, or null if there is none to be had. */
  static @Nullable HostBuffer tryPin(Device device, String label, HostBuffer buffer) {
    if (!device.supports(Capability.PINNING)) {
      return null;
    }
    try {
      return device.register(buffer);
    } catch (AcceleratorException | IllegalArgumentException | IllegalStateException e) {
      rethrowIfLost(e);
      boolean warn = device.accelerator().settings().get(TransferSettings.REGISTER_WARNING);
      System.getLogger(Pinner.class.getPackageName())
          .log(
              warn ? Level.WARNING : Level.DEBUG,
              "Cannot pin '%s' (%s bytes), so its copies will be slower: %s Set %s to false to hide this."
                  .formatted(
                      Words.printable(label),
                      buffer.size(),
                      e.getMessage(),
                      TransferSettings.REGISTER_WARNING));
      return null;
    }
  }

  /** No fall-back helps a lost device. */
  static void rethrowIfLost(RuntimeException failure) {
    if (failure instanceof AcceleratorException e
        && e.kind() == AcceleratorException.Kind.DEVICE_LOST) {
      throw failure;
    }
  }
}
