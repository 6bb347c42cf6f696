package io.accelerator.tck.internal.rules.scale;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.tck.internal.harness.ProcessUsage.residentBytes;

import io.accelerator.tck.internal.harness.MemorySource;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.Simulation;
import io.accelerator.tck.internal.harness.TestRegion;
import io.accelerator.tck.internal.rules.scale.LargeAllocation.Use;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Tries a sample, to find whether gigabytes of memory are cheap. They cost nothing on a GPU or in
 * paged storage, and seconds and the host's memory elsewhere.
 *
 * <p>A sample is cheap if it is quick. On a simulated driver it is also cheap if it takes none of
 * the host's memory, which is so however busy the machine is.
 */
final class MemoryCost {
  static final long SAMPLE = 1 << 26;

  /** Host memory cannot copy the sample to fresh pages in this time. */
  private static final Duration QUICK = Duration.ofMillis(3);

  private static final Duration MEASURING = Duration.ofMillis(200);
  private static final int LEAST_TRIES = 3;

  private final RuleContext on;
  private final boolean simulated;
  private final Map<List<?>, Boolean> known = new HashMap<>();

  MemoryCost(RuleContext on) {
    this.on = on;
    simulated = Simulation.isSimulated(on);
  }

  boolean isCheap(MemorySource source, Use use) {
    if (!source.info().isDevice()) {
      return source.isRegistered() && use == Use.ADDRESSES && sampleIsCheap(source, use);
    }
    // No device memory is cheaper than the plain kind.
    return sampleIsCheap(MemorySource.own(on, DEVICE), use) && sampleIsCheap(source, use);
  }

  private boolean sampleIsCheap(MemorySource source, Use use) {
    return known.computeIfAbsent(List.of(source.name(), use), key -> bestOfSeveral(source, use));
  }

  private boolean bestOfSeveral(MemorySource source, Use use) {
    long end = System.nanoTime() + MEASURING.toNanos();
    AtomicBoolean cheap = new AtomicBoolean();
    for (int tries = 0;
        !cheap.get() && (tries < LEAST_TRIES || System.nanoTime() - end < 0);
        tries++) {
      on.inCase("a sample of " + source, trial -> cheap.set(trySample(trial, source, use)));
    }
    return cheap.get();
  }

  private boolean trySample(RuleContext trial, MemorySource source, Use use) {
    long stream = trial.newStream();
    OptionalLong before = residentBytes();
    long start = System.nanoTime();
    Optional<TestRegion> sample = LargeAllocation.tryAllocate(trial, source, 2 * SAMPLE);
    if (sample.isEmpty()) {
      return false;
    }
    if (use == Use.BYTES) {
      trial.copy(stream, sample.get().slice(0, SAMPLE), sample.get().slice(SAMPLE, SAMPLE));
      trial.sync(stream);
    }
    return System.nanoTime() - start < QUICK.toNanos()
        || (simulated
            && before.isPresent()
            && residentBytes().orElse(Long.MAX_VALUE) - before.getAsLong() < SAMPLE / 2);
  }
}
