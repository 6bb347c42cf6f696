package io.accelerator.cuda.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeScheduler;
import io.accelerator.fakegpu.FakeScheduler.Mark;
import io.accelerator.fakegpu.FakeScheduler.Queue;
import io.accelerator.fakegpu.RawPointers;
import io.accelerator.spi.HostMemory;
import java.util.List;

/** Work that touches memory. Addresses are checked when it is queued, and again when it runs. */
final class FakeCopies {
  /** Up to here a pageable source is read during the call, which then returns. */
  private static final int SMALL_UPLOAD = 64 << 10;

  /** Up to here so is a pinned source, if the stream is idle. The legacy stream is ignored. */
  private static final int SMALL_PINNED_UPLOAD = 24 << 10;

  private final FakeAddressSpace space;
  private final FakeStreams streams;
  private final FakeScheduler work;

  FakeCopies(FakeAddressSpace space, FakeStreams streams, FakeScheduler work) {
    this.space = space;
    this.streams = streams;
    this.work = work;
  }

  void cuMemcpyAsync(long dst, long src, long size, long stream) {
    Queue queue = streams.queue(stream);
    int device = queue.device;
    space.resolve(dst, size, device);
    space.admit(dst, size);
    if (isOnDevice(dst) && isReadAtOnce(queue, src, size)) {
      byte[] staged = new byte[(int) size];
      RawPointers.at(space.resolve(src, size, device), staged.length).get(staged);
      queue.add(() -> RawPointers.at(space.resolve(dst, size, device), staged.length).put(staged));
    } else {
      copy(queue, new Rows(src, size, device), new Rows(dst, size, device), size, 1);
    }
  }

  private boolean isReadAtOnce(Queue queue, long src, long size) {
    if (space.at(src) == null) {
      return size <= SMALL_UPLOAD;
    }
    // Only a blocking stream can show it, and asking would run the other streams' work.
    return queue.blocking
        && !isOnDevice(src)
        && size <= SMALL_PINNED_UPLOAD
        && queue.lastWork.getAsBoolean();
  }

  void cuMemcpyPeerAsync(long dst, long to, long src, long from, long size, long stream) {
    Rows source = new Rows(src, size, FakeDevices.ordinalOf(from));
    Rows target = new Rows(dst, size, FakeDevices.ordinalOf(to));
    copy(streams.queue(stream), source, target, size, 1);
  }

  void cuMemcpy2DAsync_v2(long copy, long stream) {
    Queue queue = streams.queue(stream);
    Rows src = side(copy, queue.device);
    Rows dst = side(copy + 56, queue.device);
    copy(queue, src, dst, RawPointers.getLong(copy + 112), RawPointers.getLong(copy + 120));
  }

  private record Rows(long address, long pitch, int device) {}

  private static Rows side(long at, int device) {
    int type = RawPointers.getInt(at + 16);
    long pitch = RawPointers.getLong(at + 48);
    FakeDriverError.unlessValid((type == 1 || type == 4) && pitch <= Integer.MAX_VALUE);
    FakeDriverError.unlessValid(RawPointers.getLong(at) == 0 && RawPointers.getLong(at + 8) == 0);
    return new Rows(RawPointers.getLong(at + (type == 1 ? 24 : 32)), pitch, device);
  }

  private long resolve(Rows side, long rowBytes, long rows) {
    FakeDriverError.unlessValid(side.pitch() >= rowBytes);
    return space.resolve(side.address(), (rows - 1) * side.pitch() + rowBytes, side.device());
  }

  private void copy(Queue queue, Rows src, Rows dst, long rowBytes, long rows) {
    for (Rows side : List.of(src, dst)) {
      resolve(side, rowBytes, rows);
      space.admit(side.address(), (rows - 1) * side.pitch() + rowBytes);
    }
    Mark done =
        queue.add(
            () -> {
              long from = resolve(src, rowBytes, rows);
              long to = resolve(dst, rowBytes, rows);
              for (long row = 0; row < rows; row++) {
                HostMemory.move(from + row * src.pitch(), to + row * dst.pitch(), rowBytes);
              }
            });
    if (space.at(src.address()) == null || space.at(dst.address()) == null) {
      work.await(done);
    }
  }

  private boolean isOnDevice(long address) {
    FakeAllocation region = space.at(address);
    return region != null && !region.onHost;
  }

  void cuMemsetD8Async(long dst, byte value, long size, long stream) {
    Queue queue = streams.queue(stream);
    FakeDriverError.ifNull(space.at(dst), FakeDriverError.INVALID_VALUE);
    space.resolve(dst, size, queue.device);
    queue.add(() -> HostMemory.fill(space.resolve(dst, size, queue.device), size, value));
  }

  void cuStreamWaitValue32_v2(long stream, long address, int value, int flags) {
    FakeAllocation word = FakeDriverError.ifNull(space.at(address), FakeDriverError.INVALID_VALUE);
    FakeDriverError.unlessValid(flags == 0 && word.onHost);
    streams
        .queue(stream)
        .add(() -> space.at(address) == null || RawPointers.getInt(address) - value >= 0, () -> {});
  }
}
