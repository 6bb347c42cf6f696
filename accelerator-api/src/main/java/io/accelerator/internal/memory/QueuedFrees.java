package io.accelerator.internal.memory;

import io.accelerator.internal.stream.StreamState;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** The stream-ordered frees of one device that its streams may not have reached yet. */
final class QueuedFrees {
  private final PendingWork streams = new PendingWork();
  private final AtomicLong bytes = new AtomicLong();

  /** Notes a free that has just been queued, and returns its submission. */
  long add(StreamState stream, long size) {
    bytes.addAndGet(size);
    long submission = stream.submissions().countSubmission();
    streams.add(stream, submission);
    return submission;
  }

  /** Returns an upper bound on the memory that the frees have yet to give back. */
  long bytes() {
    return bytes.get();
  }

  /** Waits for the frees, or until the timeout, and returns whether there were any. */
  boolean await(Duration timeout) {
    long awaited = bytes.get();
    List<PendingWork.Use> frees = streams.pending();
    long start = System.nanoTime();
    for (PendingWork.Use free : frees) {
      free.stream().tryAwait(timeout.minusNanos(System.nanoTime() - start));
    }
    if (streams.pending().isEmpty()) {
      bytes.updateAndGet(now -> Math.max(0, now - awaited));
    }
    return awaited > 0;
  }
}
