package io.accelerator;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.BackgroundCall.ThreadKind;
import io.accelerator.testing.FakeBackendFixture;
import io.accelerator.testing.HookedFileChannel;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.NonReadableChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FileCopyTest extends FakeBackendFixture {
  /** Enough for several threads, in either kind of memory. */
  private static final int LARGE = (5 << 20) + 13;

  private static final byte[] CONTENT = randomBytes(LARGE);

  private final List<FileChannel> opened = new ArrayList<>();
  @TempDir private Path folder;

  @AfterEach
  void closeFiles() throws IOException {
    for (FileChannel file : opened) {
      file.close();
    }
  }

  private Path path() {
    return folder.resolve("data");
  }

  private FileChannel open(Path path, OpenOption... options) throws IOException {
    opened.add(FileChannel.open(path, options));
    return opened.get(opened.size() - 1);
  }

  private FileChannel fileOf(byte[] content) throws IOException {
    return open(Files.write(path(), content), READ, WRITE);
  }

  private MemoryBuffer buffer(boolean onDevice, long size) {
    return onDevice ? device().allocate(size) : accelerator().allocateHost(size);
  }

  private void assertStillWorks(MemoryBuffer buffer) throws IOException {
    buffer.copyFrom(fileOf(CONTENT), 0);
    assertSameBytes(peek(buffer), CONTENT);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anyRangeGoesBothWaysAndThePositionStays(boolean onDevice) throws IOException {
    for (int size : new int[] {0, 1, 4097, 1 << 20, (1 << 20) + 1, LARGE - 5}) {
      FileChannel file = fileOf(CONTENT).position(3);
      FileChannel inParts = new HookedFileChannel(file, position -> {});
      MemoryBuffer around = holding(buffer(onDevice, size + 2), new byte[size + 2]);
      byte[] expected = new byte[size + 2];
      System.arraycopy(CONTENT, 5, expected, 1, size);

      around.slice(1, size).copyFrom(inParts, 5);
      assertSameBytes(peek(around), expected);
      around.slice(1, size).copyTo(inParts, 9);
      expected = Arrays.copyOf(CONTENT, Math.max(LARGE, 9 + size));
      System.arraycopy(CONTENT, 5, expected, 9, size);
      assertSameBytes(Files.readAllBytes(path()), expected);
      assertThat(file.position()).isEqualTo(3);
    }
  }

  @ParameterizedTest
  @MethodSource(EVERY_THREAD_KIND)
  void anyThreadCopiesAFileWithinTheStagingLimit(ThreadKind threadKind) throws IOException {
    builder.set("accelerator.staging.memory", "262144");
    DeviceBuffer buffer = device().allocate(LARGE);
    FileChannel file = fileOf(CONTENT);

    BackgroundCall.start(
            threadKind,
            () -> {
              buffer.copyFrom(file, 0);
              buffer.copyTo(file.truncate(0), 0);
            })
        .join();
    assertSameBytes(Files.readAllBytes(path()), CONTENT);
    DeviceStatistics statistics = device().statistics();
    assertThat(statistics.internalBytes()).isEqualTo(262144);
    assertThat(List.of(statistics.bytesToDevice(), statistics.bytesFromDevice()))
        .containsOnly((long) LARGE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFileIsWrittenAfterTheDefaultStreamsWork(boolean onDevice) throws IOException {
    MemoryBuffer buffer = onDevice ? device().allocate(8) : device().allocatePinned(8);
    device().defaultStream().copy(onDevice(filled(8, 7)), buffer);

    buffer.copyTo(fileOf(new byte[0]), 0);
    assertThat(path()).hasBinaryContent(filled(8, 7));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aShortFileChangesNothingAndOneThatShrinksFails(boolean onDevice) throws IOException {
    MemoryBuffer buffer = holding(buffer(onDevice, LARGE), new byte[LARGE]);
    FileChannel file = fileOf(CONTENT);

    assertThatThrownBy(() -> buffer.copyFrom(file, 1))
        .isInstanceOf(EOFException.class)
        .hasMessageStartingWith(
            "Cannot read %s bytes at position 1: the file has %s.", LARGE, LARGE);
    assertSameBytes(peek(buffer), new byte[LARGE]);
    FileChannel shrinking = new HookedFileChannel(file, position -> file.truncate(LARGE / 2));
    assertThatThrownBy(() -> buffer.copyFrom(shrinking, 0)).isInstanceOf(EOFException.class);
    assertStillWorks(buffer);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDiskThatFillsOrAChannelThatClosesLeavesTheBufferUsable(boolean onDevice)
      throws IOException {
    MemoryBuffer buffer = buffer(onDevice, LARGE);
    FileChannel file = fileOf(CONTENT);
    IOException full = new IOException("No space left on device");
    FileChannel filling =
        new HookedFileChannel(
            file,
            position -> {
              if (position > LARGE / 2) {
                throw full;
              }
            });

    assertThatThrownBy(() -> buffer.copyTo(filling, 0)).isSameAs(full);
    FileChannel closing = new HookedFileChannel(file, position -> file.close());
    assertThatThrownBy(() -> buffer.copyFrom(closing, 0))
        .isInstanceOf(ClosedChannelException.class);
    assertStillWorks(buffer);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  @EnabledOnOs(OS.LINUX)
  void deviceFilesAndAppendingChannelsWork(boolean onDevice) throws IOException {
    MemoryBuffer buffer = holding(buffer(onDevice, LARGE), CONTENT);
    FileChannel appending = open(Files.write(path(), new byte[2]), APPEND);
    Set<Thread> writers = ConcurrentHashMap.newKeySet();

    buffer.copyTo(new HookedFileChannel(appending, at -> writers.add(Thread.currentThread())), 2);
    assertThat(writers).containsExactly(Thread.currentThread());
    assertSameBytes(Arrays.copyOfRange(Files.readAllBytes(path()), 2, LARGE + 2), CONTENT);
    assertThatThrownBy(() -> buffer.copyTo(open(Path.of("/dev/full"), WRITE), 0))
        .isExactlyInstanceOf(IOException.class);
    buffer.copyFrom(open(Path.of("/dev/zero"), READ), 0);
    assertSameBytes(peek(buffer), new byte[LARGE]);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 8})
  void badArgumentsAreRefusedWhateverTheSize(int size) throws IOException {
    DeviceBuffer buffer = device().allocate(size);
    HostBuffer readOnly =
        accelerator().wrapHost(ByteBuffer.allocateDirect(size).asReadOnlyBuffer());
    FileChannel file = fileOf(new byte[8]);

    assertRefused(IllegalArgumentException.class, () -> buffer.copyFrom(file, -1));
    assertRefused(IllegalArgumentException.class, () -> buffer.copyTo(file, -1));
    assertRefused(IllegalArgumentException.class, () -> readOnly.copyFrom(file, 0));
    assertRefused(NonReadableChannelException.class, () -> buffer.copyFrom(open(path(), WRITE), 0));
    assertRefused(NonWritableChannelException.class, () -> buffer.copyTo(open(path(), READ), 0));
    readOnly.copyTo(file, 0);
    file.close();
    assertThatThrownBy(() -> buffer.copyFrom(file, 0)).isInstanceOf(ClosedChannelException.class);
    assertThatThrownBy(() -> buffer.copyTo(file, 0)).isInstanceOf(ClosedChannelException.class);
    buffer.close();
    assertRefused(IllegalStateException.class, () -> buffer.copyTo(open(path(), WRITE), 0));
  }

  @Test
  void aDriversFailureIsNoIoException() throws IOException {
    DeviceBuffer buffer = device().allocate(LARGE);
    FileChannel file = fileOf(CONTENT);
    backend.fail("memCopyAsync", 2, Kind.DRIVER);

    assertFails(Kind.DRIVER, () -> buffer.copyFrom(file, 0));
    assertStillWorks(buffer);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void onlyTheCallersInterruptClosesTheFile(boolean onDevice) throws IOException {
    assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "helpers need a second core");
    MemoryBuffer buffer = buffer(onDevice, LARGE);
    FileChannel file = fileOf(CONTENT);
    Thread caller = Thread.currentThread();
    Set<Thread> readers = ConcurrentHashMap.newKeySet();
    HookedFileChannel.Hook interruptHelpers =
        position -> {
          readers.add(Thread.currentThread());
          BackgroundCall.eventually(() -> readers.size() > 1);
          if (caller.equals(Thread.currentThread())) {
            readers.stream().filter(thread -> !thread.equals(caller)).forEach(Thread::interrupt);
          }
        };

    buffer.copyFrom(new HookedFileChannel(file, interruptHelpers), 0);
    assertSameBytes(peek(buffer), CONTENT);
    HookedFileChannel.Hook interruptCaller =
        position -> {
          caller.interrupt();
          BackgroundCall.eventually(() -> caller.equals(Thread.currentThread()) || !file.isOpen());
        };
    assertThatThrownBy(() -> buffer.copyFrom(new HookedFileChannel(file, interruptCaller), 0))
        .isInstanceOf(ClosedByInterruptException.class);
    assertThat(Thread.interrupted()).isTrue();
    assertStillWorks(buffer);
  }

  @Test
  @Tag("slow")
  void aFileLargerThanAnyByteBufferIsRead() throws IOException {
    long size = (1L << 31) + 5;
    FileChannel sparse = fileOf(new byte[0]);
    long[] marks = {0, (1L << 30) - 1, 1L << 30, size - 1};
    for (int i = 0; i < marks.length; i++) {
      sparse.write(ByteBuffer.wrap(filled(1, i + 1)), marks[i] + 7);
    }
    HostBuffer buffer = accelerator().allocateHost(size);

    buffer.copyFrom(sparse, 7);
    for (int i = 0; i < marks.length; i++) {
      assertThat(peek(buffer.slice(marks[i], 1))).containsExactly(i + 1);
    }
  }
}
