package io.accelerator.sim.internal.device;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.StreamOption;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.SimErrors;
import io.accelerator.sim.internal.hazard.HazardDetector;
import io.accelerator.sim.internal.hazard.Ranges;
import io.accelerator.sim.internal.hazard.Timeline.Point;
import io.accelerator.sim.internal.memory.CheckedRange;
import io.accelerator.sim.internal.queue.SimStream;
import io.accelerator.sim.internal.queue.SimStreamTable;
import io.accelerator.sim.internal.queue.StalledStreams;
import io.accelerator.sim.internal.queue.StreamOperation;
import io.accelerator.spi.Streams;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One device's stream calls. It validates copies and fills, and queues them. */
final class SimStreams implements Streams {
  private final SimDeviceState device;
  private final SimStreamTable streamTable;
  private final @Nullable HazardDetector hazards;
  private final AtomicInteger copiesToFail = new AtomicInteger();

  SimStreams(SimDeviceState device, SimStreamTable streamTable) {
    this.device = device;
    this.streamTable = streamTable;
    hazards = HazardDetector.of(device);
  }

  @Override
  public long createStream(Set<StreamOption> options) {
    return streamTable.create(options.contains(StreamOption.ORDER_AFTER_DEFAULT));
  }

  @Override
  public void destroyStream(long stream) {
    streamTable.destroy(stream);
  }

  @Override
  public void memCopyAsync(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long size) {
    copy(stream, new Rows(src, size, size, 1), from, new Rows(dst, size, size, 1), to);
  }

  @Override
  public boolean tryCopyRows(
      long stream,
      long src,
      AddressInfo from,
      long srcPitch,
      long dst,
      AddressInfo to,
      long dstPitch,
      long rowBytes,
      long rows) {
    if (!device.config().fillAndRows()) {
      return false;
    }
    Rows source = new Rows(src, srcPitch, rowBytes, rows);
    copy(stream, source, from, new Rows(dst, dstPitch, rowBytes, rows), to);
    return true;
  }

  @Override
  public boolean tryCopyBlocks(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long[] pieces, int count) {
    if (!device.config().fillAndRows()) {
      return false;
    }
    SimStream queue = liveStream(stream);
    long[] kept = Arrays.copyOf(pieces, 3 * count);
    long srcExtent = 0;
    long dstExtent = 0;
    for (int i = 0; i < kept.length; i += 3) {
      srcExtent = Math.max(srcExtent, kept[i] + kept[i + 2]);
      dstExtent = Math.max(dstExtent, kept[i + 1] + kept[i + 2]);
    }
    CheckedRange source = CheckedRange.toRead(device, src, from, srcExtent);
    CheckedRange target = CheckedRange.toWrite(device, dst, to, dstExtent);
    queueCopy(
        queue,
        from,
        to,
        () -> blocks(src, kept, 0),
        () -> blocks(dst, kept, 1),
        () -> {
          for (int i = 0; i < kept.length; i += 3) {
            source.plus(kept[i]).copyTo(target.plus(kept[i + 1]), kept[i + 2]);
          }
        });
    return true;
  }

  @Override
  public boolean tryFill(long stream, long dst, AddressInfo to, long size, byte value) {
    SimStream queue = liveStream(stream);
    if (!device.config().fillAndRows() || !to.isDevice()) {
      return false;
    }
    if (to.deviceIndex() != device.index()) {
      throw SimErrors.invalid("A stream of " + device + " cannot fill memory that is " + to + ".");
    }
    CheckedRange target = CheckedRange.toWrite(device, dst, to, size);
    if (hazards != null) {
      hazards.fill(queue.timeline(), Ranges.of(dst, size));
    }
    queue.add(StreamOperation.work(() -> target.fill(size, value)));
    return true;
  }

  @Override
  public boolean queryStream(long stream) {
    StalledStreams.resumeAll();
    SimStream queue = streamTable.get(stream);
    Point end = hazards == null ? null : hazards.end(queue.timeline());
    boolean done = queue.tail().isDone();
    device.requireAlive();
    if (done && hazards != null) {
      hazards.awaited(end);
    }
    return done;
  }

