package io.accelerator.hip.binding;

import io.accelerator.jna.Binding;
import io.accelerator.jna.DriverLibrary;

/** Binds {@link HipDriver} to the runtime's library. */
public final class DriverBinding {
  private DriverBinding() {}

  /** Binds a library's functions, and calls none. The binding is never {@code AUTO}. */
  public static HipDriver bind(DriverLibrary library, Binding binding) {
    return HipDriverBinder.bind(library, binding, "Install ROCm 6.0 or later.");
  }
}
