package io.accelerator.transfer.internal.channel;

import io.accelerator.MemoryBuffer;
import io.accelerator.internal.util.MemoryObserver;
import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.internal.BufferChecks;
import io.accelerator.transfer.internal.DeviceFailures;
import io.accelerator.transfer.internal.handshake.LocalPaths;
import io.accelerator.transfer.internal.staging.BounceBuffer;
import io.accelerator.transfer.internal.staging.DeviceStaging;
import io.accelerator.transfer.internal.staging.MessageLayout;
import io.accelerator.transfer.internal.staging.MessageLayout.Direction;
import io.accelerator.transfer.internal.wire.EagerCredits;
import io.accelerator.transfer.internal.wire.EagerRing;
import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The sending side of the three protocols. {@link SendQueue} gives it one message at a time. */
final class Sender {
  private final ChannelContext channel;
  private final LocalPaths paths;
  private final RouteSelector routes;
  private final DeviceStaging staging;

  private final ChunkBuffers chunks;
  private final EagerRing eagerRing;
  private final @Nullable BounceBuffer sharedRing;
  private @Nullable BounceBuffer eagerFrame;
  private int nextSequence;

  /**
   * Whether the receiver has answered an offer, and so emptied the ring, since the last eager
   * message.
   */
  private boolean answeredSinceEager = true;

  /** Whether the receiver took the latest offer by IPC through the host instead. */
  private boolean ipcWasDeclined;

  Sender(ChannelContext channel, RouteSelector routes, DeviceStaging staging) {
    this.channel = channel;
    this.routes = routes;
    this.staging = staging;
    paths = channel.config().paths();

    chunks = new ChunkBuffers(channel.memory(), channel.config());
    eagerRing = new EagerRing(channel.config().eagerLimit());
    sharedRing = channel.memory().outgoingRing();
  }

  Delivery send(MessageLayout source, SendRoute route, Deadline deadline) throws IOException {
    channel.state().requireNotClosed();
    try {
      channel.devices().add(source);
      channel.state().requireNotEnded();
      return MessageEvent.record("send", () -> sendBy(route, source, deadline));
    } catch (IOException e) {
      if (route.type == Frame.Type.OFFER_IPC) {
        announceAbandoned(source.buffer());
      }
      throw channel.failures().onCallFoundEnded(e);
    } catch (RuntimeException e) {
      throw channel.failures().onCallFailed(e);
    }
  }

  /** The simulator would report the receiver's late copy as a race with the buffer's next use. */
  private static void announceAbandoned(MemoryBuffer source) {
    if (MemoryObserver.isOn() && source.isOpen()) {
      MemoryObserver.sendAbandoned(source.address(), source.size());
    }
  }

  /** Sends a layout from {@link MessageLayout#retain}, and releases it whatever happens. */
  Delivery sendAndRelease(MessageLayout retained, SendRoute route, Deadline deadline)
      throws IOException {
    try {
      return send(retained, route, deadline);
    } finally {
      retained.buffer().close();
    }
  }

  private Delivery sendBy(SendRoute route, MessageLayout source, Deadline deadline)
      throws IOException {
    channel.deviceWaiter().awaitEarlierWork(source, deadline);
    return switch (route.type) {
      case EAGER -> sendEager(source, deadline);
      case OFFER_DEVICE -> offerDeviceBuffer(source, route, deadline);
      default -> offerThroughHost(source, route, deadline);
    };
  }

  private Delivery sendEager(MessageLayout source, Deadline deadline) throws IOException {
    int size = (int) source.size();
    EagerCredits credits = channel.credits();
    channel
        .waiter()
        .await(() -> credits.canSend(size), deadline, "the peer to receive earlier messages");
    if (ringIsEmpty()) {
      eagerRing.rewind();
    }
    int position = sharedRing == null ? 0 : eagerRing.position();
    ByteBuffer frame = packEager(source, size);
    channel
        .watchdog()
        .run(
            deadline,
            () -> {
              credits.onSent(size);
              eagerRing.advance(size);
              answeredSinceEager = false;
              channel.inFlight().peerMayHaveUnread = true;
              Frame header =
                  new Frame(Frame.Type.EAGER, size, nextSequence++, credits.takeOwed(), position);
              channel.writer().writePayload(0, header, frame);
            });
    return Delivery.eager(size, paths);
  }

