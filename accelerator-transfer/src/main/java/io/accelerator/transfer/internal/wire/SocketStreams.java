package io.accelerator.transfer.internal.wire;

import io.accelerator.transfer.internal.Timer;
import io.accelerator.transfer.internal.TransferLog;
import io.accelerator.transfer.internal.TransferThreads;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.time.Duration;
import java.util.concurrent.Future;

/** A socket's two streams as a blocking channel, which can be closed while a write is stalled. */
public final class SocketStreams implements ByteChannel {
  private static final int STEP = 64 << 10;
  private static final Duration ORDERLY_CLOSE_LIMIT = Duration.ofMillis(100);

  private final Socket socket;
  private final byte[] incoming = new byte[STEP];
  private final byte[] outgoing = new byte[STEP];

  private SocketStreams(Socket socket) {
    this.socket = socket;
  }

  /** Returns the socket's own channel if it has one, which is faster, or else its streams. */
  public static ByteChannel channelOf(Socket socket) {
    // An SSLSocket returns the channel beneath it, which would bypass the encryption.
    boolean plain = socket.getChannel() != null && socket.getChannel().socket() == socket;

    return plain ? socket.getChannel() : new SocketStreams(socket);
  }

  void configure() throws IOException {
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(0); // A channel reads all the time, so this would end an idle one.
  }

  @Override
  public int read(ByteBuffer into) throws IOException {
    int count = socket.getInputStream().read(incoming, 0, Math.min(STEP, into.remaining()));
    into.put(incoming, 0, Math.max(0, count));
    return count;
  }

  @Override
  public int write(ByteBuffer from) throws IOException {
    int count = Math.min(STEP, from.remaining());
    from.get(outgoing, 0, count);
    socket.getOutputStream().write(outgoing, 0, count);
    return count;
  }

  @Override
  public boolean isOpen() {
    return !socket.isClosed();
  }

  /** Closes the socket, and resets the connection if that blocks. */
  @Override
  public void close() throws IOException {
    Future<?> reset;
    try {
      reset = Timer.schedule(ORDERLY_CLOSE_LIMIT, () -> TransferThreads.executeOrRun(this::reset));
    } catch (OutOfMemoryError noThread) {
      reset();
      return;
    }
    try {
      socket.close();
    } finally {
      reset.cancel(false);
    }
  }

  /** An {@code SSLSocket} waits behind a stalled write to send its alert, unless linger is 0. */
  private void reset() {
    try (socket) {
      socket.setSoLinger(true, 0);
    } catch (IOException e) {
      TransferLog.logger().log(Level.DEBUG, "Resetting a connection", e);
    }
  }
}
