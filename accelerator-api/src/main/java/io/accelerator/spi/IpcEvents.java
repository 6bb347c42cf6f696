package io.accelerator.spi;

/** Shares events with other processes on this machine. */
public interface IpcEvents {
  /** Exports an event made with {@code INTERPROCESS}, as a token of any length above 0. */
  byte[] getIpcEventHandle(long event);

  /**
   * Opens another process's event, which is then used and destroyed like any other. Both processes
   * see the latest recording of either. Once the exporter has destroyed its event, the only valid
   * call on the imported one is to destroy it. <b>The bytes are untrusted.</b>
   *
   * <p>A driver that cannot tell that a token is stale may open it, and the provider says so in
   * {@link Probes#refusesStaleEventTokens}.
   *
   * @throws IllegalArgumentException if the token has the wrong length
   * @throws io.accelerator.model.AcceleratorException {@code INVALID} if it is garbled or stale
   */
  long openIpcEventHandle(byte[] handle);
}
