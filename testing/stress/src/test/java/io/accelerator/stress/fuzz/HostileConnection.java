package io.accelerator.stress.fuzz;

import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;

/** A connection on which a real channel reads a greeting, and then the frames of a script. */
class HostileConnection implements ByteChannel {
  final PeerScript script;
  private ByteBuffer unread;

  HostileConnection(ByteBuffer greeting, PeerScript script) {
    this.script = script;
    unread = greeting;
  }

  /** Returns the next bytes for the channel to read, or null to end the connection. */
  ByteBuffer next() throws IOException {
    for (PeerScript.Step step = script.steps.poll(); step != null; step = script.steps.poll()) {
      if (step instanceof PeerScript.Send send) {
        script.awaitCue(send, () -> {});
        return send.bytes();
      }
    }
    return null;
  }

  /** Takes what the channel writes in one call, which here is one frame. */
  void onWritten(ByteBuffer bytes) {
    script.onChannelWrote(typeOf(bytes));
  }

  static Frame.Type typeOf(ByteBuffer frame) {
    return PeerScript.TYPES.get(frame.getShort(6) - 1);
  }

  @Override
  public final int read(ByteBuffer into) throws IOException {
    while (unread != null && !unread.hasRemaining()) {
      unread = next();
    }
    if (unread == null) {
      return -1;
    }
    int count = Math.min(into.remaining(), unread.remaining());
    into.put(unread.slice(unread.position(), count));
    unread.position(unread.position() + count);
    return count;
  }

  @Override
  public final int write(ByteBuffer bytes) {
    int count = bytes.remaining();
    onWritten(bytes.slice());
    bytes.position(bytes.limit());
    return count;
  }

  @Override
  public final boolean isOpen() {
    return true;
  }

  @Override
  public final void close() {}
}
