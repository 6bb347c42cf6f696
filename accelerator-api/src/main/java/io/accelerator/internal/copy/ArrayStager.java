package io.accelerator.internal.copy;

import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.model.AddressInfo;
import java.util.ArrayList;
import java.util.concurrent.Semaphore;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies arrays, {@code ByteBuffer}s and files to and from one device, through a bounded pool of
 * pinned {@link DoubleBuffer}s. One thread's {@code memcpy} is slower than the bus, so a large copy
 * uses helper threads while double buffers are free.
 */
public final class ArrayStager {
  private static final long LARGEST_CHUNK = 2 << 20;
  private static final long SMALLEST_PIECE = 128 << 10;

  /** A shorter copy is nearly over by the time a helper has woken. */
  private static final long SMALLEST_PARALLEL = 2 << 20;

  private static final long BYTES_PER_THREAD = 512 << 10;

  // The threads of a SharedUpload. Their start costs less, since they make no driver call.
  private static final long BYTES_PER_SHARER = 384 << 10;
  private static final int MAX_SHARING = 4;

  /**
   * Each piece costs the device some microseconds, so there are only enough to overlap its work
   * with the CPU's.
   */
  private static final int PIECES_SERIAL = 4;

  private static final int PIECES_PARALLEL = 16;

  /**
   * From this size on, each piece of a download fills both chunks of a double buffer. With AVX-512,
   * JDK 22 and later copy a piece that large with stores that bypass the caches, which is twice as
   * fast. The other threads keep the bus busy meanwhile.
   */
  private static final long UNSPLIT_DOWNLOAD_FROM = 128 << 20;

  private final DeviceState device;
  private final long chunkSize;
  private final int maxThreads;
  private final Semaphore bufferPermits;

  /** It has room for every open buffer, so that a full heap cannot lose one that is given back. */
  private final ArrayList<DoubleBuffer> idle = new ArrayList<>();

  private int opened;

  public ArrayStager(DeviceState device, long memoryLimit, int maxThreads) {
    this.device = device;
    this.chunkSize = Math.min(LARGEST_CHUNK, memoryLimit / 2);
    int buffers = (int) (memoryLimit / (2 * chunkSize));
    this.maxThreads = Math.min(maxThreads, buffers);
    this.bufferPermits = new Semaphore(buffers);
  }

  void upload(HostData src, long dst, AddressInfo to) {
    long size = src.size();
    int sharing = (int) Math.min(Math.min(maxThreads, MAX_SHARING), size / BYTES_PER_SHARER);
    if (sharing > 1 && size <= 2 * chunkSize) {
      acquireAndWork(buffer -> buffer.uploadShared(src, dst, to, sharing - 1));
    } else {
      run(src, pieceSize(size), (buffer, pieces) -> buffer.upload(pieces, src, dst, to));
    }
  }

  void download(long src, AddressInfo from, DownloadTarget dst) {
    if (dst.size() >= UNSPLIT_DOWNLOAD_FROM && maxThreads > 1) {
      run(dst, 2 * chunkSize, (buffer, pieces) -> buffer.downloadUnsplit(pieces, src, from, dst));
    } else {
      run(dst, pieceSize(dst.size()), (buffer, pieces) -> buffer.download(pieces, src, from, dst));
    }
  }

  private long pieceSize(long size) {
    long share = size / (size < SMALLEST_PARALLEL ? PIECES_SERIAL : PIECES_PARALLEL);
    return Math.min(chunkSize, Math.max(SMALLEST_PIECE, share & -SMALLEST_PIECE));
  }

  private void run(
      DownloadTarget hostSide, long pieceSize, BiConsumer<DoubleBuffer, PieceCursor> work) {
    long size = hostSide.size();
    int threads =
        size < SMALLEST_PARALLEL ? 1 : (int) Math.min(maxThreads, size / BYTES_PER_THREAD);
    PieceCursor pieces = new PieceCursor(size, pieceSize);
    Consumer<DoubleBuffer> copyPieces = buffer -> work.accept(buffer, pieces);
    if (threads == 1) {
      acquireAndWork(copyPieces);
      return;
    }
    ParallelCopy parallel =
        new ParallelCopy(
            device.checked().workers(),
            pieces,
            () -> hostSide.admitsHelper() && bufferPermits.tryAcquire(),
            () -> workOnBuffer(copyPieces));
    bufferPermits.acquireUninterruptibly();
    parallel.run(threads - 1);
  }

  private void acquireAndWork(Consumer<DoubleBuffer> work) {
    bufferPermits.acquireUninterruptibly();
    workOnBuffer(work);
  }

  /** Does the work on a double buffer, and releases the permit that the caller acquired. */
  private void workOnBuffer(Consumer<DoubleBuffer> work) {
    try {
      DoubleBuffer buffer = takeIdle();
      if (buffer == null) {
        buffer = open();
      }
      boolean failed = true;
      try {
        buffer.awaitEarlierUse();
        work.accept(buffer);
        failed = false;
      } finally {
        giveBack(buffer, failed);
      }
    } finally {
      bufferPermits.release();
    }
  }

  private synchronized @Nullable DoubleBuffer takeIdle() {
    return idle.isEmpty() ? null : idle.remove(idle.size() - 1);
  }

  private DoubleBuffer open() {
    synchronized (this) {
      idle.ensureCapacity(++opened);
    }
    return DoubleBuffer.open(device, chunkSize);
  }

  private void giveBack(DoubleBuffer buffer, boolean failed) {
    try {
      buffer.reset(failed);
    } finally {
      synchronized (this) {
        idle.add(buffer);
      }
    }
  }

  public void close() {
    for (DoubleBuffer buffer = takeIdle(); buffer != null; buffer = takeIdle()) {
      Cleanup.releaseOrWarn("staging memory", buffer::close);
    }
  }
}
