package io.accelerator.internal.copy;

import io.accelerator.internal.device.StreamCalls;
import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.model.AddressInfo;
import java.util.function.LongConsumer;

/**
 * Queues copies and fills on a user's stream, which the caller has entered. If the stream's device
 * cannot reach the memory, it waits for the stream and makes a blocking call instead.
 */
public final class QueuedCopies {
  private final BlockingCopies blocking;

  public QueuedCopies(BlockingCopies blocking) {
    this.blocking = blocking;
  }

  public void copy(StreamState stream, BufferView src, BufferView dst) {
    copyRows(stream, src, src.size(), dst, src.size(), src.size(), 1);
  }

  public void copyRows(
      StreamState stream,
      BufferView src,
      long srcPitch,
      BufferView dst,
      long dstPitch,
      long rowBytes,
      long rows) {
    stream.requireSameAccelerator(src.owner());
    stream.requireSameAccelerator(dst.owner());
    src.enter();
    try {
      dst.enter();
      try {
        CopyBounds.requireRoom(rows == 1 ? rowBytes : 0, dst);
        long srcExtent = CopyBounds.rowsExtent("source", src, srcPitch, rowBytes, rows);
        long dstExtent = CopyBounds.rowsExtent("destination", dst, dstPitch, rowBytes, rows);
        stream.beginWork();
        if (srcExtent == 0) {
          return;
        }
        if (rows > 1 && srcPitch == rowBytes && dstPitch == rowBytes) {
          submit(stream, src, srcExtent, dst, srcExtent, srcExtent, 1, false);
        } else {
          boolean overlap = Memmove.overlap(src.address(), srcExtent, dst.address(), dstExtent);
          submit(stream, src, srcPitch, dst, dstPitch, rowBytes, rows, !overlap && rows > 1);
        }
      } finally {
        dst.leave();
      }
    } finally {
      src.leave();
    }
  }

  private void submit(
      StreamState stream,
      BufferView src,
      long srcPitch,
      BufferView dst,
      long dstPitch,
      long rowBytes,
      long rows,
      boolean driverMayTakeRows) {
    if (!src.isReachableFrom(stream) || !dst.isReachableFrom(stream)) {
      stream.synchronize();
      forEachRow(
          dst.address() - src.address(),
          dstPitch - srcPitch,
          rows,
          row ->
              blocking.move(
                  src,
                  src.address() + row * srcPitch,
                  dst,
                  dst.address() + row * dstPitch,
                  rowBytes));
      return;
    }
    src.prepareFor(stream);
    dst.prepareFor(stream);
    AddressInfo from = src.infoFor(stream);
    AddressInfo to = dst.infoFor(stream);
    long first = src.address();
    long target = dst.address();
    try {
      if (rows == 1) {
        Memmove.move(stream, first, from, target, to, rowBytes);
      } else if (!driverMayTakeRows
          || !stream
              .device()
              .calls()
              .tryCopyRows(
                  stream.handle(), first, from, srcPitch, target, to, dstPitch, rowBytes, rows)) {
        forEachRow(
            target - first,
            dstPitch - srcPitch,
            rows,
            row ->
                Memmove.move(
                    stream, first + row * srcPitch, from, target + row * dstPitch, to, rowBytes));
      }
    } finally {
      recordUse(stream, src, dst);
    }
    stream.device().calls().flush(stream.handle());
    Traffic.count(src, dst, rows * rowBytes);
  }

  /**
   * Visits rows in an order in which none is overwritten before it is read. Rows that move to a
   * lower address go first, in ascending order, then rows that move to a higher address, in
   * descending order. Rows never cross each other, so the two groups do not interfere.
   */
  private static void forEachRow(
      long firstShift, long shiftPerRow, long rows, LongConsumer moveRow) {
    for (long row = 0; row < rows; row++) {
      if (firstShift + row * shiftPerRow < 0) {
        moveRow.accept(row);
      }
    }
    for (long row = rows - 1; row >= 0; row--) {
      if (firstShift + row * shiftPerRow > 0) {
        moveRow.accept(row);
      }
    }
  }

  public void copyBlocks(
      StreamState stream, BufferView src, BlockLayout read, BufferView dst, BlockLayout written) {
    stream.requireSameAccelerator(src.owner());
    stream.requireSameAccelerator(dst.owner());
    src.enter();
    try {
      dst.enter();
      try {
        dst.requireWritable();
        CopyBounds.requireRoom(read.size(), written.size());
        BlockCopyPlan plan = BlockCopyPlan.of(read, written, src.address() - dst.address());
        stream.beginWork();
        if (plan.count() > 0) {
          submit(stream, src, dst, plan);
        }
      } finally {
        dst.leave();
      }
    } finally {
      src.leave();
    }
  }

  private void submit(StreamState stream, BufferView src, BufferView dst, BlockCopyPlan plan) {
    long[] pieces = plan.pieces();
    int count = plan.count();
    if (!src.isReachableFrom(stream) || !dst.isReachableFrom(stream)) {
      stream.synchronize();
      for (int i = 0; i < 3 * count; i += 3) {
        blocking.move(
            src, src.address() + pieces[i], dst, dst.address() + pieces[i + 1], pieces[i + 2]);
      }
      return;
    }
    src.prepareFor(stream);
    dst.prepareFor(stream);
    StreamCalls calls = stream.device().calls();
    AddressInfo from = src.infoFor(stream);
    AddressInfo to = dst.infoFor(stream);
    try {
      calls.copyBlocks(stream.handle(), src.address(), from, dst.address(), to, pieces, count);
    } finally {
      recordUse(stream, src, dst);
    }
    calls.flush(stream.handle());
    Traffic.count(src, dst, plan.size());
  }

  /** Must be called even after a failure, since the steps before it are queued. */
  private static void recordUse(StreamState stream, BufferView src, BufferView dst) {
    long submission = stream.submissions().countSubmission();
    src.recordUse(stream, submission);
    dst.recordUse(stream, submission);
  }

  public void fill(StreamState stream, BufferView dst, byte value) {
    stream.requireSameAccelerator(dst.owner());
    dst.enter();
    try {
      dst.requireWritable();
      stream.beginWork();
      if (dst.size() == 0) {
        return;
      }
      if (!dst.isReachableFrom(stream)) {
        stream.synchronize();
        blocking.fill(dst, value);
        return;
      }
      dst.prepareFor(stream);
      try {
        Memset.fill(stream, dst.address(), dst.infoFor(stream), dst.size(), value);
      } finally {
        dst.recordUse(stream, stream.submissions().countSubmission());
      }
      stream.device().calls().flush(stream.handle());
    } finally {
      dst.leave();
    }
  }

  /**
   * Marks a view as used by the work queued on the stream so far, such as another library's kernel.
   */
  public void keepAlive(StreamState stream, BufferView view) {
    stream.requireSameAccelerator(view.owner());
    view.enter();
    try {
      stream.device().health().requireAlive();
      view.prepareFor(stream);
      view.recordUse(stream, stream.submissions().countSubmission());
    } finally {
      view.leave();
    }
  }
}
