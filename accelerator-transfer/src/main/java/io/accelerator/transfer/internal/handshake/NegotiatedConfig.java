package io.accelerator.transfer.internal.handshake;

import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.internal.TransferSettings;
import io.accelerator.transfer.internal.wire.Connection;
import io.accelerator.transfer.internal.wire.Frame;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the two ends of a channel agreed on in the handshake.
 *
 * @param connections in an order that both ends share
 * @param whyNoIpc null where IPC can work
 * @param reachableDevices the UUIDs of this end's devices whose memory may be offered by IPC
 * @param version of the protocol: the lower of the two ends' highest
 * @param greetedAt the {@link System#nanoTime} before this end sent its greeting
 */
public record NegotiatedConfig(
    List<Connection> connections,
    int eagerLimit,
    int chunkSize,
    long maxMessage,
    boolean ipcRequired,
    @Nullable String whyNoIpc,
    Set<String> reachableDevices,
    int version,
    long greetedAt,
    LocalPaths paths) {
  NegotiatedConfig withPaths(LocalPaths opened) {
    return new NegotiatedConfig(
        connections,
        eagerLimit,
        chunkSize,
        maxMessage,
        ipcRequired,
        whyNoIpc,
        reachableDevices,
        version,
        greetedAt,
        opened);
  }

  public boolean ringIsFaster(long size) {
    return paths.ringIsFaster(size, eagerLimit);
  }

  /** Returns whether the sender of an IPC offer can be asked to confirm a copy. */
  public boolean canConfirm() {
    return version >= Frame.Type.CONFIRM.version();
  }

  /** Returns whether an unanswered offer can be taken back. */
  public boolean canWithdraw() {
    return version >= Frame.Type.WITHDRAW.version();
  }

  /** Returns the exception for an action that would stage memory although IPC is required. */
  public static AcceleratorException ipcRequiredFailure(String action, String why) {
    return new AcceleratorException(
        AcceleratorException.Kind.UNSUPPORTED,
        "Cannot %s: IPC is required, but %s. Set %s to auto at both ends to allow staging."
            .formatted(action, why, TransferSettings.IPC));
  }
}
