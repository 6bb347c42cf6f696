package io.accelerator.tck.internal.rules.table;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.VMM;

import io.accelerator.tck.internal.harness.AddressChecks;
import io.accelerator.tck.internal.harness.BlockCopies;
import io.accelerator.tck.internal.harness.CallingContext;
import io.accelerator.tck.internal.harness.Expect;
import io.accelerator.tck.internal.harness.MemorySource;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.Shape;
import io.accelerator.tck.internal.harness.StreamSource;
import io.accelerator.tck.internal.harness.TestRegion;
import io.accelerator.tck.internal.harness.Work;
import io.accelerator.tck.internal.harness.WorkChecker;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Copies, fills, rows and blocks, by source of memory, size, kind of stream and calling context.
 */
final class WorkTable {
  /** Enough for three of the 2 MiB chunks that VMM memory commonly has. */
  static final long SEVERAL_CHUNKS = (4 << 20) + 1;

  private static final int SMALL = RuleContext.SIZE;

  /** A stream, and the context in which work is queued on it. */
  private record Caller(String name, long stream, CallingContext context) {}

  private final RuleContext on;
  private final WorkChecker checker;
  private final TestRegion plain;

  private WorkTable(RuleContext on) {
    this.on = on;
    checker = new WorkChecker(on);
    plain = on.allocate(DEVICE, 2 * SEVERAL_CHUNKS);
  }

  static void checkBytes(RuleContext on, Work work) {
    work.warmUp(on);
    WorkTable table = new WorkTable(on);
    List<Caller> callers = callers(on);
    List<MemorySource> sources = new ArrayList<>(MemorySource.copyable(on));
    sources.addAll(MemorySource.unevenlyPinned(on));
    for (MemorySource source : sources) {
      if (work != Work.FILL || source.isOnThisDevice(on)) {
        on.inCase(
            source.name(),
            cell -> table.checkSizes(work, source.allocate(cell, SEVERAL_CHUNKS), callers));
      }
    }
    if (!work.isScattered() && on.triesEveryCase()) {
      table.checkAlignments(work);
    }
    table.checker.requireAccepted(work);
  }

  /** Returns every kind of stream in the plain context, and a plain stream in every other. */
  private static List<Caller> callers(RuleContext on) {
    List<Caller> callers = new ArrayList<>();
    for (StreamSource streams : StreamSource.all(on)) {
      callers.add(new Caller("on " + streams, streams.open(on).stream(), CallingContext.PLAIN));
    }
    for (CallingContext context : CallingContext.all(on)) {
      if (context != CallingContext.PLAIN) {
        callers.add(new Caller(context.toString(), callers.get(0).stream, context));
      }
    }
    return callers;
  }

  private void checkSizes(Work work, TestRegion region, List<Caller> callers) {
    long size = Math.min(region.size(), plain.size());
    // VMM_CHUNKS has three equal chunks. Other VMM memory has a boundary at 2 MiB, if anywhere.
    long boundary =
        region.info().kind() == VMM && size % 3 == 0 ? size / 3 : Math.min(2 << 20, size / 2);
    for (Caller caller : callers) {
      checkBothWays(work, region, size - 4, work.isScattered() ? 4 : 1, caller);
      checkBothWays(work, region, 3, SMALL, caller);
      checkBothWays(work, region, boundary - SMALL, 2 * SMALL + 2, caller);
    }
    if (on.triesEveryCase()) {
      checkBothWays(work, region, 0, size, callers.get(0));
      checkBothWays(work, region, 1, size - 2, callers.get(0));
    }
  }

  /** A provider may move whole words, and treat the head and the tail apart. */
  private void checkAlignments(Work work) {
    for (long offset : List.of(0L, 1L, 2L, 4L, 8L)) {
      for (long words : List.of(0L, 4096L)) {
        for (long size = words + 1; size <= words + 17; size++) {
          checker.check(
              work, plain, plain, Shape.contiguous(offset, RuleContext.PAGE + offset, size));
        }
      }
    }
  }

  /** Checks work on a range of the region, with plain device memory on its other side. */
  private void checkBothWays(Work work, TestRegion region, long offset, long size, Caller caller) {
    run(work, plain, region, shape(work, 0, offset, size), caller);
    if (work != Work.FILL) {
      run(work, region, plain, shape(work, offset, 0, size), caller);
    }
  }

  /** Returns a shape within {@code size} bytes. Of three rows, the second spans the middle. */
  static Shape shape(Work work, long from, long to, long size) {
    if (!work.isScattered()) {
      return Shape.contiguous(from, to, size);
    }
    long pitch = size / 3;
    return pitch < 3
        ? new Shape(from, to, 1, 2, 2, 3)
        : new Shape(from, to, pitch - 2, 3, pitch - 1, pitch);
  }

  private void run(Work work, TestRegion src, TestRegion dst, Shape shape, Caller caller) {
    Expect.within(
        caller.name,
        () -> {
          WorkChecker.Prepared prepared = checker.prepare(work, src, dst, shape);
          prepared.queue(caller.stream, caller.context);
          on.sync(caller.stream);
          prepared.verify();
        });
  }

  static void checkPairs(RuleContext on) {
    BlockCopies.warmUp(on);
    AddressChecks addresses = new AddressChecks(on);
    WorkChecker checker = new WorkChecker(on);
    Map<MemorySource, TestRegion> live = new LinkedHashMap<>();
    MemorySource.all(on).forEach(source -> live.put(source, source.allocate(on, 3 * SMALL)));
    live.forEach(
        (from, src) ->
            live.forEach(
                (to, dst) ->
                    Expect.within(
                        from + ", then " + to,
                        () -> {
                          if (from.isKnown(on) && to.isKnown(on)) {
                            on.expectClassified(src);
                            addresses.expectLive(to, dst);
                          }
                          if (from.isCopyable() && to.isCopyable()) {
                            for (Work work : List.of(Work.COPY, Work.ROWS, Work.BLOCKS)) {
                              checker.check(work, src, dst, shape(work, 1, SMALL + 100, SMALL));
                            }
                          }
                        })));
  }
}
