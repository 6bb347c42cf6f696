package io.accelerator.transfer;

import static io.accelerator.transfer.TransferResult.Path.CONNECTION;
import static io.accelerator.transfer.TransferResult.Path.SHARED_MEMORY;
import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.HostBuffer;
import io.accelerator.transfer.support.ConnectionKind;
import io.accelerator.transfer.support.SimSpy;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.IOException;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ring between two ends on one machine. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "Only Linux has /dev/shm and a boot id.")
class SharedMemoryTest extends TransferTestBase {
  @TempDir Path directory;

  private Pair pairIn(Path nearDirectory, Path farDirectory) throws Exception {
    List<ByteChannel> ends = ConnectionKind.UNIX.connect();
    Device here = device("transfer.ipc=off");
    Device there = device();
    return pair(
        here,
        there,
        BufferChannel.builder(here).connection(ends.get(0)).sharedDirectory(nearDirectory),
        BufferChannel.builder(there).connection(ends.get(1)).sharedDirectory(farDirectory));
  }

  @ParameterizedTest
  @ValueSource(strings = {"sim", "null", "opencl"})
  void messagesOfGeneratedSizesArriveInOrder(String provider) throws Exception {
    Pair pair = pair("provider=" + provider, "transfer.ipc=off");
    SplittableRandom random = new SplittableRandom(1);
    int[] sizes = random.ints(150, 0, 18).map(bits -> random.nextInt(1 << bits)).toArray();
    List<CompletableFuture<TransferResult>> sent = new ArrayList<>();
    for (int size : sizes) {
      sent.add(pair.near().sendAsync(filled(pair.here(), size, sent.size())));
    }
    DeviceBuffer dst = own(pair.there().allocate(1 << 17));
    for (int i = 0; i < sizes.length; i++) {
      TransferResult received = pair.far().receive(dst);
      assertThat(received.size()).isEqualTo(sizes[i]);
      assertThat(received.path()).isEqualTo(SHARED_MEMORY);
      assertThat(get(sent.get(i))).hasToString(received.toString());
      assertHolds(dst.slice(0, sizes[i]), i);
    }
  }

  @Test
  void aPeerThatIsNotWaitingIsNotWokenForAMessage() throws Exception {
    List<ByteChannel> ends = ConnectionKind.BLOCKING.connect();
    Device device = device();
    Pair pair =
        pair(
            device,
            device,
            BufferChannel.builder(device).connection(ends.get(0)),
            BufferChannel.builder(device).connection(ends.get(1)));
    ConnectionKind.Opaque socket = (ConnectionKind.Opaque) ends.get(0);
    long afterHandshake = socket.written.get();
    HostBuffer buffer = own(device.accelerator().allocateHost(EAGER));
    for (int i = 0; i < 100; i++) {
      pair.near().send(fill(buffer, i));
      pair.far().receive(fill(buffer, -1));
      assertHolds(buffer, i);
    }
    assertThat(socket.written).hasValue(afterHandshake);
  }

