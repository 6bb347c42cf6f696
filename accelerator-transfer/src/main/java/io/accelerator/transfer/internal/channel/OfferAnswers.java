package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.TransferLog;
import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Writes the frames with which a receiver ends a message, and takes it out of the inbox. */
final class OfferAnswers {
  private final ChannelContext channel;
  private final Inbox inbox;
  private final Version1Deadline version1;
  private final Duration confirmTimeout;

  OfferAnswers(ChannelContext channel, Inbox inbox, Duration confirmTimeout) {
    this.channel = channel;
    this.inbox = inbox;
    this.confirmTimeout = confirmTimeout;
    version1 = new Version1Deadline(channel.config().greetedAt());
  }

  /** Returns whether the offer of a version 1 sender is too old to be trusted. */
  boolean isLateForVersion1() {
    return version1.hasPassed();
  }

  /** Ends an offer with one frame, unless the sender has withdrawn it. */
  void answer(IncomingMessage.Offer offer, Frame.Type answer, String text, Deadline deadline)
      throws IOException {
    remove(offer);
    if (!offer.isWithdrawn()) {
      byte[] body = PeerText.encode(text);
      channel
          .watchdog()
          .run(deadline, () -> channel.writer().writeControl(answer, offer.sequence(), 0, body));
    }
  }

  /** Ends an offer whose bytes have all arrived in this end's own memory. */
  void acknowledge(IncomingMessage.Offer offer, Deadline deadline) {
    remove(offer);
    writeUnlessEnded(Frame.Type.DONE, offer.sequence(), 0, deadline);
  }

  /** Removes an eager message, and returns its credits when enough are owed. */
  void acknowledge(IncomingMessage.Eager message, Deadline deadline) {
    inbox.remove(message);
    if (channel.credits().onReceived((int) message.size())) {
      writeUnlessEnded(Frame.Type.CREDIT, 0, channel.credits().takeOwed(), deadline);
    }
  }

  /**
   * Ends an offer whose bytes were copied from the sender's memory, by asking whether the sender
   * had given up, and so may have reused that memory, during the copy.
   *
   * @return false if it withdraws the offer instead of confirming
   */
  boolean awaitConfirmation(IncomingMessage.Offer offer) throws IOException {
    channel.state().requireNotEnded();
    InFlightMessages inFlight = channel.inFlight();
    inFlight.unconfirmed = offer.sequence();
    try {
      remove(offer);
      channel.writer().writeControl(Frame.Type.DONE, offer.sequence(), 0, FrameWriter.NO_BODY);
      awaitSender(() -> inFlight.unconfirmed == null || offer.isWithdrawn());
      return inFlight.unconfirmed == null;
    } catch (RuntimeException | Error e) {
      channel.failures().onOfferAbandoned(e);
      throw e;
    }
  }

  /** Waits for the reply to an IPC offer's answer. The sender may have given up long ago. */
  void awaitSender(BooleanSupplier replied) throws IOException {
    if (!channel.waiter().await(replied, confirmTimeout)) {
      channel.failures().onConfirmationOverdue(confirmTimeout);
      channel.state().requireNotEnded();
    }
  }

  private void remove(IncomingMessage.Offer offer) {
    inbox.remove(offer);
    version1.restart();
  }

  /** The message has arrived whole, so a failure to write this frame is left to the next call. */
  private void writeUnlessEnded(Frame.Type type, int sequence, long value, Deadline deadline) {
    try {
      if (!channel.state().hasEnded()) {
        channel
            .watchdog()
            .run(
                deadline,
                () -> channel.writer().writeControl(type, sequence, value, FrameWriter.NO_BODY));
      }
    } catch (IOException e) {
      TransferLog.logger().log(System.Logger.Level.DEBUG, "Sending " + type, e);
    } catch (OutOfMemoryError noTimer) {
      channel.failures().onOfferAbandoned(noTimer);
    }
  }
}
