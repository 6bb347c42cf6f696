package io.accelerator.transfer.internal.wire;

import io.accelerator.transfer.internal.TransferThreads;
import io.accelerator.transfer.internal.ring.SharedStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A connection whose bytes go through a {@link SharedStream}. The socket beneath is left as a
 * doorbell: any byte on it wakes the peer's reader, and its end says that the peer is gone.
 */
final class SharedConnection {
  private final ReadableByteChannel in;
  private final WritableByteChannel out;
  private final boolean blocks;
  private final SharedStream stream;
  private final ByteBuffer discarded = ByteBuffer.allocate(256);
  private final AtomicInteger ringsOwed = new AtomicInteger();
  private volatile @Nullable IOException failure;
  private volatile boolean ended;

  SharedConnection(
      SharedStream stream, ReadableByteChannel in, WritableByteChannel out, boolean blocks) {
    this.in = in;
    this.out = out;
    this.blocks = blocks;
    this.stream = stream;
  }

  /** Reads the stream, and reports the connection's end only behind the stream's last byte. */
  int read(ByteBuffer into) throws IOException {
    boolean hadEnded = ended;
    int count = stream.read(into);
    if (count > 0 || !hadEnded) {
      return count;
    }
    IOException cause = failure;
    if (cause != null) {
      throw cause;
    }
    return -1;
  }

  /** Writes to the stream, and wakes a peer that sleeps or that must make room. */
  int write(ByteBuffer from) throws IOException {
    int count = stream.write(from);
    if (from.hasRemaining() || stream.peerHasSleepers()) {
      ringDoorbell();
    }
    return count;
  }

  void addSleepers(int change) {
    stream.addSleepers(change);
  }

  /** Never blocks. A socket that is full holds enough rings already. */
  void ringDoorbell() throws IOException {
    if (!blocks) {
      out.write(ByteBuffer.allocate(1));
    } else if (ringsOwed.getAndIncrement() == 0) {
      var unused = TransferThreads.startOrRun(this::ringWhileOwed);
    }
  }

  private void ringWhileOwed() throws IOException {
    try {
      for (int owed = ringsOwed.get(); owed > 0; owed = ringsOwed.addAndGet(-owed)) {
        out.write(ByteBuffer.allocate(1));
      }
    } catch (IOException | RuntimeException e) {
      end(new IOException(e.getMessage(), e));
      in.close(); // Wakes this end's reader, which reports the failure.
    }
  }

  /** Takes the peer's rings, and returns whether there is a reason to read the stream again. */
  boolean answerDoorbell() {

    try {
      int count = ended ? -1 : in.read(discarded.clear());
      if (count < 0) {
        ended = true;
      }
      return count != 0;
    } catch (IOException e) {
      end(e);
      return true;
    }
  }

  private void end(IOException cause) {
    if (!ended) {
      failure = cause;
      ended = true;
    }
  }
}
