package io.accelerator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.BackgroundCall.ThreadKind;
import io.accelerator.testing.FakeBackend;
import io.accelerator.testing.FakeBackend.Call;
import io.accelerator.testing.FakeBackendFixture;
import io.accelerator.testing.FakeProvider;
import io.accelerator.testing.FakeStreamGate;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class BlocksTest extends FakeBackendFixture {
  private static final int BYTES = 160;

  /** A list, and the index in its whole allocation of each of its bytes. */
  @SuppressWarnings("ArrayRecordComponent") // Samples are never compared.
  private record Sample(MemoryBuffer allocation, Blocks blocks, int[] bytes) {
    boolean isDisjoint() {
      return Arrays.stream(bytes).distinct().count() == bytes.length;
    }

    boolean overlaps(Sample other) {
      return allocation.equals(other.allocation)
          && Arrays.stream(bytes).anyMatch(a -> Arrays.stream(other.bytes).anyMatch(b -> a == b));
    }
  }

  @ParameterizedTest
  @CsvSource({"true, true", "false, true", "true, false"})
  void generatedCopiesMatchAByteByByteModel(boolean driverCopiesBlocks, boolean oneContext) {
    backend.copiesBlocks = driverCopiesBlocks;
    backend.oneContext = oneContext;
    List<MemoryBuffer> buffers =
        List.of(
            device().allocate(BYTES),
            otherDevice().allocate(BYTES),
            device().allocatePinned(BYTES),
            accelerator().allocateHost(BYTES));
    DeviceStream stream = device().createStream();
    Random random = new Random(16);
    int copied = 0;
    int overlapping = 0;
    for (int round = 0; round < 600; round++) {
      Sample src = sample(random, buffers.get(random.nextInt(buffers.size())));
      Sample dst = sample(random, buffers.get(random.nextInt(buffers.size())));
      byte[] source = new byte[BYTES];
      random.nextBytes(source);
      src.allocation.copyFrom(source);
      byte[] expected = peek(dst.allocation);
      Runnable copy = () -> stream.copyBlocks(src.blocks, dst.blocks);
      if (src.bytes.length > dst.bytes.length) {
        assertRefused(IndexOutOfBoundsException.class, copy::run);
      } else if (!dst.isDisjoint() || dst.overlaps(src)) {
        assertRefused(IllegalArgumentException.class, copy::run);
        overlapping++;
      } else {
        copy.run();
        for (int i = 0; i < src.bytes.length; i++) {
          expected[dst.bytes[i]] = source[src.bytes[i]];
        }
        copied++;
      }
      stream.synchronize();
      assertThat(peek(dst.allocation)).as("round %s", round).isEqualTo(expected);
      assertThat(dst.blocks.size()).isEqualTo(dst.bytes.length);
      assertThat(dst.blocks.isDisjoint()).isEqualTo(dst.isDisjoint());
    }
    assertThat(List.of(copied, overlapping)).allMatch(count -> count > 80);
  }

  private static Sample sample(Random random, MemoryBuffer allocation) {
    int shift = random.nextInt(16);
    MemoryBuffer buffer = allocation.slice(shift, BYTES - shift);
    int count = random.nextInt(7);
    int blockBytes = random.nextInt(8);
    int[] indexes = random.ints(count, 0, 20).toArray();
    boolean uniform = random.nextBoolean();
    long[] offsets = random.longs(count, 0, 130).toArray();
    long[] lengths = random.longs(count, 0, 10).toArray();
    if (uniform) {
      Arrays.setAll(offsets, i -> (long) indexes[i] * blockBytes);
      Arrays.fill(lengths, blockBytes);
    }
    Blocks blocks =
        uniform ? Blocks.of(buffer, blockBytes, indexes) : Blocks.of(buffer, offsets, lengths);
    int[] bytes =
        IntStream.range(0, count)
            .flatMap(i -> IntStream.range(0, (int) lengths[i]).map(b -> b + (int) offsets[i]))
            .map(offset -> offset + shift)
            .toArray();
    if (random.nextInt(3) > 0) {
      return new Sample(allocation, blocks, bytes);
    }
    assertThat(blocks.isDisjoint()).isEqualTo(new Sample(allocation, blocks, bytes).isDisjoint());
    int from = random.nextInt(bytes.length + 1);
    int to = from + random.nextInt(bytes.length - from + 1);
    return new Sample(
        allocation, blocks.slice(from, to - from), Arrays.copyOfRange(bytes, from, to));
  }

  @Test
  void neighboursAreMergedAndOnePieceIsAPlainCopy() {
    DeviceBuffer src = onDevice(randomBytes(64));
    DeviceBuffer dst = device().allocate(64);
    DeviceStream stream = device().createStream();
    backend.forgetCalls();

    stream.copyBlocks(Blocks.of(src, 4, new int[] {2, 3, 4}), Blocks.of(dst));
    assertThat(backend.calls()).extracting(Call::name).containsExactly("memCopyAsync", "flush");
    backend.forgetCalls();
    stream.copyBlocks(Blocks.of(src, 4, new int[] {2, 3, 9, 10}), Blocks.of(dst));
    assertThat(backend.calls()).extracting(Call::name).containsExactly("tryCopyBlocks", "flush");
    assertThat((long[]) backend.calls().get(0).arguments().get(5)).startsWith(8, 0, 8, 36, 8, 8);
    assertThat(backend.calls().get(0).arguments().get(6)).isEqualTo(2);
  }

  @Test
  void aListKeepsItsRangesWhenTheArraysChange() {
    long[] offsets = {5, 8, 1};
    long[] lengths = {2, 0, 3};
    DeviceBuffer buffer = device().allocate(8);
    Blocks blocks = Blocks.of(buffer, offsets, lengths);
    Arrays.fill(offsets, 99);
    Arrays.fill(lengths, 99);

    assertThat(blocks.count()).isEqualTo(3);
    assertThat(List.of(blocks.offset(2), blocks.length(2), blocks.size()))
        .containsExactly(1L, 3L, 5L);
    assertThat(blocks.buffer()).isSameAs(buffer);
    assertThat(blocks).hasToString("5 bytes in 3 ranges of " + buffer);
  }

  @Test
  void rangesThatAreReusedOnOtherMemoryAreCheckedAgain() {
    DeviceBuffer buffer = onDevice(new byte[] {1, 2, 3, 4, 5, 6});
    DeviceStream stream = device().createStream();
    Blocks even = Blocks.of(buffer, 1, new int[] {0, 2});
    Blocks odd = Blocks.of(buffer, 1, new int[] {1, 3});

    stream.copyBlocks(even, odd);
    Blocks shifted = even.withBuffer(device().wrap(buffer.address() + 3, 3));
    assertRefused(IllegalArgumentException.class, () -> stream.copyBlocks(shifted, odd))
        .hasMessageContaining("overlap the source, as one does at offset 3.");
    stream.copyBlocks(Blocks.of(buffer.slice(5, 1)), odd);
    stream.synchronize();
    assertThat(peek(buffer)).containsExactly(1, 6, 3, 3, 5, 6);
  }

  @Test
  void aListReusesItsPiecesOnlyWithAnEqualRange() {
    Blocks blocks = Blocks.of(onDevice(new byte[] {1, 2, 3}), 1, new int[] {2, 0});
    DeviceBuffer packed = device().allocate(4);
    DeviceStream stream = device().createStream();

    stream.copyBlocks(blocks, Blocks.of(device().allocate(2)));
    stream.copyBlocks(blocks, Blocks.of(packed.slice(0, 2)));
    stream.copyBlocks(blocks, Blocks.of(packed).slice(2, 2));
    stream.copyBlocks(Blocks.of(packed).slice(1, 2), blocks);
    stream.copyBlocks(Blocks.of(packed.slice(0, 2)).slice(0, 1), blocks);
    stream.synchronize();
    List<Object> pieces =
        backend.calls("tryCopyBlocks").stream().map(call -> call.arguments().get(5)).toList();
    assertThat(pieces).hasSize(4).element(1).isSameAs(pieces.get(0));
    assertThat(peek(packed)).containsExactly(3, 1, 3, 1);
    assertThat(peek(blocks.buffer())).containsExactly(3, 2, 3);
  }

  @Test
  void badListsAreRefused() {
    DeviceBuffer buffer = device().allocate(10);
    Class<IndexOutOfBoundsException> outside = IndexOutOfBoundsException.class;
    Class<IllegalArgumentException> illegal = IllegalArgumentException.class;

    assertRefused(outside, () -> Blocks.of(buffer, 4, new int[] {1, 2}))
        .hasMessageStartingWith("Block 2, at indexes[1], is not inside");
    assertRefused(outside, () -> Blocks.of(buffer, 4, new int[] {-1}));
    assertRefused(outside, () -> Blocks.of(buffer, 1L << 62, new int[] {4}));
    assertRefused(illegal, () -> Blocks.of(buffer, -1, new int[0]));
    assertRefused(illegal, () -> Blocks.of(buffer, new long[2], new long[1]));
    assertRefused(illegal, () -> Blocks.of(buffer, 1, new int[(1 << 22) + 1]))
        .hasMessageContaining("the limit is 4194304");
    for (long[] range : new long[][] {{-1, 1}, {1, -1}, {11, 0}, {8, 3}, {1, Long.MAX_VALUE}}) {
      assertRefused(outside, () -> Blocks.of(buffer, new long[] {range[0]}, new long[] {range[1]}));
    }
    Blocks whole = Blocks.of(buffer);
    assertRefused(outside, () -> whole.slice(1, Long.MAX_VALUE));
    assertRefused(outside, () -> whole.length(1));
    assertRefused(outside, () -> whole.withBuffer(buffer.slice(0, 9)));
  }

  @Test
  void aSumThatOverflowsIsRefused() {
    HostBuffer vast = accelerator().wrapHost(4096, 1L << 56);

    assertThatThrownBy(() -> Blocks.of(vast, 1L << 56, new int[128]))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("add up");
  }

  @Test
  void closedAndReadOnlyBuffersAreRefused() {
    DeviceStream stream = device().createStream();
    Blocks open = Blocks.of(device().allocate(8));
    Blocks closed = Blocks.of(device().allocate(8));
    Blocks readOnly =
        Blocks.of(accelerator().wrapHost(ByteBuffer.allocateDirect(8).asReadOnlyBuffer()));
    closed.buffer().close();

    assertRefused(IllegalStateException.class, () -> stream.copyBlocks(closed, open));
    assertRefused(IllegalStateException.class, () -> stream.copyBlocks(open, closed));
    assertRefused(IllegalStateException.class, () -> Blocks.of(closed.buffer()));
    assertRefused(IllegalArgumentException.class, () -> stream.copyBlocks(open, readOnly));
  }

  @Test
  void piecesQueuedBeforeAFailureStillKeepTheirMemory() {
    backend.copiesBlocks = false;
    Blocks src = Blocks.of(device().allocate(8), 1, new int[] {3, 1, 5});
    DeviceBuffer dst = device().allocate(8);
    DeviceStream stream = device().createStream();
    FakeStreamGate gate = hold(stream);
    backend.fail("memCopyAsync", 1, Kind.DRIVER);

    assertFails(Kind.DRIVER, () -> stream.copyBlocks(src, Blocks.of(dst)));
    BackgroundCall closing = BackgroundCall.blocked(dst::close);
    gate.open();
    closing.join();
  }

  @ParameterizedTest
  @MethodSource(EVERY_THREAD_KIND)
  void anyThreadCopiesPageableMemory(ThreadKind threadKind) {
    HostBuffer src = holding(accelerator().allocateHost(3), new byte[] {1, 2, 3});
    DeviceBuffer dst = device().allocate(3);
    DeviceStream stream = device().createStream();

    BackgroundCall.start(
            threadKind,
            () -> stream.copyBlocks(Blocks.of(src, 1, new int[] {2, 0, 2}), Blocks.of(dst)))
        .join();
    stream.synchronize();
    assertThat(peek(dst)).containsExactly(3, 1, 3);
  }

  @Test
  void aMillionRangesAreCopiedWithNoDevice() {
    int count = 1 << 20;
    try (Accelerator host =
            Accelerator.builder().provider(FakeProvider.of(new FakeBackend(0))).open();
        DeviceBuffer buffer =
            holding(host.defaultDevice().allocate(2L * count), randomBytes(count));
        DeviceStream stream = host.defaultDevice().createStream()) {
      int[] backwards = IntStream.range(0, count).map(i -> 2 * count - 1 - i).toArray();

      stream.copyBlocks(Blocks.of(buffer.slice(0, count)), Blocks.of(buffer, 1, backwards));
      byte[] bytes = read(buffer);
      assertThat(IntStream.range(0, count).filter(i -> bytes[i] != bytes[backwards[i]])).isEmpty();
    }
  }
}
