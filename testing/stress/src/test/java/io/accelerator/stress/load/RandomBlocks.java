package io.accelerator.stress.load;

import io.accelerator.Blocks;
import io.accelerator.MemoryBuffer;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Random ranges of a buffer, and the same ranges of a byte array. Some are empty or adjacent. */
final class RandomBlocks {
  private static final int MAX_RANGES = 12;

  private final long[] offsets;
  private final long[] lengths;

  private RandomBlocks(int count) {
    offsets = new long[count];
    lengths = new long[count];
  }

  /** Returns ranges between two offsets that do not overlap, in order or shuffled. */
  static RandomBlocks disjoint(SplittableRandom random, int start, int end) {
    int count = 1 + random.nextInt(MAX_RANGES);
    int cell = (end - start) / count;
    List<Integer> cells = IntStream.range(0, count).boxed().collect(Collectors.toList());
    if (random.nextBoolean()) {
      Collections.shuffle(cells, new Random(random.nextLong()));
    }
    RandomBlocks blocks = new RandomBlocks(count);
    for (int i = 0; i < count; i++) {
      int length = random.nextBoolean() ? cell : random.nextInt(cell + 1);
      blocks.lengths[i] = length;
      blocks.offsets[i] = start + (long) cells.get(i) * cell + random.nextInt(cell - length + 1);
    }
    return blocks;
  }

  /** Returns ranges below an offset that may overlap, and have at most {@code size} bytes. */
  static RandomBlocks upTo(SplittableRandom random, int end, long size) {
    int count = 1 + random.nextInt(MAX_RANGES);
    RandomBlocks blocks = new RandomBlocks(count);
    long left = size;
    for (int i = 0; i < count; i++) {
      long length = Math.min(end, i == count - 1 ? left : random.nextLong(left + 1));
      blocks.lengths[i] = length;
      blocks.offsets[i] = random.nextLong(end - length + 1);
      left -= length;
    }
    return blocks;
  }

  Blocks of(MemoryBuffer buffer) {
    return Blocks.of(buffer, offsets, lengths);
  }

  int size() {
    return (int) LongStream.of(lengths).sum();
  }

  ByteBuffer gather(byte[] from) {
    ByteBuffer packed = ByteBuffer.allocate(size());
    for (int i = 0; i < offsets.length; i++) {
      packed.put(from, (int) offsets[i], (int) lengths[i]);
    }
    return packed.flip();
  }

  void scatter(ByteBuffer packed, byte[] to) {
    for (int i = 0; i < offsets.length; i++) {
      packed.get(to, (int) offsets[i], (int) Math.min(lengths[i], packed.remaining()));
    }
  }
}
