package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.handshake.NegotiatedConfig;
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

  /**
   * A message whose sender waits for an answer.
   *
   * @param descriptor of the source, or of the device buffer to stage it through
   * @param whyStaged empty in an offer by IPC
   */
  record Offer(
      Frame.Type type,
      long size,
      int sequence,
      @Nullable DescriptorFields descriptor,
      String whyStaged,
      AtomicBoolean withdrawn)
      implements IncomingMessage {
    /** Reads an offer's frame, and checks it against the handshake. */
    static Offer parse(Frame frame, ByteBuffer body, NegotiatedConfig config)
        throws ProtocolException {
      if (frame.value() <= config.eagerLimit()) {
        throw Frame.violation("an offer of " + frame.value() + " bytes, which is an eager size");
      }
      if (frame.type() == Frame.Type.OFFER_STAGED) {
        return of(frame, null, PeerText.decode(body));
      }
      boolean byIpc = frame.type() == Frame.Type.OFFER_IPC;
      String whyStaged = byIpc ? "" : reasonIn(body);
      DescriptorFields descriptor = descriptorIn(body);
      boolean fits =
          byIpc
              ? descriptor.size() == frame.value()
              : descriptor.size() <= config.paths().stagingBytes();
      // An event would let the peer make a receive wait for ever, out of reach of close().
      if (!fits || config.whyNoIpc() != null || descriptor.event() != null) {
        throw Frame.violation("an offer whose descriptor does not fit it, or the handshake");
      }
      return of(frame, descriptor, whyStaged);
    }

    boolean isRepeatedBy(Frame frame) {
      return frame.type() == type && frame.value() == size;
    }

    Offer repeat(Frame frame) {
      return of(frame, descriptor, whyStaged);
    }

    private static Offer of(Frame frame, @Nullable DescriptorFields descriptor, String whyStaged) {
      return new Offer(
          frame.type(),
          frame.value(),
          frame.sequence(),
          descriptor,
          whyStaged,
          new AtomicBoolean());
    }

    private static String reasonIn(ByteBuffer body) throws ProtocolException {
      int length = body.remaining() < Short.BYTES ? -1 : body.getShort();
      if (length < 0 || length > body.remaining()) {
        throw Frame.violation("an offer whose reason is cut short");
      }
      ByteBuffer text = body.slice(body.position(), length);
      body.position(body.position() + length);
      return PeerText.decode(text);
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
