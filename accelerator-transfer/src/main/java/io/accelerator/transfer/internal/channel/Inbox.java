package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.handshake.NegotiatedConfig;
import io.accelerator.transfer.internal.staging.BounceBuffer;
import io.accelerator.transfer.internal.wire.EagerCredits;
import io.accelerator.transfer.internal.wire.EagerRing;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.internal.wire.FrameDecoder;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The queue of messages that have arrived and are not yet received: eager ones, then at most one
 * offer. The control connection's reader adds them, and {@link Receiver} removes them. It refuses a
 * message that is out of order or beyond a limit.
 */
final class Inbox {
  private final NegotiatedConfig config;
  private final EagerCredits credits;
  private final BounceBuffer buffer;
  private final EagerRing ring;
  private final Queue<IncomingMessage> eager = new ConcurrentLinkedQueue<>();
  private final AtomicReference<IncomingMessage.@Nullable Offer> offer = new AtomicReference<>();
  private int nextSequence;
  private ByteBuffer latestBody = FrameDecoder.EMPTY;
  private @Nullable IncomingMessage seen;
  private IncomingMessage.@Nullable Offer latestOffer;

  Inbox(NegotiatedConfig config, EagerCredits credits, BounceBuffer buffer) {
    this.config = config;
    this.credits = credits;
    this.buffer = buffer;
    ring = new EagerRing(config.eagerLimit());
  }

  /**
   * Checks the header of an eager frame, and returns the buffer to read its payload into. That is
   * empty if the peer has put the payload into shared memory.
   */
  ByteBuffer reserveEager(Frame frame) throws ProtocolException {
    checkNext(frame, frame.length(), Math.min(config.eagerLimit(), config.maxMessage()));
    credits.onArriving(frame.length());
    if (!isShared()) {
      return buffer.bytes(ring.position(), frame.length());
    }
    if (frame.bodyChecksum() < 0
        || frame.bodyChecksum() > buffer.memory().size() - frame.length()) {
      throw Frame.violation("an eager message that lies outside the shared memory");
    }
    return FrameDecoder.EMPTY;
  }

  private boolean isShared() {
    return config.paths().rings() != null;
  }

  /** Adds the message whose payload has now been read. */
  void addEager(Frame frame) {
    int position = isShared() ? frame.bodyChecksum() : ring.position();
    eager.add(new IncomingMessage.Eager(frame.length(), position));
    ring.advance(frame.length());
  }

  void addOffer(Frame frame, ByteBuffer body) throws ProtocolException {
    checkNext(frame, frame.value(), config.maxMessage());
    // The same buffer is often sent again, and its descriptor is slow to parse.
    latestOffer =
        latestOffer != null && latestOffer.isRepeatedBy(frame) && body.equals(latestBody)
            ? latestOffer.repeat(frame)
            : IncomingMessage.Offer.parse(frame, body.duplicate(), config);
    latestBody = body;
    offer.set(latestOffer);
  }

  /** Drops the latest offer. A receive that is working on it finds it marked. */
  void withdraw(Frame frame) throws ProtocolException {
    if (latestOffer == null
        || latestOffer.sequence() != frame.sequence()
        || latestOffer.withdrawn().getAndSet(true)) {
      throw frame.unexpected();
    }
    offer.set(null);
  }

  private void checkNext(Frame frame, long size, long limit) throws ProtocolException {
    if (frame.sequence() != nextSequence++ || offer.get() != null) {
      throw frame.unexpected();
    }
    if (size > limit) {
      throw Frame.violation(
          "a message of %s bytes by %s, where the limit is %s"
              .formatted(size, frame.type(), limit));
    }
  }

  /** Returns the next message, if there is one. */
  @Nullable IncomingMessage first() {
    IncomingMessage last = offer.get(); // Read first, so that it overtakes no eager message.
    IncomingMessage first = eager.peek();
    return first == null ? last : first;
  }

  void markSeen(IncomingMessage first) {
    seen = first;
  }

  /** Returns the message that a call last looked at, until one removes it. It may be withdrawn. */
  @Nullable IncomingMessage seen() {
    return seen;
  }

  /** Remove an offer before sending its last answer, since the peer may then send again at once. */
  void remove(IncomingMessage first) {
    seen = null;
    if (first instanceof IncomingMessage.Offer answered) {
      offer.compareAndSet(answered, null);
    } else {
      eager.remove();
    }
  }
}
