package io.accelerator.transfer.internal.channel;

import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.internal.DeviceFailures;
import io.accelerator.transfer.internal.TransferThreads;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.time.Duration;

/**
 * Decides which failures end a channel, what the peer is told, and what the caller sees.
 *
 * <p>A failure ends the channel when the peer would otherwise wait for ever: a connection broke, a
 * staged message stopped half way, a device was lost, or the accelerator was closed. Any other
 * failure belongs to one call, and the channel stays usable.
 */
final class FailurePolicy {
  /** How long a failed end waits for the last frames on the control connection. */
  static final Duration FAILURE_LINGER = Duration.ofSeconds(1);

  private static final String DEVICE_LOST = "Its device was lost.";

  private final ChannelState state;
  private final UsedDevices devices;

  FailurePolicy(ChannelState state, UsedDevices devices) {
    this.state = state;
    this.devices = devices;
  }

  /**
   * Ends the channel if a call failed because its device or accelerator is gone. Returns the
   * failure.
   */
  RuntimeException onCallFailed(RuntimeException failure) {
    if (DeviceFailures.isDeviceLost(failure)) {
      state.end(failure, DEVICE_LOST);
    } else if (failure instanceof IllegalStateException) {
      checkDevices();
    }
    return failure;
  }

  /**
   * Returns the failure of a call that found the channel ended. If a lost device or a closed
   * accelerator ended it, this throws what any other use of those would throw instead.
   */
  IOException onCallFoundEnded(IOException failure) {
    if (failure.getCause() instanceof RuntimeException) {
      devices.requireUsable();
    }
    return failure;
  }

  /** Ends the channel if a device is lost or the accelerator closed. */
  void checkDevices() {
    try {
      devices.requireUsable();
    } catch (AcceleratorException e) {
      state.end(e, DEVICE_LOST);
    } catch (IllegalStateException e) {
      state.end(e, "Its accelerator was closed.");
    }
  }

  /**
   * The control connection's reader stopped: at the peer's {@code CLOSE} frame, or by a failure.
   */
  void onControlConnectionEnded(Throwable cause) {
    state.end(cause, cause instanceof EOFException ? "" : "It could not read what this end sent.");
    state.markPeerGone();
  }

  /**
   * A write failed, or a read on a data connection. After an I/O error this first waits briefly,
   * since the control connection may still hold whole messages and a more precise cause.
   */
  void onConnectionFailed(Throwable cause) {
    if (cause instanceof IOException
        && !(cause instanceof ProtocolException)
        && !state.hasEnded()) {
      TransferThreads.await(state.peerGone(), FAILURE_LINGER);
    }
    state.end(cause, "One of its connections failed.");
  }

  /** A chunk could not be copied out of the source. Ending the channel stops the other stripes. */
  void onChunkReadFailed(Throwable cause) {
    state.end(cause, "It could not read the message that it was sending.");
  }

  /** A staged send failed after the receiver had granted it. */
  void onStagedSendFailed(Throwable cause) {
    state.end(cause, "It could not stage the message that it had offered.");
  }

  /** A call failed while the peer was waiting for its part of an offered message. */
  void onOfferAbandoned(Throwable cause) {
    try {
      checkDevices(); // They give the peer a more precise reason.
    } finally {
      state.end(cause, "It failed in the middle of a message.");
    }
  }

  /** The sender of an IPC message has neither confirmed its copy nor begun to stage it. */
  void onConfirmationOverdue(Duration waited) {
    state.end(
        new IOException(
            "The sender did not confirm within %s ms that the memory which it offered is still intact. Check whether it or the connection has stalled."
                .formatted(waited.toMillis())),
        "It got no confirmation of a message in time.");
  }

  /** A call ran out of time after its message had begun. */
  void onTimedOut(SocketTimeoutException cause) {
    state.end(cause, "");
  }

  /** The sender's device buffer could not be read, as when the sender has freed it and left. */
  void onStagingBufferGone(Throwable cause) {
    state.end(
        new IOException("The sender's device buffer is gone. " + cause.getMessage(), cause),
        "It could not read the device buffer that it was offered.");
  }

  /** A staged receive failed after this end had granted it. */
  void onStagedReceiveFailed(Throwable cause) {
    state.end(cause, "It could not store the message that it was receiving.");
  }
}
