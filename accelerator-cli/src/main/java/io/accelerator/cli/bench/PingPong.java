package io.accelerator.cli.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.accelerator.Device;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.TransferResult;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;

/**
 * A channel to a second JVM that sends each message back. Every timing of a channel in this project
 * uses it: {@code accelerator bench}, the benchmarks module, and the {@code ChannelCheck} example.
 */
public final class PingPong implements AutoCloseable {
  private final Device device;
  private final EchoProcess peer;
  private final BufferChannel channel;

  private PingPong(Device device, EchoProcess peer, BufferChannel channel) {
    this.device = device;
    this.peer = peer;
    this.channel = channel;
  }

  /**
   * Starts the second JVM, and opens a channel between its default device and {@code device}.
   *
   * @param peerOutput gets each line that the second JVM prints
   */
  public static PingPong start(Device device, PeerOptions options, Consumer<String> peerOutput)
      throws IOException {
    EchoProcess peer = EchoProcess.start(options, peerOutput);
    try {
      BufferChannel.Builder builder = BufferChannel.builder(device);
      peer.connections().forEach(builder::connection);
      return new PingPong(device, peer, builder.open());
    } catch (IOException | RuntimeException | Error e) {
      try (peer) {
        throw e;
      }
    }
  }

  /** Begins a series of round trips with a copy of {@code data}. Close it before the next. */
  public Series series(MessageMemory layout, MemoryBuffer data) {
    byte[] text = (layout + " " + data.size()).getBytes(US_ASCII);
    try (HostBuffer plan = device.accelerator().allocateHost(text.length)) {
      plan.copyFrom(text);
      send(plan);
    }
    return new Series(layout, data);
  }

  private void send(MemoryBuffer message) {
    try {
      channel.send(message);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Round trips of one message. Its echo arrives in other memory of the same layout. */
  public final class Series implements AutoCloseable {
    private final MessageBuffer message;
    private final MessageBuffer echo;

    private Series(MessageMemory layout, MemoryBuffer data) {
      message = new MessageBuffer(device, layout, data.size());
      echo = new MessageBuffer(device, layout, data.size());
      message.copyFrom(data);
    }

    /** Sends the message, receives its echo, and returns how the message was sent. */
    public TransferResult roundTrip() {
      try {
        TransferResult sent = message.sendOn(channel);
        echo.receiveFrom(channel);
        return sent;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    /** Erases the echo, so that a later check shows what later round trips brought. */
    public void clearEcho() {
      echo.clear();
    }

    public void copyEchoTo(MemoryBuffer destination) {
      echo.copyTo(destination);
    }

    @Override
    public void close() {
      try (message;
          echo;
          HostBuffer empty = device.accelerator().allocateHost(0)) {
        send(empty);
      }
    }
  }

  /** Closes the channel, and waits for the second JVM to exit. */
  @Override
  public void close() throws IOException {
    try (peer) {
      channel.close();
    }
  }

  /** Returns whether the second JVM has exited with status 0. Call it after {@link #close}. */
  public boolean peerSucceeded() {
    return peer.succeeded();
  }
}
