package io.accelerator.transfer.support;

import io.accelerator.fixtures.Jvm;
import io.accelerator.fixtures.ProcessResult;
import io.accelerator.transfer.internal.wire.SocketStreams;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** The kinds of connection that a channel can be given. */
public enum ConnectionKind {
  UNIX,
  TCP,
  /** Sockets that the channel cannot select, and that an interrupt would close. */
  BLOCKING,
  TLS;

  private static SSLContext tls;

  public List<ByteChannel> connect() throws Exception {
    return switch (this) {
      case UNIX -> unix();
      case TCP -> tcp();
      case BLOCKING -> unix().stream().<ByteChannel>map(end -> new Opaque(end, end)).toList();
      case TLS -> tlsSockets().stream().map(SocketStreams::channelOf).toList();
    };
  }

  private static List<ByteChannel> unix() throws IOException {
    try (ServerSocketChannel server =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(null)) {
      UnixDomainSocketAddress address = (UnixDomainSocketAddress) server.getLocalAddress();
      List<ByteChannel> ends = List.of(SocketChannel.open(address), server.accept());
      Files.delete(address.getPath());
      return ends;
    }
  }

  private static List<ByteChannel> tcp() throws IOException {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      return List.of(SocketChannel.open(server.getLocalAddress()), server.accept());
    }
  }

  /** Returns both ends of a TLS connection on loopback, before its handshake. */
  public static List<Socket> tlsSockets() throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    SSLContext context = selfSigned();
    try (ServerSocket server =
        context.getServerSocketFactory().createServerSocket(0, 1, loopback)) {
      Socket client = context.getSocketFactory().createSocket(loopback, server.getLocalPort());
      return List.of(client, server.accept());
    }
  }

  public static synchronized SSLContext selfSigned() throws Exception {
    if (tls == null) {
      Path store = Files.createTempDirectory("tls").resolve("keys.p12");
      ProcessResult.outputOf(
          new ProcessBuilder(
              Jvm.tool("keytool").toString(),
              "-genkeypair",
              "-keyalg",
              "EC",
              "-dname",
              "CN=test",
              "-storepass",
              "throwaway",
              "-keystore",
              store.toString()));
      char[] password = "throwaway".toCharArray();
      KeyStore keys = KeyStore.getInstance(store.toFile(), password);
      Files.delete(store);
      Files.delete(store.getParent());
      KeyManagerFactory identity = KeyManagerFactory.getInstance("PKIX");
      identity.init(keys, password);
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(keys);
      tls = SSLContext.getInstance("TLS");
      tls.init(identity.getKeyManagers(), trust.getTrustManagers(), null);
    }
    return tls;
  }

  /** Hides what its channels are, and counts what is written. */
  public static final class Opaque implements ByteChannel {
    public final AtomicLong written = new AtomicLong();
    private final ReadableByteChannel in;
    private final WritableByteChannel out;

    public Opaque(ReadableByteChannel in, WritableByteChannel out) {
      this.in = in;
      this.out = out;
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
      return in.read(into);
    }

    @Override
    public int write(ByteBuffer from) throws IOException {
      written.addAndGet(from.remaining());
      int count = out.write(from);
      written.addAndGet(-from.remaining());
      return count;
    }

    @Override
    public boolean isOpen() {
      return in.isOpen();
    }

    @Override
    public void close() throws IOException {
      in.close();
      out.close();
    }
  }
}
