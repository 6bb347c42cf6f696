package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.fixtures.Jvm;
import io.accelerator.model.MemoryKind;
import io.accelerator.transfer.support.SimSpy;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What is left of a channel when a signal kills or stops a real second process. */
class KilledPeerTest extends TransferTestBase {
  /** A message of {@code BULK} bytes takes more than three copies through either staging buffer. */
  enum Way {
    RING(MemoryKind.DEVICE, "off", TransferResult.Path.SHARED_MEMORY),
    DEVICE_STAGING(MemoryKind.POOL, "auto", TransferResult.Path.DEVICE),
    IPC(MemoryKind.DEVICE, "auto", TransferResult.Path.DEVICE);

    final MemoryKind kind;
    final String ipc;
    final TransferResult.Path path;

    Way(MemoryKind kind, String ipc, TransferResult.Path path) {
      this.kind = kind;
      this.ipc = ipc;
      this.path = path;
    }
  }

  enum Role {
    SENDER,
    RECEIVER;

    Role other() {
      return this == SENDER ? RECEIVER : SENDER;
    }
  }

  /** One end of a channel, in either process. */
  private record End(Way way, Role role, Path directory) {
    Accelerator open(SimSpy spy) {
      return configured(
              "transfer.ipc=" + way.ipc,
              "transfer.device-staging=16384",
              "sim.ipc-directory=" + directory.resolve("sim"))
          .provider(spy.provider())
          .open();
    }

    BufferChannel channel(Device device, SocketChannel socket) throws IOException {
      return BufferChannel.builder(device)
          .connection(socket)
          .sharedDirectory(directory.resolve("rings"))
          .open();
    }

    void transfer(Device device, BufferChannel channel, int message) throws IOException {
      try (DeviceBuffer buffer = device.allocate(BULK, way.kind)) {
        TransferResult result =
            role == Role.SENDER ? channel.send(fill(buffer, message)) : channel.receive(buffer);
        assertThat(result.path()).isEqualTo(way.path);
        assertHolds(buffer, message);
      }
    }
  }

  /**
   * Transfers messages until its channel ends. In one of them, it stops its whole process before a
   * given call of the SPI.
   */
  public static final class Peer {
    private Peer() {}

    public static void main(String[] arguments) throws IOException {
      End end =
          new End(Way.valueOf(arguments[0]), Role.valueOf(arguments[1]), Path.of(arguments[2]));
      int lastMessage = Integer.parseInt(arguments[3]);
      String call = arguments[4];
      int nth = Integer.parseInt(arguments[5]);
      SimSpy spy = new SimSpy();
      try (Accelerator accelerator = end.open(spy);
          BufferChannel channel = end.channel(accelerator.defaultDevice(), connect(end))) {
        for (int message = 1; ; message++) {
          if (message == lastMessage) {
            long stopAt = spy.count(call) + nth;
            spy.before(
                call,
                () -> {
                  if (spy.count(call) == stopAt) {
                    signal("STOP", ProcessHandle.current());
                  }
                });
          }
          try {
            end.transfer(accelerator.defaultDevice(), channel, message);
          } catch (IOException ended) {
            System.out.print("message " + message + " failed");
            return;
          }
        }
      }
    }

    private static SocketChannel connect(End end) throws IOException {
      return SocketChannel.open(UnixDomainSocketAddress.of(end.directory.resolve("socket")));
    }
  }

  @TempDir Path directory;
  private ServerSocketChannel server;

  @BeforeEach
  void listen() throws IOException {
    Files.createDirectory(directory.resolve("sim"));
    Files.createDirectory(directory.resolve("rings"));
    server = own(ServerSocketChannel.open(StandardProtocolFamily.UNIX));
    server.bind(UnixDomainSocketAddress.of(directory.resolve("socket")));
  }

