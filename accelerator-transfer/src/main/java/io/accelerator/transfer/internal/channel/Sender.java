package io.accelerator.transfer.internal.channel;

import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.internal.BufferChecks;
import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The sending side of the three protocols. {@link SendQueue} gives it one message at a time. */
final class Sender {
  private final ChannelContext channel;
  private final ChunkBuffers chunks;
  private @Nullable BounceBuffer eagerBuffer;
  private int nextSequence;

  Sender(ChannelContext channel) {
    this.channel = channel;
    chunks = new ChunkBuffers(channel.memory(), channel.config());
  }

  Delivery send(MessageRows source, SendRoute route, Deadline deadline) throws IOException {
    channel.state().requireNotClosed();
    try {
      channel.devices().add(source);
      channel.state().requireNotEnded();
      return MessageEvent.record(
          "send",
          () ->
              route.protocol == WireProtocol.EAGER
                  ? sendEager(source, deadline)
                  : sendOffered(source, route, deadline));
    } catch (IOException e) {
      throw channel.failures().onCallFoundEnded(e);
    } catch (RuntimeException e) {
      throw channel.failures().onCallFailed(e);
    }
  }

  /** Sends rows from {@link MessageRows#retain}, and releases them whatever happens. */
  Delivery sendAndRelease(MessageRows retained, SendRoute route, Deadline deadline)
      throws IOException {
    try {
      return send(retained, route, deadline);
    } finally {
      retained.buffer().close();
    }
  }

  private Delivery sendEager(MessageRows source, Deadline deadline) throws IOException {
    int size = (int) source.size();
    ByteBuffer frame = copyIntoFrame(source, size, deadline);
    EagerCredits credits = channel.credits();
    channel
        .waiter()
        .await(() -> credits.canSend(size), deadline, "the peer to receive earlier messages");
    channel
        .watchdog()
        .run(
            deadline,
            () -> {
              credits.onSent(size);
              channel.inFlight().peerMayHaveUnread = true;
              channel
                  .writer()
                  .writePayload(0, Frame.Type.EAGER, nextSequence++, credits.takeOwed(), frame);
            });
    return Delivery.eager(size);
  }

  /** Returns the bytes of an eager message, behind room for the frame's header. */
  private ByteBuffer copyIntoFrame(MessageRows source, int size, Deadline deadline)
      throws IOException {
    int at = ChunkBuffers.HEADER_ROOM;
    if (eagerBuffer == null) {
      eagerBuffer = channel.memory().allocate(at + channel.config().eagerLimit());
    }
    eagerBuffer.prepareFor(source);
    channel.waiter().awaitDefaultStream(source, deadline);
    eagerBuffer.pack(source, 0, size, at);
    eagerBuffer.awaitCopies(source);
    return eagerBuffer.bytes(at - Frame.BYTES, Frame.BYTES + size);
  }

  /** Offers a message. The receiver copies it by IPC, asks for it in chunks, or refuses it. */
  private Delivery sendOffered(MessageRows source, SendRoute route, Deadline deadline)
      throws IOException {
    channel.waiter().awaitDefaultStream(source, deadline);
    boolean byIpc = route.protocol == WireProtocol.IPC;
    if (!byIpc) {
      chunks.prepareFor(source); // A failure after the offer would end the channel.
    }
    OutgoingOffer offer = new OutgoingOffer(nextSequence, byIpc);
    offerAndAwaitAnswer(offer, source, route, deadline);
    try {
      return channel
          .watchdog()
          .call(deadline, () -> finishOrWithdraw(offer, source, route))
          .orElseThrow(() -> deadline.withdrawn("the peer to receive"));
    } catch (OutOfMemoryError noTimer) {
      channel.failures().onOfferAbandoned(noTimer);
      throw noTimer;
    }
  }

  /**
   * Acts on the receiver's answer. If none has come, it withdraws the offer and returns nothing.
   */
  private Optional<Delivery> finishOrWithdraw(
      OutgoingOffer offer, MessageRows source, SendRoute route) throws IOException {
    if (channel.config().canWithdraw() && channel.inFlight().tryWithdraw(offer)) {
      channel.writer().writeControl(Frame.Type.WITHDRAW, offer.sequence(), 0, FrameWriter.NO_BODY);
      return Optional.empty();
    }
    channel.waiter().awaitAnswer(offer::isAnswered, Deadline.NONE); // Version 1 cannot withdraw.
    boolean byIpc = route.protocol == WireProtocol.IPC;
    String grantReason = offer.grantReason();
    if (grantReason != null) {
      sendChunks(source, offer);
      return Optional.of(Delivery.staged(source.size(), byIpc ? grantReason : route.whyStaged));
    }
    if (offer.refusalReason() != null) {
      throw new AcceleratorException(
          AcceleratorException.Kind.UNAVAILABLE,
          "The receiver refused a message of %s bytes: %s"
              .formatted(source.size(), offer.refusalReason()));
    }
    if (channel.config().canConfirm()) {
      confirm(offer, source);
    }
    return Optional.of(Delivery.ipc(source.size()));
  }

  /** Keeps the source until the receiver has answered, the deadline, or the disconnect. */
  private void offerAndAwaitAnswer(
      OutgoingOffer offer, MessageRows source, SendRoute route, Deadline deadline)
      throws IOException {
    boolean byIpc = route.protocol == WireProtocol.IPC;
    nextSequence++;
    channel.inFlight().onOffered(offer);
    try {
      Frame.Type type = byIpc ? Frame.Type.OFFER_IPC : Frame.Type.OFFER_STAGED;
      channel
          .watchdog()
          .run(
              deadline,
              () ->
                  channel
                      .writer()
                      .writeControl(type, offer.sequence(), source.size(), route.offerBody));
      channel.waiter().awaitAnswer(offer::isAnswered, deadline);
    } catch (IOException | RuntimeException | Error e) {
      channel.failures().onOfferAbandoned(e);
      // The offer may have arrived, and the peer be reading.
      channel.waiter().awaitDisconnect(deadline);
      throw e;
    }
  }

  /**
   * Tells the receiver that the source stayed as it was throughout the copy. The copy is over, and
   * the caller has not had the source back, so only its device or accelerator can have changed it.
   */
  private void confirm(OutgoingOffer offer, MessageRows source) throws IOException {
    try {
      BufferChecks.requireOpen(source.buffer()); // Closing the accelerator frees even this view.
      channel.devices().requireUsable();
    } catch (RuntimeException | Error e) {
      channel.failures().onOfferAbandoned(e);
      throw e;
    }
    channel.inFlight().peerMayHaveUnread = true;
    channel.writer().writeControl(Frame.Type.CONFIRM, offer.sequence(), 0, FrameWriter.NO_BODY);
  }

  private void sendChunks(MessageRows source, OutgoingOffer offer) throws IOException {
    try {
      new StagedSend(channel, chunks, offer.sequence(), source).run();
      channel.waiter().awaitAnswer(offer::isFinished, Deadline.NONE);
    } catch (RuntimeException | Error e) {
      channel.failures().onStagedSendFailed(e);
      throw e;
    }
  }
}
