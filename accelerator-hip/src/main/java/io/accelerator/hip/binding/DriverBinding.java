package io.accelerator.hip.binding;

import com.sun.jna.Function;
import com.sun.jna.Pointer;
import io.accelerator.jna.Binding;
import io.accelerator.jna.DriverLibrary;
import io.accelerator.jna.OutParams;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import java.lang.invoke.MethodHandles;

/** Binds {@link HipDriver} to the runtime's library. */
public final class DriverBinding {
  private static final int OLDEST_MAJOR = 6;

  private DriverBinding() {}

  /** Binds a library's functions. It calls one only to explain why another is missing. */
  public static HipDriver bind(DriverLibrary library, Binding choice) {
    Binding binding =
        choice == Binding.AUTO ? Binding.withoutWarning(MethodHandles.lookup()) : choice;
    try {
      return HipDriverBinder.bind(library, binding, "Install ROCm 6.0 or later.");
    } catch (AcceleratorException e) {
      long symbol = library.find("hipRuntimeGetVersion");
      if (symbol != 0) {
        Function version = Function.getFunction(new Pointer(symbol));
        requireSupported(
            OutParams.readInt(
                Status.TABLE,
                "hipRuntimeGetVersion",
                out -> version.invokeInt(new Object[] {out})));
      }
      throw e;
    }
  }

  /** Returns a runtime's version in words, or throws {@code UNAVAILABLE} if it is too old. */
  public static String requireSupported(int version) {
    String release = "HIP " + version / 10_000_000 + "." + version / 100_000 % 100;
    if (version / 10_000_000 < OLDEST_MAJOR) {
      throw new AcceleratorException(
          Kind.UNAVAILABLE,
          "The runtime is "
              + release
              + ", whose constants differ from those of HIP 6. Install ROCm 6.0 or later, or use"
              + " the OpenCL provider: accelerator.provider=opencl.");
    }
    return release;
  }
}
