package io.accelerator.examples.transfer;

import io.accelerator.Accelerator;
import io.accelerator.Blocks;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.HostBuffer;
import io.accelerator.transfer.BufferChannel;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Hands a request's 4,096 KV-cache blocks to another process as one message, as a server does
 * between prefill and decoding. Each process has the blocks wherever its own cache had room, and
 * neither learns the other's block table.
 */
public final class KvCacheHandOver {
  private static final int BLOCK_BYTES = 4096;
  private static final int BLOCK_INTS = BLOCK_BYTES / Integer.BYTES;
  private static final int CACHE_BLOCKS = 6144;
  private static final int REQUEST_BLOCKS = 4096;

  private KvCacheHandOver() {}

  /** Prints which way the blocks went, and how many arrived intact. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    try (Accelerator accelerator = Accelerator.open();
        DeviceBuffer cache =
            accelerator.defaultDevice().allocate((long) CACHE_BLOCKS * BLOCK_BYTES)) {
      if (arguments.length == 2 && arguments[0].equals("--peer")) {
        decode(cache, SocketChannel.open(UnixDomainSocketAddress.of(arguments[1])));
        return;
      }
      try (SecondJvm peer = new SecondJvm(KvCacheHandOver.class, List.of())) {
        prefill(cache, peer.server().accept());
        peer.join();
      }
    }
  }

  private static void prefill(DeviceBuffer cache, SocketChannel socket) throws IOException {
    int[] blockTable = freeBlocks(REQUEST_BLOCKS, new Random(1));
    int[] values = new int[CACHE_BLOCKS * BLOCK_INTS]; // A model's kernels would write these.
    for (int i = 0; i < blockTable.length; i++) {
      Arrays.fill(values, blockTable[i] * BLOCK_INTS, (blockTable[i] + 1) * BLOCK_INTS, i + 1);
    }
    cache.copyFrom(values);

    Device device = cache.device();
    try (BufferChannel channel = BufferChannel.open(device, socket);
        HostBuffer answer = device.accelerator().allocateHost(Integer.BYTES)) {
      System.out.println(channel.sendBlocks(Blocks.of(cache, BLOCK_BYTES, blockTable)));

      int[] intact = new int[1];
      channel.receive(answer);
      answer.copyTo(intact);
      System.out.println(intact[0] + " of " + blockTable.length + " blocks arrived intact");
    }
  }

  private static void decode(DeviceBuffer cache, SocketChannel socket) throws IOException {
    Device device = cache.device();
    try (BufferChannel channel = BufferChannel.open(device, socket);
        HostBuffer answer = device.accelerator().allocateHost(Integer.BYTES)) {
      int[] blockTable = freeBlocks((int) (channel.nextSize() / BLOCK_BYTES), new Random(2));
      channel.receiveBlocks(Blocks.of(cache, BLOCK_BYTES, blockTable));

      answer.copyFrom(new int[] {countIntact(cache, blockTable)});
      channel.send(answer);
    }
  }

  /** Stands in for a cache's free list, which is in no order once requests have come and gone. */
  private static int[] freeBlocks(int count, Random random) {
    List<Integer> free = new ArrayList<>(IntStream.range(0, CACHE_BLOCKS).boxed().toList());
    Collections.shuffle(free, random);
    return free.subList(0, count).stream().mapToInt(Integer::intValue).toArray();
  }

  private static int countIntact(DeviceBuffer cache, int[] blockTable) {
    int[] values = new int[CACHE_BLOCKS * BLOCK_INTS];
    cache.copyTo(values);
    int[] expected = new int[BLOCK_INTS];
    int intact = 0;
    for (int i = 0; i < blockTable.length; i++) {
      Arrays.fill(expected, i + 1);
      int start = blockTable[i] * BLOCK_INTS;
      if (Arrays.equals(values, start, start + BLOCK_INTS, expected, 0, BLOCK_INTS)) {
        intact++;
      }
    }
    return intact;
  }
}
