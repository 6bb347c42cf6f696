package io.accelerator.stress.fault;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.Blocks;
import io.accelerator.BufferPool;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.Capability;
import io.accelerator.stress.Bytes;
import io.accelerator.stress.Tasks;
import io.accelerator.stress.TestScale;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Threads create, use and close the same objects with no synchronization. */
class RandomRacesTest {
  private static final int SEEDS = Integer.getInteger("stress.seeds", TestScale.of(25, 2000));
  private static final int THREADS = 4;
  private static final int STEPS = 40;
  private static final int POOL_LIMIT = 3 * ScenarioContext.SIZE;

  @BeforeAll
  static void hideTheExpectedWarnings() {
    HiddenWarnings.fromNowOn();
  }

  @ParameterizedTest
  @EnumSource
  void nothingIsTouchedAfterItsReleaseOrLeaked(ProviderSetup setup) {
    for (int seed = 0; seed < SEEDS; seed++) {
      AuditingProvider provider = setup.audited(setup.newDriver());
      Accelerator accelerator =
          setup
              .builder(provider)
              .set("accelerator.leaks", "ignore")
              .set("accelerator.staging.memory", "128k")
              .open();
      ScenarioContext context = new ScenarioContext(setup, accelerator, provider.tracker);
      context.keep(context.device.defaultStream());
      context.event();
      context.host();
      context.buffer();
      context.keep(context.device.createPool(POOL_LIMIT));
      provider.faultInjector =
          call -> {
            LockSupport.parkNanos(System.nanoTime() % 8 == 0 ? 1 : 0); // Lets others in.
            return null;
          };
      try {
        race(context, seed);
        provider.requireClean();
      } catch (AssertionError e) {
        throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
      }
    }
  }

  private static void race(ScenarioContext context, int seed) {
    CyclicBarrier start = new CyclicBarrier(THREADS);
    List<CompletableFuture<Void>> futures = new CopyOnWriteArrayList<>();
    Tasks.finish(
        IntStream.range(0, THREADS)
            .mapToObj(
                thread ->
                    new Racer(context, new SplittableRandom(seed * THREADS + thread), futures))
            .map(racer -> Tasks.start(Tasks.PLATFORM, () -> racer.run(start)))
            .toList(),
        Tasks.PATIENCE);
    Tasks.finish(
        futures.stream().map(future -> future.exceptionally(Closers::ignoreAbandonment)).toList(),
        Tasks.PATIENCE);
  }

  private record Racer(
      ScenarioContext on, SplittableRandom random, List<CompletableFuture<Void>> futures) {
    /** The first to finish closes the accelerator under the others. */
    void run(CyclicBarrier start) throws Exception {
      start.await();
      for (int step = 0; step < STEPS; step++) {
        try {
          step(any(DeviceStream.class), any(DeviceEvent.class), any(MemoryBuffer.class));
        } catch (IllegalStateException e) {
          if (!e.getMessage().contains("closed")) {
            throw e;
          }
        }
      }
      Closers.close(on.accelerator, random.nextInt(Closers.WAYS));
    }

    private void step(DeviceStream stream, DeviceEvent event, MemoryBuffer buffer)
        throws Exception {
      switch (random.nextInt(24)) {
        case 0 -> on.stream(random.nextBoolean() ? on.device : on.other);
        case 1 -> on.buffer(random.nextBoolean() ? on.device : on.other, ScenarioContext.SIZE);
        case 2 -> on.event();
        case 3 -> on.host();
        case 4 -> {
          if (on.device.supports(Capability.ORDERED_MEMORY)) {
            on.keep(stream.allocate(ScenarioContext.SIZE));
          }
        }
        case 5 -> {
          if (on.device.supports(Capability.PINNING)) {
            on.keep(stream.device().register(any(HostBuffer.class)));
          }
        }
        case 6, 7 -> stream.copy(buffer.slice(1, 100), any(MemoryBuffer.class));
        case 8 -> stream.fill(buffer, (byte) 1);
        case 9 -> buffer.copyTo(any(MemoryBuffer.class));
        case 10 -> buffer.copyFrom(Bytes.of(any(MemoryBuffer.class)));
        case 11 -> (stream.device() == on.device ? stream : on.stream()).record(event);
        case 12 -> stream.waitFor(event);
        case 13 -> futures.add(random.nextBoolean() ? event.whenDone() : stream.whenDone());
        case 14 -> {
          try (MemoryBuffer view = buffer.retain()) {
            stream.keepAlive(view);
          }
        }
        case 15 -> on.keep(on.device.createPinnedPool(POOL_LIMIT));
        case 16 -> allocateFrom(any(BufferPool.class), buffer);
        case 17 -> any(BufferPool.class).trim();
        case 18 ->
            stream.copyBlocks(
                Blocks.of(buffer, 10, new int[] {3, 1}),
                Blocks.of(any(MemoryBuffer.class), 5, new int[] {90, 92, 91, 99}));
        case 19 -> {
          if (on.device.supports(Capability.INTEROP)) {
            stream.submit(List.of(buffer), on.kernelOn(List.of(buffer)));
          }
        }
        case 20 -> futures.add(buffer.closeAsync());
        default -> any(AutoCloseable.class).close();
      }
    }

    private void allocateFrom(BufferPool<?> pool, MemoryBuffer spillable)
        throws InterruptedException {
      pool.onExhausted(wanted -> spillable.close());
      try {
        on.keep(pool.allocate(ScenarioContext.SIZE, Duration.ofMillis(random.nextInt(2))));
      } catch (AcceleratorException full) {
        assertThat(full.kind()).isEqualTo(AcceleratorException.Kind.OUT_OF_MEMORY);
      }
    }

    /** Picks one of the newest of a type, which may be closed. */
    private <T> T any(Class<T> type) {
      List<T> all = on.resources.stream().filter(type::isInstance).map(type::cast).toList();
      return all.get(all.size() - 1 - random.nextInt(Math.min(3, all.size())));
    }
  }
}
