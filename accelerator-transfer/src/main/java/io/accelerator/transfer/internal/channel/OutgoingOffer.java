package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.wire.Frame;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An offer that this end has sent. The control connection's reader records the peer's answers. */
final class OutgoingOffer {
  private enum Step {
    OFFERED,
    GRANTED,
    FINISHED
  }

  private final int sequence;
  private final boolean byIpc;
  private volatile Step step = Step.OFFERED;
  private volatile @Nullable String grantReason;
  private volatile @Nullable String refusalReason;

  OutgoingOffer(int sequence, boolean byIpc) {
    this.sequence = sequence;
    this.byIpc = byIpc;
  }

  /** Takes a frame that answers the offer, if the protocol allows it now. */
  void onAnswer(Frame frame, ByteBuffer body) throws ProtocolException {
    boolean allowed =
        switch (step) {
          case OFFERED ->
              byIpc || frame.type() == Frame.Type.GRANT || frame.type() == Frame.Type.REFUSE;
          case GRANTED -> frame.type() == Frame.Type.DONE;
          case FINISHED -> false;
        };
    if (!allowed) {
      throw frame.unexpected();
    }
    if (frame.type() == Frame.Type.GRANT) {
      grantReason = PeerText.decode(body);
      step = Step.GRANTED;
    } else {
      refusalReason = frame.type() == Frame.Type.REFUSE ? PeerText.decode(body) : null;
      step = Step.FINISHED;
    }
  }

  int sequence() {
    return sequence;
  }

  boolean isAnswered() {
    return step != Step.OFFERED;
  }

  boolean isFinished() {
    return step == Step.FINISHED;
  }

  /** Returns why the receiver asked for the message in chunks, or null if it did not. */
  @Nullable String grantReason() {
    return grantReason;
  }

  /** Returns why the receiver refused the message, or null if it did not. */
  @Nullable String refusalReason() {
    return refusalReason;
  }
}
