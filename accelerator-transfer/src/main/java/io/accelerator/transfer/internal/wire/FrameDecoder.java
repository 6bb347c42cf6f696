package io.accelerator.transfer.internal.wire;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Splits a byte stream into frames, in whatever pieces the bytes arrive. One thread at a time may
 * use it, and none after it has thrown. It allocates no more than a control frame's limit: payloads
 * go where the handler says.
 */
public final class FrameDecoder {
  /** Where the bytes come from, with the results of {@code ReadableByteChannel.read}. */
  public interface Source {
    int read(ByteBuffer into) throws IOException;
  }

  /** Receives the frames. It may refuse one by throwing. */
  public interface Handler {
    /**
     * Returns a buffer of exactly the size of the payload that follows the header, or null to drop
     * the frame.
     */
    @Nullable ByteBuffer payloadBuffer(Frame frame) throws IOException;

    /** Takes a whole frame, whose body lies between the buffer's position and its limit. */
    void accept(Frame frame, ByteBuffer body) throws IOException;
  }

  /** A body of no bytes. Having no state, it may be shared. */
  public static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

  private static final int DROP_STEP = 16 << 10;

  private final Source source;
  private final Handler handler;
  private final int version;
  private final ByteBuffer header = ByteBuffer.allocate(Frame.BYTES);
  private ByteBuffer body = EMPTY;
  private @Nullable Frame frame;
  private boolean dropping;
  private int leftToDrop;

  /** Makes a decoder that refuses the frames of versions above {@code version}. */
  public FrameDecoder(Source source, Handler handler, int version) {
    this.version = version;
    this.source = source;
    this.handler = handler;
  }

  /** Reads up to the end of one frame, and returns false if the source has no more bytes yet. */
  public boolean advance() throws IOException {
    Frame current = frame;
    if (current == null) {
      if (!fill(header)) {
        return false;
      }
      current = Frame.parse(header, version);
      begin(current);
    }
    while (fill(body)) {
      if (leftToDrop == 0) {
        finish(current);
        return true;
      }
      body.clear().limit(Math.min(leftToDrop, DROP_STEP));
      leftToDrop -= body.limit();
    }
    return false;
  }

  private void begin(Frame next) throws IOException {
    ByteBuffer room =
        next.type().carriesPayload()
            ? handler.payloadBuffer(next)
            : next.length() == 0 ? EMPTY : ByteBuffer.allocate(next.length());
    dropping = room == null;
    leftToDrop = room == null ? next.length() : 0;
    body = room == null ? ByteBuffer.allocate(DROP_STEP).limit(0) : room;
    frame = next;
  }

  private void finish(Frame whole) throws IOException {
    frame = null;
    header.clear();
    if (dropping) {
      return;
    }
    body.flip();
    if (!whole.type().carriesPayload()
        && Frame.checksum(body, body.limit()) != whole.bodyChecksum()) {
      throw Frame.violation("a garbled " + whole.type() + " frame: its body's checksum is wrong");
    }
    handler.accept(whole, body);
  }

  private boolean fill(ByteBuffer buffer) throws IOException {
    while (buffer.hasRemaining()) {
      int count = source.read(buffer);
      if (count == 0) {
        return false;
      }
      if (count < 0) {
        throw new IOException(
            header.position() == 0
                ? "The peer disconnected without closing its channel. Check whether it died,"
                    + " aborted or timed out."
                : "The peer disconnected in the middle of a frame. Check whether it died, aborted"
                    + " or timed out.");
      }
      if (frame == null) {
        Frame.checkStart(header, header.position(), version);
      }
    }
    return true;
  }
}
