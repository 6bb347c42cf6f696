/**
 * What the native providers share: loading and binding a driver, and the helpers for calling it.
 */
@SuppressWarnings("module") // The providers are built after it.
module io.accelerator.jna {
  requires static org.jspecify;
  requires transitive io.accelerator;
  requires com.sun.jna;

  exports io.accelerator.jna to
      io.accelerator.cuda,
      io.accelerator.hip,
      io.accelerator.opencl;
  exports io.accelerator.jna.annotation to
      io.accelerator.cuda,
      io.accelerator.hip,
      io.accelerator.opencl;
}