  private boolean ringIsEmpty() {
    return answeredSinceEager || channel.credits().areAllReturned();
  }

  /** Returns room for the frame's header. The message follows it, unless it is in shared memory. */
  private ByteBuffer packEager(MessageLayout source, int size) {
    if (sharedRing != null) {
      sharedRing.copyNow(Direction.PACK, source, size, eagerRing.position());
      return ByteBuffer.allocate(Frame.BYTES);
    }
    int at = ChunkBuffers.HEADER_ROOM;
    if (eagerFrame == null) {
      eagerFrame = channel.memory().allocate(at + channel.config().eagerLimit());
    }
    eagerFrame.copyNow(Direction.PACK, source, size, at);
    return eagerFrame.bytes(at - Frame.BYTES, Frame.BYTES + size);
  }

  private Delivery offerDeviceBuffer(MessageLayout source, SendRoute route, Deadline deadline)
      throws IOException {
    DeviceStaging.Buffer buffer;
    try {
      buffer = staging.borrow(source.size());
    } catch (AcceleratorException e) {
      DeviceFailures.rethrowIfLost(e);
      String why = SendRoute.withoutDevice(route.whyStaged, String.valueOf(e.getMessage()));
      return offerThroughHost(source, SendRoute.stagedOnHost(why), deadline);
    }
    try (SharedCopy copy = SharedCopy.throughDevice(channel, staging.copies(), buffer.memory)) {
      copy.packAhead(source);
      return offer(source, route.withBuffer(buffer.descriptor), copy, deadline);
    } catch (IOException e) {
      if (channel.state().hasEnded()) {
        announceAbandoned(buffer.memory);
      }
      throw e;
    } finally {
      staging.giveBack(buffer);
    }
  }

  /**
   * Prepares the host's path where it is likely, since a failure after the offer ends the channel.
   */
  private Delivery offerThroughHost(MessageLayout source, SendRoute route, Deadline deadline)
      throws IOException {
    boolean likely =
        route.type == Frame.Type.OFFER_STAGED
            || (ipcWasDeclined && channel.config().ringIsFaster(source.size()));
    if (!likely) {
      return offer(source, route, null, deadline);
    }
    if (sharedRing == null) {
      chunks.prepareFor(source);
      return offer(source, route, null, deadline);
    }
    try (SharedCopy copy = SharedCopy.throughRing(channel, sharedRing, source)) {
      if (ringIsEmpty()) {
        copy.packAhead(source);
      }
      return offer(source, route, copy, deadline);
    }
  }

  /**
   * Offers a message, and does what the receiver's answer asks for.
   *
   * @param prepared the copy through the device buffer that the offer names, or else through the
   *     ring, if any
   */
  private Delivery offer(
      MessageLayout source, SendRoute route, @Nullable SharedCopy prepared, Deadline deadline)
      throws IOException {
    OutgoingOffer offer = new OutgoingOffer(route.type, nextSequence, source.size());
    offerAndAwaitAnswer(offer, source, route, deadline);
    Optional<Delivery> delivery;
    try {
      delivery =
          channel
              .watchdog()
              .call(deadline, () -> Optional.ofNullable(finish(offer, source, route, prepared)));
    } catch (OutOfMemoryError noTimer) {
      channel.failures().onOfferAbandoned(noTimer);
      throw noTimer;
    }
    if (delivery.isPresent()) {
      return delivery.get();
    }
    if (offer.answer() == Frame.Type.RESTAGE) {
      return sendBy(routes.onDeviceIfAllowed(offer.reason()), source, deadline);
    }
    throw deadline.withdrawn("the peer to receive");
  }

