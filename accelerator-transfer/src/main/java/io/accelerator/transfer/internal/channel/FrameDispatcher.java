package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.wire.EagerCredits;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.internal.wire.FrameDecoder;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Passes each frame of one connection to the inbox, or to the message that waits for it. It never
 * writes, and never waits for a user's call, so two ends that both write cannot deadlock.
 */
record FrameDispatcher(
    int connection,
    ChannelState state,
    ChangeSignal signal,
    EagerCredits credits,
    Inbox inbox,
    InFlightMessages inFlight,
    boolean payloadsAreShared)
    implements FrameDecoder.Handler {
  @Override
  public @Nullable ByteBuffer payloadBuffer(Frame frame) throws ProtocolException {
    // Read this before the state: a receive that gives up clears it only after the channel ends.
    StagedReceive staged = inFlight.stagedReceive;
    if (state.hasEnded()) {
      return payloadsAreShared ? FrameDecoder.EMPTY : null;
    }
    if (frame.type() == Frame.Type.EAGER && connection == 0) {
      credits.onReturned(frame.value());
      return inbox.reserveEager(frame);
    }
    if (frame.type() != Frame.Type.DATA || staged == null) {
      throw frame.unexpected();
    }
    return staged.payloadBuffer(connection, frame);
  }

  @Override
  public void accept(Frame frame, ByteBuffer body) throws IOException {
    if (frame.type() == Frame.Type.DATA) {
      StagedReceive staged = inFlight.stagedReceive;
      if (staged != null && staged.accept(connection, frame)) {
        signal.signalAll();
      }
      return;
    }
    if (connection != 0) {
      throw frame.unexpected();
    }
    switch (frame.type()) {
      case EAGER -> {
        if (!payloadsAreShared || !state.hasEnded()) {
          inbox.addEager(frame);
        }
      }
      case CREDIT -> credits.onReturned(frame.value());
      case OFFER_IPC, OFFER_STAGED, OFFER_DEVICE -> {
        if (!state.hasEnded()) {
          inbox.addOffer(frame, body);
        }
      }
      case WITHDRAW -> {
        if (!state.hasEnded()) {
          inbox.withdraw(frame);
        }
      }
      case GRANT, GRANT_DEVICE, RESTAGE, EMPTIED, DONE, REFUSE -> inFlight.onAnswer(frame, body);
      case FILLED -> {
        PeerCount filled = inFlight.filled;
        if (filled != null) {
          filled.update(frame);
        } else if (!state.hasEnded()) {
          throw frame.unexpected();
        }
      }
      case CONFIRM -> {
        Integer awaited = inFlight.unconfirmed;
        if (awaited == null || awaited != frame.sequence()) {
          throw frame.unexpected();
        }
        inFlight.unconfirmed = null;
      }
      case CLOSE ->
          throw body.hasRemaining()
              ? new IOException("The peer gave it up. " + PeerText.decode(body))
              : new EOFException("The peer has closed the channel.");
      default -> throw frame.unexpected();
    }
    signal.signalAll();
  }
}
