package io.accelerator.tck.internal.rules.scale;

import static io.accelerator.model.AcceleratorException.Kind.OUT_OF_MEMORY;
import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.HOST;
import static io.accelerator.model.MemoryKind.PINNED;
import static io.accelerator.tck.internal.harness.Expect.expect;
import static io.accelerator.tck.internal.harness.Expect.expectRefused;
import static io.accelerator.tck.internal.harness.Need.A_DEVICE;
import static io.accelerator.tck.internal.harness.Need.RANGES;
import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;

import io.accelerator.model.AddressInfo;
import io.accelerator.tck.internal.harness.AddressChecks;
import io.accelerator.tck.internal.harness.BlockCopies;
import io.accelerator.tck.internal.harness.Boundaries;
import io.accelerator.tck.internal.harness.CallingContext;
import io.accelerator.tck.internal.harness.MemorySource;
import io.accelerator.tck.internal.harness.Need;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.Shape;
import io.accelerator.tck.internal.harness.TestRegion;
import io.accelerator.tck.internal.harness.Work;
import io.accelerator.tck.internal.harness.WorkChecker;
import io.accelerator.tck.internal.rules.scale.LargeAllocation.Use;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Sizes, offsets, rows and pitches, from one byte to past 32 bits. */
public final class SizeRules {
  private static final int PIECE = 8;

  /** No process has so many addresses. */
  private static final int IMPOSSIBLE_BITS = 57;

  private static final int FREE_MEMORY_TRIES = 16;

  private SizeRules() {}

  public static List<Rule> all() {
    return Stream.of(
            rule(
                "SIZE-1",
                "Memory of every source, from one byte to past 4 GiB, is classified to its last"
                    + " byte and has its range, until it is released.",
                needs(A_DEVICE),
                SizeRules::allocations),
            rule(
                "SIZE-2",
                "Every offset in device memory of every source, and in registered memory, holds"
                    + " bytes of its own, to past 4 GiB.",
                needs(A_DEVICE),
                SizeRules::offsets),
            rule(
                "SIZE-3",
                "A copy in any direction is exact, from one byte to past 4 GiB.",
                needs(A_DEVICE),
                SizeRules::copies),
            rule(
                "SIZE-4",
                "A fill is exact, from one byte to past 4 GiB.",
                needs(A_DEVICE),
                SizeRules::fills),
            rule(
                "SIZE-5",
                "A copy of rows is exact for every number of rows, length of row and pitch.",
                needs(A_DEVICE),
                on -> rows(on, Work.ROWS)),
            rule(
                "SIZE-6",
                "Every impossible size of every kind fails as OUT_OF_MEMORY, whatever its low"
                    + " bits.",
                needs(A_DEVICE),
                SizeRules::impossibleSizes),
            rule(
                "SIZE-7",
                "Free memory stays between zero and the total, and rises when device memory of any"
                    + " size is released.",
                needs(RANGES),
                SizeRules::freeMemory),
            rule(
                "SIZE-8",
                "A fill, a copy, packed rows and blocks of gigabytes are exact in device memory of"
                    + " every source.",
                needs(A_DEVICE),
                SizeRules::largestWork),
            rule(
                "SIZE-9",
                "A copy of blocks is exact for more than 65,536 pieces, and for offsets and lengths"
                    + " to past 4 GiB.",
                needs(A_DEVICE),
                SizeRules::blocks))
        .map(each -> each.since("0.2"))
        .toList();
  }

  private static void allocations(RuleContext on) {
    AddressChecks addresses = new AddressChecks(on);
    SizeLimit limits = new SizeLimit(on);
    for (MemorySource source : MemorySource.all(on)) {
      if (!source.isKnown(on)
          || source.info() == AddressInfo.HOST
          || source.origin() == MemorySource.Origin.PEER) {
        continue;
      }
      for (long size : Ladder.slowRungs(on, limits.of(source, Use.ADDRESSES, 1))) {
        on.inCase(
            size + " bytes of " + source,
            rung ->
                LargeAllocation.tryAllocate(rung, source, size)
                    .ifPresent(
                        region -> {
                          addresses.expectLive(source, region);
                          rung.release(region);
                          addresses.expectGone(region);
                        }));
      }
    }
  }

  private static void offsets(RuleContext on) {
    SizeLimit limits = new SizeLimit(on);
    for (MemorySource source : MemorySource.copyable(on)) {
      if (source.isOnThisDevice(on) || source.isRegistered()) {
        // A simulated device may commit a whole allocation at its first use. The host never does.
        long limit = limits.of(source, source.isRegistered() ? Use.ADDRESSES : Use.BYTES, 1);
        on.inCase(source.name(), each -> offsetsIn(each, SizeLimit.allocate(each, source, limit)));
      }
    }
  }

