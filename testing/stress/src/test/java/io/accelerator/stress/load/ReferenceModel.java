package io.accelerator.stress.load;

import io.accelerator.Accelerator;
import io.accelerator.stress.Tasks;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Runs random {@link RandomProgram}s side by side. A seed fixes their steps, but not their timing.
 */
final class ReferenceModel {
  static final int THREADS = 4;
  static final int STEPS = 150;

  private ReferenceModel() {}

  /** Runs consecutive seeds on one accelerator, which must then have given everything back. */
  static void run(
      CountingProvider provider, Accelerator.Builder builder, long firstSeed, int seeds) {
    Accelerator accelerator = provider.accelerator(builder);
    for (long seed = firstSeed; seed < firstSeed + seeds; seed++) {
      run(accelerator, seed);
    }
    accelerator.close();
    provider.requireAllReleased();
  }

  private static void run(Accelerator accelerator, long seed) {
    SharedResources shared = new SharedResources(accelerator, THREADS);
    List<CompletableFuture<RandomProgram>> programs =
        IntStream.range(0, THREADS)
            .mapToObj(thread -> Tasks.compute(() -> runProgram(shared, seed, thread)))
            .toList();
    Tasks.finish(programs, Tasks.PATIENCE);
    try {
      ExpectedStatistics whileOpen = shared.traffic.copy();
      programs.forEach(program -> program.join().settleAndCount(whileOpen));
      shared.settleAndCount(whileOpen);
      whileOpen.check();
      programs.forEach(program -> program.join().close());
      shared.close();
      shared.traffic.check();
    } catch (AssertionError e) {
      throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
    }
  }

  private static RandomProgram runProgram(SharedResources shared, long seed, int thread)
      throws InterruptedException, IOException {
    int step = 0;
    try {
      RandomProgram program = new RandomProgram(shared, thread, seed * THREADS + thread);
      for (; step < STEPS; step++) {
        program.step();
      }
      program.checkAll();
      return program;
    } catch (RuntimeException | AssertionError e) {
      throw new AssertionError(
          "Seed %s, thread %s, step %s: %s".formatted(seed, thread, step, e), e);
    }
  }
}
