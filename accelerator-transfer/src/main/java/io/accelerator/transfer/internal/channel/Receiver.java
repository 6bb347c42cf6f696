package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.BufferChecks;
import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.TransferLog;
import io.accelerator.transfer.internal.segment.DescriptorFields;
import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The receiving side of the three protocols. {@link ReceiveQueue} gives it one call at a time. A
 * call that fails before it has answered the peer leaves the message for the next call. A method
 * that returns a null {@link Delivery} found that the sender had withdrawn its offer.
 */
final class Receiver {
  private static final String STRIDED = "the destination is strided";
  private static final String UNCONFIRMED =
      "the sender runs an earlier release, which cannot confirm that a late IPC copy is intact";

  private final ChannelContext channel;
  private final Inbox inbox;
  private final EagerRing ring;
  private final IpcCopier ipc;
  private final ChunkBuffers chunks;
  private final Version1Deadline version1;
  private final Duration confirmTimeout;

  /** The message that a call last looked at, until one takes it. */
  private @Nullable IncomingMessage seen;

  Receiver(
      ChannelContext channel, Inbox inbox, EagerRing ring, IpcCopier ipc, Duration confirmTimeout) {
    this.confirmTimeout = confirmTimeout;
    this.channel = channel;
    this.inbox = inbox;
    this.ring = ring;
    this.ipc = ipc;
    chunks = new ChunkBuffers(channel.memory(), channel.config());
    version1 = new Version1Deadline(channel.config().greetedAt());
  }

  Delivery receive(MessageRows target, Deadline deadline) throws IOException {
    channel.state().requireNotClosed();
    try {
      channel.devices().add(target);
      return MessageEvent.record("receive", () -> receiveNext(target, deadline));
    } catch (IOException e) {
      throw channel.failures().onCallFoundEnded(e);
    } catch (RuntimeException e) {
      throw channel.failures().onCallFailed(e);
    }
  }

  private Delivery receiveNext(MessageRows target, Deadline deadline) throws IOException {
    channel.waiter().awaitDefaultStream(target, deadline);
    while (true) {
      IncomingMessage message = awaitMessage(deadline);
      requireFits(message, target);
      Delivery delivery =
          message instanceof IncomingMessage.Offer offer
              ? receiveOffered(offer, target, deadline)
              : receiveEager((IncomingMessage.Eager) message, target, deadline);
      seen = null;
      if (delivery != null) {
        return delivery;
      }
      if (deadline.hasPassed()) {
        throw deadline.withdrawn("a message");
      }
    }
  }

  long nextSize(Deadline deadline) throws IOException {
    channel.state().requireNotClosed();
    try {
      return awaitMessage(deadline).size();
    } catch (IOException e) {
      throw channel.failures().onCallFoundEnded(e);
    }
  }

  long skip(Deadline deadline) throws IOException {
    channel.state().requireNotClosed();
    try {
      // The caller means the message that it has seen. If that is gone, the next must not be lost.
      IncomingMessage message =
          seen instanceof IncomingMessage.Offer gone && gone.isWithdrawn()
              ? gone
              : awaitMessage(deadline);
      if (message instanceof IncomingMessage.Offer offer) {
        refuse(offer, "It was skipped.", deadline);
      } else {
        removeEager(message, deadline);
      }
      return message.size();
    } catch (IOException e) {
      throw channel.failures().onCallFoundEnded(e);
    }
  }

  /** An eager message can be received after the channel has ended, but an offer cannot. */
  private IncomingMessage awaitMessage(Deadline deadline) throws IOException {
    IncomingMessage message = inbox.first();
    while (message == null) {
      channel.waiter().await(() -> inbox.first() != null, deadline, "a message");
      message = inbox.first();
    }
    if (message instanceof IncomingMessage.Offer) {
      channel.state().requireNotEnded();
    }
    seen = message;
    return message;
  }

  private static void requireFits(IncomingMessage message, MessageRows target) {
    BufferChecks.requireOpen(target.buffer());
    if (message.size() > target.size()) {
      throw new IndexOutOfBoundsException(
          "Cannot receive a message of %s bytes: the destination has room for %s. It is still next, so receive it into a larger buffer, or skip() it."
              .formatted(message.size(), target.size()));
    }
  }

  private Delivery receiveEager(
      IncomingMessage.Eager message, MessageRows target, Deadline deadline) {
    ring.copyOut(message, target);
    removeEager(message, deadline);
    return Delivery.eager(message.size());
  }

  private void removeEager(IncomingMessage message, Deadline deadline) {
    remove(message);
    if (channel.credits().onReceived((int) message.size())) {
      acknowledge(Frame.Type.CREDIT, 0, channel.credits().takeOwed(), deadline);
    }
  }

