package io.accelerator;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.MemoryKind;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.BackgroundCall.ThreadKind;
import io.accelerator.testing.FakeBackendFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Seeded programs against a model of the open buffers. The backend runs work as late as it may, so
 * memory that is reused too early shows as another buffer's bytes.
 */
class BufferPoolModelTest extends FakeBackendFixture {
  private record Live(DeviceBuffer buffer, long address, int mark) {
    long end() {
      return address + buffer.size();
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {5000, 1 << 16, (2 << 20) + 1, 3 << 20})
  void aRandomProgramKeepsEveryPromise(long limit) {
    Random random = new Random(limit);
    BufferPool<DeviceBuffer> pool = device().createPool(limit);
    List<DeviceStream> streams = List.of(device().createStream(), device().createStream());
    List<Live> model = new ArrayList<>();
    for (int step = 0; step < 600; step++) {
      int choice = random.nextInt(20);
      if (choice < 11) {
        long size = 1 + random.nextLong(limit >> random.nextInt(9));
        allocate(pool, size, step, model);
      } else if (choice < 19 && !model.isEmpty()) {
        Live live = model.remove(random.nextInt(model.size()));
        assertSameBytes(peek(head(live.buffer)), filled((int) head(live.buffer).size(), live.mark));
        streams.stream()
            .filter(stream -> random.nextBoolean())
            .forEach(stream -> stream.fill(head(live.buffer), (byte) ~live.mark));
        live.buffer.close();
      } else {
        pool.trim();
      }
      long asked = model.stream().mapToLong(live -> live.buffer.size()).sum();
      assertThat(pool.bytesInUse()).isBetween(asked, asked + 255L * model.size());
      assertThat(pool.bytesInUse()).isLessThanOrEqualTo(pool.peakBytes());
      assertThat(pool.bytesReserved())
          .isLessThanOrEqualTo(limit)
          .isEqualTo(device().statistics().bytesInUse(MemoryKind.DEVICE));
      long padding = backend.memory.allocatedBytes(MemoryKind.DEVICE) - pool.bytesReserved();
      // The backend gives unaligned addresses once it has been asked for an odd size.
      int slabs = backend.count("memAlloc") - backend.count("memRelease");
      assertThat(padding).isBetween(0L, limit % 256 == 0 ? 0 : 255L * slabs);
      assertThat(device().statistics().internalBytes()).isEqualTo(padding);
    }
    model.forEach(live -> live.buffer.close());
    assertEmptyAndWhole(pool);
  }

  private void allocate(BufferPool<DeviceBuffer> pool, long size, int mark, List<Live> model) {
    DeviceBuffer buffer;
    try {
      buffer = pool.allocate(size);
    } catch (AcceleratorException e) {
      // Each open buffer can split a free range, and each has at most one slab's two ends.
      long free = pool.limit() - pool.bytesInUse();
      assertThat(size).as(e.getMessage()).isGreaterThan(free / (2L * model.size() + 1));
      return;
    }
    Live made = new Live(buffer, buffer.address(), mark);
    assertThat(made.address % 256).isZero();
    assertThat(model).noneMatch(live -> live.address < made.end() && made.address < live.end());
    head(buffer).fill((byte) mark);
    model.add(made);
  }

  @ParameterizedTest
  @MethodSource(EVERY_THREAD_KIND)
  void threadsThatSpillEachOthersBuffersAllGetServed(ThreadKind threadKind) {
    BufferPool<DeviceBuffer> pool = device().createPool(3 << 20);
    Queue<DeviceBuffer> cache = new ConcurrentLinkedQueue<>();
    pool.onExhausted(
        size -> {
          DeviceBuffer spilled = cache.poll();
          if (spilled != null) {
            spilled.close();
          }
        });

    IntStream.range(0, 8)
        .mapToObj(seed -> BackgroundCall.start(threadKind, () -> serve(pool, cache, seed)))
        .toList()
        .forEach(BackgroundCall::join);
    cache.forEach(DeviceBuffer::close);
    assertThat(device().statistics().peakBytes(MemoryKind.DEVICE)).isLessThanOrEqualTo(3 << 20);
    assertEmptyAndWhole(pool);
  }

  private void serve(BufferPool<DeviceBuffer> pool, Queue<DeviceBuffer> cache, int seed)
      throws InterruptedException {
    Random random = new Random(seed);
    try (DeviceStream stream = device().createStream()) {
      for (int i = 0; i < 40; i++) {
        DeviceBuffer buffer = pool.allocate(64 + random.nextInt(1 << 20), BackgroundCall.DEADLINE);
        head(buffer).fill((byte) seed);
        assertSameBytes(peek(head(buffer)), filled(64, seed));
        stream.fill(head(buffer), (byte) -1);
        if (random.nextInt(4) == 0) {
          cache.add(buffer);
        } else {
          buffer.close();
        }
      }
    }
  }

  private static DeviceBuffer head(DeviceBuffer buffer) {
    return buffer.slice(0, Math.min(64, buffer.size()));
  }

  private void assertEmptyAndWhole(BufferPool<DeviceBuffer> pool) {
    assertThat(pool.bytesInUse()).isZero();
    pool.allocate(pool.limit()).close();
    assertThat(device().statistics().buffers()).isZero();
    pool.trim();
    assertThat(pool.bytesReserved()).isZero();
    assertThat(device().statistics().bytesInUse(MemoryKind.DEVICE)).isZero();
  }
}
