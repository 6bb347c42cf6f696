package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.model.MemoryKind;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sizes, shapes and routes. */
@Tag(GpuTests.PROVIDER)
class CopyingTest extends CudaFixture {
  @ParameterizedTest
  @ValueSource(ints = {1, 7, 4097, 65_537, 20 * MIB + 3})
  void arraysComeBackWhole(int size) {
    assertHolds(patterned(keep(device.allocate(size))), pattern(size));
  }

  @ParameterizedTest
  @EnumSource(names = {"DEVICE", "MANAGED", "POOL", "VMM"})
  void smallQueuedUploadsOfAnySizeAndAlignmentArrive(MemoryKind kind) {
    HostBuffer src = patterned(keep(device.allocatePinned(256 * KIB)));
    DeviceBuffer dst = keep(device.allocate(256 * KIB, kind));
    DeviceStream stream = keep(device.createStream());
    dst.fill((byte) 0);
    byte[] source = pattern(256 * KIB);
    byte[] expected = new byte[256 * KIB];
    int at = 0;
    for (int size : new int[] {1, 2, 3, 4, 5, 6, 255, 1001, 4096, 24_577, 32_766, 32_767, 32_768}) {
      stream.copy(src.slice(size, size), dst.slice(at, size));
      System.arraycopy(source, size, expected, at, size);
      at += size + 1;
    }
    stream.synchronize();
    assertHolds(dst, expected);
  }

  @ParameterizedTest
  @CsvSource({"0, 1", "1, 0", "0, 500000", "500000, 0"})
  void anOverlappingCopyIsAMove(int from, int to) {
    DeviceBuffer buffer = patterned(keep(device.allocate(2 * MIB)));
    buffer.slice(to, MIB).copyFrom(buffer.slice(from, MIB));
    byte[] expected = pattern(2 * MIB);
    System.arraycopy(expected, from, expected, to, MIB);
    assertHolds(buffer, expected);
  }

  @ParameterizedTest
  @EnumSource(names = {"DEVICE", "MANAGED", "POOL", "VMM"})
  void everyKindGoesToAnotherDeviceAndThroughItsStreams(MemoryKind kind) {
    DeviceBuffer there = keep(secondDevice().allocate(MIB, kind));
    HostBuffer result = keep(device.allocatePinned(MIB));
    DeviceStream stream = keep(device.createStream());
    stream.copy(patterned(keep(device.allocate(MIB, kind))), there);
    stream.copy(there, result);
    stream.synchronize();
    assertHolds(result, pattern(MIB));
  }

  @Test
  void aBufferAboveFourGibibytesIsFilledAndCopied() {
    assumeTrue(isReal(), "It needs a real GPU.");
    long size = (1L << 32) + MIB + 1;
    assumeTrue(device.freeMemory() > 3 * size, "It needs a GPU with 12 GiB free.");
    DeviceBuffer first = keep(device.allocate(size));
    DeviceBuffer second = keep(device.allocate(size));
    HostBuffer between = keep(accelerator.allocateHost(size));
    first.fill((byte) 1);
    second.fill((byte) 2);
    // These lie across the 32-bit limits, and at the end.
    long[] marks = {(1L << 31) - 100, (1L << 32) - 100, size - KIB};
    LongStream.of(marks).forEach(at -> patterned(first.slice(at, KIB)));
    second.copyFrom(first);
    first.fill((byte) 3);
    between.copyFrom(second);
    first.copyFrom(between);
    LongStream.of(marks).forEach(at -> assertHolds(first.slice(at, KIB), pattern(KIB)));
    assertThat(read(first.slice(0, KIB))).containsOnly(1);
    assertThat(read(first.slice(size - 2 * KIB, KIB))).containsOnly(1);
    assertThat(accelerator.allocationAt(first.address() + size - 1).orElseThrow().size())
        .isEqualTo(size);
  }
}
