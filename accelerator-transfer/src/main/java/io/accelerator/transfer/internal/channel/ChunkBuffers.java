package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.handshake.NegotiatedConfig;
import io.accelerator.transfer.internal.staging.BounceBuffer;
import io.accelerator.transfer.internal.staging.MessageLayout;
import io.accelerator.transfer.internal.staging.StagingMemory;
import java.util.ArrayList;
import java.util.List;

/**
 * The bounce buffers for staged messages in one direction. Each connection has one, with {@link
 * #SLOTS} chunks, allocated on first use.
 */
final class ChunkBuffers {
  static final int SLOTS = 4;

  /** Room for a frame's header before each chunk, so that both go out in one write. */
  static final int HEADER_ROOM = BounceBuffer.aligned(1);

  private final StagingMemory memory;
  private final NegotiatedConfig config;
  private final List<BounceBuffer> byConnection = new ArrayList<>();

  ChunkBuffers(StagingMemory memory, NegotiatedConfig config) {
    this.memory = memory;
    this.config = config;
  }

  /**
   * Returns each connection's buffer. Allocation and pinning fail here, before the message starts.
   */
  List<BounceBuffer> prepareFor(MessageLayout rows) {
    while (byConnection.size() < config.connections().size()) {
      byConnection.add(memory.allocate(startOf(SLOTS)));
    }
    byConnection.forEach(bounce -> bounce.prepareFor(rows));
    return List.copyOf(byConnection);
  }

  int chunkSize() {
    return config.chunkSize();
  }

  int startOf(int slot) {
    return HEADER_ROOM + slot * (BounceBuffer.aligned(chunkSize()) + HEADER_ROOM);
  }
}
