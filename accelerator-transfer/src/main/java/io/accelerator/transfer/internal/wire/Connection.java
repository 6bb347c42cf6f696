package io.accelerator.transfer.internal.wire;

import io.accelerator.transfer.internal.TransferThreads;
import io.accelerator.transfer.internal.ring.SharedStream;
import java.io.Closeable;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Channel;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.NetworkChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * One connection, which one thread at a time reads and any thread writes.
 *
 * <p>An interrupt closes a channel on which its thread is blocked, so users' threads never block on
 * one. The JDK's selectable channels are made non-blocking, and those threads use them directly.
 * All waiting, and all use of any other channel, is left to the module's own threads.
 */
public final class Connection {
  /** Takes a header and a small body in one system call, or all that a shared stream holds. */
  private static final int READ_AHEAD = 2 * SharedStream.CAPACITY;

  private static final long WRITE_SPIN_NANOS = 200_000;
  private static final long RETRY_NANOS = 1_000_000;
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);

  private final ReadableByteChannel in;
  private final WritableByteChannel out;
  private final int weight;
  private final YieldBackoff backoff = new YieldBackoff(System.nanoTime());
  private final ByteBuffer readAhead = ByteBuffer.allocate(READ_AHEAD).flip();

  /** Fair, so that a control frame can be written between the chunks of a long message. */
  private final ReentrantLock writing = new ReentrantLock(true);

  private volatile @Nullable Selector readable;
  private volatile @Nullable Selector writable;

  /** The latest write on another thread, and the copy of it that its caller waits for. */
  private volatile CompletableFuture<?> backgroundWrite = CompletableFuture.completedFuture(true);

  private volatile CompletableFuture<?> callersWait = backgroundWrite;
  private volatile CompletableFuture<?> lastWrite = backgroundWrite;
  private volatile boolean writersReleased;
  private volatile boolean muted;
  private volatile boolean closed;
  private volatile @Nullable SharedConnection shared;
  private boolean lastFrameBegun;

  /** The latest frame. It has bytes left if its writer was released half way. */
  private ByteBuffer latestFrame = ByteBuffer.allocate(0);

  public Connection(ReadableByteChannel in, WritableByteChannel out, int weight) {
    this.in = in;
    this.out = out;
    this.weight = weight;
  }

  /** Sets the socket options and opens the selectors. Call it before any read or write. */
  public void configure() throws IOException {
    if (out instanceof NetworkChannel socket
        && socket.supportedOptions().contains(StandardSocketOptions.TCP_NODELAY)) {
      socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }
    if (out instanceof SocketStreams streams) {
      streams.configure();
    }
    if (isJdkSelectable(in) && isJdkSelectable(out)) {
      readable = selectorFor((SelectableChannel) in, SelectionKey.OP_READ);
      writable = selectorFor((SelectableChannel) out, SelectionKey.OP_WRITE);
    }
  }

  /** A third-party subclass, such as a TLS wrapper, may hold bytes that no selector sees. */
  private static boolean isJdkSelectable(Channel channel) {
    return channel instanceof SelectableChannel
        && channel.getClass().getModule() == Channel.class.getModule();
  }

  private static Selector selectorFor(SelectableChannel channel, int operation) throws IOException {
    Selector selector = channel.provider().openSelector();
    try {
      channel.configureBlocking(false).register(selector, operation);
      return selector;
    } catch (IOException | RuntimeException e) {
      selector.close();
      throw e;
    }
  }

  /**
   * Moves all later frames to shared memory. Call it while nothing reads or writes. What was read
   * ahead can only be the peer's first doorbells.
   */
  public void moveTo(SharedStream stream) {
    readAhead.position(readAhead.limit());
    shared = new SharedConnection(stream, in, out, /* blocks= */ readable == null);
  }

  /** Returns the shared memory that carries the frames, if any. */
  @Nullable SharedConnection shared() {
    return shared;
  }

  /** Returns whether it may stay open after the channel's close, for a stalled peer's sake. */
  public boolean mayLinger() {
    return !(out instanceof SocketStreams);
  }

  public int weight() {
    return weight;
  }

  /** Returns whether {@link #read} never blocks, so that any thread may call it. */
  public boolean isPollable() {
    return readable != null || shared != null;
  }

  public int read(ByteBuffer into) throws IOException {
    if (!readAhead.hasRemaining()) {
      if (into.remaining() >= READ_AHEAD) {
        return readSome(into);
      }
      int count = readSome(readAhead.clear());
      readAhead.flip();
      if (count <= 0) {
        return count;
      }
    }
    int count = Math.min(into.remaining(), readAhead.remaining());
    into.put(into.position(), readAhead, readAhead.position(), count)
        .position(into.position() + count);
    readAhead.position(readAhead.position() + count);
    return count;
  }

  private int readSome(ByteBuffer into) throws IOException {
    SharedConnection memory = shared;
    return memory == null ? in.read(into) : memory.read(into);
  }

  /** Returns whether bytes were read ahead, which {@link #awaitReadable} would not see. */
  public boolean hasReadAhead() {
    return readAhead.hasRemaining();
  }

  /** Waits, on one of the module's own threads, until a read is worth trying. */
  public void awaitReadable() throws IOException {
    SharedConnection memory = shared;
    if (memory == null || !memory.answerDoorbell()) {
      awaitReady(readable);
    }
  }

  /** Ends a wait in {@link #awaitReadable}. */
  public void wakeReader() {
    Selector selector = readable;
    if (selector != null) {
      selector.wakeup();
    }
  }

  /** Writes a whole frame, unless {@link #releaseWriters} ends the wait. */
  public void write(ByteBuffer frame) throws IOException {
    writing.lock();
    try {
      if (lastFrameBegun || writersReleased) {
        throw new ClosedChannelException();
      }
      latestFrame = frame;
      if (isPollable() && TransferThreads.isOwnThread()) {
        writeBlocking(frame, /* forCaller= */ true);
      } else if (!isPollable() || !writeSpinning(frame)) {
        backgroundWrite =
            TransferThreads.startOrRun(() -> writeBlocking(frame, /* forCaller= */ true));
        callersWait = backgroundWrite.copy();
        if (writersReleased) {
          releaseWriters();
        }
        TransferThreads.join(callersWait);
      }
    } finally {
      writing.unlock();
    }
  }

  /**
   * Starts to write the frame after which the peer stops reading, so that any later write fails. It
   * first finishes a frame whose writer was released.
   */
  public CompletableFuture<?> writeLast(ByteBuffer frame) {
    lastWrite =
        TransferThreads.start(
            () -> {
              ByteBuffer unfinished = refuseLaterWrites();
              backgroundWrite.exceptionally(failure -> null).join();
              writeBlocking(unfinished, /* forCaller= */ false);
              writeBlocking(frame, /* forCaller= */ false);
              SharedConnection memory = shared;
              if (memory != null) {
                memory.ringDoorbell(); // Even an idle peer must see this frame.
              }
            });
    return lastWrite;
  }

  private ByteBuffer refuseLaterWrites() {
    writing.lock();
    try {
      lastFrameBegun = true;
      return latestFrame;
    } finally {
      writing.unlock();
    }
  }

  /** Writes no more bytes, not even the rest of a frame. */
  public void mute() {
    muted = true;
  }

  /** Fails every {@link #write}, now and later, and leaves the connection open. */
  public void releaseWriters() {
    writersReleased = true;
    callersWait.completeExceptionally(new ClosedChannelException());
    Selector selector = writable;
    if (selector != null) {
      selector.wakeup();
    }
  }

  /** Completes when no thread reads a frame's bytes any longer. Ask after the last write began. */
  public CompletableFuture<?> whenWritesEnded() {
    return CompletableFuture.allOf(backgroundWrite, lastWrite);
  }

  /**
   * Ends the outgoing stream behind its bytes without blocking, if this is one of the JDK's
   * sockets.
   */
  public boolean tryShutdownOutput() {
    try {
      if (readable != null && out instanceof SocketChannel socket) {
        socket.shutdownOutput();
        return true;
      }
      return false;
    } catch (IOException broken) {
      return false;
    }
  }

  private boolean writeSpinning(ByteBuffer frame) throws IOException {
    writeSome(frame);
    long lastProgress = System.nanoTime();
    while (frame.hasRemaining()
        && System.nanoTime() - lastProgress < WRITE_SPIN_NANOS
        && backoff.tryYield()) {
      if (writeSome(frame) > 0) {
        lastProgress = System.nanoTime();
      }
    }
    return !frame.hasRemaining();
  }

  private void writeBlocking(ByteBuffer frame, boolean forCaller) throws IOException {
    while (frame.hasRemaining()) {
      if (forCaller && writersReleased) {
        throw new ClosedChannelException();
      }
      if (writeSome(frame) == 0) {
        awaitReady(shared == null ? writable : null);
      }
    }
  }

  /**
   * A write that fails may have lost bytes, and the peer would take the next frame for the rest of
   * a message. So nothing is written after a failure.
   */
  private int writeSome(ByteBuffer frame) throws IOException {
    if (muted) {
      throw new ClosedChannelException();
    }
    try {
      SharedConnection memory = shared;
      return memory == null ? out.write(frame) : memory.write(frame);
    } catch (IOException | RuntimeException | Error e) {
      muted = true;
      throw e;
    }
  }

  private void awaitReady(@Nullable Selector selector) throws IOException {
    requireOpen();
    boolean interrupted = Thread.interrupted(); // It would turn this wait into a spin.
    try {
      if (selector == null) {
        LockSupport.parkNanos(RETRY_NANOS); // Nothing here blocks or can be selected.
      } else {
        selector.select(key -> {});
      }
    } catch (ClosedSelectorException closedMeanwhile) {
      throw new ClosedChannelException();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void requireOpen() throws ClosedChannelException {
    if (closed) {
      throw new ClosedChannelException();
    }
  }

  /** Closes connections all at once, and waits only briefly for those whose closing blocks. */
  public static void closeAll(List<Connection> connections) {
    TransferThreads.await(
        CompletableFuture.allOf(
            connections.stream()
                .map(Connection::startClosing)
                .toArray(CompletableFuture<?>[]::new)),
        CLOSE_TIMEOUT);
  }

  private CompletableFuture<?> startClosing() {
    closed = true;
    releaseWriters();
    closeOrLog(readable);
    closeOrLog(writable);
    return CompletableFuture.allOf(
        TransferThreads.startOrRun(() -> closeOrLog(out)),
        TransferThreads.startOrRun(() -> closeOrLog(in)));
  }

  private static void closeOrLog(@Nullable Closeable closeable) {
    try {
      if (closeable != null) {
        closeable.close();
      }
    } catch (IOException | RuntimeException e) {
      System.getLogger(Connection.class.getPackageName())
          .log(Level.DEBUG, "Closing a connection", e);
    }
  }
}
