package io.accelerator.internal.copy;

import io.accelerator.internal.host.NativeMemory;
import io.accelerator.internal.host.WorkerPools;
import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.metrics.FlightEvents;
import io.accelerator.internal.metrics.TimedEvent;
import io.accelerator.internal.util.MemoryObserver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.function.ObjLongConsumer;

/**
 * Blocking copies between files and buffers, on several threads. Device memory is staged as arrays
 * are, and host memory is given to the channel directly.
 */
public final class FileCopies {
  /** What the caller writes alone, to learn whether the channel appends. */
  private static final long HEAD_BYTES = 1 << 20;

  /** Host memory is viewed this much at a time, since a {@code ByteBuffer}'s size is an int. */
  private static final long WINDOW_BYTES = 1 << 30;

  private static final long PIECE_BYTES = 2 << 20;

  private final BlockingCopies blocking;
  private final WorkerPools workers;
  private final int maxThreads;

  public FileCopies(BlockingCopies blocking, WorkerPools workers, int maxThreads) {
    this.blocking = blocking;
    this.workers = workers;
    this.maxThreads = maxThreads;
  }

  /** Fills a view from a file. */
  public void load(FileChannel channel, long position, BufferView dst) throws IOException {
    FileRange file = FileRange.of(channel, position, dst.size());
    TimedEvent event = FlightEvents.beginCopy(file, dst.info(), dst.size());
    boolean succeeded = false;
    dst.enter();
    try {
      dst.requireWritable();
      file.requireReadable();
      if (dst.isDevice()) {
        blocking.upload(file, dst);
      } else {
        dst.prepareForBlockingCall();
        MemoryObserver.cpuAccess(dst.address(), dst.size(), true);
        forEachPiece(dst.address(), file, (piece, offset) -> file.read(offset, piece));
      }
      succeeded = true;
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } finally {
      dst.leave();
      event.finish(succeeded);
    }
  }

  /** Writes all of a view to a file. */
  public void store(BufferView src, FileChannel channel, long position) throws IOException {
    FileRange file = FileRange.of(channel, position, src.size());
    TimedEvent event = FlightEvents.beginCopy(src.info(), file, src.size());
    boolean succeeded = false;
    src.enter();
    try {
      file.requireWritable();
      if (src.size() <= HEAD_BYTES) {
        store(src, 0, file);
      } else {
        storeHeadFirst(src, channel, position);
      }
      succeeded = true;
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } finally {
      src.leave();
      event.finish(succeeded);
    }
  }

  /**
   * On Linux, a channel in append mode puts each write at the end, whatever position it names, so
   * several threads would shuffle the pieces. Such a channel shows itself only by a position that
   * follows the file's end.
   */
  private void storeHeadFirst(BufferView src, FileChannel channel, long position)
      throws IOException {
    long before = channel.position();
    store(src, 0, new FileRange(channel, position, HEAD_BYTES, true));
    boolean appends = channel.position() != before;
    long rest = src.size() - HEAD_BYTES;
    store(src, HEAD_BYTES, new FileRange(channel, position + HEAD_BYTES, rest, appends));
  }

  private void store(BufferView src, long from, FileRange file) {
    if (src.isDevice()) {
      blocking.download(src, from, file);
    } else {
      src.prepareForBlockingCall();
      MemoryObserver.cpuAccess(src.address() + from, file.size(), false);
      forEachPiece(src.address() + from, file, (piece, offset) -> file.write(offset, piece));
    }
  }

  /**
   * Gives each piece of host memory, with its offset in the file's range, to the caller or a helper
   * thread.
   */
  private void forEachPiece(long address, FileRange file, ObjLongConsumer<ByteBuffer> copy) {
    for (long done = 0; done < file.size(); done += WINDOW_BYTES) {
      long start = done;
      int length = (int) Math.min(WINDOW_BYTES, file.size() - start);
      // The caller makes the view, since the memory may be confined to its thread.
      ByteBuffer window = NativeMemory.view(address + start, length);
      JavaMemory memory = JavaMemory.source(window);
      PieceCursor pieces = new PieceCursor(length, PIECE_BYTES);
      Runnable work =
          () -> {
            for (long at = pieces.claim(); at >= 0; at = pieces.claim()) {
              copy.accept(window.slice((int) at, (int) pieces.lengthAt(at)), start + at);
            }
          };
      int helpers = (int) Math.min(maxThreads, length / PIECE_BYTES) - 1;
      new ParallelCopy(workers, pieces, () -> file.admitsHelper() && memory.admitsHelper(), work)
          .run(helpers);
    }
  }
}
