package io.accelerator.transfer;

import io.accelerator.Blocks;
import io.accelerator.Device;
import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.internal.PinRegistry;
import io.accelerator.transfer.internal.channel.ChannelEndpoint;
import io.accelerator.transfer.internal.channel.Deadline;
import io.accelerator.transfer.internal.channel.PeerTimeouts;
import io.accelerator.transfer.internal.handshake.Handshake;
import io.accelerator.transfer.internal.handshake.NegotiatedConfig;
import io.accelerator.transfer.internal.staging.MessageBlocks;
import io.accelerator.transfer.internal.staging.MessageRows;
import io.accelerator.transfer.internal.wire.Connection;
import io.accelerator.transfer.internal.wire.Hello;
import io.accelerator.transfer.internal.wire.SocketStreams;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sends buffers to another process and receives its own, over connections that the caller makes.
 * Host or device memory may be on either side, in any size. Each {@link TransferResult} says which
 * protocol and path carried a message, and why. Between one user's processes on one machine,
 * messages bypass the connections, through shared memory or the device.
 *
 * <p><b>Order.</b> Messages arrive in the order of the calls that sent them, and receiving calls
 * take them in the order in which those calls were made. Both ends may send and receive at once.
 * Like a blocking copy, a call waits for earlier work on the default stream, but not on other
 * streams.
 *
 * <p><b>Waiting.</b> A send of more than {@code accelerator.transfer.eager-limit} bytes blocks
 * until the peer receives it. A smaller send blocks only while the peer's buffer for such messages
 * is full. So two ends that both send before they receive should use {@link #sendAsync}. An
 * interrupt neither ends a wait nor closes a connection. Use {@link #withTimeout} to limit a wait,
 * and {@link #close()} or {@link #abort()} to end them all.
 *
 * <p><b>Failure.</b> An {@link IOException} other than a time-out means that the channel has ended.
 * It must still be closed. The exception is an {@link EOFException} if the peer closed it, a {@link
 * ClosedChannelException} if this end did, and a {@link ProtocolException} if the peer broke the
 * protocol. After any other exception the channel stays usable, unless its accelerator was closed,
 * or a device that it has used was lost or failed in the middle of a staged message. A send that
 * failed may still have arrived, and a receive that failed may have written some bytes. A receive
 * that returns has exactly the bytes that were sent. To be sure of that, a receive from the
 * sender's device memory waits for the sender to confirm its copy, and ends the channel after ten
 * seconds without an answer. A sender of release 0.1.0 cannot confirm: set {@code
 * accelerator.transfer.ipc} to {@code off} for the same promise from one.
 *
 * <p><b>Trust.</b> Authentication and encryption belong to the connections. IPC lets the peer read
 * and write the <b>whole allocation</b> around a message: set {@code accelerator.transfer.ipc} to
 * {@code off} for a peer that you do not trust with that. If every byte must cross the connections,
 * set {@code accelerator.transfer.shared-memory} to {@code off} as well.
 */
public final class BufferChannel implements AutoCloseable {
  private final Device device;
  private final NegotiatedConfig config;
  private final ChannelEndpoint endpoint;
  private final Duration timeout;

  private BufferChannel(
      Device device, NegotiatedConfig config, ChannelEndpoint endpoint, Duration timeout) {
    this.timeout = timeout;
    this.device = device;
    this.config = config;
    this.endpoint = endpoint;
  }

  /**
   * Opens a channel on one connection, such as a Unix or TCP {@code SocketChannel}.
   *
   * @throws IOException as {@link Builder#open()} does
   */
  public static BufferChannel open(Device device, ByteChannel connection) throws IOException {
    return builder(device).connection(connection).open();
  }

  /**
   * Returns a builder for a channel. Staging copies run on {@code device}, and messages may be on
   * any device of the same accelerator. A channel that carries only host memory never uses the
   * device.
   */
  public static Builder builder(Device device) {
    return new Builder(Objects.requireNonNull(device, "device"));
  }

  /**
   * Returns a view of this channel on which each send, receive, {@link #nextSize()} and {@link
   * #skip()}, blocking or not, fails with {@link SocketTimeoutException} after {@code timeout}. The
   * time counts from the call, and includes waiting behind earlier calls and the default stream.
   * Views share the channel's order and state, so closing one closes the channel. A view's own
   * timeout is replaced, not added to.
   *
   * <p>A message that had not begun is withdrawn: a send never arrives, a receive has taken
   * nothing, and the channel goes on. A message that had begun gets 200 ms more to finish, and then
   * the channel ends. {@link #isOpen()} tells which happened. Either way this end no longer touches
   * the buffer, and the peer never reports a partial or changed message as received.
   *
   * @param timeout with zero, a call proceeds only if it need not wait for the peer to begin
   * @throws IllegalArgumentException if it is negative
   */
  public BufferChannel withTimeout(Duration timeout) {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException("A timeout must be 0 or more, not " + timeout + ".");
    }
    return new BufferChannel(device, config, endpoint, timeout);
  }

  private Deadline deadline() {
    return Deadline.after(timeout);
  }

  /**
   * Sends all of a buffer, and returns when it may be changed again. Closing the buffer meanwhile
   * waits for the receiver's answer, or for the disconnect.
   *
   * @throws IllegalArgumentException if it is larger than either end's {@code
   *     accelerator.transfer.max-message}, or is another accelerator's
   * @throws IllegalStateException if the buffer is closed
   * @throws AcceleratorException {@code UNSUPPORTED} if IPC is required and this device memory
   *     would be staged; {@code UNAVAILABLE} if the receiver refused it; or if the device fails
   * @throws IOException if the channel has ended
   */
  public TransferResult send(MemoryBuffer src) throws IOException {
    return TransferResult.of(endpoint.sends().send(MessageRows.all(src), deadline()));
  }

  /**
   * Like {@link #send}, without waiting. Do not change the bytes until the future is done. A buffer
   * that is closed, too large or barred by the settings is refused at once, and any other failure
   * may be reported through the future. Its callbacks may block, and may run out of order.
   * Cancelling the future does not cancel the transfer.
   */
  public CompletableFuture<TransferResult> sendAsync(MemoryBuffer src) {
    return endpoint.sends().submit(MessageRows.all(src), deadline(), TransferResult::of);
  }

  /**
   * Like {@link #send}, for rows laid out as in {@link DeviceStream#copyRows}. The message is their
   * bytes without the gaps, and may be received in any layout.
   *
   * @param src where the rows are, the first at its start
   * @param pitch the bytes from one row's start to the next
   * @param rowBytes the bytes in each row
   * @param rows how many there are
   * @throws IllegalArgumentException if a count is negative, or the pitch is below {@code rowBytes}
   * @throws IndexOutOfBoundsException if the last row ends outside the buffer
   * @throws IOException if the channel has ended
   */
  public TransferResult sendRows(MemoryBuffer src, long pitch, long rowBytes, long rows)
      throws IOException {
    return TransferResult.of(
        endpoint.sends().send(MessageRows.of(src, pitch, rowBytes, rows), deadline()));
  }

  /** Like {@link #sendRows}, without waiting, as {@link #sendAsync} does. */
  public CompletableFuture<TransferResult> sendRowsAsync(
      MemoryBuffer src, long pitch, long rowBytes, long rows) {
    return endpoint
        .sends()
        .submit(MessageRows.of(src, pitch, rowBytes, rows), deadline(), TransferResult::of);
  }

  /**
   * Like {@link #send}, for a list of ranges. The message is their bytes in the list's order, and
   * may be received in any layout.
   *
   * @throws IOException if the channel has ended
   */
  public TransferResult sendBlocks(Blocks src) throws IOException {
    return TransferResult.of(endpoint.sends().send(MessageBlocks.of(src), deadline()));
  }

  /** Like {@link #sendBlocks}, without waiting, as {@link #sendAsync} does. */
  public CompletableFuture<TransferResult> sendBlocksAsync(Blocks src) {
    return endpoint.sends().submit(MessageBlocks.of(src), deadline(), TransferResult::of);
  }

  /**
   * Waits for the next message, and copies it to the start of a buffer. Eager messages that came
   * before the peer left can still be received.
   *
   * @throws IndexOutOfBoundsException if the message does not fit. It remains the next message, to
   *     be received into a larger buffer or {@linkplain #skip() skipped}.
   * @throws IllegalArgumentException if the buffer is read-only, or is another accelerator's
   * @throws IllegalStateException if the buffer is closed before the message arrives. The message
   *     stays next.
   * @throws AcceleratorException {@code UNSUPPORTED} if IPC is required and the sender's memory
   *     cannot be opened, in which case the message is refused; or if the device fails
   * @throws IOException if the channel has ended
   */
  public TransferResult receive(MemoryBuffer dst) throws IOException {
    return TransferResult.of(endpoint.receives().receive(MessageRows.all(dst), deadline()));
  }

  /** Like {@link #receive}, without waiting, as {@link #sendAsync} does. */
  public CompletableFuture<TransferResult> receiveAsync(MemoryBuffer dst) {
    return endpoint.receives().submit(MessageRows.all(dst), deadline(), TransferResult::of);
  }

  /**
   * Like {@link #receive}, into rows as {@link #sendRows} describes them. It fills them in order,
   * and leaves the bytes between them alone.
   *
   * @throws AcceleratorException {@code UNSUPPORTED} if IPC is required and the message is offered
   *     that way. It remains the next message, to be received without rows.
   * @throws IOException if the channel has ended
   */
  public TransferResult receiveRows(MemoryBuffer dst, long pitch, long rowBytes, long rows)
      throws IOException {
    return TransferResult.of(
        endpoint.receives().receive(MessageRows.of(dst, pitch, rowBytes, rows), deadline()));
  }

  /** Like {@link #receiveRows}, without waiting, as {@link #sendAsync} does. */
  public CompletableFuture<TransferResult> receiveRowsAsync(
      MemoryBuffer dst, long pitch, long rowBytes, long rows) {
    return endpoint
        .receives()
        .submit(MessageRows.of(dst, pitch, rowBytes, rows), deadline(), TransferResult::of);
  }

  /**
   * Like {@link #receive}, into a list of ranges. It fills them in order as far as the message
   * goes, and leaves all other bytes alone.
   *
   * @throws IllegalArgumentException if two of the ranges overlap
   * @throws AcceleratorException {@code UNSUPPORTED} as {@link #receiveRows} does
   * @throws IOException if the channel has ended
   */
  public TransferResult receiveBlocks(Blocks dst) throws IOException {
    return TransferResult.of(endpoint.receives().receive(MessageBlocks.of(dst), deadline()));
  }

  /** Like {@link #receiveBlocks}, without waiting, as {@link #sendAsync} does. */
  public CompletableFuture<TransferResult> receiveBlocksAsync(Blocks dst) {
    return endpoint.receives().submit(MessageBlocks.of(dst), deadline(), TransferResult::of);
  }

  /**
   * Waits for earlier receives and then for the next message, and returns its size without taking
   * it. The peer chooses that size, up to {@code accelerator.transfer.max-message}. If its sender
   * then times out and withdraws it, a receive gets the message after it.
   *
   * @throws IOException if the channel has ended
   */
  public long nextSize() throws IOException {
    return endpoint.receives().nextSize(deadline());
  }

  /**
   * Like {@link #nextSize()}, and drops the message. If its sender is still waiting, that send
   * fails with {@code UNAVAILABLE}.
   *
   * @throws IOException if the channel has ended
   */
  public long skip() throws IOException {
    return endpoint.receives().skip(deadline());
  }

  /** Returns why the handshake ruled IPC out, or empty if it did not. */
  public Optional<String> whyNoIpc() {
    return Optional.ofNullable(config.whyNoIpc());
  }

  /**
   * Closes the channel's idle mappings of the peer's memory, which releases what the peer has
   * freed, and frees its device buffer for staging. A driver may make this wait until the whole
   * device is idle.
   */
  public void trim() {
    endpoint.trim();
  }

  /** Returns the counters of the channel's cache of mappings. It works on a closed channel too. */
  public SegmentImporter.Statistics statistics() {
    return new SegmentImporter.Statistics(endpoint.mapper().counts());
  }

  /** Returns false once this end is closed, or has seen the peer leave or the channel fail. */
  public boolean isOpen() {
    return endpoint.isOpen();
  }

  /**
   * Fails the pending calls, drops what was not received, and closes the connections. It waits for
   * the copies that have begun, and up to five seconds for the peer to answer. It does not wait for
   * other work on the device: if that is busy, the channel's memory is released in the background.
   *
   * <p>What was sent still arrives. If the peer is stalled, the connections stay open in the
   * background until it has read everything, for up to ten minutes. A {@link Socket} without a
   * channel of its own, such as a TLS one, is closed after the five seconds instead. If the JVM
   * exits meanwhile, it waits up to ten seconds for that.
   */
  @Override
  public void close() {
    endpoint.close();
  }

  /**
   * Closes the channel without a word to the peer, and without waiting for it. The peer's calls
   * fail with an {@link IOException}, and what was sent may never arrive. This also cuts short an
   * earlier {@link #close()} that is waiting for a stalled peer.
   */
  public void abort() {
    endpoint.abort();
  }

  @Override
  public String toString() {
    return "channel on " + device + " with " + config.connections().size() + " connections";
  }

  /**
   * Collects the connections and options of one channel. It is not thread-safe, and opens only
   * once.
   */
  public static final class Builder {
    private static final int MAX_WEIGHT = 1_000_000;

    private final Device device;
    private final List<Connection> connections = new ArrayList<>();
    private final List<Object> channels = new ArrayList<>();
    private @Nullable PinRegistry registry;
    private Duration handshakeTimeout = Duration.ofSeconds(30);
    private PeerTimeouts peerTimeouts = PeerTimeouts.DEFAULT;
    private Path sharedDirectory = Path.of("/dev/shm");
    private boolean used;

    private Builder(Device device) {
      this.device = device;
    }

    /** Adds a connection of weight 1. */
    public Builder connection(ByteChannel connection) {
      return connection(connection, 1);
    }

    /**
     * Adds a connected socket, such as an {@code SSLSocket}, with weight 1. The channel sets {@code
     * TCP_NODELAY}, clears the read timeout, and resets the connection if closing it would block. A
     * TLS socket that is layered over another must have been made with {@code autoClose}.
     *
     * @throws IllegalArgumentException if it was added already, or there would be more than 64
     */
    public Builder connection(Socket socket) {
      ByteChannel channel = SocketStreams.channelOf(socket);
      return add(new Connection(channel, channel, 1), List.of(socket, channel));
    }

    /** Like {@link #connection(ReadableByteChannel, WritableByteChannel, int)}. */
    public Builder connection(ByteChannel connection, int weight) {
      return connection(connection, connection, weight);
    }

    /**
     * Adds a connection. The peer must add its other end, in any order. The JDK's sockets and pipes
     * are made non-blocking. Any other channel, such as a wrapped stream, should block, must allow
     * a read and a write at once, and must not hold back what is written.
     *
     * @param in what the peer writes to
     * @param out what the peer reads from
     * @param weight its share of each staged message that this end sends, from 1 to 1,000,000
     * @throws IllegalArgumentException if the weight is out of range, the connection was added
     *     already, or there would be more than 64
     */
    public Builder connection(ReadableByteChannel in, WritableByteChannel out, int weight) {
      if (weight < 1 || weight > MAX_WEIGHT) {
        throw new IllegalArgumentException(
            "A connection's weight must be from 1 to " + MAX_WEIGHT + ", not " + weight + ".");
      }
      return add(new Connection(in, out, weight), List.of(in, out));
    }

    private Builder add(Connection connection, List<Object> parts) {
      if (connections.size() == Hello.MAX_CONNECTIONS
          || parts.stream().anyMatch(channels::contains)) {
        throw new IllegalArgumentException(
            "A channel takes each connection once, and at most " + Hello.MAX_CONNECTIONS + ".");
      }
      channels.addAll(parts);
      connections.add(connection);
      return this;
    }

    /**
     * Pins a registry's ranges when the channel first carries device memory. The caller still owns
     * the registry.
     *
     * @throws IllegalArgumentException if the registry is another accelerator's
     */
    public Builder hostRegistry(HostRegistry registry) {
      this.registry = registry.pinsFor(device);
      return this;
    }

    /**
     * Sets how long {@link #open()} waits for the peer. The default is 30 seconds.
     *
     * @throws IllegalArgumentException if the time is not above 0
     */
    public Builder handshakeTimeout(Duration timeout) {
      if (timeout.isNegative() || timeout.isZero()) {
        throw new IllegalArgumentException("A timeout must be above 0, not " + timeout + ".");
      }
      handshakeTimeout = timeout;
      return this;
    }

    /** Shortens the waits for a stalled peer, so that tests need not wait them out. */
    Builder peerTimeouts(PeerTimeouts timeouts) {
      peerTimeouts = timeouts;
      return this;
    }

    /** Moves the files of the shared memory, so that tests can make them fail. */
    Builder sharedDirectory(Path directory) {
      sharedDirectory = directory;
      return this;
    }

    /**
     * Waits for the peer to open its end, and agrees with it on IPC and on the lower of each limit.
     * From now on the channel owns the connections: if this fails, they are closed.
     *
     * @throws IllegalStateException if there is no connection, or this was called before
     * @throws AcceleratorException {@code UNSUPPORTED} if either end requires IPC and it cannot
     *     work
     * @throws IOException if a connection fails; a {@link SocketTimeoutException} if the peer is
     *     silent; a {@link ProtocolException} if the peer is not a channel, or has different
     *     connections
     */
    public BufferChannel open() throws IOException {
      if (used || connections.isEmpty()) {
        throw new IllegalStateException(
            "Cannot open a channel without connections of its own. Add them to a new builder.");
      }
      used = true;
      try {
        NegotiatedConfig config =
            Handshake.run(device.accelerator(), connections, sharedDirectory, handshakeTimeout);
        return new BufferChannel(
            device,
            config,
            ChannelEndpoint.start(device, config, registry, peerTimeouts),
            Deadline.NO_LIMIT);
      } catch (IOException | RuntimeException | Error e) {
        Connection.closeAll(connections);
        throw e;
      }
    }
  }
}
