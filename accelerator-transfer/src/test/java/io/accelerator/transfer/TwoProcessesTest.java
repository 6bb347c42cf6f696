package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.fixtures.Jvm;
import io.accelerator.transfer.TransferResult.Protocol;
import io.accelerator.transfer.internal.channel.PeerTimeouts;
import io.accelerator.transfer.support.SimSpy;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TwoProcessesTest extends TransferTestBase {
  private static final int[] SIZES = {0, 1, EAGER, EAGER + 1, BULK};

  @TempDir Path directory;

  /** Echoes each message, and is killed by the test or halts itself at a step of the SPI. */
  public static final class EchoPeer {
    private EchoPeer() {}

    public static void main(String[] arguments) throws IOException {
      Accelerator.Builder builder = configured(arguments[1], arguments[2], arguments[3]);
      SimSpy spy = new SimSpy();
      if (!arguments[4].equals("never")) {
        builder.provider(spy.provider());
        spy.before(
            arguments[4],
            () -> {
              if (spy.count(arguments[4]) == Integer.parseInt(arguments[5])) {
                Runtime.getRuntime().halt(9);
              }
            });
      }
      try (Accelerator accelerator = builder.open();
          DeviceBuffer buffer = accelerator.defaultDevice().allocate(BULK);
          BufferChannel channel =
              BufferChannel.open(
                  buffer.device(), SocketChannel.open(UnixDomainSocketAddress.of(arguments[0])))) {
        while (true) {
          channel.send(buffer.slice(0, channel.receive(buffer).size()));
        }
      } catch (EOFException closed) {
        // The test is over.
      }
    }
  }

  /** Sends more than the connection delivers at once, closes its channel, and exits. */
  public static final class HastySender {
    static final int COUNT = 12;

    private HastySender() {}

    public static void main(String[] arguments) throws IOException {
      SocketChannel socket =
          SocketChannel.open().setOption(StandardSocketOptions.SO_SNDBUF, 1 << 17);
      socket.connect(
          new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0])));
      try (Accelerator accelerator = configured().open();
          DeviceBuffer buffer = accelerator.defaultDevice().allocate(EAGER);
          BufferChannel channel =
              BufferChannel.builder(buffer.device())
                  .connection(socket)
                  .peerTimeouts(new PeerTimeouts(Duration.ofMillis(5), TIMEOUT))
                  .open()) {
        for (int i = 0; i < COUNT; i++) {
          channel.send(fill(buffer, i));
        }
      }
      Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("exiting")));
    }
  }

  @Test
  void whatWasSentArrivesThoughItsSenderExitsWhileThePeerIsStalled() throws Exception {
    ServerSocketChannel server = own(ServerSocketChannel.open());
    server.setOption(StandardSocketOptions.SO_RCVBUF, 4096);
    server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    String port = "" + server.socket().getLocalPort();
    Process process =
        Jvm.running(List.of(Jvm.NATIVE_ACCESS), HastySender.class, port)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    own(process::destroyForcibly);
    SocketChannel socket = server.accept();
    CompletableFuture<Boolean> resumed = new CompletableFuture<>();
    own(() -> resumed.complete(true));
    InputStream stallsAfterTheGreeting =
        new FilterInputStream(socket.socket().getInputStream()) {
          private boolean greeted;

          @Override
          public int read(byte[] into, int offset, int length) throws IOException {
            if (greeted) {
              resumed.join();
            }
            greeted = true;
            return in.read(into, offset, length);
          }

          @Override
          public int available() {
            return 0;
          }
        };
    Device device = device("transfer.shared-memory=off");
    BufferChannel channel =
        own(
            BufferChannel.builder(device)
                .connection(Channels.newChannel(stallsAfterTheGreeting), socket, 1)
                .open());
    assertThat(process.inputReader(StandardCharsets.UTF_8).readLine()).isEqualTo("exiting");
    assertThat(process.waitFor(700, TimeUnit.MILLISECONDS)).as("it has exited").isFalse();
    DeviceBuffer buffer = own(device.allocate(EAGER));
    channel.send(buffer); // It would make a closed socket drop its unsent bytes.
    resumed.complete(true);
    for (int i = 0; i < HastySender.COUNT; i++) {
      channel.receive(buffer);
      assertHolds(buffer, i);
    }
    assertThat(process.waitFor()).isZero();
  }

  private record Running(Process process, Device device, BufferChannel channel) {}

  private Running start(String provider, String ipc, String haltIn, int haltAt) throws Exception {
    String[] settings = {
      "provider=" + provider, "transfer.ipc=" + ipc, "sim.ipc-directory=" + directory
    };
    Device device = device(settings);
    Path socket = directory.resolve("s");
    ServerSocketChannel server = own(ServerSocketChannel.open(StandardProtocolFamily.UNIX));
    server.bind(UnixDomainSocketAddress.of(socket));
    Process process =
        Jvm.running(
                List.of(Jvm.NATIVE_ACCESS),
                EchoPeer.class,
                socket.toString(),
                settings[0],
                settings[1],
                settings[2],
                haltIn,
                "" + haltAt)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    own(process::destroyForcibly);
    return new Running(process, device, own(BufferChannel.open(device, server.accept())));
  }

  @ParameterizedTest
  @CsvSource({"sim, auto, IPC", "sim, off, STAGED", "null, auto, STAGED", "opencl, auto, STAGED"})
  void messagesComeBackTheSameAndThePeerEndsWithoutALeak(String provider, String ipc, Protocol bulk)
      throws Exception {
    Running peer = start(provider, ipc, "never", 0);
    for (int size : SIZES) {
      Protocol expected = size <= EAGER ? Protocol.EAGER : bulk;
      DeviceBuffer back = own(peer.device.allocate(size));
      assertThat(peer.channel.send(filled(peer.device, size, size)).protocol()).isEqualTo(expected);
      assertThat(peer.channel.receive(back).protocol()).isEqualTo(expected);
      assertHolds(back, size);
    }
    peer.channel.close();
    assertThat(peer.process.waitFor()).isZero();
  }

  /** A staged message here is 13 chunks, and so 13 copies. */
  @ParameterizedTest
  @CsvSource({
    "auto, openIpcHandle, 1, true", // With our offer unanswered.
    "auto, memCopyAsync, 1, true", // With our memory mapped.
    "auto, getIpcHandle, 1, false", // Between messages.
    "off, hostRegister, 1, true", // Before its grant.
    "off, memCopyAsync, 5, true", // While it receives.
    "off, memCopyAsync, 22, false" // While it sends.
  })
  void aPeerThatDiesAtAnyStepFailsThePendingCalls(String ipc, String call, int at, boolean inSend)
      throws Exception {
    Running peer = start("sim", ipc, call, at);
    CompletableFuture<?> received = peer.channel.receiveAsync(own(peer.device.allocate(BULK)));
    CompletableFuture<?> sent = peer.channel.sendAsync(filled(peer.device, BULK, 1));
    assertThat(failureOf(received)).isExactlyInstanceOf(IOException.class);
    if (inSend) {
      assertThat(failureOf(sent)).isExactlyInstanceOf(IOException.class);
    } else {
      get(sent);
    }
    assertThat(peer.process.waitFor()).isEqualTo(9);
  }

  @ParameterizedTest
  @CsvSource({"auto", "off"})
  void anOfferOfAPeerThatIsKilledIsNotReceived(String ipc) throws Exception {
    Running peer = start("sim", ipc, "never", 0);
    DeviceBuffer buffer = filled(peer.device, BULK, 1);
    peer.channel.send(buffer);
    assertThat(peer.channel.nextSize()).isEqualTo(BULK);
    peer.process.destroyForcibly().waitFor();
    assertThat(failureOf(peer.channel.receiveAsync(buffer))).isInstanceOf(IOException.class);
  }
}
