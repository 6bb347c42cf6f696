/** The API that programs call, and the SPI that providers implement. */
@SuppressWarnings("module") // The modules that share its helpers are built after it.
module io.accelerator {
  requires static jdk.jfr;
  requires static org.jspecify;
  // Host memory before JDK 22.
  requires jdk.unsupported;

  exports io.accelerator;
  exports io.accelerator.model;
  exports io.accelerator.spi;
  exports io.accelerator.internal.util to
      io.accelerator.cuda,
      io.accelerator.hip,
      io.accelerator.jna,
      io.accelerator.sim,
      io.accelerator.spark,
      io.accelerator.tck,
      io.accelerator.transfer;

  uses io.accelerator.spi.AcceleratorProvider;
  uses io.accelerator.spi.SettingGroup;
}
