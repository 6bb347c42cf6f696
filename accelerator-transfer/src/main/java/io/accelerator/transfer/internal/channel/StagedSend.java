package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.TransferThreads;
import io.accelerator.transfer.internal.staging.BounceBuffer;
import io.accelerator.transfer.internal.staging.MessageLayout;
import io.accelerator.transfer.internal.staging.MessageLayout.Direction;
import io.accelerator.transfer.internal.wire.Connection;
import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Writes one message in chunks. Each connection takes a stripe in proportion to its weight, on a
 * thread of its own, and downloads the next chunks while it writes one.
 */
record StagedSend(ChannelContext channel, ChunkBuffers chunks, int sequence, MessageLayout source) {
  /** Returns where each connection's stripe starts, and then the size. */
  private static long[] stripeStarts(long size, List<Connection> connections) {
    long total = connections.stream().mapToLong(Connection::weight).sum();
    long[] starts = new long[connections.size() + 1];
    long before = 0;
    for (int i = 0; i < connections.size(); i++) {
      starts[i] =
          (size / total * before + size % total * before / total) & -ChunkBuffers.HEADER_ROOM;
      before += connections.get(i).weight();
    }
    starts[connections.size()] = size;
    return starts;
  }

  /** Returns only when no thread reads the source any more. A failure ends the channel. */
  void run() throws IOException {
    List<Connection> connections = channel.config().connections();
    List<BounceBuffer> buffers = chunks.prepareFor(source);
    long[] starts = stripeStarts(source.size(), connections);
    List<CompletableFuture<?>> others = new ArrayList<>();
    IOException writeFailure = null;
    try {
      for (int i = 1; i < connections.size(); i++) {
        int connection = i;
        others.add(
            TransferThreads.startOrRun(
                () ->
                    writeStripe(
                        connection,
                        buffers.get(connection),
                        starts[connection],
                        starts[connection + 1])));
      }
      writeStripe(0, buffers.get(0), starts[0], starts[1]);
    } catch (IOException e) {
      writeFailure = e;
    } catch (RuntimeException | Error e) {
      channel.failures().onStagedSendFailed(e); // Stops the stripes that have started.
      throw e;
    } finally {
      CompletableFuture.allOf(others.toArray(CompletableFuture[]::new))
          .exceptionally(failure -> null)
          .join();
    }
    // A device's failure in one stripe fails the others too, so it takes precedence.
    for (CompletableFuture<?> other : others) {
      try {
        TransferThreads.join(other);
      } catch (IOException e) {
        writeFailure = writeFailure == null ? e : writeFailure;
      }
    }
    if (writeFailure != null) {
      throw writeFailure;
    }
  }

  private void writeStripe(int connection, BounceBuffer bounce, long start, long end)
      throws IOException {
    int size = chunks.chunkSize();
    long count = (end - start + size - 1) / size;
    // The CPU copies host memory, and is quickest with a chunk that is still in its cache.
    int ahead = source.isOnDevice() ? ChunkBuffers.SLOTS : 1;
    long packed = 0;
    try {
      for (long chunk = 0; chunk < count; chunk++) {
        channel.state().requireNotEnded();
        for (; packed < Math.min(count, chunk + ahead); packed++) {
          int slot = (int) (packed % ahead);
          long offset = start + packed * size;
          bounce.copy(
              Direction.PACK,
              source,
              offset,
              (int) Math.min(size, end - offset),
              chunks.startOf(slot));
          bounce.copies().record(slot);
        }
        int slot = (int) (chunk % ahead);
        long offset = start + chunk * size;
        int length = (int) Math.min(size, end - offset);
        ByteBuffer frame = bounce.bytes(chunks.startOf(slot) - Frame.BYTES, Frame.BYTES + length);
        bounce.copies().await(slot);
        channel
            .writer()
            .writePayload(
                connection, new Frame(Frame.Type.DATA, length, sequence, offset, 0), frame);
      }
    } catch (IOException e) {
      bounce.copies().awaitAfter(e);
      throw e;
    } catch (RuntimeException | Error e) {
      channel.failures().onChunkReadFailed(e);
      bounce.copies().awaitAfter(e);
      throw e;
    }
  }
}
