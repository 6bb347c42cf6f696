package io.accelerator.internal.copy;

import io.accelerator.internal.host.WorkerPools;
import java.util.concurrent.atomic.AtomicLong;

/**
 * An upload that fits in one staging buffer. Helper threads fill the buffer, and only the caller
 * calls the driver: at these sizes, a stream for each thread costs more than it gains.
 */
final class SharedUpload {
  private static final long PIECE_BYTES = 128 << 10;
  private static final long SMALLEST_SEND = 256 << 10;

  /** Queues the copy of a part of the staging buffer to the same offset on the device. */
  interface Sender {
    void send(long offset, long length);
  }

  private final HostData src;
  private final long staging;
  private final Sender sender;
  private final PieceCursor pieces;

  /** A bit for each piece that is in the staging buffer. Its 4 MiB hold 32. */
  private final AtomicLong staged = new AtomicLong();

  private long sent;

  SharedUpload(HostData src, long staging, Sender sender) {
    this.src = src;
    this.staging = staging;
    this.sender = sender;
    this.pieces = new PieceCursor(src.size(), PIECE_BYTES);
  }

  /** Returns once all the bytes are sent. */
  void run(WorkerPools workers, int helpers) {
    Runnable stageAndSend =
        () -> {
          while (stageNext()) {
            sendStaged(SMALLEST_SEND);
          }
        };
    Runnable stage =
        () -> {
          while (stageNext()) {}
        };
    new ParallelCopy(workers, pieces, src::admitsHelper, stage).run(helpers, stageAndSend);
    sendStaged(1);
  }

  private boolean stageNext() {
    long at = pieces.claim();
    if (at < 0) {
      return false;
    }
    src.read(at, staging + at, pieces.lengthAt(at));
    staged.addAndGet(1L << (at / PIECE_BYTES));
    return true;
  }

  /** Sends the unsent pieces before the first gap, if they have at least so many bytes. */
  private void sendStaged(long leastBytes) {
    long end = Math.min(src.size(), Long.numberOfTrailingZeros(~staged.get()) * PIECE_BYTES);
    if (end - sent >= leastBytes) {
      sender.send(sent, end - sent);
      sent = end;
    }
  }
}
