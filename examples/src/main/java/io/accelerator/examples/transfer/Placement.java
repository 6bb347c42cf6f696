package io.accelerator.examples.transfer;

import io.accelerator.Blocks;
import io.accelerator.MemoryBuffer;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.TransferResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Where a message lies in a buffer, and the same in terms of byte arrays.
 *
 * @param ranges in the message's order. A destination's may hold more than the message
 * @param extent the size of the buffer
 */
record Placement(Shape shape, List<Range> ranges, int extent) {
  enum Shape {
    WHOLE,
    SLICE,
    ROWS,
    BLOCKS
  }

  record Range(int offset, int length) {}

  private static final int WIDEST_GAP = 64;

  /** Places at least {@code size} bytes. Only rows may hold more, since all have one length. */
  static Placement random(Shape shape, int size, Random random) {
    int count = Math.min(Math.max(size, 2), 2 + random.nextInt(1 << random.nextInt(10)));
    int gap = 1 + random.nextInt(WIDEST_GAP);
    return switch (shape) {
      case WHOLE -> new Placement(shape, List.of(new Range(0, size)), size);
      case SLICE -> new Placement(shape, List.of(new Range(gap, size)), size + 2 * gap);
      case ROWS -> rows(count, (size + count - 1) / count, gap);
      case BLOCKS -> blocks(count, size, random);
    };
  }

  private static Placement rows(int count, int length, int gap) {
    int pitch = length + gap;
    List<Range> rows =
        IntStream.range(0, count).mapToObj(row -> new Range(gap + row * pitch, length)).toList();
    return new Placement(Shape.ROWS, rows, gap + count * pitch);
  }

  /** Blocks have any length from 0, may touch each other, and are in no order. */
  private static Placement blocks(int count, int size, Random random) {
    int[] cuts = random.ints(count, 0, size + 1).sorted().toArray();
    cuts[count - 1] = size;
    List<Range> blocks = new ArrayList<>();
    int end = 0;
    for (int i = 0; i < count; i++) {
      int gap = random.nextBoolean() ? 0 : random.nextInt(WIDEST_GAP);
      Range block = new Range(end + gap, cuts[i] - (i == 0 ? 0 : cuts[i - 1]));
      blocks.add(block);
      end = block.offset + block.length;
    }
    Collections.shuffle(blocks, random);
    return new Placement(Shape.BLOCKS, blocks, end + WIDEST_GAP);
  }

  int size() {
    return ranges.stream().mapToInt(Range::length).sum();
  }

  boolean isScattered() {
    return ranges.size() > 1;
  }

  TransferResult send(BufferChannel channel, MemoryBuffer buffer) throws IOException {
    return switch (shape) {
      case WHOLE -> channel.send(buffer);
      case SLICE -> channel.send(buffer.slice(first().offset, first().length));
      case ROWS -> channel.sendRows(fromFirst(buffer), pitch(), first().length, ranges.size());
      case BLOCKS -> channel.sendBlocks(blocksOf(buffer));
    };
  }

  TransferResult receive(BufferChannel channel, MemoryBuffer buffer) throws IOException {
    return switch (shape) {
      case WHOLE -> channel.receive(buffer);
      case SLICE -> channel.receive(buffer.slice(first().offset, first().length));
      case ROWS -> channel.receiveRows(fromFirst(buffer), pitch(), first().length, ranges.size());
      case BLOCKS -> channel.receiveBlocks(blocksOf(buffer));
    };
  }

  /** Copies a message to its place in an array that stands for the buffer. */
  void scatter(byte[] message, byte[] buffer) {
    int done = 0;
    for (Range range : ranges) {
      int length = Math.min(range.length, message.length - done);
      System.arraycopy(message, done, buffer, range.offset, length);
      done += length;
    }
  }

  private Range first() {
    return ranges.get(0);
  }

  private int pitch() {
    return ranges.get(1).offset - first().offset;
  }

  private MemoryBuffer fromFirst(MemoryBuffer buffer) {
    return buffer.slice(first().offset, extent - first().offset);
  }

  private Blocks blocksOf(MemoryBuffer buffer) {
    return Blocks.of(
        buffer,
        ranges.stream().mapToLong(Range::offset).toArray(),
        ranges.stream().mapToLong(Range::length).toArray());
  }

  @Override
  public String toString() {
    return shape + " (" + ranges.size() + " ranges in " + extent + " bytes)";
  }
}