  @ParameterizedTest
  @EnumSource(names = {"UNIX", "BLOCKING"})
  void aWholeWindowOfSmallMessagesNeedsNoReceiver(ConnectionKind wire) throws Exception {
    Pair pair = pair(device(), device(), wire, 1);
    HostBuffer src = own(pair.here().accelerator().allocateHost(8));
    HostBuffer dst = own(pair.there().accelerator().allocateHost(8));
    for (int i = 0; i < 1024; i++) {
      pair.near().send(fill(src, i));
    }
    pair.near().close();
    for (int i = 0; i < 1024; i++) {
      pair.far().receive(dst);
      assertHolds(dst, i);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"UNIX", "BLOCKING"})
  void endsThatSleepAtOnceMissNoWakeUp(ConnectionKind wire) throws Exception {
    String[] settings = {"provider=null", "transfer.spin-micros=0"};
    Pair pair = pair(device(settings), device(settings), wire, 1);
    DeviceBuffer here = filled(pair.here(), 8, 1);
    DeviceBuffer there = own(pair.there().allocate(8));
    CompletableFuture<?> echo =
        inBackground(
            () -> {
              for (int i = 0; i < 300; i++) {
                pair.far().receive(there);
                pair.far().send(there);
              }
              return true;
            });
    for (int i = 0; i < 300; i++) {
      pair.near().send(here);
      pair.near().withTimeout(TIMEOUT).receive(here);
    }
    get(echo);
    assertHolds(there, 1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTimeoutHoldsWhenThePeerFreezesInTheMiddleOfAMessage(boolean senderFreezes)
      throws Exception {
    SimSpy spy = new SimSpy();
    Device frozen = device(spy, "transfer.ipc=off");
    Pair pair = senderFreezes ? pair(frozen, device()) : pair(device(), frozen);
    DeviceBuffer src = filled(pair.here(), 3 * BULK, 1);
    DeviceBuffer dst = own(pair.there().allocate(3 * BULK));
    CompletableFuture<Boolean> thawed = new CompletableFuture<>();
    spy.calls.clear();
    spy.before(
        "memCopyAsync",
        () -> {
          if (spy.count("memCopyAsync") > 6) {
            thawed.join();
          }
        });
    Duration brief = Duration.ofMillis(50);
    CompletableFuture<?> patient;
    try {
      patient = senderFreezes ? pair.near().sendAsync(src) : pair.far().receiveAsync(dst);
      BufferChannel timed = (senderFreezes ? pair.far() : pair.near()).withTimeout(brief);
      while (timed.isOpen()) { // A call that times out before the peer has begun is withdrawn.
        assertThat(failureOf(senderFreezes ? timed.receiveAsync(dst) : timed.sendAsync(src)))
            .isInstanceOf(SocketTimeoutException.class);
      }
    } finally {
      thawed.complete(true);
    }
    assertThat(failureOf(patient)).isInstanceOf(IOException.class);
  }

  @Test
  void theFilesAreGoneOnceOpenAndTheMappingsOnceClosed() throws Exception {
    Pair pair = pairIn(directory, directory);
    assertThat(exchange(pair, BULK).path()).isEqualTo(SHARED_MEMORY);
    assertThat(directory).isEmptyDirectory();
    assertThat(mappings()).isEqualTo(4);
    pair.near().close();
    pair.far().close();
    eventually(() -> mappings() == 0);
  }

  @Test
  void theOldFilesOfKilledEndsAreDeletedAndNoOthers() throws Exception {
    String name = "accelerator-0123456789abcdef-000000000000000";
    FileTime longAgo = FileTime.fromMillis(0);
    Files.setLastModifiedTime(Files.createFile(directory.resolve(name + 1)), longAgo);
    Path recent = Files.createFile(directory.resolve(name + 2));
    Path foreign = Files.setLastModifiedTime(Files.createFile(directory.resolve(name)), longAgo);
    pairIn(directory, directory);
    try (Stream<Path> left = Files.list(directory)) {
      assertThat(left).containsExactlyInAnyOrder(recent, foreign);
    }
  }

  private long mappings() {
    try (Stream<String> lines = Files.lines(Path.of("/proc/self/maps"))) {
      return lines.filter(line -> line.contains(directory.toString())).count();
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  @Test
  void eachFallBackSaysWhyAndLeavesNothing(@TempDir Path other) throws Exception {
    assertFallsBack(pairIn(directory, directory.resolve("none")), "missing");
    assertFallsBack(pairIn(directory.resolve("a"), directory.resolve("b")), "missing");
    assertFallsBack(pairIn(directory, other), "do not see the same files");
    assertFallsBack(
        pair(device("transfer.ipc=off"), device("transfer.shared-memory=off")),
        "accelerator.transfer.shared-memory is off");
    assertThat(List.of(directory, other)).allSatisfy(each -> assertThat(each).isEmptyDirectory());
    assertThat(mappings()).isZero();
  }

  private void assertFallsBack(Pair pair, String why) throws Exception {
    for (int size : new int[] {8, BULK}) {
      TransferResult result = exchange(pair, size);
      assertThat(result.path()).isEqualTo(CONNECTION);
      assertThat(result.reason()).contains(why);
    }
  }

  /** Frames have checksums, so scribbling on them or on the counts may stop a message at worst. */
  @Test
  void scribblingOnTheSharedMemoryHarmsNothingButTheChannel() throws Exception {
    Device device = device();
    HostBuffer src = own(device.accelerator().allocateHost(BULK));
    HostBuffer dst = own(device.accelerator().allocateHost(BULK + 64));
    int stopped = 0;
    for (int seed = 0; seed < 12; seed++) {
      SplittableRandom random = new SplittableRandom(seed);
      List<ByteBuffer> files = new CopyOnWriteArrayList<>();
      Pair pair = pairWhoseFilesAreMappedTo(files, device);
      BufferChannel near = pair.near().withTimeout(Duration.ofMillis(100));
      BufferChannel far = pair.far().withTimeout(Duration.ofMillis(100));
      for (int message = 0; message < 12; message++) {
        int size = random.nextBoolean() ? random.nextInt(EAGER) : random.nextInt(BULK);
        HostBuffer guard = fill(dst.slice(size, 64), -1);
        CompletableFuture<?> sent = near.sendAsync(fill(src.slice(0, size), message));
        scribble(files.get(random.nextInt(files.size())), random);
        CompletableFuture<?> received = far.receiveAsync(dst.slice(0, size));
        Throwable failure = get(received.handle((result, e) -> e));
        assertHolds(guard, -1);
        if (failure != null) {
          assertThat(failure).as("seed %s", seed).isInstanceOf(IOException.class);
          stopped++;
          break;
        }
        assertHolds(dst.slice(0, size), message);
        if (get(sent.handle((result, e) -> e != null))) {
          break;
        }
      }
      near.abort();
      far.abort();
    }
    assertThat(stopped).as("channels that noticed").isPositive();
  }

  private static void scribble(ByteBuffer file, SplittableRandom random) {
    int count = random.nextBoolean() ? 128 : 256;
    switch (random.nextInt(5)) {
      case 0 -> file.putLong(count, random.nextLong());
      case 1 -> file.putLong(count, file.getLong(count) + random.nextInt(-64, 4200));
      case 2 -> file.putLong(384, random.nextLong());
      default -> file.putInt(4096 + random.nextInt(400), random.nextInt());
    }
  }

  /** Maps each file in the moment between its creation and its deletion. */
  private Pair pairWhoseFilesAreMappedTo(List<ByteBuffer> files, Device device) throws Exception {
    List<ByteChannel> ends = ConnectionKind.UNIX.connect();
    WritableByteChannel spy =
        Channels.newChannel(
            new OutputStream() {
              private int writes;

              @Override
              public void write(int single) {
                throw new UnsupportedOperationException();
              }

              @Override
              public void write(byte[] bytes, int offset, int length) throws IOException {
                if (++writes == 3) { // The second SHARE, for which the peer waits.
                  mapAll(files);
                }
                ends.get(0).write(ByteBuffer.wrap(bytes, offset, length));
              }
            });
    return pair(
        device,
        device,
        BufferChannel.builder(device).connection(ends.get(0), spy, 1).sharedDirectory(directory),
        BufferChannel.builder(device).connection(ends.get(1)).sharedDirectory(directory));
  }

  private void mapAll(List<ByteBuffer> files) throws IOException {
    try (Stream<Path> paths = Files.list(directory)) {
      for (Path path : paths.toList()) {
        try (FileChannel file =
            FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
          files.add(file.map(FileChannel.MapMode.READ_WRITE, 0, file.size()));
        }
      }
    }
  }
}
