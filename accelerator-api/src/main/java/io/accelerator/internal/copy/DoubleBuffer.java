package io.accelerator.internal.copy;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.device.StreamCalls;
import io.accelerator.internal.host.NativeMemory;
import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.internal.stream.StreamWaiter;
import io.accelerator.internal.util.Log;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Capability;
import io.accelerator.model.MemoryKind;

/**
 * One thread's staging memory: a stream and two chunks, so that the CPU works on one chunk while
 * the device works on the other. The chunks are taken as a pair, since two threads that held one
 * each could deadlock.
 */
final class DoubleBuffer {
  private static final long SMALLEST_PREFETCH = 64 << 10;

  /** What the CPU can write while the device reads an upload's last piece. */
  private static final long LARGEST_PREFETCH = 128 << 10;

  private final CheckedDevice checked;
  private final StreamCalls calls;
  private final StreamWaiter waiter;
  private final StreamState stream;
  private final long chunkSize;
  private final long base;
  private final AddressInfo memory;

  /** The markers behind each chunk's copy, where {@link #marked} says that there is one. */
  private final long[] markers = new long[2];

  private final boolean[] marked = new boolean[2];

  /** The chunk that the next upload starts in. */
  private int firstChunk;

  /** Whether a failed copy may still be using the chunks. */
  private boolean mayBeInUse;

  private DoubleBuffer(StreamState stream, long chunkSize, long base, AddressInfo memory) {
    this.checked = stream.device();
    this.calls = checked.calls();
    this.waiter = stream.waiter();
    this.stream = stream;
    this.chunkSize = chunkSize;
    this.base = base;
    this.memory = memory;
  }

  static DoubleBuffer open(DeviceState device, long chunkSize) {
    StreamState stream = device.streams().createForBlockingCalls();
    try {
      long pinned = tryPin(device.checked(), 2 * chunkSize);
      if (pinned != 0) {
        return new DoubleBuffer(stream, chunkSize, pinned, AddressInfo.PINNED);
      }
      long pageable = NativeMemory.allocate(2 * chunkSize);
      device.checked().counters().internalBytes.add(2 * chunkSize);
      return new DoubleBuffer(stream, chunkSize, pageable, AddressInfo.HOST);
    } catch (RuntimeException | Error e) {
      Cleanup.releaseOrWarn(stream, stream::closeAndWait);
      throw e;
    }
  }

  private static long tryPin(CheckedDevice checked, long size) {
    try {
      boolean canPin = checked.facets().has(Capability.PINNED_MEMORY);
      return canPin ? checked.allocateInternal(MemoryKind.PINNED, size) : 0;
    } catch (AcceleratorException e) {
      if (e.kind() == Kind.DEVICE_LOST) {
        throw e;
      }
      Log.debug("Staging through unpinned memory, which is slower: " + e.getMessage());
      return 0;
    }
  }

  /** Must be called before each use. */
  void awaitEarlierUse() {
    if (mayBeInUse) {
      stream.synchronize();
      mayBeInUse = false;
    }
  }

  /** Packs pieces into a chunk until it is full, since a marker costs as much as a small copy. */
  void upload(PieceCursor pieces, HostData src, long dst, AddressInfo to) {
    int chunk = firstChunk;
    long used = 0;
    for (long at = pieces.claim(); at >= 0; at = pieces.claim()) {
      long length = pieces.lengthAt(at);
      if (used + length > chunkSize) {
        markChunk(chunk);
        chunk ^= 1;
        used = 0;
        awaitChunk(chunk);
      }
      src.read(at, address(chunk) + used, length);
      calls.copy(stream.handle(), address(chunk) + used, memory, dst + at, to, length);
      used += length;
    }
    if (used == src.size() && used >= SMALLEST_PREFETCH) {
      prefetchForNextUpload(chunk ^ 1, Math.min(used, LARGEST_PREFETCH));
    }
    stream.synchronize();
  }

  /**
   * The first write to a cache line that the device has read is slow, and takes about half of a 128
   * KiB upload. So those writes are made in the idle chunk, while the device reads the other.
   */
  private void prefetchForNextUpload(int idleChunk, long bytes) {
    NativeMemory.fill(address(idleChunk), bytes, (byte) 0);
    firstChunk = idleChunk;
  }

  /** Uploads what fits in both chunks together, with helper threads that share this buffer. */
  void uploadShared(HostData src, long dst, AddressInfo to, int helpers) {
    SharedUpload.Sender sender =
        (at, length) -> calls.copy(stream.handle(), base + at, memory, dst + at, to, length);
    new SharedUpload(src, base, sender).run(checked.workers(), helpers);
    stream.synchronize();
  }

  void download(PieceCursor pieces, long src, AddressInfo from, DownloadTarget dst) {
    int chunk = 0;
    long arriving = -1;
    for (long at = pieces.claim(); at >= 0; at = pieces.claim(), chunk ^= 1) {
      calls.copy(stream.handle(), src + at, from, address(chunk), memory, pieces.lengthAt(at));
      if (pieces.anyLeft()) {
        markChunk(chunk);
      }
      if (arriving >= 0) {
        awaitChunk(chunk ^ 1);
        dst.write(address(chunk ^ 1), arriving, pieces.lengthAt(arriving));
      }
      arriving = at;
    }
    if (arriving >= 0) {
      stream.synchronize();
      dst.write(address(chunk ^ 1), arriving, pieces.lengthAt(arriving));
    }
  }

  /**
   * Downloads pieces as large as both chunks together, so the CPU and the device do not overlap.
   */
  void downloadUnsplit(PieceCursor pieces, long src, AddressInfo from, DownloadTarget dst) {
    for (long at = pieces.claim(); at >= 0; at = pieces.claim()) {
      calls.copy(stream.handle(), src + at, from, base, memory, pieces.lengthAt(at));
      stream.synchronize();
      dst.write(base, at, pieces.lengthAt(at));
    }
  }

  /**
   * Prepares this buffer for its next user. After a failure, it waits for copies that may still be
   * in flight.
   */
  void reset(boolean failed) {
    if (failed) {
      mayBeInUse = true; // It stays so if the wait throws.
      mayBeInUse = !stream.awaitAfterFailure();
    }
    releaseMarker(0);
    releaseMarker(1);
  }

  private long address(int chunk) {
    return base + chunk * chunkSize;
  }

  private void markChunk(int chunk) {
    markers[chunk] = waiter.recordMarker(stream.handle());
    marked[chunk] = true;
  }

  private void awaitChunk(int chunk) {
    if (marked[chunk]) {
      calls.syncEvent(markers[chunk]);
      releaseMarker(chunk);
    }
  }

  private void releaseMarker(int chunk) {
    if (marked[chunk]) {
      marked[chunk] = false;
      waiter.releaseMarker(markers[chunk]);
    }
  }

  void close() {
    Cleanup.releaseOrWarn(stream, stream::closeAndWait);
    if (memory.kind() == MemoryKind.PINNED) {
      checked.freeInternal(MemoryKind.PINNED, base, 2 * chunkSize);
    } else {
      NativeMemory.free(base);
      checked.counters().internalBytes.add(-2 * chunkSize);
    }
  }
}
