package io.accelerator.transfer.support;

import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Passes frames between two connections, and can stall in both directions as a proxy may. It hides
 * each end's wish for shared memory from the other, so that all frames come its way.
 */
public final class Relay implements AutoCloseable {
  private static final int HELLO = 1;
  private static final long SHARED_MEMORY_BIT = 1 << 16;

  private final List<ByteChannel> nearEnds = ConnectionKind.UNIX.connect();
  private final List<ByteChannel> farEnds = ConnectionKind.UNIX.connect();
  private final AtomicInteger framesLeft = new AtomicInteger(Integer.MAX_VALUE);
  private final AtomicInteger framesHeld = new AtomicInteger();
  private final CompletableFuture<Boolean> stalled = new CompletableFuture<>();
  private final CompletableFuture<Boolean> resumed = new CompletableFuture<>();

  public Relay() throws Exception {
    var unused = TransferTestBase.inBackground(() -> pump(nearEnds.get(1), farEnds.get(1)));
    unused = TransferTestBase.inBackground(() -> pump(farEnds.get(1), nearEnds.get(1)));
  }

  public ByteChannel near() {
    return nearEnds.get(0);
  }

  public ByteChannel far() {
    return farEnds.get(0);
  }

  /** Passes so many more frames. The result completes when the next one is held back. */
  public CompletableFuture<Boolean> stallAfter(int frames) {
    framesLeft.set(frames);
    return stalled;
  }

  /** Returns how many frames are held back: until it resumes, at most one in each direction. */
  public int framesHeld() {
    return framesHeld.get();
  }

  public void resume() {
    resumed.complete(true);
  }

  /** Breaks one end's connection. The other end learns of that only once the relay resumes. */
  public void cut(boolean near) throws IOException {
    (near ? nearEnds : farEnds).get(1).close();
  }

  private boolean pump(ByteChannel from, ByteChannel to) throws IOException {
    try (to) {
      while (true) {
        ByteBuffer header = read(from, Frame.BYTES);
        ByteBuffer body = read(from, header.getInt(8));
        if (header.getShort(6) == HELLO) {
          long value = header.getLong(16) & ~SHARED_MEMORY_BIT;
          new Frame(Frame.Type.HELLO, body.limit(), header.getInt(12), value, header.getInt(24))
              .writeTo(header);
        }
        if (framesLeft.getAndDecrement() <= 0) {
          framesHeld.incrementAndGet();
          stalled.complete(true);
          resumed.join();
        }
        to.write(header);
        to.write(body);
      }
    }
  }

  private ByteBuffer read(ByteChannel from, int length) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    try {
      while (bytes.hasRemaining()) {
        if (from.read(bytes) < 0) {
          throw new IOException("The connection has ended.");
        }
      }
    } catch (IOException ended) {
      resumed.join();
      throw ended;
    }
    return bytes.flip();
  }

  @Override
  public void close() throws IOException {
    resume();
    cut(true);
    cut(false);
  }
}
