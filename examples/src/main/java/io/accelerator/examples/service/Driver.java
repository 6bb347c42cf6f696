package io.accelerator.examples.service;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import java.util.Arrays;

/**
 * Calls a driver's functions by name. It stands in for a binding such as JCuda or JOCL. A handle, a
 * {@code size_t} and a null pointer are each passed as a {@code long}.
 */
final class Driver {
  private final NativeLibrary library;

  Driver(String onLinux, String onWindows) {
    library = NativeLibrary.getInstance(Platform.isWindows() ? onWindows : onLinux);
  }

  /** Calls a function that returns a status. */
  void call(String function, Object... arguments) {
    requireSuccess(function, library.getFunction(function).invokeInt(arguments));
  }

  /** Calls a function that returns a handle, and writes a status through one more argument. */
  long create(String function, Object... arguments) {
    int[] status = {0};
    Object[] all = Arrays.copyOf(arguments, arguments.length + 1);
    all[arguments.length] = status;
    long handle = library.getFunction(function).invokeLong(all);
    requireSuccess(function, status[0]);
    return handle;
  }

  private static void requireSuccess(String function, int status) {
    if (status != 0) {
      throw new IllegalStateException(function + " failed with status " + status + ".");
    }
  }
}
