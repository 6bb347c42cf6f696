package io.accelerator.examples.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Accelerator;
import io.accelerator.DeviceBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.MemoryKind;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.TransferResult;
import io.accelerator.transfer.TransferResult.Protocol;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The Python client against this JVM. Its device memory is a stand-in, since CuPy needs a GPU. */
class PythonClientTest {
  private static final int EAGER = 256 << 10;
  private static final int LARGE = EAGER + 1;

  private static final String PRELUDE =
      """
      import socket, sys, threading
      from channel_client import *

      def fails(kind, call, *arguments):
          try:
              call(*arguments)
          except kind as error:
              return str(error)
          raise AssertionError(f"{call} did not raise {kind}")

      LARGE = EAGER_LIMIT + 1
      connection = socket.socket(socket.AF_UNIX)
      connection.connect(sys.argv[1])
      """;

  @TempDir Path directory;
  private Accelerator accelerator;
  private DeviceBuffer buffer;
  private Process python;

  @AfterEach
  void close() {
    if (python != null) {
      python.destroyForcibly();
    }
    buffer.close();
    accelerator.close();
  }

  @ParameterizedTest
  @CsvSource({"262144, 524288", "1000, 1024", "0, 65537"})
  void messagesOfAnySizeComeBackTheSame(int eager, int chunk) throws Exception {
    open("eager-limit", "" + eager, "chunk-size", "" + chunk);
    List<Integer> sizes =
        new ArrayList<>(List.of(0, 1, 63, 65, eager, eager + 1, chunk, chunk + 1, 3 * chunk - 1));
    // Enough of these to use each end's credits several times.
    new SplittableRandom(eager).ints(eager == 1000 ? 400 : 30, 0, eager + 1).forEach(sizes::add);
    try (BufferChannel channel = channel(connect("src/main/python/channel_client.py"))) {
      for (int size : sizes) {
        Protocol expected = size <= eager ? Protocol.EAGER : Protocol.STAGED;
        assertThat(channel.send(filled(size)).protocol()).isEqualTo(expected);
        buffer.slice(0, size).fill((byte) 0);
        assertThat(receive(channel, size).protocol()).isEqualTo(expected);
      }
    }
    assertThat(output().lines())
        .hasSameSizeAs(sizes)
        .contains(eager + 1 + " bytes came by STAGED and left by STAGED");
  }

  @Test
  void eitherEndMayRefuseOrWithdrawAndTheChannelGoesOn() throws Exception {
    open("max-message", "1000000");
    String script =
        """
        with Channel(connection) as channel:
            assert "limit" in fails(ValueError, channel.send, bytes(1_000_001))
            assert "skipped" in fails(Refused, channel.send, bytes(LARGE))
            channel.send(b"dropped without a word")
            channel.skip()
            channel.skip()
            sys.stdin.read()  # Meanwhile a send times out.
            while channel.next_size() != 9:
                pass
            fails(ValueError, channel.receive_into, bytearray(8))
            fails(ValueError, channel.receive_into, bytes(9))
            channel.send(channel.receive())
            channel.send(channel.receive())
        fails(Closed, channel.send, b"")
        """;
    try (BufferChannel channel = channel(connect("-c", PRELUDE + script))) {
      assertThat(channel.skip()).isEqualTo(LARGE);
      assertThat(channel.skip()).isEqualTo(22);
      channel.send(filled(5));
      assertThatThrownBy(() -> channel.send(filled(LARGE)))
          .isInstanceOf(AcceleratorException.class)
          .hasMessageContaining("the receiver skipped it");
      assertThatThrownBy(() -> channel.withTimeout(Duration.ofMillis(50)).send(filled(LARGE)))
          .isInstanceOf(SocketTimeoutException.class);
      python.getOutputStream().close();
      for (int size : new int[] {9, LARGE + 2}) {
        channel.send(filled(size));
        buffer.fill((byte) 0);
        receive(channel, size);
      }
      assertThatThrownBy(channel::nextSize).isInstanceOf(EOFException.class);
    }
    assertThat(output()).isEmpty();
  }

