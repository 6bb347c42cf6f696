package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Device;
import io.accelerator.transfer.internal.TransferSettings.Ipc;
import io.accelerator.transfer.internal.ring.RingFile;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.internal.wire.Hello;
import io.accelerator.transfer.support.ConnectionKind;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The test plays the peer while the shared memory is set up. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "Only Linux has /dev/shm and a boot id.")
class RingSetupTest extends TransferTestBase {
  private static final long WANTS_SHARED_MEMORY = Frame.VERSION | 1 << 16;
  private static final long NONCE = 7;
  private static final long TOKEN = 99;

  @TempDir Path directory;
  private Device device;
  private ByteChannel peer;
  private CompletableFuture<BufferChannel> opening;
  private Path channelsFile;
  private Path peersFile;

  private void greet(int machineOffset, Duration timeout) throws Exception {
    device = device();
    List<ByteChannel> ends = ConnectionKind.UNIX.connect();
    peer = own(ends.get(1));
    BufferChannel.Builder builder = BufferChannel.builder(device).connection(ends.get(0));
    opening = inBackground(builder.sharedDirectory(directory).handshakeTimeout(timeout)::open);
    ByteBuffer theirs = readFrame();
    long nonce = theirs.getLong(Frame.BYTES);
    channelsFile = directory.resolve("accelerator-%016x-%016x".formatted(nonce, NONCE));
    peersFile = directory.resolve("accelerator-%016x-%016x".formatted(NONCE, nonce));
    Hello hello = new Hello(NONCE, 0, 1, EAGER, CHUNK, 1 << 30, Ipc.OFF, "sim", List.of());
    int machine = theirs.getInt(12) + machineOffset;
    peer.write(Frame.control(Frame.Type.HELLO, machine, WANTS_SHARED_MEMORY, hello.toBytes()));
  }

  private ByteBuffer readFrame() throws IOException {
    InputStream in = Channels.newInputStream(peer);
    byte[] header = in.readNBytes(Frame.BYTES);
    byte[] body = in.readNBytes(ByteBuffer.wrap(header).getInt(8));
    return ByteBuffer.allocate(header.length + body.length).put(header).put(body);
  }

  private void share(long token) throws IOException {
    peer.write(Frame.control(Frame.Type.SHARE, 0, token, new byte[0]));
  }

  private void createValidFile(Path path) throws IOException {
    readFrame();
    assertThat(Files.getPosixFilePermissions(channelsFile))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    Files.write(path, ByteBuffer.allocate((int) Files.size(channelsFile)).putLong(TOKEN).array());
    Files.setPosixFilePermissions(path, Files.getPosixFilePermissions(channelsFile));
  }

  private void assertUsesTheConnection(String why) throws Exception {
    TransferResult sent = own(get(opening)).send(filled(device, 8, 1));
    peer.close();
    assertThat(sent.path()).isEqualTo(TransferResult.Path.CONNECTION);
    assertThat(sent.reason()).contains(why);
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aPeerOnAnotherMachineGetsTheConnection() throws Exception {
    greet(1, TIMEOUT);
    assertUsesTheConnection("another machine");
  }

  @ParameterizedTest
  @CsvSource({"link, wrong type", "short, wrong type", "open, wrong type", "token, not the one"})
  void aFileThatIsNotThePeersOwnIsLeftUnused(String flaw, String why, @TempDir Path elsewhere)
      throws Exception {
    greet(0, TIMEOUT);
    Path target = elsewhere.resolve("target");
    createValidFile(flaw.equals("link") ? target : peersFile);
    switch (flaw) {
      case "link" -> Files.createSymbolicLink(peersFile, target);
      case "short" -> Files.write(peersFile, ByteBuffer.allocate(8).putLong(TOKEN).array());
      case "open" ->
          Files.setPosixFilePermissions(peersFile, PosixFilePermissions.fromString("rw-rw-rw-"));
      default -> Files.write(peersFile, new byte[(int) Files.size(peersFile)]);
    }
    share(TOKEN);
    share(0);
    assertUsesTheConnection(why);
    assertThat(Files.exists(target)).isEqualTo(flaw.equals("link"));
  }

  @Test
  void anotherUsersFileIsRefused() throws IOException {
    Path path = directory.resolve("ring");
    RingFile.create(path, 4096, TOKEN).close();
    RingFile.open(path, 4096, TOKEN, Files.getOwner(path)).close();
    assertThatThrownBy(() -> RingFile.open(path, 4096, TOKEN, () -> "somebody else"))
        .hasMessageContaining("different users");
  }

  @ParameterizedTest
  @CsvSource({"false", "true"})
  void aPeerThatDiesHalfWayLeavesNoFileOrMapping(boolean afterItsFirstFrame) throws Exception {
    greet(0, TIMEOUT);
    createValidFile(peersFile);
    if (afterItsFirstFrame) {
      share(TOKEN);
      readFrame();
    }
    peer.close();
    assertThat(failureOf(opening)).isInstanceOf(IOException.class);
    assertThat(directory).isEmptyDirectory();
    assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain(directory.toString());
  }

  @Test
  void theHandshakesTimeoutCoversTheSetUp() throws Exception {
    greet(0, Duration.ofMillis(300));
    assertThat(failureOf(opening)).isInstanceOf(SocketTimeoutException.class);
    eventually(() -> !Files.exists(channelsFile));
  }
}
