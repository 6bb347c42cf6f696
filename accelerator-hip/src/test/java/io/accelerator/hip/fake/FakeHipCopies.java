package io.accelerator.hip.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.FakeScheduler;
import io.accelerator.fakegpu.FakeScheduler.Mark;
import io.accelerator.fakegpu.FakeScheduler.Queue;
import io.accelerator.fakegpu.RawPointers;
import io.accelerator.spi.HostMemory;

/** Work that touches memory. A range is whatever its first byte is. */
final class FakeHipCopies {
  private static final int DEFAULT_KIND = 4;
  private static final int INVALID_PITCH = 12;
  private static final int INVALID_DIRECTION = 21;

  /** Up to here a pageable source is read during the call, ahead of the stream's earlier work. */
  private static final int STAGED_UPLOAD = 1 << 20;

  /** One side of a copy. Its region is null if the memory is pageable. */
  private record Rows(FakeAllocation region, long address, long pitch) {
    boolean onDevice() {
      return region != null && !region.onHost;
    }
  }

  private final FakeHipStreams streams;
  private final FakeMemory memory;
  private final FakeScheduler work;

  FakeHipCopies(FakeHipStreams streams, FakeMemory memory, FakeScheduler work) {
    this.streams = streams;
    this.memory = memory;
    this.work = work;
  }

  private Rows side(long address, long pitch, long width, long rows) {
    FakeDriverError.unlessValid(address != 0);
    FakeDriverError.unless(pitch >= width, INVALID_PITCH);
    FakeAllocation region = memory.at(address);
    if (region == null) {
      RuntimeCrash.unless(address < FakeMemory.DEVICE_ADDRESSES, "a copy of freed device memory");
    } else {
      FakeDriverError.unlessValid(
          (rows - 1) * pitch + width <= region.size - (address - region.base));
    }
    return new Rows(region, address, pitch);
  }

  /**
   * Returns where the first byte really is. It faults if the memory was freed meanwhile. A queued
   * command holds a reference to a registration, so unregistering does not affect it.
   */
  private long resolve(Rows side) {
    FakeAllocation region = side.region();
    if (region == null || region.kind == FakeAllocation.Kind.REGISTERED) {
      return side.address();
    }
    FakeDriverError.unlessValid(region.equals(memory.regions.get(region.base)));
    return region.storage() + (side.address() - region.base);
  }

  void hipMemcpyAsync(long dst, long src, long size, int kind, long stream) {
    hipMemcpy2DAsync(dst, size, src, size, size, 1, kind, stream);
  }

  void hipMemcpy2DAsync(
      long dst, long dstPitch, long src, long srcPitch, long width, long rows, int kind, long on) {
    Queue stream = streams.forWork(on);
    if (stream == null || width == 0 || rows == 0) {
      return;
    }
    FakeDriverError.unless(kind >= 0 && kind <= DEFAULT_KIND, INVALID_DIRECTION);
    Rows from = side(src, srcPitch, width, rows);
    Rows to = side(dst, dstPitch, width, rows);
    if (from.region() == null && to.onDevice() && width * rows <= STAGED_UPLOAD) {
      stageUpload(stream, from, to, (int) width, (int) rows);
      return;
    }
    Mark done =
        queue(
            stream,
            runnerOf(stream, from, to),
            () -> {
              long source = resolve(from);
              long target = resolve(to);
              for (long row = 0; row < rows; row++) {
                HostMemory.move(source + row * srcPitch, target + row * dstPitch, width);
              }
            });
    if (from.region() == null
        || to.region() == null
        || (!from.onDevice() && !to.onDevice() && from.region().ordinal == to.region().ordinal)) {
      work.await(done);
    }
  }

  private void stageUpload(Queue stream, Rows from, Rows to, int width, int rows) {
    byte[] staged = new byte[width * rows];
    for (int row = 0; row < rows; row++) {
      RawPointers.at(from.address() + row * from.pitch(), width).get(staged, row * width, width);
    }
    queue(
        stream,
        to.region().ordinal,
        () -> {
          for (int row = 0; row < rows; row++) {
            RawPointers.at(resolve(to) + row * to.pitch(), width).put(staged, row * width, width);
          }
        });
  }

  /** Returns the device that makes a copy, which follows the memory unless two devices own it. */
  private static int runnerOf(Queue stream, Rows from, Rows to) {
    if (from.region() == null || to.region() == null) {
      FakeAllocation known = from.region() == null ? to.region() : from.region();
      return known == null ? stream.device : known.ordinal;
    }
    int source = from.region().ordinal;
    int target = to.region().ordinal;
    if (source == target || (source != stream.device && !to.onDevice())) {
      return source;
    }
    return target != stream.device && !from.onDevice() ? target : stream.device;
  }

  /** Another device makes the copy on its default stream, for which this stream then waits. */
  private Mark queue(Queue stream, int device, Runnable copy) {
    return device == stream.device
        ? stream.add(copy)
        : stream.add(streams.defaultOf(device).add(stream.add(() -> {}), copy), () -> {});
  }

  void hipMemsetAsync(long dst, int value, long size, long on) {
    Queue stream = streams.forWork(on);
    if (stream != null && size != 0) {
      FakeDriverError.ifNull(memory.at(dst), FakeDriverError.INVALID_VALUE);
      Rows to = side(dst, size, size, 1);
      stream.add(() -> HostMemory.fill(resolve(to), size, (byte) value));
    }
  }

  /** It has only "greater or equal", on host memory. */
  void hipStreamWaitValue32(long on, long address, int value, int flags, int mask) {
    Queue stream = streams.checkedIn6(on, FakeHipStreams.CONTEXT_IS_DESTROYED);
    FakeAllocation word = FakeDriverError.ifNull(memory.at(address), FakeDriverError.INVALID_VALUE);
    FakeDriverError.unlessValid(flags == 0 && word.onHost);
    stream.add(
        () -> memory.at(address) == null || (RawPointers.getInt(address) & mask) >= value,
        () -> {});
  }
}
