package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.wire.Frame;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An offer that this end has sent. The control connection's reader records the peer's answers. */
final class OutgoingOffer {
  private final Frame.Type type;
  private final int sequence;
  private final PeerCount emptied;

  /** Written before the answer. */
  private String reason = "";

  private volatile Frame.@Nullable Type answer;
  private volatile boolean finished;

  OutgoingOffer(Frame.Type type, int sequence, long size) {
    this.type = type;
    this.sequence = sequence;
    emptied = new PeerCount(sequence, size);
  }

  /** Takes a frame that answers the offer, if the protocol allows it now. */
  void onAnswer(Frame frame, ByteBuffer body) throws ProtocolException {
    boolean granted = answer == Frame.Type.GRANT || answer == Frame.Type.GRANT_DEVICE;
    if (answer == null && mayComeFirst(frame.type())) {
      reason = PeerText.decode(body);
      answer = frame.type();
    } else if (granted && !finished && frame.type() == Frame.Type.EMPTIED) {
      emptied.update(frame);
    } else if (granted && !finished && frame.type() == Frame.Type.DONE) {
      finished = true;
    } else {
      throw frame.unexpected();
    }
  }

  private boolean mayComeFirst(Frame.Type first) {
    return switch (first) {
      case GRANT, REFUSE -> true;
      case DONE, RESTAGE -> type == Frame.Type.OFFER_IPC;
      case GRANT_DEVICE -> type == Frame.Type.OFFER_DEVICE;
      default -> false;
    };
  }

  int sequence() {
    return sequence;
  }

  boolean isAnswered() {
    return answer != null;
  }

  /** Returns the type of the receiver's first frame, if that has come. */
  Frame.@Nullable Type answer() {
    return answer;
  }

  /** Returns the text that came with the answer. */
  String reason() {
    return reason;
  }

  long bytesEmptied() {
    return emptied.bytes();
  }

  /** Returns whether the receiver has all of a message that it granted. */
  boolean isFinished() {
    return finished;
  }
}
