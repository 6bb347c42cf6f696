package io.accelerator.tck.internal.rules.history;

import io.accelerator.model.MemoryKind;
import io.accelerator.tck.internal.harness.BlockCopies;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.TestRegion;
import io.accelerator.tck.internal.rules.history.Cells.Cell;
import io.accelerator.tck.internal.rules.history.HappensBefore.Point;
import io.accelerator.tck.internal.rules.history.StreamSlots.Slot;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** Queues a piece of work in each of the ways that the SPI has, none of which may block. */
final class QueuedWork {
  private final RuleContext on;
  private final Callers callers;
  private final Cells cells;
  private final HappensBefore order;

  QueuedWork(RuleContext on, Callers callers, Cells cells, HappensBefore order) {
    this.order = order;
    this.on = on;
    this.callers = callers;
    this.cells = cells;
  }

  /**
   * Queues work on a stream.
   *
   * @param nextPoint closes a gate if the step has one, and returns the point of the work behind it
   */
  void queue(Step<?> step, Slot stream, Point before, Supplier<Point> nextPoint) {
    SplittableRandom choices = step.choices();
    int way = choices.nextInt(8);
    Cell src = cells.source(before, choices);
    if (way == 0 && stream.device.device().orderedMemory().isPresent()) {
      copyThroughPool(step, stream, src, nextPoint, choices);
      return;
    }
    Point work = nextPoint.get();
    boolean ownMemory = stream.device.index() == on.index();
    if (way <= 2 && ownMemory && fill(step, stream, work, (byte) (0x10 + choices.nextInt(2)))) {
      return;
    }
    Cell dst = cells.destination(work, src, choices);
    boolean queued =
        (way == 3 && copyRows(step, stream, src, dst))
            || (way == 4 && copyBlocks(step, stream, src, dst));
    if (!queued) {
      copy(step, stream, src + " to " + dst, src.region, dst.region);
    }
    cells.copied(work, src, dst);
  }

  /** The pool memory holds its bytes across any gate, so it must not be given out meanwhile. */
  private void copyThroughPool(
      Step<?> step, Slot stream, Cell src, Supplier<Point> nextPoint, SplittableRandom choices) {
    RuleContext device = stream.device;
    long handle = stream.handle(step);
    boolean elsewhere = !order.hasClosedGate() && choices.nextBoolean();
    long address =
        callers.get(
            step.thread(),
            "pooled = memAllocStream(" + (elsewhere ? "a new stream" : stream.name(step)) + ")",
            () ->
                elsewhere
                    ? allocateOnNewStream(device)
                    : device.orderedMemory().memAllocStream(handle, Cells.SIZE));
    TestRegion pooled = new TestRegion(address, Cells.SIZE, device.infoOf(MemoryKind.POOL));
    copy(step, stream, src + " to pooled", src.region, pooled);
    Point work = nextPoint.get();
    Cell dst = cells.destination(work, src, choices);
    copy(step, stream, "pooled to " + dst, pooled, dst.region);
    cells.copied(work, src, dst);
    callers.run(
        step.thread(),
        "memReleaseStream(" + stream.name(step) + ", pooled)",
        () -> device.orderedMemory().memReleaseStream(handle, address, Cells.SIZE));
  }

  private static long allocateOnNewStream(RuleContext device) {
    long stream = device.newStream();
    long address = device.orderedMemory().memAllocStream(stream, Cells.SIZE);
    device.sync(stream);
    return address;
  }

  private void copy(Step<?> step, Slot stream, String what, TestRegion src, TestRegion dst) {
    callers.run(
        step.thread(),
        "memCopyAsync(" + stream.name(step) + ", " + what + ")",
        () -> stream.device.copy(stream.handle(step), src, dst));
  }

  private boolean fill(Step<?> step, Slot stream, Point work, byte value) {
    Cell cell = cells.fillTarget(work);
    TestRegion dst = cell.region;
    boolean queued =
        callers.get(
            step.thread(),
            "tryFill(" + stream.name(step) + ", " + cell + ", " + value + ")",
            () ->
                on.streams()
                    .tryFill(stream.handle(step), dst.address(), dst.info(), dst.size(), value));
    if (queued) {
      cells.written(work, cell, value);
    }
    return queued;
  }

  private boolean copyBlocks(Step<?> step, Slot stream, Cell from, Cell to) {
    int half = Cells.SIZE / 2;
    long[] pieces = {0, half, half, half, 0, half};
    return callers.get(
        step.thread(),
        "tryCopyBlocks(" + stream.name(step) + ", " + from + " to " + to + ")",
        () ->
            BlockCopies.queue(stream.device, stream.handle(step), from.region, to.region, pieces));
  }

  private boolean copyRows(Step<?> step, Slot stream, Cell from, Cell to) {
    int row = Cells.SIZE / 2;
    TestRegion src = from.region;
    TestRegion dst = to.region;
    return callers.get(
        step.thread(),
        "tryCopyRows(" + stream.name(step) + ", " + from + " to " + to + ")",
        () ->
            stream
                .device
                .streams()
                .tryCopyRows(
                    stream.handle(step),
                    src.address(),
                    src.info(),
                    row,
                    dst.address(),
                    dst.info(),
                    row,
                    row,
                    2));
  }
}
