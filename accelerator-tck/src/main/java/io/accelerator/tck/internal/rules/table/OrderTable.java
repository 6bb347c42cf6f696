package io.accelerator.tck.internal.rules.table;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.PINNED;

import io.accelerator.model.AddressInfo;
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
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The place of copies, fills, rows and blocks in their stream, by source of memory, size and kind
 * of stream. A provider may do tiny work at once, or move large work to a stream of its own.
 */
final class OrderTable {
  /** How long wrongly unordered work gets to overtake the work behind a gate. */
  static final Duration HEAD_START = Duration.ofNanos(300_000);

  /** How many of the first bytes of each side are restored behind the gate. */
  private static final long SAVED = RuleContext.SIZE;

  private static final long TINY = 4;
  private static final long LARGE = (1 << 20) + 16;
  private static final long HUGE = (1 << 24) + 16;

  private final RuleContext on;
  private final WorkChecker checker;
  private final Map<StreamSource, StreamSource.Opened> streams = new LinkedHashMap<>();
  private final long size;
  private final TestRegion plain;
  private final TestRegion savedSrc;
  private final TestRegion savedDst;

  private OrderTable(RuleContext on, long size, List<StreamSource> kindsOfStream) {
    this.on = on;
    this.size = size;
    checker = new WorkChecker(on);
    kindsOfStream.forEach(kind -> streams.put(kind, kind.open(on)));
    plain = on.allocate(DEVICE, Math.max(size, SAVED));
    savedSrc = on.allocate(DEVICE, SAVED);
    savedDst = on.allocate(DEVICE, SAVED);
  }

  static void check(RuleContext on) {
    BlockCopies.warmUp(on);
    // A copy of pageable memory may wait for the stream.
    List<MemorySource> sources =
        Stream.concat(MemorySource.copyable(on).stream(), MemorySource.unevenlyPinned(on).stream())
            .filter(each -> each.info() != AddressInfo.HOST)
            .toList();
    new OrderTable(on, RuleContext.SIZE, StreamSource.all(on)).checkEach(sources);
    if (on.triesEveryCase()) {
      List<StreamSource> plainStream = List.of(StreamSource.PLAIN);
      new OrderTable(on, TINY, plainStream).checkEach(sources);
      new OrderTable(on, LARGE, plainStream).checkEach(sources);
      new OrderTable(on, HUGE, plainStream)
          .checkEach(
              on.kinds().stream()
                  .filter(kind -> kind == DEVICE || kind == PINNED)
                  .map(kind -> MemorySource.own(on, kind))
                  .toList());
    }
  }

  private void checkEach(List<MemorySource> sources) {
    for (MemorySource source : sources) {
      on.inCase(
          size + " bytes of " + source, cell -> checkBothWays(source.allocate(cell, plain.size())));
    }
  }

  private void checkBothWays(TestRegion region) {
    for (Work work : Work.values()) {
      if (work != Work.FILL || region.info().deviceIndex() == on.index()) {
        checkOnEachStream(work, plain, region);
      }
      if (work != Work.FILL) {
        checkOnEachStream(work, region, plain);
      }
    }
  }

  private void checkOnEachStream(Work work, TestRegion src, TestRegion dst) {
    Shape shape = WorkTable.shape(work, 0, 0, size);
    // A driver may wait for the whole device the first time, to load a kernel or map a peer.
    if (checker.check(work, src, dst, shape)) {
      streams.forEach(
          (kind, opened) ->
              Expect.within("on " + kind, () -> runBehindGate(work, src, dst, shape, opened)));
    }
  }

  /**
   * Both sides get their first bytes from copies behind a gate. Work that reads too early finds the
   * wrong ones, and work that writes too early is overwritten.
   */
  private void runBehindGate(
      Work work, TestRegion src, TestRegion dst, Shape shape, StreamSource.Opened opened) {
    WorkChecker.Prepared prepared = checker.prepare(work, src, dst, shape);
    long earlier = opened.follows();
    on.copy(earlier, src.slice(0, SAVED), savedSrc);
    on.copy(earlier, dst.slice(0, SAVED), savedDst);
    on.copy(earlier, savedDst, src);
    on.sync(earlier);
    Runnable open = on.hold(earlier);
    try {
      on.copy(earlier, savedSrc, src);
      on.copy(earlier, savedDst, dst);
      prepared.queue(opened.stream(), CallingContext.PLAIN);
      on.streams().flush(opened.stream());
      Expect.pause(HEAD_START);
    } finally {
      open.run();
      on.sync(earlier);
      on.sync(opened.stream());
    }
    prepared.verify();
  }
}
