package io.accelerator.cuda;

import static io.accelerator.model.MemoryKind.DEVICE;

import io.accelerator.MemoryBuffer;
import io.accelerator.model.MemoryKind;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every path through the kernel: each alignment of each side, and each length of tail. */
@Tag(GpuTests.PROVIDER)
@Tag(GpuTests.KERNEL)
@Tag("slow")
class BlockAlignmentTest extends BlockFixture {
  /** Around the lengths at which a warp's loops take another turn. */
  private static final int[] LENGTHS =
      IntStream.of(0, 16, 32, 128, 512, 528, 2048, 2064)
          .flatMap(start -> IntStream.rangeClosed(start + 1, start + 16))
          .toArray();

  @ParameterizedTest
  @CsvSource({"DEVICE, DEVICE", "PINNED, DEVICE", "DEVICE, PINNED"})
  void everyAlignmentAndTailIsCopied(MemoryKind from, MemoryKind to) {
    LongStream.Builder pieces = LongStream.builder();
    long end = 0;
    for (int alignments = 0; alignments < 16 * 16; alignments++) {
      int[] lengths =
          IntStream.concat(IntStream.of(LENGTHS), IntStream.of(16 * KIB + alignments % 17))
              .toArray();
      for (int length : lengths) {
        long start = (end + 16) / 16 * 16 + alignments % 16;
        pieces.add(alignments / 16).add(start).add(length);
        end = start + length;
      }
    }
    MemoryBuffer dst = allocate(to, end);
    dst.fill((byte) 0x5a);
    assertCopies(patterned(allocate(from, 17 * KIB)), dst, pieces.build().toArray());
  }

  /** A read past an allocation changes no byte, so only compute-sanitizer can see one. */
  @Test
  void piecesAtTheEndsOfAllocationsStayInsideThem() {
    MemoryBuffer dst = allocate(DEVICE, 16 * KIB);
    dst.fill((byte) 0x5a);
    for (int size = 64; size < 80; size++) {
      LongStream.Builder pieces = LongStream.builder();
      for (long i = 0; i < 16; i++) {
        pieces.add(0).add(257 * i).add(size);
        pieces.add(i).add(8 * KIB + 256 * i).add(size - i);
      }
      assertCopies(patterned(allocate(DEVICE, size)), dst, pieces.build().toArray());
    }
  }
}