  /** Copies by IPC where that was offered and works, and otherwise stages the message. */
  private @Nullable Delivery receiveOffered(
      IncomingMessage.Offer offer, MessageRows target, Deadline deadline) throws IOException {
    DescriptorFields descriptor = offer.descriptor();
    if (descriptor == null) {
      return receiveStaged(offer, target, offer.whyStaged(), deadline);
    }
    boolean ipcRequired = channel.config().ipcRequired();
    if (target.isStrided() && ipcRequired) {
      throw NegotiatedConfig.ipcRequiredFailure("receive into rows", STRIDED);
    }
    if (!target.isOnDevice() && !target.isStrided()) {
      // The copy would wait for the default stream by itself, where nothing can end the wait.
      channel.waiter().awaitDefaultStream(ipc.device(), deadline);
    }
    if (offer.isWithdrawn()) {
      return null;
    }
    String whyNoIpc =
        target.isStrided() ? STRIDED : ipc.tryCopy(descriptor, target.buffer(), deadline);
    if (whyNoIpc == null) {
      if (!channel.config().canConfirm()) {
        return acceptUnconfirmed(offer, target, deadline);
      }
      boolean confirmed = channel.watchdog().call(deadline, () -> awaitConfirmation(offer));
      return confirmed ? Delivery.ipc(offer.size()) : null;
    }
    if (!ipcRequired) {
      return receiveStaged(offer, target, PeerText.printable(whyNoIpc), deadline);
    }
    channel.waiter().poll(); // A sender that has withdrawn may have freed the memory.
    if (offer.isWithdrawn()) {
      return null;
    }
    refuse(offer, "IPC is required, but " + whyNoIpc + ".", deadline);
    throw NegotiatedConfig.ipcRequiredFailure(
        "receive a message of " + offer.size() + " bytes", whyNoIpc);
  }

  /**
   * Asks the sender whether it had given up, and so may have reused its memory, during the copy.
   */
  private boolean awaitConfirmation(IncomingMessage.Offer offer) throws IOException {
    channel.state().requireNotEnded();
    InFlightMessages inFlight = channel.inFlight();
    inFlight.unconfirmed = offer.sequence();
    try {
      removeAndAnswer(offer, Frame.Type.DONE, FrameWriter.NO_BODY);
      awaitSender(() -> inFlight.unconfirmed == null || offer.isWithdrawn());
      return inFlight.unconfirmed == null;
    } catch (RuntimeException | Error e) {
      channel.failures().onOfferAbandoned(e);
      throw e;
    }
  }

  /** Waits for the reply to an IPC offer's answer. The sender may have given up long ago. */
  private void awaitSender(BooleanSupplier replied) throws IOException {
    if (!channel.waiter().await(replied, confirmTimeout)) {
      channel.failures().onConfirmationOverdue(confirmTimeout);
      channel.state().requireNotEnded();
    }
  }

  /** A sender of version 1 cannot be asked, so a copy that ended late is staged all over again. */
  private @Nullable Delivery acceptUnconfirmed(
      IncomingMessage.Offer offer, MessageRows target, Deadline deadline) throws IOException {
    boolean late = version1.hasPassed();
    channel.waiter().poll();
    channel.state().requireNotEnded();
    if (late && !channel.config().ipcRequired()) {
      return receiveStaged(offer, target, UNCONFIRMED, deadline);
    }
    channel
        .watchdog()
        .run(deadline, () -> removeAndAnswer(offer, Frame.Type.DONE, FrameWriter.NO_BODY));
    return Delivery.ipc(offer.size());
  }

  private @Nullable Delivery receiveStaged(
      IncomingMessage.Offer offer, MessageRows target, String why, Deadline deadline)
      throws IOException {
    MessageRows retained = target.retain();
    try {
      StagedReceive incoming = new StagedReceive(offer, retained, chunks);
      if (!channel.watchdog().call(deadline, () -> grantAndAwaitChunks(offer, incoming, why))) {
        return null;
      }
    } finally {
      retained.buffer().close();
    }
    remove(offer);
    version1.restart();
    acknowledge(Frame.Type.DONE, offer.sequence(), 0, deadline);
    return Delivery.staged(offer.size(), why);
  }

  /** Returns false if the sender withdraws the offer instead of sending chunks. */
  private boolean grantAndAwaitChunks(
      IncomingMessage.Offer offer, StagedReceive incoming, String why) throws IOException {
    channel.inFlight().stagedReceive = incoming;
    try {
      try {
        channel.writer().writeControl(Frame.Type.GRANT, offer.sequence(), 0, PeerText.encode(why));
        if (offer.descriptor() != null) {
          awaitSender(() -> incoming.hasBegun() || offer.isWithdrawn());
        }
        channel.waiter().await(() -> incoming.isFinished() || offer.isWithdrawn());
      } finally {
        incoming.stop();
      }
      if (offer.isWithdrawn() && !incoming.hasBegun()) {
        return false;
      }
      incoming.requireComplete();
      return true;
    } catch (ProtocolException | RuntimeException | Error e) {
      channel.failures().onStagedReceiveFailed(e);
      throw e;
    } finally {
      channel.inFlight().stagedReceive = null;
    }
  }

  private void remove(IncomingMessage message) {
    inbox.remove(message);
    seen = null;
  }

  private void refuse(IncomingMessage.Offer offer, String why, Deadline deadline)
      throws IOException {
    if (offer.isWithdrawn()) {
      remove(offer);
    } else {
      channel
          .watchdog()
          .run(deadline, () -> removeAndAnswer(offer, Frame.Type.REFUSE, PeerText.encode(why)));
    }
  }

  private void removeAndAnswer(IncomingMessage.Offer offer, Frame.Type answer, byte[] body)
      throws IOException {
    remove(offer);
    version1.restart();
    channel.writer().writeControl(answer, offer.sequence(), 0, body);
  }

  /** The message has arrived whole, so a failure to write this frame is left to the next call. */
  private void acknowledge(Frame.Type type, int sequence, long value, Deadline deadline) {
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
