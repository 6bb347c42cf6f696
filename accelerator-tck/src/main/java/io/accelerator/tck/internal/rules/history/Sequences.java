package io.accelerator.tck.internal.rules.history;

import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.Simulation;
import io.accelerator.tck.internal.harness.Violation;
import io.accelerator.tck.internal.rules.history.Replay.Failure;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The check of a history rule: it generates sequences from the seed, runs them, and shrinks the
 * first that fails.
 *
 * @param count how many sequences a default run has on the first device
 */
record Sequences<O>(
    String ruleId,
    int count,
    Function<SplittableRandom, List<Step<O>>> generator,
    BiFunction<RuleContext, Callers, History<O>> start) {
  private static final int THOROUGH_FACTOR = 10;

  /** On hardware, a thorough run adds to the default run's sequences only for this long. */
  private static final Duration THOROUGH_TIME = Duration.ofSeconds(12);

  private static final int LATER_DEVICE_DIVISOR = 6;

  /** The provider has failed anyway, so while shrinking a call gets this part of the usual time. */
  private static final int SHRINKING_PATIENCE_DIVISOR = 20;

  /** Says whether to go on shrinking. */
  private static final class ShrinkingBudget {
    private static final Duration MOST = Duration.ofSeconds(10);

    private final long end;
    private final boolean survivesStalls;
    private boolean stalled;

    ShrinkingBudget(Duration left, boolean survivesStalls) {
      this.end = System.nanoTime() + Math.min(left.toNanos(), MOST.toNanos());
      this.survivesStalls = survivesStalls;
    }

    void note(Failure failure) {
      stalled |= failure.stalled();
    }

    boolean isLeft() {
      return (survivesStalls || !stalled) && end - System.nanoTime() > 0;
    }
  }

  void checkInOneProcess(RuleContext on) {
    check(on, true);
  }

  /** A stalled sequence keeps its hold on the second process, so a stall ends the shrinking. */
  void checkInTwoProcesses(RuleContext on) {
    // Start the second process now, so that its start-up is not taken for a stalled call.
    on.exporter().uuid();
    check(on, false);
  }

  /** Uses a third of the deadline at most, which leaves time to wait for a hang and to shrink. */
  private void check(RuleContext on, boolean survivesStalls) {
    Duration limit = on.underTest().waitLimit();
    long started = System.nanoTime();
    SplittableRandom random = new SplittableRandom(on.seed() * 1_000_003 + on.index());
    int total = total(on);
    boolean hardware = on.isThorough() && !Simulation.isSimulated(on);
    for (int done = 0; done < total; done++) {
      Duration spent = Duration.ofNanos(System.nanoTime() - started);
      boolean enough = hardware && done >= count && spent.compareTo(THOROUGH_TIME) > 0;
      if (enough || (done > 0 && spent.compareTo(limit) > 0)) {
        on.noteUnchecked(
            "%s ran %s of its %s sequences on device %s in the time allowed."
                .formatted(ruleId, done, total, on.index()));
        return;
      }
      List<Step<O>> steps = generator.apply(random);
      Optional<Failure> failure = new Replay<>(start, steps).onSameBackend(on, limit);
      if (failure.isPresent()) {
        long left = limit.toNanos() * 5 / 2 - (System.nanoTime() - started);
        ShrinkingBudget budget = new ShrinkingBudget(Duration.ofNanos(left), survivesStalls);
        budget.note(failure.get());
        Optional<Failure> shrunk = shrink(on, steps, failure.get(), random, budget);
        throw describe(shrunk.orElse(failure.get()), shrunk.isPresent());
      }
    }
  }

  private int total(RuleContext on) {
    if (on.isThorough()) {
      return count * THOROUGH_FACTOR;
    }
    return on.triesEveryCase() ? count : Math.max(1, count / LATER_DEVICE_DIVISOR);
  }

  /**
   * Finds a short sequence that fails on a new backend. If this one failed only because of the
   * sequences before it, later ones are tried in its place.
   */
  private Optional<Failure> shrink(
      RuleContext on,
      List<Step<O>> steps,
      Failure original,
      SplittableRandom random,
      ShrinkingBudget budget) {
    Duration patience = on.underTest().waitLimit().dividedBy(SHRINKING_PATIENCE_DIVISOR);
    AtomicReference<Failure> shortest = new AtomicReference<>();
    Predicate<List<Step<O>>> fails =
        candidate -> {
          Optional<Failure> outcome = new Replay<>(start, candidate).onNewBackend(on, patience);
          outcome.ifPresent(budget::note);
          // A stall may be a busy machine's, so it counts only if the fault is a stall.
          Optional<Failure> failure = outcome.filter(seen -> !seen.stalled() || original.stalled());
          failure.ifPresent(shortest::set);
          return failure.isPresent();
        };
    List<Step<O>> candidate = steps;
    for (int tries = 0; tries < count && budget.isLeft(); tries++) {
      if (fails.test(candidate)) {
        Shrinker.shrink(candidate, fails, budget::isLeft);
        break;
      }
      candidate = generator.apply(random);
    }
    return Optional.ofNullable(shortest.get());
  }

  private static Violation describe(Failure failure, boolean shrunk) {
    StringBuilder seen = new StringBuilder(failure.violation().seen());
    seen.append(shrunk ? "\nShrunk to these calls:" : "\nThe calls of the last sequence:");
    failure.calls().forEach(call -> seen.append("\n  ").append(call));
    return new Violation(failure.violation().expected(), seen.toString());
  }
}
