/** Copy queues, shared segments and channels between processes. */
@SuppressWarnings("requires-automatic") // AutoService's annotations have no module descriptor.
module io.accelerator.transfer {
  requires static com.google.auto.service;
  requires static jdk.jfr;
  requires static org.jspecify;
  requires transitive io.accelerator;

  exports io.accelerator.transfer;

  provides io.accelerator.spi.SettingGroup with
      io.accelerator.transfer.internal.TransferSettings;
}
