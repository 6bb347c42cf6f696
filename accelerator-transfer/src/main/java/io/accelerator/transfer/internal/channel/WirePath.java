package io.accelerator.transfer.internal.channel;

/** The internal counterpart of {@code TransferResult.Path}, which describes the constants. */
public enum WirePath {
  CONNECTION,
  SHARED_MEMORY,
  DEVICE
}