  /** Keeps the source until the receiver has answered, the deadline, or the disconnect. */
  private void offerAndAwaitAnswer(
      OutgoingOffer offer, MessageLayout source, SendRoute route, Deadline deadline)
      throws IOException {
    nextSequence++;
    channel.inFlight().onOffered(offer);
    try {
      channel
          .watchdog()
          .run(
              deadline,
              () ->
                  channel
                      .writer()
                      .writeControl(route.type, offer.sequence(), source.size(), route.offerBody));
      channel.waiter().awaitAnswer(offer::isAnswered, deadline);
    } catch (IOException | RuntimeException | Error e) {
      channel.failures().onOfferAbandoned(e);
      // The offer may have arrived, and the peer be reading.
      channel.waiter().awaitDisconnect(deadline);
      throw e;
    }
  }

  /**
   * Acts on the receiver's answer. It returns null if that asks for another offer, or if none has
   * come, in which case it withdraws this one.
   */
  private @Nullable Delivery finish(
      OutgoingOffer offer, MessageLayout source, SendRoute route, @Nullable SharedCopy prepared)
      throws IOException {
    if (channel.config().canWithdraw() && channel.inFlight().tryWithdraw(offer)) {
      channel.writer().writeControl(Frame.Type.WITHDRAW, offer.sequence(), 0, FrameWriter.NO_BODY);
      return null;
    }
    channel.waiter().awaitAnswer(offer::isAnswered, Deadline.NONE); // Version 1 cannot withdraw.
    answeredSinceEager = true;
    if (route.type == Frame.Type.OFFER_IPC) {
      ipcWasDeclined = offer.answer() == Frame.Type.GRANT;
    }
    switch (Objects.requireNonNull(offer.answer())) {
      case GRANT -> {
        sendPieces(source, offer, route.type == Frame.Type.OFFER_DEVICE ? null : prepared);
        boolean asOffered = route.type == Frame.Type.OFFER_STAGED;
        return Delivery.stagedOnHost(
            source.size(), asOffered ? route.whyStaged : offer.reason(), paths);
      }
      case GRANT_DEVICE -> {
        sendPieces(source, offer, prepared);
        confirm(offer, source);
        return Delivery.stagedOnDevice(source.size(), route.whyStaged);
      }
      case DONE -> {
        if (channel.config().canConfirm()) {
          confirm(offer, source);
        }
        return Delivery.ipc(source.size());
      }
      case RESTAGE -> {
        return null;
      }
      default ->
          throw new AcceleratorException(
              AcceleratorException.Kind.UNAVAILABLE,
              "The receiver refused a message of %s bytes: %s"
                  .formatted(source.size(), offer.reason()));
    }
  }

  /**
   * Tells the receiver that the memory which it read stayed as it was throughout the copy. The copy
   * is over, and the call has not let go of it, so only its device or accelerator can have changed
   * it.
   */
  private void confirm(OutgoingOffer offer, MessageLayout source) throws IOException {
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

  private void sendPieces(MessageLayout source, OutgoingOffer offer, @Nullable SharedCopy prepared)
      throws IOException {
    try {
      if (prepared != null) {
        prepared.send(source, offer.sequence(), offer::bytesEmptied);
      } else if (sharedRing != null) {
        try (SharedCopy copy = SharedCopy.throughRing(channel, sharedRing, source)) {
          copy.send(source, offer.sequence(), offer::bytesEmptied);
        }
      } else {
        new StagedSend(channel, chunks, offer.sequence(), source).run();
      }
      channel.waiter().awaitAnswer(offer::isFinished, Deadline.NONE);
    } catch (RuntimeException | Error e) {
      channel.failures().onStagedSendFailed(e);
      throw e;
    }
  }
}
