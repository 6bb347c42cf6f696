package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.handshake.LocalPaths;

/** How a message was transferred: the internal counterpart of {@code TransferResult}. */
public record Delivery(long size, WireProtocol protocol, WirePath path, String reason) {
  static Delivery eager(long size, LocalPaths paths) {
    return throughHost(size, WireProtocol.EAGER, "the message is within the eager limit", paths);
  }

  static Delivery ipc(long size) {
    return new Delivery(
        size, WireProtocol.IPC, WirePath.DEVICE, "the receiver can reach the source's memory");
  }

  static Delivery stagedOnDevice(long size, String reason) {
    return new Delivery(size, WireProtocol.STAGED, WirePath.DEVICE, reason);
  }

  static Delivery stagedOnHost(long size, String reason, LocalPaths paths) {
    return throughHost(size, WireProtocol.STAGED, reason, paths);
  }

  private static Delivery throughHost(
      long size, WireProtocol protocol, String reason, LocalPaths paths) {
    return paths.rings() != null
        ? new Delivery(size, protocol, WirePath.SHARED_MEMORY, reason)
        : new Delivery(
            size,
            protocol,
            WirePath.CONNECTION,
            reason + "; no shared memory, since " + paths.whyNoRings());
  }
}