  @Test
  void aSenderThatIsKilledWhileItsStagingBufferIsMappedLeavesNothing() throws Exception {
    aPeerThatIsKilledLeavesNothing(Way.DEVICE_STAGING, Role.SENDER, 2, "memCopyAsync", 3);
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({
    "RING, SENDER, 1, hostRegister, 1",
    "RING, SENDER, 1, memCopyAsync, 1",
    "RING, SENDER, 2, memCopyAsync, 7",
    "RING, RECEIVER, 1, hostRegister, 1",
    "RING, RECEIVER, 2, memCopyAsync, 3",
    "DEVICE_STAGING, SENDER, 1, getIpcHandle, 1",
    "DEVICE_STAGING, SENDER, 1, memCopyAsync, 1",
    "DEVICE_STAGING, RECEIVER, 1, openIpcHandle, 1",
    "DEVICE_STAGING, RECEIVER, 2, memCopyAsync, 3",
    "IPC, SENDER, 3, getIpcHandle, 1",
    "IPC, RECEIVER, 1, openIpcHandle, 1",
    "IPC, RECEIVER, 2, memCopyAsync, 1"
  })
  void aPeerThatIsKilledLeavesNothing(Way way, Role role, int message, String call, int nth)
      throws Exception {
    Process peer = start(way, role, message, call, nth);
    Survivor survivor = new Survivor(way, role.other());
    for (int earlier = 1; earlier < message; earlier++) {
      survivor.transfer(survivor.channel, earlier);
    }
    CompletableFuture<?> last = inBackground(() -> survivor.transfer(survivor.channel, message));
    awaitStop(peer);
    peer.destroyForcibly().waitFor();
    assertThat(failureOf(last)).isInstanceOf(IOException.class);
    survivor.closeAndCheck();
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({
    "RING, SENDER",
    "RING, RECEIVER",
    "DEVICE_STAGING, SENDER",
    "DEVICE_STAGING, RECEIVER"
  })
  void aTimeoutFreesEverythingFromAPeerThatIsStoppedInAMessage(Way way, Role role)
      throws Exception {
    Process peer = start(way, role, 2, "memCopyAsync", 5);
    Survivor survivor = new Survivor(way, role.other());
    survivor.transfer(survivor.channel, 1);
    BufferChannel timed = survivor.channel.withTimeout(Duration.ofMillis(800));
    while (timed.isOpen()) { // A call that times out before the peer has begun is withdrawn.
      assertThatThrownBy(() -> survivor.transfer(timed, 2))
          .isInstanceOf(SocketTimeoutException.class);
    }
    awaitStop(peer);
    survivor.closeAndCheck();

    signal("CONT", peer.toHandle());
    assertThat(peer.getInputStream()).hasContent("message 2 failed");
    assertThat(peer.waitFor()).isZero();
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(names = {"RING", "DEVICE_STAGING"})
  void twoEndsThatAreBothKilledInAMessageLeaveNoRing(Way way) throws Exception {
    Process sender = start(way, Role.SENDER, 0, "never", 0);
    Process receiver = start(way, Role.RECEIVER, 2, "memCopyAsync", 3);
    SocketChannel one = own(server.accept());
    SocketChannel other = own(server.accept());
    CompletableFuture<?> unusedForth = inBackground(() -> forward(one, other));
    CompletableFuture<?> unusedBack = inBackground(() -> forward(other, one));
    awaitStop(receiver);
    assertThat(mappings(sender.toHandle())).contains(directory.resolve("rings").toString());
    sender.destroyForcibly().waitFor();
    receiver.destroyForcibly().waitFor();
    assertThat(directory.resolve("rings")).isEmptyDirectory();
  }

  /** The end in this process. */
  private final class Survivor {
    private final SimSpy spy = new SimSpy();
    private final End end;
    private final Device device;
    private final long freeBefore;
    final BufferChannel channel;

    Survivor(Way way, Role role) throws IOException {
      end = new End(way, role, directory);
      device = own(end.open(spy)).defaultDevice();
      freeBefore = device.freeMemory();
      channel = own(end.channel(device, server.accept()));
      assertThat(mappings(ProcessHandle.current())).contains(directory.resolve("rings").toString());
    }

    Void transfer(BufferChannel view, int message) throws IOException {
      end.transfer(device, view, message);
      return null;
    }

    /** A channel may release its memory in the background, so each check waits. */
    void closeAndCheck() {
      channel.close();
      assertThat(directory.resolve("rings")).isEmptyDirectory();
      String rings = directory.resolve("rings").toString();
      eventually(() -> !mappings(ProcessHandle.current()).contains(rings));
      eventually(() -> spy.count("hostUnregister") == spy.count("hostRegister"));
      eventually(() -> spy.count("closeIpcHandle") == spy.count("openIpcHandle"));
      eventually(() -> device.freeMemory() == freeBefore);
      eventually(() -> device.statistics().streams() == 0 && device.statistics().events() == 0);
    }
  }

  private Process start(Way way, Role role, int message, String call, int nth) throws IOException {
    String[] arguments = {"" + way, "" + role, "" + directory, "" + message, call, "" + nth};
    Process process =
        Jvm.running(List.of(Jvm.NATIVE_ACCESS), Peer.class, arguments)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    own(process::destroyForcibly);
    return process;
  }

  private static long forward(SocketChannel from, SocketChannel to) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(4096);
    long total = 0;
    while (from.read(bytes.clear()) >= 0) {
      total += to.write(bytes.flip());
    }
    return total;
  }

  private static void signal(String name, ProcessHandle process) {
    try {
      Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start();
      assertThat(kill.onExit().join().exitValue()).isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void awaitStop(Process process) {
    eventually(() -> procFile(process.toHandle(), "status").contains("(stopped)"));
  }

  private static String mappings(ProcessHandle process) {
    return procFile(process, "maps");
  }

  private static String procFile(ProcessHandle process, String name) {
    try {
      return Files.readString(Path.of("/proc", "" + process.pid(), name));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
