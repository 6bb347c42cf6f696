package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.wire.Frame;
import java.net.ProtocolException;

/** How many bytes of one message the peer has copied into shared memory, or out of it. */
final class PeerCount {
  private final int sequence;
  private final long size;
  private volatile long bytes;

  PeerCount(int sequence, long size) {
    this.sequence = sequence;
    this.size = size;
  }

  /** Takes a {@code FILLED} or {@code EMPTIED} frame. */
  void update(Frame frame) throws ProtocolException {
    if (frame.sequence() != sequence || frame.value() <= bytes || frame.value() > size) {
      throw Frame.violation(
          "a count of %s bytes for message %s, after %s of the %s bytes of message %s"
              .formatted(frame.value(), frame.sequence(), bytes, size, sequence));
    }
    bytes = frame.value();
  }

  long bytes() {
    return bytes;
  }
}