  private static void offsetsIn(RuleContext on, TestRegion region) {
    WorkChecker checker = new WorkChecker(on);
    TestRegion small = on.allocate(DEVICE);
    List<Long> offsets = new ArrayList<>(List.of(0L));
    for (long offset = 4 * PIECE; offset <= SizeLimit.limitOf(region); offset *= 2) {
      offsets.add(offset);
    }
    // All are written before any is read, so two offsets that are the same bytes show.
    long stream = on.newStream();
    List<WorkChecker.Prepared> written = new ArrayList<>();
    for (long offset : offsets) {
      WorkChecker.Prepared copy =
          checker.prepare(Work.COPY, small, region, Shape.contiguous(0, offset, PIECE));
      copy.queue(stream, CallingContext.PLAIN);
      on.sync(stream);
      written.add(copy);
    }
    written.forEach(WorkChecker.Prepared::verify);
    for (long offset : offsets) {
      if (Boundaries.contains(offset)) {
        checker.check(Work.COPY, region, small, Shape.contiguous(offset + 1, 0, PIECE));
        if (region.info().isDevice()) {
          checker.check(Work.FILL, region, region, Shape.contiguous(0, offset + 1, PIECE));
        }
      }
    }
  }

  private static void copies(RuleContext on) {
    MemorySource device = MemorySource.own(on, DEVICE);
    MemorySource host = MemorySource.own(on, HOST);
    SizeLimit limits = new SizeLimit(on);
    copiesBetween(on, Work.COPY, limits, device, device);
    copiesBetween(on, Work.COPY, limits, host, host);
    List<MemorySource> others = new ArrayList<>(List.of(host));
    if (on.kinds().contains(PINNED)) {
      others.add(MemorySource.own(on, PINNED));
    }
    // Two devices may have room for a copy that is too large for one.
    Need.deviceInSameContext(on)
        .ifPresent(peer -> others.add(MemorySource.ofPeer(on, peer, DEVICE)));
    for (MemorySource other : others) {
      copiesBetween(on, Work.COPY, limits, other, device);
      copiesBetween(on, Work.COPY, limits, device, other);
    }
  }

  private static void blocks(RuleContext on) {
    on.inCase("as rows", each -> rows(each, Work.BLOCKS));
    MemorySource device = MemorySource.own(on, DEVICE);
    SizeLimit limits = new SizeLimit(on);
    copiesBetween(on, Work.BLOCKS, limits, device, device);
    Need.deviceInSameContext(on)
        .ifPresent(
            peer ->
                copiesBetween(
                    on, Work.BLOCKS, limits, MemorySource.ofPeer(on, peer, DEVICE), device));
  }

  private static void copiesBetween(
      RuleContext on, Work work, SizeLimit limits, MemorySource from, MemorySource to) {
    int count = from.info() == to.info() ? 2 : 1;
    long limit = Math.min(limits.of(from, Use.BYTES, count), limits.of(to, Use.BYTES, count));
    on.inCase(
        "from " + from + " to " + to,
        each ->
            climb(
                each,
                work,
                SizeLimit.allocate(each, from, limit),
                SizeLimit.allocate(each, to, limit)));
  }

  private static void fills(RuleContext on) {
    requireOffered(on, Work.FILL, Shape.contiguous(0, 0, PIECE));
    SizeLimit limits = new SizeLimit(on);
    MemorySource device = MemorySource.own(on, DEVICE);
    on.inCase(
        device.name(),
        each -> {
          TestRegion region = largest(each, limits, device);
          climb(each, Work.FILL, region, region);
        });
  }

  /** The ladders above use plain memory. Memory of every other source gets their top rung. */
  private static void largestWork(RuleContext on) {
    BlockCopies.warmUp(on);
    SizeLimit limits = new SizeLimit(on);
    for (MemorySource source : MemorySource.copyable(on)) {
      if (source.isOnThisDevice(on)) {
        on.inCase(source.name(), each -> largestWorkIn(each, largest(each, limits, source)));
      }
    }
  }

  private static void largestWorkIn(RuleContext on, TestRegion region) {
    WorkChecker checker = new WorkChecker(on);
    long limit = SizeLimit.limitOf(region);
    long upper = limit / 2 + SizeLimit.SLACK / 2;
    long quarter = limit / 4 + 1;
    checker.check(Work.FILL, region, region, Shape.contiguous(0, 1, limit + 1));
    checker.check(Work.COPY, region, region, Shape.contiguous(0, upper, limit / 2 + 1));
    // A provider may turn packed rows, or pieces that are neighbours, into one copy.
    Shape packed = new Shape(0, upper, quarter, 2, quarter, quarter);
    checker.check(Work.ROWS, region, region, packed);
    checker.check(Work.BLOCKS, region, region, packed);
  }