  @Test
  void bothEndsMaySendAtOnce() throws Exception {
    open();
    String script =
        """
        with Channel(connection) as channel:
            sender = threading.Thread(target=lambda: [channel.send(bytes(n << 17)) for n in range(16)])
            sender.start()
            assert [len(channel.receive()) for _ in range(16)] == [n << 17 for n in range(16)]
            sender.join()
        """;
    try (BufferChannel channel = channel(connect("-c", PRELUDE + script));
        DeviceBuffer source = accelerator.defaultDevice().allocate(buffer.size())) {
      List<CompletableFuture<?>> sends = new ArrayList<>();
      for (long n = 0; n < 16; n++) {
        sends.add(channel.sendAsync(source.slice(0, n << 17)));
      }
      for (long n = 0; n < 16; n++) {
        assertThat(channel.receive(buffer).size()).isEqualTo(n << 17);
      }
      sends.forEach(CompletableFuture::join);
    }
    assertThat(output()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"false, EOFError", "true, ConnectionError"})
  void theClientTellsACloseFromAnAbort(boolean aborts, String error) throws Exception {
    open();
    String script =
        """
        with Channel(connection) as channel:
            fails(%1$s, channel.send, bytes(LARGE))
            assert len(channel.receive()) == 3
            fails(%1$s, channel.receive)
        """;
    try (BufferChannel channel = channel(connect("-c", PRELUDE + script.formatted(error)))) {
      channel.send(filled(3));
      assertThat(channel.nextSize()).isEqualTo(LARGE);
      if (aborts) {
        channel.abort();
      }
    }
    assertThat(output()).isEmpty();
  }

  @Test
  void deviceMemoryGoesByIpcIfItHasAHandle() throws Exception {
    open();
    String uuid = accelerator.defaultDevice().uuid().orElseThrow();
    try (BufferChannel channel = channel(connect("src/test/python/stand_in_gpu.py", uuid));
        DeviceBuffer pooled = accelerator.defaultDevice().allocate(LARGE, MemoryKind.POOL);
        DeviceBuffer back = accelerator.defaultDevice().allocate(buffer.size())) {
      pooled.copyFrom(filled(LARGE));
      for (MemoryBuffer source : List.of(pooled.slice(0, 0), pooled)) {
        channel.send(source);
        buffer.fill((byte) 0);
        receive(channel, (int) source.size());
      }
      channel.send(filled((int) buffer.size()));
      channel.receive(back);
      buffer.fill((byte) 0);
      buffer.copyFrom(back);
      assertHoldsPattern((int) buffer.size());
    }
    assertThat(output().lines())
        .containsExactly(
            "0 bytes came by EAGER and left by EAGER",
            "262145 bytes came by STAGED and left by STAGED",
            "2097152 bytes came by IPC and left by IPC");
  }

  @Test
  void bothEndsFailIfIpcIsRequired() throws Exception {
    open("ipc", "required");
    SocketChannel socket =
        connect("-c", PRELUDE + "print(fails(ConnectionError, Channel, connection))");
    assertThatThrownBy(() -> channel(socket)).hasMessageContaining("IPC is required");
    assertThat(output()).startsWith("The peer requires IPC.");
  }

  @Test
  void theClientRejectsAnotherProtocol() throws Exception {
    open();
    try (SocketChannel socket =
        connect("-c", PRELUDE + "print(fails(ProtocolError, Channel, connection))")) {
      socket.write(ByteBuffer.wrap(pattern(100)));
      assertThat(output()).startsWith("The peer sent a garbled header.");
    }
  }

  private void open(String... keysAndValues) {
    Accelerator.Builder builder =
        Accelerator.builder().provider("sim").set("accelerator.leaks", "fail");
    for (int i = 0; i < keysAndValues.length; i += 2) {
      builder.set("accelerator.transfer." + keysAndValues[i], keysAndValues[i + 1]);
    }
    accelerator = builder.open();
    buffer = accelerator.defaultDevice().allocate(2 << 20);
  }

  /** Starts Python with a socket's path as its last argument, and waits for it to connect. */
  private SocketChannel connect(String... arguments) throws IOException {
    Path path = directory.resolve("socket");
    try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(path));
      String[] all = Arrays.copyOf(arguments, arguments.length + 1);
      all[arguments.length] = path.toString();
      python = Python.start(all);
      return server.accept();
    }
  }

  private BufferChannel channel(SocketChannel socket) throws IOException {
    return BufferChannel.open(accelerator.defaultDevice(), socket);
  }

  private String output() throws Exception {
    String output = new String(python.getInputStream().readAllBytes(), UTF_8);
    assertThat(python.waitFor()).as(output).isZero();
    return output;
  }

  private MemoryBuffer filled(int size) {
    buffer.copyFrom(pattern(size));
    return buffer.slice(0, size);
  }

  private TransferResult receive(BufferChannel channel, int size) throws IOException {
    TransferResult result = channel.receive(buffer);
    assertThat(result.size()).isEqualTo(size);
    assertHoldsPattern(size);
    return result;
  }

  private void assertHoldsPattern(int size) {
    byte[] bytes = new byte[size];
    buffer.copyTo(bytes);
    assertThat(Arrays.mismatch(bytes, pattern(size))).as("the first wrong byte").isEqualTo(-1);
  }

  private static byte[] pattern(int size) {
    byte[] bytes = new byte[size];
    new SplittableRandom(size).nextBytes(bytes);
    return bytes;
  }
}
