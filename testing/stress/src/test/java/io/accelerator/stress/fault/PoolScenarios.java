package io.accelerator.stress.fault;

import static io.accelerator.stress.fault.ScenarioContext.SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.BufferPool;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.internal.util.Poll;
import io.accelerator.stress.Tasks;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** Scenarios for each way in which a pool finds memory. A limit of one buffer forces reuse. */
final class PoolScenarios {
  /** Large enough for a pool to take several slabs. */
  private static final int LARGE_LIMIT = 3 << 20;

  static final List<Scenario> ALL =
      List.of(
          Scenario.of("pool reuse", on -> reuse(on, on.device.createPool(SIZE))),
          Scenario.of("pinned pool reuse", on -> reuse(on, on.device.createPinnedPool(SIZE))),
          Scenario.of("pool spill", PoolScenarios::spill),
          Scenario.of("pool waiter", PoolScenarios::waiter),
          Scenario.of("pool slabs", PoolScenarios::slabs));

  private PoolScenarios() {}

  private static void reuse(ScenarioContext on, BufferPool<?> pool) {
    on.keep(pool);
    DeviceStream near = on.stream();
    DeviceStream far = on.stream(on.other);
    DeviceBuffer result = on.buffer();
    MemoryBuffer first = on.keep(pool.allocate(SIZE));
    byte[] bytes = on.write(first);
    near.copy(first, result);
    far.keepAlive(first);
    first.close();
    MemoryBuffer second = on.keep(pool.allocate(SIZE));
    on.write(second);
    near.synchronize();
    on.expect(result, bytes);
    near.copy(second, result);
  }

  private static void spill(ScenarioContext on) throws InterruptedException {
    BufferPool<DeviceBuffer> pool = on.keep(on.device.createPool(SIZE));
    DeviceStream stream = on.stream();
    HostBuffer spilled = on.pinned();
    DeviceBuffer cached = on.keep(pool.allocate(SIZE));
    byte[] bytes = on.write(cached);
    AtomicBoolean copied = new AtomicBoolean();
    pool.onExhausted(
        wanted -> {
          if (cached.isOpen()) {
            stream.copy(cached, spilled);
            copied.set(true);
            cached.close();
          }
        });
    on.write(on.keep(pool.allocate(SIZE, Tasks.PATIENCE)));
    if (copied.get() || !on.disturbed) { // A racing thread may close the buffer before the hook.
      stream.synchronize();
      on.expect(spilled, bytes);
    }
  }

  private static void waiter(ScenarioContext on) {
    BufferPool<DeviceBuffer> pool = on.keep(on.device.createPool(SIZE));
    DeviceBuffer held = on.keep(pool.allocate(SIZE));
    on.stream().fill(held, (byte) 1);
    CompletableFuture<DeviceBuffer> next = Tasks.compute(() -> pool.allocate(SIZE, Tasks.PATIENCE));
    Poll.until(() -> pool.waiters() == 1 || next.isDone());
    held.close();
    assertThat(on.keep(next.join()).size()).isEqualTo(SIZE);
    assertThat(pool.waiters()).isZero();
  }

  private static void slabs(ScenarioContext on) {
    BufferPool<DeviceBuffer> pool = on.keep(on.device.createPool(LARGE_LIMIT));
    DeviceStream stream = on.stream();
    try (DeviceBuffer first = on.keep(pool.allocate(SIZE));
        DeviceBuffer second = on.keep(pool.allocate(SIZE))) {
      stream.copy(first, second);
    }
    on.keep(pool.allocate(LARGE_LIMIT)).close();
    pool.trim();
    assertThat(pool.bytesReserved()).isLessThanOrEqualTo(on.disturbed ? LARGE_LIMIT : 0);
  }
}
