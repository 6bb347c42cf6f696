package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Blocks;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.support.SimSpy;
import io.accelerator.transfer.support.TransferTestBase;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lists of ranges as messages. */
class ChannelBlocksTest extends TransferTestBase {
  private static final int ROOM = 200_000;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "transfer.device-staging=30000",
        "transfer.ipc=off",
        "provider=null",
        "transfer.shared-memory=off"
      })
  void generatedListsArriveAsTheirBytesInOrder(String setting) throws Exception {
    Pair pair = pair(setting);
    for (int seed = 0; seed < 16; seed++) {
      Random random = new Random(seed);
      int size = random.nextInt(random.nextInt(4) == 0 ? EAGER : ROOM / 2);
      Blocks src = cut(buffer(pair.here(), random, 1), size, random);
      Blocks dst = cut(buffer(pair.there(), random, 2), size + random.nextInt(100), random);

      CompletableFuture<TransferResult> sent = pair.near().sendBlocksAsync(src);
      assertThat(pair.far().receiveBlocks(dst)).hasToString(get(sent).toString());

      ByteBuffer message = ByteBuffer.allocate(size);
      byte[] from = pattern(ROOM, 1);
      for (int i = 0; i < src.count(); i++) {
        message.put(from, (int) src.offset(i), (int) src.length(i));
      }
      message.flip();
      byte[] expected = pattern(ROOM, 2);
      for (int i = 0; i < dst.count(); i++) {
        message.get(
            expected, (int) dst.offset(i), (int) Math.min(dst.length(i), message.remaining()));
      }
      assertThat(ByteBuffer.wrap(contents(dst.buffer())).mismatch(ByteBuffer.wrap(expected)))
          .as("the first wrong byte with seed %s", seed)
          .isEqualTo(-1);
    }
  }

  private MemoryBuffer buffer(Device device, Random random, long seed) {
    boolean onHost = random.nextInt(3) == 0;
    return fill(
        own(onHost ? device.accelerator().allocateHost(ROOM) : device.allocate(ROOM)), seed);
  }

  /** Returns shuffled, disjoint ranges of that total size. A quarter of the lists have only one. */
  private static Blocks cut(MemoryBuffer buffer, int size, Random random) {
    List<long[]> ranges = new ArrayList<>();
    long at = 0;
    for (int left = size, count = random.nextInt(4) == 0 ? 1 : 60; count > 0; count--) {
      int length = count == 1 ? left : random.nextInt(2 * left / count + 1);
      at += random.nextLong(3) * random.nextInt(50);
      ranges.add(new long[] {at, length});
      at += length;
      left -= length;
    }
    Collections.shuffle(ranges, random);
    return Blocks.of(
        buffer,
        ranges.stream().mapToLong(range -> range[0]).toArray(),
        ranges.stream().mapToLong(range -> range[1]).toArray());
  }

  @Test
  void plainMemoryReachesBlocksOnTheDeviceUnlessIpcIsRequired() throws Exception {
    Pair pair = pair();
    Blocks dst = Blocks.of(own(pair.there().allocate(2L * BULK)), BULK, new int[] {1, 0});
    CompletableFuture<TransferResult> sent = pair.near().sendAsync(filled(pair.here(), BULK, 1));
    TransferResult received = get(pair.far().receiveBlocksAsync(dst));
    assertThat(received.protocol()).isEqualTo(TransferResult.Protocol.STAGED);
    assertThat(received.path()).isEqualTo(TransferResult.Path.DEVICE);
    assertThat(get(sent)).hasToString(received.toString());
    assertHolds(dst.buffer().slice(BULK, BULK), 1);

    Pair strict = pair("transfer.ipc=required");
    Blocks halves = Blocks.of(own(strict.here().allocate(2L * BULK)), BULK, new int[] {1, 0});
    assertThatThrownBy(() -> strict.near().sendBlocks(halves))
        .isInstanceOf(AcceleratorException.class)
        .hasMessageContaining("blocks");
  }

  @Test
  void aDestinationThatOverlapsOrIsTooShortLeavesTheMessage() throws Exception {
    Pair pair = pair();
    pair.near().sendBlocks(Blocks.of(filled(pair.here(), 8, 1), 8, new int[] {0, 0}));
    DeviceBuffer dst = own(pair.there().allocate(16));
    assertThatThrownBy(() -> pair.far().receiveBlocks(Blocks.of(dst, 8, new int[] {1, 1})))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> pair.far().receiveBlocks(Blocks.of(dst, 7, new int[] {1, 0})))
        .isInstanceOf(IndexOutOfBoundsException.class);
    pair.far().receive(dst);
    assertHolds(dst.slice(8, 8), 1);

    pair.near().sendBlocks(Blocks.of(own(pair.here().allocate(8)), 8, new int[0]));
    assertThat(pair.far().receiveBlocks(Blocks.of(dst, 8, new int[0])).size()).isZero();
  }

  @Test
  void blocksOfHostMemoryNeverUseTheDevice() throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair = pair(device(spy), device(spy));
    int[] order = {2, 0, 1};
    var sent =
        pair.near()
            .sendBlocksAsync(
                Blocks.of(
                    fill(own(pair.here().accelerator().allocateHost(3 * CHUNK)), 1), CHUNK, order));
    Blocks dst = Blocks.of(own(pair.there().accelerator().allocateHost(3 * CHUNK)), CHUNK, order);
    pair.far().receiveBlocks(dst);
    get(sent);
    assertHolds(dst.buffer(), 1);
    assertThat(spy.calls).doesNotContain("createStream", "hostRegister", "memAlloc");
  }
}
