package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.wire.Frame;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The messages that wait for frames. Sender and receiver publish them here for the reader threads.
 */
final class InFlightMessages {
  /** The latest offer that this end sent, unless it was withdrawn. */
  private @Nullable OutgoingOffer offer;

  /** Whether answers to withdrawn offers may still be on their way. */
  private boolean expectsLateAnswers;

  /** The message whose chunks this end has granted, while they are due. */
  volatile @Nullable StagedReceive stagedReceive;

  /** The same for a message that is due in shared memory or in the sender's device buffer. */
  volatile @Nullable PeerCount filled;

  /** The sequence number of the IPC copy that waits for {@code CONFIRM}, until that arrives. */
  volatile @Nullable Integer unconfirmed;

  /** Whether a send has returned since the peer last showed that it had read all frames. */
  volatile boolean peerMayHaveUnread;

  synchronized void onOffered(OutgoingOffer sent) {
    offer = sent;
  }

  /** Gives the offer up, unless it has been answered. An answer that comes later is ignored. */
  synchronized boolean tryWithdraw(OutgoingOffer sent) {
    if (sent.isAnswered()) {
      return false;
    }
    offer = null;
    expectsLateAnswers = true;
    return true;
  }

  synchronized void onAnswer(Frame frame, ByteBuffer body) throws ProtocolException {
    if (offer != null && offer.sequence() == frame.sequence()) {
      expectsLateAnswers = false;
      peerMayHaveUnread = false;
      offer.onAnswer(frame, body);
    } else if (!expectsLateAnswers) {
      throw frame.unexpected();
    }
  }
}