  private static void climb(RuleContext on, Work work, TestRegion src, TestRegion dst) {
    WorkChecker checker = new WorkChecker(on);
    long top = Math.min(SizeLimit.limitOf(src), SizeLimit.limitOf(dst));
    boolean onDevice = src.info().isDevice() && dst.info().isDevice();
    for (long size : onDevice ? Ladder.rungs(on, top) : Ladder.slowRungs(on, top)) {
      // Blocks give their last byte to a second piece.
      checker.check(work, src, dst, Shape.contiguous(0, 0, work == Work.BLOCKS ? size + 1 : size));
    }
  }

  private static void rows(RuleContext on, Work work) {
    requireOffered(on, work, new Shape(0, 0, PIECE, 2, PIECE + 1, PIECE + 2));
    WorkChecker checker = new WorkChecker(on);
    TestRegion small = on.allocate(DEVICE);
    TestRegion large = largest(on, new SizeLimit(on), MemorySource.own(on, DEVICE));
    long limit = SizeLimit.limitOf(large);
    for (long pitch : Ladder.rungs(on, limit)) {
      long rows = pitch <= limit / 2 + 1 ? 3 : 2;
      long rowBytes = Math.min(pitch, PIECE);
      checker.check(work, large, small, new Shape(0, 0, rowBytes, rows, pitch, PIECE + 1));
      checker.check(work, small, large, new Shape(0, 0, rowBytes, rows, PIECE + 1, pitch));
    }
    // The rest copy from the lower half to the upper.
    long upper = limit / 2 + SizeLimit.SLACK / 2;
    for (long rowBytes : Ladder.rungs(on, limit / 4)) {
      checker.check(
          work, large, large, new Shape(0, upper, rowBytes, 2, rowBytes + 1, rowBytes + 2));
    }
    if (on.triesEveryCase()) {
      Ladder.noteShort(on, "row lengths", limit / 4, "four rows must fit in one allocation");
    }
    long mostRows = Math.min(limit / 8, on.isThorough() ? 1 << 20 : 1 << 16);
    for (long rows : Ladder.rungs(on, on.triesEveryCase() ? mostRows : 1 << 8)) {
      checker.check(work, large, large, new Shape(0, upper, 1, Math.max(2, rows), 2, 3));
    }
    Ladder.noteShort(on, "numbers of rows and pieces", mostRows, "more take too long");
  }

  private static void requireOffered(RuleContext on, Work work, Shape shape) {
    work.warmUp(on);
    WorkChecker checker = new WorkChecker(on);
    checker.check(work, on.allocate(DEVICE), on.allocate(DEVICE), shape);
    checker.requireAccepted(work);
  }

  private static TestRegion largest(RuleContext on, SizeLimit limits, MemorySource source) {
    return SizeLimit.allocate(on, source, limits.of(source, Use.BYTES, 1));
  }

  private static void impossibleSizes(RuleContext on) {
    List<Long> sizes = new ArrayList<>();
    for (int bits = IMPOSSIBLE_BITS; bits < Long.SIZE - 1; bits++) {
      sizes.addAll(List.of(1L << bits, (1L << bits) + 1));
    }
    Ladder.rungs(on, 1 << 21).forEach(below -> sizes.add(Long.MAX_VALUE - below + 1));
    for (MemorySource source : MemorySource.all(on)) {
      boolean own = source.origin() == MemorySource.Origin.OWN && source.info() != AddressInfo.HOST;
      if (own || source.origin() == MemorySource.Origin.STREAM_ORDERED) {
        for (long size : sizes) {
          on.inCase(
              source.name(),
              each ->
                  expectRefused(
                      OUT_OF_MEMORY,
                      "allocating " + size + " bytes",
                      () -> source.allocate(each, size)));
        }
      }
    }
  }

  private static void freeMemory(RuleContext on) {
    MemorySource source = MemorySource.own(on, DEVICE);
    // Smaller allocations may come from a block that the driver keeps.
    long least = 1 << 26;
    long most = Math.max(least, new SizeLimit(on).of(source, Use.ADDRESSES, 1));
    for (long size = most; size >= least; size /= 2) {
      expectRise(on, source, size);
    }
  }

  /** Other processes move free memory too, so one rise in several tries is enough. */
  private static void expectRise(RuleContext on, MemorySource source, long size) {
    long rise = 0;
    for (int tries = 0; tries < FREE_MEMORY_TRIES && rise < size / 2; tries++) {
      Optional<TestRegion> region = LargeAllocation.tryAllocate(on, source, size);
      if (region.isEmpty()) {
        return;
      }
      long during = freeBytes(on);
      on.release(region.get());
      rise = freeBytes(on) - during;
    }
    expect(
        rise >= size / 2,
        "free memory to rise when " + size + " bytes are released",
        "a rise of " + rise);
  }

  private static long freeBytes(RuleContext on) {
    long free = on.memory().freeMemory();
    long total = on.device().info().totalMemory();
    expect(free >= 0 && free <= total, "from 0 to " + total + " bytes free", free);
    return free;
  }
}
