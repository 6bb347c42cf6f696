/** The experimental provider for AMD GPUs, on the HIP runtime. */
@SuppressWarnings("requires-automatic") // AutoService's annotations have no module descriptor.
module io.accelerator.hip {
  requires static com.google.auto.service;
  requires static org.jspecify;
  requires com.sun.jna;
  requires io.accelerator;
  requires io.accelerator.jna;

  // JNA reads the fields of a structure that is passed by value.
  opens io.accelerator.hip.binding to
      com.sun.jna;

  provides io.accelerator.spi.AcceleratorProvider with
      io.accelerator.hip.HipProvider;
}