  @Override
  public void syncStream(long stream) {
    SimStream queue = streamTable.get(stream);
    Point end = hazards == null ? null : hazards.end(queue.timeline());
    streamTable.await(queue.tail());
    if (hazards != null) {
      hazards.awaited(end);
    }
  }

  @Override
  public void flush(long stream) {
    liveStream(stream);
  }

  void failNextCopies(int count) {
    copiesToFail.set(count);
  }

  private SimStream liveStream(long stream) {
    device.requireAlive();
    return streamTable.get(stream);
  }

  private void copy(long stream, Rows src, AddressInfo from, Rows dst, AddressInfo to) {
    SimStream queue = liveStream(stream);
    CheckedRange source = CheckedRange.toRead(device, src.address(), from, src.extent());
    CheckedRange target = CheckedRange.toWrite(device, dst.address(), to, dst.extent());
    if (src.overlaps(dst)) {
      throw SimErrors.invalid(
          "Cannot copy the %s to %s: the two overlap."
              .formatted(
                  SimErrors.range(src.address(), src.extent()), SimErrors.hex(dst.address())));
    }
    queueCopy(
        queue,
        from,
        to,
        src::ranges,
        dst::ranges,
        () -> {
          for (long row = 0; row < src.count(); row++) {
            source.plus(row * src.pitch()).copyTo(target.plus(row * dst.pitch()), src.bytes());
          }
        });
  }

  private void queueCopy(
      SimStream queue,
      AddressInfo from,
      AddressInfo to,
      Supplier<Ranges> read,
      Supplier<Ranges> written,
      Runnable copy) {
    if (copiesToFail.getAndUpdate(count -> Math.max(0, count - 1)) > 0) {
      throw new AcceleratorException(
          Kind.DRIVER, "Cannot copy on simulated " + device + ": a test asked for this failure.");
    }
    if (hazards != null) {
      hazards.copy(queue.timeline(), read.get(), written.get());
    }
    StreamOperation operation = StreamOperation.work(copy);
    queue.add(operation);
    boolean mayWait =
        from == AddressInfo.HOST || to == AddressInfo.HOST || !(from.isDevice() || to.isDevice());
    if (mayWait && device.config().blocking()) {
      streamTable.await(operation.done());
    }
  }

  /** Returns the ranges of one side of the pieces: 0 for the source, 1 for the destination. */
  private static Ranges blocks(long address, long[] pieces, int side) {
    Ranges ranges = new Ranges();
    for (int i = 0; i < pieces.length; i += 3) {
      ranges.add(address + pieces[i + side], pieces[i + 2]);
    }
    return ranges;
  }

  /**
   * The source or destination of a copy: {@code count} rows of {@code bytes}, {@code pitch} apart.
   */
  private record Rows(long address, long pitch, long bytes, long count) {
    Rows {
      SimErrors.requirePositive(bytes);
      if (count < 1 || pitch < bytes || count - 1 > (Long.MAX_VALUE - bytes) / pitch) {
        throw SimErrors.invalid(
            "Cannot copy " + count + " rows of " + bytes + " bytes at a pitch of " + pitch + ".");
      }
    }

    long extent() {
      return (count - 1) * pitch + bytes;
    }

    Ranges ranges() {
      Ranges ranges = new Ranges();
      for (long row = 0; row < count; row++) {
        ranges.add(address + row * pitch, bytes);
      }
      return ranges;
    }

    /** Rows may interleave without sharing a byte, so both sides are walked in address order. */
    boolean overlaps(Rows other) {
      for (long mine = 0, theirs = 0; mine < count && theirs < other.count; ) {
        long gap = (other.address + theirs * other.pitch) - (address + mine * pitch);
        if (gap >= bytes) {
          mine++;
        } else if (-gap >= bytes) {
          theirs++;
        } else {
          return true;
        }
      }
      return false;
    }
  }
}
