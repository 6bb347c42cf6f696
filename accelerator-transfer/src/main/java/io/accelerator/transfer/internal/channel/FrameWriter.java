package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.wire.Connection;
import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Writes a channel's frames. Connection 0, the control connection, carries all of them except the
 * other connections' share of the {@code DATA} frames. Any failure ends the channel, since the peer
 * would otherwise miss a frame.
 */
record FrameWriter(List<Connection> connections, ChannelState state, FailurePolicy failures) {
  static final byte[] NO_BODY = {};

  /** Writes a buffer that has room for the header before its payload. */
  void writePayload(int connection, Frame header, ByteBuffer frame) throws IOException {
    try {
      connections.get(connection).write(header.writeTo(frame));
    } catch (IOException | RuntimeException | Error e) {
      fail(e);
    }
  }

  void writeControl(Frame.Type type, int sequence, long value, byte[] body) throws IOException {
    try {
      connections.get(0).write(Frame.control(type, sequence, value, body));
    } catch (IOException | RuntimeException | Error e) {
      fail(e);
    }
  }

  private void fail(Throwable cause) throws IOException {
    failures.onConnectionFailed(cause);
    state.requireNotEnded();
  }
}
