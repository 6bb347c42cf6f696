package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.segment.DescriptorCodec;
import io.accelerator.transfer.internal.segment.DescriptorFields;
import io.accelerator.transfer.internal.wire.Frame;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A message that the peer has sent or offered, and that no call has received yet. */
sealed interface IncomingMessage {
  long size();

  /** A message whose bytes have arrived, at a position in the eager ring. */
  record Eager(long size, int position) implements IncomingMessage {}

  /** An offer by IPC, which has a descriptor, or a staged offer, which has a reason instead. */
  record Offer(
      long size,
      int sequence,
      @Nullable DescriptorFields descriptor,
      String whyStaged,
      AtomicBoolean withdrawn)
      implements IncomingMessage {
    /**
     * Reads an {@code OFFER_IPC} or {@code OFFER_STAGED} frame, and checks it against the
     * handshake.
     */
    static Offer parse(Frame frame, ByteBuffer body, NegotiatedConfig config)
        throws ProtocolException {
      if (frame.value() <= config.eagerLimit()) {
        throw Frame.violation("an offer of " + frame.value() + " bytes, which is an eager size");
      }
      if (frame.type() == Frame.Type.OFFER_STAGED) {
        return new Offer(
            frame.value(), frame.sequence(), null, PeerText.decode(body), new AtomicBoolean());
      }
      DescriptorFields descriptor = descriptorIn(body);
      // An event would let the peer make a receive wait for ever, out of reach of close().
      if (config.whyNoIpc() != null
          || descriptor.size() != frame.value()
          || descriptor.event() != null) {
        throw Frame.violation("an offer whose descriptor does not fit it, or the handshake");
      }
      return new Offer(frame.value(), frame.sequence(), descriptor, "", new AtomicBoolean());
    }

    /** Returns whether the sender has taken the offer back, which it may until it has an answer. */
    boolean isWithdrawn() {
      return withdrawn.get();
    }

    private static DescriptorFields descriptorIn(ByteBuffer body) throws ProtocolException {
      byte[] bytes = new byte[body.remaining()];
      body.get(bytes);
      try {
        return DescriptorCodec.decode(bytes);
      } catch (IllegalArgumentException e) {
        throw Frame.violation("an offer with a bad descriptor (" + e.getMessage() + ")");
      }
    }
  }
}
