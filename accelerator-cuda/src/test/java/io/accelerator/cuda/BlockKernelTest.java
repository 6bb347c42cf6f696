package io.accelerator.cuda;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.PINNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.cuda.binding.Cu;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Probes.Placement;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Which memory the kernel takes, and how its tables live. */
@Tag(GpuTests.PROVIDER)
class BlockKernelTest extends BlockFixture {
  private static final long[] SWAP_HALVES = {0, 4 * KIB, 4 * KIB, 4 * KIB, 0, 4 * KIB};

  /** Returns pieces that copy a range byte by byte. */
  private static long[] singleBytes(long start, int count) {
    long[] pieces = new long[3 * count];
    Arrays.setAll(pieces, i -> i % 3 == 2 ? 1 : start + i / 3);
    return pieces;
  }

  private void assumeFake() {
    assumeFalse(isReal(), "It needs the fake driver.");
  }

  @ParameterizedTest
  @EnumSource(names = {"DEVICE", "MANAGED", "POOL", "VMM", "PINNED"})
  void itReachesEveryKindOfThisDevice(MemoryKind kind) {
    MemoryBuffer buffer = patterned(allocate(kind, 8 * KIB));
    MemoryBuffer pinned = allocate(PINNED, 8 * KIB);
    assertCopies(buffer, pinned, SWAP_HALVES);
    assertCopies(pinned, buffer, 1, 2, 5000, 0, 6000, 77);
  }

  @ParameterizedTest
  @CsvSource({
    "HOST_POOL, false",
    "HOST_VMM, false",
    "HOST_POOL_DEVICE_ACCESS, true",
    "HOST_VMM_DEVICE_ACCESS, true",
    "VMM_CHUNKS, true"
  })
  void itReachesForeignMemoryThatIsMappedForTheDevice(Placement placement, boolean reached) {
    assumeTrue(probes(0).foreignPlacements().contains(placement), "The device has no such memory.");
    Probes.ForeignMemory memory = foreign(placement, KIB);
    long last = memory.size() - 1;
    assertThat(
            tryCopyBlocks(
                stream.nativeHandle(),
                memory.address(),
                memory.address(),
                0,
                last,
                1,
                last - 1,
                1,
                1))
        .isEqualTo(reached);
    stream.synchronize();
  }

  @Test
  void itReachesHostMemoryOnlyWhereAllOfItIsPinned() {
    HostBuffer plain = patterned(keep(accelerator.allocateHost(8 * KIB)));
    MemoryBuffer dst = allocate(DEVICE, 8 * KIB);
    assertThat(tryCopy(plain, dst, SWAP_HALVES)).isFalse();
    assertThat(tryCopy(dst, plain, SWAP_HALVES)).isFalse();
    keep(device.register(plain.slice(0, KIB)));
    keep(device.register(plain.slice(2 * KIB, 6 * KIB)));
    assertThat(tryCopy(plain, dst, SWAP_HALVES)).isFalse();
    keep(device.register(plain.slice(KIB, KIB)));
    assertCopies(plain, dst, SWAP_HALVES);
  }

  @Test
  void itDoesNotWriteMemoryThatWasPinnedReadOnly() {
    HostBuffer plain = patterned(keep(accelerator.allocateHost(8 * KIB)));
    int flags = Cu.MEMHOSTREGISTER_PORTABLE | Cu.MEMHOSTREGISTER_READ_ONLY;
    assertThat(
            device.callCurrent(() -> driver.cuMemHostRegister_v2(plain.address(), 8 * KIB, flags)))
        .isZero();
    keep(() -> device.callCurrent(() -> driver.cuMemHostUnregister(plain.address())));
    MemoryBuffer dst = allocate(DEVICE, 8 * KIB);
    assertThat(tryCopy(dst, plain, SWAP_HALVES)).isFalse();
    assertCopies(plain, dst, SWAP_HALVES);
  }

  @Test
  void itDeclinesRegisteredMemoryThatTheDeviceSeesElsewhere() {
    assumeFake();
    fake.gpu(0).remapsRegisteredMemory = true;
    HostBuffer registered = keep(device.register(keep(accelerator.allocateHost(8 * KIB))));
    assertThat(tryCopy(registered, allocate(DEVICE, 8 * KIB), SWAP_HALVES)).isFalse();
  }

  @ParameterizedTest
  @EnumSource(names = {"DEVICE", "MANAGED", "POOL", "VMM"})
  void ofAnotherDeviceItReachesOnlyPlainMemoryWithPeerAccess(MemoryKind kind) {
    assumeFake();
    MemoryBuffer there = keep(secondDevice().allocate(8 * KIB, kind));
    MemoryBuffer here = patterned(allocate(DEVICE, 8 * KIB));
    assertThat(tryCopy(here, there, SWAP_HALVES)).isFalse();
    AddressInfo from = other.checkAddr(here.address());
    AddressInfo to = other.checkAddr(there.address());
    other
        .devices()
        .get(0)
        .streams()
        .memCopyAsync(stream.nativeHandle(), here.address(), from, there.address(), to, 8 * KIB);
    assertThat(tryCopy(there, here, SWAP_HALVES)).isEqualTo(kind == DEVICE);
    stream.synchronize();
  }

