package io.accelerator.transfer.internal.ring;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedChannelException;

/**
 * A stream of bytes in each direction, through the headers of two {@link RingFile}s. It never
 * blocks and makes no system call.
 *
 * <p>The peer is not trusted. This end keeps its own counts in private fields, checks the peer's
 * after reading them once, and copies bytes out before anything parses them. The monitor keeps
 * {@link #close} from returning during an access, so the files may be unmapped after it.
 */
public final class SharedStream implements ByteChannel {
  /** The most bytes that can be unread in one direction. */
  public static final int CAPACITY = 4096;

  // Each word has a cache line of its own.
  private static final int WRITTEN_AT = 128;
  private static final int READ_AT = 256;
  private static final int SLEEPERS_AT = 384;
  private static final int BYTES_AT = RingFile.HEADER_BYTES - CAPACITY;

  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private final ByteBuffer out;
  private final ByteBuffer in;
  private long written;
  private long read;
  private long readByPeer;
  private long sleepers;
  private boolean open = true;

  public SharedStream(RingFile outgoing, RingFile incoming) {
    out = outgoing.header();
    in = incoming.header();
  }

  @Override
  public synchronized int read(ByteBuffer into) throws IOException {
    requireOpen();
    int count = Math.min(unread((long) WORD.getVolatile(in, WRITTEN_AT), read), into.remaining());
    for (long end = read + count; read < end; ) {
      int at = (int) (read % CAPACITY);
      int length = (int) Math.min(end - read, CAPACITY - at);
      into.put(into.position(), in, BYTES_AT + at, length).position(into.position() + length);
      read += length;
      WORD.setRelease(in, READ_AT, read);
    }
    return count;
  }

  @Override
  public synchronized int write(ByteBuffer from) throws IOException {
    requireOpen();
    if (written - readByPeer + from.remaining() > CAPACITY) { // Saves a cache miss on most writes.
      readByPeer = written - unread(written, (long) WORD.getVolatile(out, READ_AT));
    }
    int count = (int) Math.min(CAPACITY - (written - readByPeer), from.remaining());
    for (long end = written + count; written < end; ) {
      int at = (int) (written % CAPACITY);
      int length = (int) Math.min(end - written, CAPACITY - at);
      out.put(BYTES_AT + at, from, from.position(), length);
      from.position(from.position() + length);
      written += length;
    }
    WORD.setVolatile(out, WRITTEN_AT, written);
    return count;
  }

  private static int unread(long written, long read) throws ProtocolException {
    if (Long.compareUnsigned(written - read, CAPACITY) > 0) {
      throw new ProtocolException(
          "The peer has corrupted the shared memory, which counts %s bytes written and %s read. Check that both ends are BufferChannels."
              .formatted(written, read));
    }
    return (int) (written - read);
  }

  /**
   * Tells the peer that a caller begins (1) or ends (-1) a sleep. Read once more before sleeping:
   * either that read sees a write, or its writer sees the sleeper.
   */
  public synchronized void addSleepers(int change) {
    sleepers += change;
    if (open) {
      WORD.setVolatile(in, SLEEPERS_AT, sleepers);
    }
  }

  /** Returns whether the peer must be woken for what was just written. */
  public synchronized boolean peerHasSleepers() {
    return open && (long) WORD.getVolatile(out, SLEEPERS_AT) != 0;
  }

  private void requireOpen() throws ClosedChannelException {
    if (!open) {
      throw new ClosedChannelException();
    }
  }

  @Override
  public synchronized boolean isOpen() {
    return open;
  }

  @Override
  public synchronized void close() {
    open = false;
  }
}
