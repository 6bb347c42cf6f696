package io.accelerator.stress;

import io.accelerator.Device;
import io.accelerator.transfer.BufferChannel;
import java.io.IOException;
import java.nio.channels.Pipe;
import java.util.concurrent.CompletableFuture;

/** Both ends of a channel in one process, joined by pipes. */
public record ChannelPair(BufferChannel near, BufferChannel far) {
  public static ChannelPair open(Device near, Device far, int connections) throws IOException {
    BufferChannel.Builder here = BufferChannel.builder(near);
    BufferChannel.Builder there = BufferChannel.builder(far);
    for (int i = 0; i < connections; i++) {
      Pipe out = Pipe.open();
      Pipe back = Pipe.open();
      here.connection(back.source(), out.sink(), 1 + i);
      there.connection(out.source(), back.sink(), 1);
    }
    CompletableFuture<BufferChannel> farEnd = Tasks.compute(there::open);
    try {
      return new ChannelPair(here.open(), Tasks.finish(farEnd));
    } catch (IOException | RuntimeException | Error e) {
      // A fault in the near end can come after the handshake, when the far end has opened.
      Tasks.finish(farEnd.thenAccept(BufferChannel::close).exceptionally(notOpened -> null));
      throw e;
    }
  }
}