  @Test
  void longAndShortPiecesMixInOneCall() {
    Random random = new Random(16);
    MemoryBuffer src = patterned(allocate(DEVICE, MIB));
    MemoryBuffer dst = allocate(DEVICE, 4 * MIB);
    for (int round = 0; round < 5; round++) {
      LongStream.Builder pieces = LongStream.builder();
      for (long at = 0; at < 3 * MIB; ) {
        int length = Math.max(1, (1 << random.nextInt(19)) + random.nextInt(3) - 1);
        pieces.add(random.nextInt(MIB - length)).add(at).add(length);
        at += length + random.nextInt(3);
      }
      assertCopies(src, dst, pieces.build().toArray());
    }
  }

  @Test
  @Tag("slow")
  void aMillionPiecesAreOneCall() {
    assertCopies(
        patterned(allocate(DEVICE, MIB + 1)), allocate(PINNED, MIB + 1), singleBytes(0, MIB + 1));
  }

  @Test
  void offsetsAndLengthsPassFourGibibytes() {
    assumeTrue(isReal(), "It needs a real GPU.");
    long large = (1L << 32) + MIB + 1;
    assumeTrue(device.freeMemory() > 3 * large, "It needs a GPU with 12 GiB free.");
    MemoryBuffer src = allocate(DEVICE, large + KIB);
    MemoryBuffer dst = allocate(DEVICE, large + 2 * KIB);
    dst.fill((byte) 0);
    long[] marks = {0, (1L << 31) - 100, (1L << 32) - 100, large - KIB, large};
    LongStream.of(marks).forEach(at -> patterned(src.slice(at, KIB)));
    assertThat(tryCopy(src, dst, 0, 3, large, large, large + 3, KIB)).isTrue();
    stream.synchronize();
    LongStream.of(marks).forEach(at -> assertHolds(dst.slice(at + 3, KIB), pattern(KIB)));
    assertThat(read(dst.slice(large + KIB + 3, KIB - 3))).containsOnly(0);
  }

  @Test
  void tablesOutliveTheirCallsWhileAnotherStreamComesAndGoes() {
    int each = 5000;
    int calls = 12;
    MemoryBuffer src = patterned(allocate(DEVICE, (long) calls * each));
    MemoryBuffer dst = allocate(DEVICE, (long) calls * each);
    MemoryBuffer spare = allocate(DEVICE, each);
    DeviceStream free = keep(device.createStream());
    Probes.Gate gate = probes(0).hold(stream.nativeHandle());
    try (gate) {
      for (long call = 0; call < calls; call++) {
        assertThat(tryCopy(src, dst, singleBytes(call * each, each))).isTrue();
        assertThat(
                tryCopyBlocks(
                    free.nativeHandle(), src.address(), spare.address(), singleBytes(0, each)))
            .isTrue();
        free.synchronize();
      }
      assertThat(stream.isIdle()).isFalse();
    }
    stream.synchronize();
    assertHolds(dst, pattern(calls * each));
  }

  @Test
  void tablesAreUsedAgainOnceTheirKernelsHaveRun() {
    assumeFake();
    MemoryBuffer src = patterned(allocate(DEVICE, 10_000));
    MemoryBuffer dst = allocate(DEVICE, 10_000);
    fake.takeCalls();
    for (int call = 0; call < 10; call++) {
      assertThat(tryCopy(src, dst, singleBytes(0, 10_000))).isTrue();
      stream.synchronize();
    }
    assertThat(fake.takeCallNames()).doesNotContain("cuMemHostAlloc", "cuMemFreeHost");
  }

  @Test
  @Tag("slow")
  void itDeclinesWhileAllTablesWaitAndThenGoesOn() {
    MemoryBuffer src = patterned(allocate(DEVICE, MIB));
    MemoryBuffer dst = allocate(DEVICE, MIB);
    long[] pieces = singleBytes(0, MIB);
    Probes.Gate gate = probes(0).hold(stream.nativeHandle());
    try (gate) {
      // Each table takes 24 MiB, so one fits the slab of 32 MiB and eight that of 200.
      for (int call = 0; call < 11; call++) {
        assertThat(tryCopy(src, dst, pieces)).isEqualTo(call < 9);
      }
    }
    stream.synchronize();
    assertCopies(src, dst, pieces);
  }

  @Test
  void itDeclinesWhenTheHostHasNoMemoryForATable() {
    assumeFake();
    MemoryBuffer src = patterned(allocate(DEVICE, 50_000));
    MemoryBuffer dst = allocate(DEVICE, 50_000);
    fake.inject("cuMemHostAlloc", Cu.ERROR_OUT_OF_MEMORY);
    assertThat(tryCopy(src, dst, singleBytes(0, 50_000))).isFalse();
    assertCopies(src, dst, singleBytes(0, 50_000));
  }

  @Test
  void aCallThatFailsAfterItsLaunchLeavesNoWork() {
    assumeFake();
    MemoryBuffer buffer = allocate(DEVICE, 8);
    fake.inject("cuEventRecord", Cu.ERROR_OUT_OF_MEMORY);
    fails(Kind.OUT_OF_MEMORY, () -> tryCopy(buffer, buffer, 0, 1, 1, 2, 3, 1));
    assertThat(fake.takeCallNames())
        .containsSubsequence("cuLaunchKernel", "cuEventRecord")
        .filteredOn(name -> name.startsWith("cuStream"))
        .endsWith("cuStreamSynchronize");
  }
}
