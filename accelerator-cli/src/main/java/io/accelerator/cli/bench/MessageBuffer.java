package io.accelerator.cli.bench;

import io.accelerator.Blocks;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.TransferResult;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Device memory for one message, in any {@link MessageMemory}. */
final class MessageBuffer implements AutoCloseable {
  private final DeviceBuffer memory;
  private final @Nullable Blocks scattered;

  MessageBuffer(Device device, MessageMemory layout, long size) {
    boolean scatter = layout == MessageMemory.BLOCKS;
    memory = device.allocate(scatter ? ScatteredBlocks.bufferSize(size) : size, layout.kind);
    scattered = scatter ? ScatteredBlocks.in(memory, size) : null;
  }

  TransferResult sendOn(BufferChannel channel) throws IOException {
    return scattered == null ? channel.send(memory) : channel.sendBlocks(scattered);
  }

  TransferResult receiveFrom(BufferChannel channel) throws IOException {
    return scattered == null ? channel.receive(memory) : channel.receiveBlocks(scattered);
  }

  void copyFrom(MemoryBuffer source) {
    copy(Blocks.of(source), blocks());
  }

  void copyTo(MemoryBuffer destination) {
    copy(blocks(), Blocks.of(destination));
  }

  void clear() {
    memory.fill((byte) 0);
  }

  private Blocks blocks() {
    return scattered == null ? Blocks.of(memory) : scattered;
  }

  private void copy(Blocks source, Blocks destination) {
    try (DeviceStream stream = memory.device().createStream()) {
      stream.copyBlocks(source, destination);
      stream.synchronize();
    }
  }

  @Override
  public void close() {
    memory.close();
  }
}
