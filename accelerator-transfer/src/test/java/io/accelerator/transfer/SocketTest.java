package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Device;
import io.accelerator.HostBuffer;
import io.accelerator.transfer.internal.channel.PeerTimeouts;
import io.accelerator.transfer.internal.wire.SocketStreams;
import io.accelerator.transfer.support.ConnectionKind;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Channels on a {@link Socket}, with real TLS on loopback. */
class SocketTest extends TransferTestBase {
  enum Exit {
    TIME_OUT,
    ABORT,
    CLOSE
  }

  private Pair over(Socket near, Socket far) throws Exception {
    Device here = device("transfer.ipc=off", "transfer.shared-memory=off");
    Device there = device("transfer.ipc=off", "transfer.shared-memory=off");
    return pair(
        here,
        there,
        BufferChannel.builder(here).connection(near),
        BufferChannel.builder(there).connection(far));
  }

  private static List<Socket> plainSockets() throws Exception {
    return ConnectionKind.TCP.connect().stream()
        .map(end -> ((SocketChannel) end).socket())
        .toList();
  }

  @Test
  void theChannelConfiguresAndClosesATlsSocket() throws Exception {
    List<Socket> sockets = ConnectionKind.tlsSockets();
    sockets.get(0).setSoTimeout(1);
    Pair pair = over(sockets.get(0), sockets.get(1));
    assertThat(sockets.get(0).getTcpNoDelay()).isTrue();
    assertThat(sockets.get(0).getSoTimeout()).isZero();
    exchange(pair, 8);
    exchange(pair, BULK);
    pair.near().close();
    eventually(() -> sockets.stream().allMatch(Socket::isClosed));
  }

  @Test
  void tlsOverASocketWithAChannelIsNotBypassed() throws Exception {
    List<Socket> plain = plainSockets();
    var factory = ConnectionKind.selfSigned().getSocketFactory();
    SSLSocket client = (SSLSocket) factory.createSocket(plain.get(0), "localhost", 0, true);
    CompletableFuture<Object> handshake = new CompletableFuture<>();
    client.addHandshakeCompletedListener(handshake::complete);
    exchange(over(client, factory.createSocket(plain.get(1), null, true)), BULK);
    assertThat(get(handshake)).isNotNull();
  }

  @Test
  void aPlainSocketIsAddedOnlyOnce() throws Exception {
    List<Socket> plain = plainSockets();
    BufferChannel.Builder builder = BufferChannel.builder(device()).connection(plain.get(0));
    assertThatThrownBy(() -> builder.connection(plain.get(0)))
        .isInstanceOf(IllegalArgumentException.class);
    exchange(over(plain.get(0), plain.get(1)), BULK);
  }

  @Test
  void aSilentTlsPeerLeavesNothingBehindAFailedOpen() throws Exception {
    List<Socket> sockets = ConnectionKind.tlsSockets();
    own(sockets.get(1));
    BufferChannel.Builder builder =
        BufferChannel.builder(device())
            .connection(sockets.get(0))
            .handshakeTimeout(Duration.ofMillis(50));
    assertThatThrownBy(builder::open).isInstanceOf(SocketTimeoutException.class);
    eventually(() -> sockets.get(0).isClosed() && !anyThreadUsesASocket());
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource
  void aStalledTlsWriteLeavesNoThreadOrSocket(Exit exit) throws Exception {
    List<Socket> sockets = ConnectionKind.tlsSockets();
    sockets.get(0).setSendBufferSize(4096);
    Device device = device("transfer.eager-limit=1m", "transfer.shared-memory=off");
    HostBuffer src = own(device.accelerator().allocateHost(1 << 20));
    Freezable peer = new Freezable(SocketStreams.channelOf(sockets.get(1)));
    BufferChannel near =
        pair(
                device,
                device,
                BufferChannel.builder(device)
                    .connection(sockets.get(0))
                    .peerTimeouts(new PeerTimeouts(Duration.ofMillis(5), TIMEOUT)),
                BufferChannel.builder(device).connection(peer))
            .near();
    try {
      peer.freeze.set(true);
      CompletableFuture<?> sent =
          (exit == Exit.TIME_OUT ? near.withTimeout(Duration.ZERO) : near).sendAsync(src);
      get(peer.frozen);
      switch (exit) {
        case TIME_OUT -> assertThat(failureOf(sent)).isInstanceOf(SocketTimeoutException.class);
        case ABORT -> near.abort();
        case CLOSE -> near.close();
      }
      assertThat(failureOf(sent)).isInstanceOf(IOException.class);
      eventually(() -> sockets.get(0).isClosed() && !anyThreadUsesASocket());
    } finally {
      peer.thawed.complete(true);
    }
  }

  private static boolean anyThreadUsesASocket() {
    return Thread.getAllStackTraces().values().stream()
        .flatMap(Arrays::stream)
        .anyMatch(frame -> frame.getClassName().equals(SocketStreams.class.getName()));
  }

  /** Stops reading, as a frozen process does. */
  private static final class Freezable implements ByteChannel {
    final AtomicBoolean freeze = new AtomicBoolean();
    final CompletableFuture<Boolean> frozen = new CompletableFuture<>();
    final CompletableFuture<Boolean> thawed = new CompletableFuture<>();
    private final ByteChannel channel;

    Freezable(ByteChannel channel) {
      this.channel = channel;
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
      int count = channel.read(into);
      if (freeze.get()) {
        frozen.complete(true);
        thawed.join();
      }
      return count;
    }

    @Override
    public int write(ByteBuffer from) throws IOException {
      return channel.write(from);
    }

    @Override
    public boolean isOpen() {
      return channel.isOpen();
    }

    @Override
    public void close() throws IOException {
      channel.close();
    }
  }
}
