package io.accelerator.transfer;

import io.accelerator.transfer.internal.Background;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.internal.wire.Link;
import io.accelerator.transfer.internal.wire.Session;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Writes one message in chunks. Each link takes a stripe in proportion to its weight, on a thread
 * of its own, and downloads the next chunks while it writes one.
 */
record StagedSend(Session session, Chunks chunks, int sequence, Rows source) {
  /** Returns where each link's stripe starts, and then the size. */
  static long[] stripes(long size, List<Link> links) {
    long total = links.stream().mapToLong(Link::weight).sum();
    long[] starts = new long[links.size() + 1];
    long before = 0;
    for (int i = 0; i < links.size(); i++) {
      starts[i] = (size / total * before + size % total * before / total) & -Chunks.LEAD;
      before += links.get(i).weight();
    }
    starts[links.size()] = size;
    return starts;
  }

  /** Returns only when no thread reads the source any more. A failure ends the session. */
  void run(List<Link> links) throws IOException {
    List<Staging> staging = chunks.prepareFor(source);
    long[] starts = stripes(source.size(), links);
    List<CompletableFuture<?>> others = new ArrayList<>();
    IOException ended = null;
    try {
      for (int i = 1; i < links.size(); i++) {
        int link = i;
        others.add(
            Background.start(() -> write(link, staging.get(link), starts[link], starts[link + 1])));
      }
      write(0, staging.get(0), starts[0], starts[1]);
    } catch (IOException e) {
      ended = e;
    } finally {
      CompletableFuture.allOf(others.toArray(CompletableFuture[]::new))
          .exceptionally(failure -> null)
          .join();
    }
    // A device's failure on one link ends the others, and it is the one to report.
    for (CompletableFuture<?> other : others) {
      try {
        Background.join(other);
      } catch (IOException e) {
        ended = ended == null ? e : ended;
      }
    }
    if (ended != null) {
      throw ended;
    }
  }

  private void write(int link, Staging staging, long start, long end) throws IOException {
    int size = chunks.size();
    long count = (end - start + size - 1) / size;
    // The CPU copies host memory, and is quickest with a chunk that is still in its cache.
    int ahead = source.isOnDevice() ? Chunks.PER_LINK : 1;
    long packed = 0;
    try {
      for (long chunk = 0; chunk < count; chunk++) {
        session.requireAlive();
        for (; packed < Math.min(count, chunk + ahead); packed++) {
          int slot = (int) (packed % ahead);
          long offset = start + packed * size;
          source.pack(offset, (int) Math.min(size, end - offset), staging, chunks.startOf(slot));
          staging.mark(source, slot);
        }
        int slot = (int) (chunk % ahead);
        long offset = start + chunk * size;
        int length = (int) Math.min(size, end - offset);
        ByteBuffer frame = staging.bytes(chunks.startOf(slot) - Frame.BYTES, Frame.BYTES + length);
        staging.await(source, slot);
        session.write(link, Frame.payload(Frame.Type.DATA, sequence, offset, frame));
      }
    } catch (RuntimeException | Error e) {
      session.end(e, "It could not read the message that it was sending.");
      throw e;
    }
  }
}
