package io.accelerator.tck.internal.rules.scale;

import static io.accelerator.model.AcceleratorException.Kind.OUT_OF_MEMORY;

import io.accelerator.tck.internal.harness.Boundaries;
import io.accelerator.tck.internal.harness.CallerThread;
import io.accelerator.tck.internal.harness.Expect;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.Simulation;
import io.accelerator.tck.internal.harness.Violation;
import java.time.Duration;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.LongConsumer;

/** The values at which a number is tried. */
final class Ladder {
  /** Past where 16 bits wrap, with room for a counter that did not start at 0. */
  static final int PAST_16_BITS = (1 << 16) + 300;

  private static final int PAST_8_BITS = 300;
  private static final int PAST_10_BITS = 1100;
  private static final int THOROUGH_COUNT = (1 << 18) + 300;

  private static final Duration THOROUGH_TIME = Duration.ofSeconds(15);

  /** Above this each rung is costly, and so has no neighbours. */
  private static final long LARGE = 1 << 24;

  private Ladder() {}

  /** Returns the powers of two from 1 to {@code top}, and the neighbours of those that matter. */
  static List<Long> rungs(RuleContext on, long top) {
    NavigableSet<Long> rungs = new TreeSet<>(List.of(3L, top + 1));
    for (long power = 1; power <= top; power *= 2) {
      rungs.add(power);
      if (Boundaries.contains(power) || (on.isThorough() && power > 1 && power < LARGE)) {
        rungs.add(power - 1);
        rungs.add(power + 1);
      }
    }
    return List.copyOf(rungs);
  }

  /**
   * Like {@link #rungs}, for sizes that may each take a second for every GiB. On hardware a
   * thorough run tries, of the large ones, only those just past a boundary and past the top.
   */
  static List<Long> slowRungs(RuleContext on, long top) {
    boolean spare = on.isThorough() && !Simulation.isSimulated(on);
    return rungs(on, top).stream()
        .filter(
            size ->
                !spare || size <= MemoryCost.SAMPLE || size > top || Boundaries.contains(size - 1))
        .toList();
  }

  /** Returns how far to count objects or uses that are cheap on most drivers. */
  static int countGoal(RuleContext on) {
    if (!on.triesEveryCase()) {
      return PAST_8_BITS;
    }
    on.noteUnchecked("Counts of objects and of uses stay far below 2^31, which would take hours.");
    return on.isThorough() ? THOROUGH_COUNT : PAST_16_BITS;
  }

  /** Returns how far to count objects that take megabytes or a thread each on a real driver. */
  static int costlyGoal(RuleContext on, String what, int onHardware) {
    int goal = Simulation.affordsMore(on) ? PAST_10_BITS : onHardware;
    if (on.triesEveryCase()) {
      noteShort(on, what, goal, "each may be costly for a driver");
    }
    return goal;
  }

  /** Returns how many operations may be queued behind one gate. */
  static int batch(RuleContext on) {
    // A real driver blocks the caller when about a thousand are queued.
    return Simulation.affordsMore(on) ? 500 : 100;
  }

  /**
   * Runs a step for 0, {@code stride} and so on up to a goal, or until time or memory runs out.
   *
   * @param what a plural noun for what is counted
   */
  static void count(RuleContext on, String what, int goal, int stride, LongConsumer step) {
    boolean simulated = Simulation.isSimulated(on);
    long allowed = timeToCount(on, simulated).toNanos();
    long start = System.nanoTime();
    for (int done = 0; done < goal; done += stride) {
      long spent = System.nanoTime() - start;
      // A busy machine gets all the time, but a slow driver that cannot get there gives up early.
      boolean hopeless = spent > allowed / 8 && done < PAST_16_BITS / 16;
      if (done >= PAST_8_BITS && (spent > allowed || hopeless)) {
        noteShort(on, what, done, "time ran out");
        return;
      }
      try {
        step.accept(done);
      } catch (RuntimeException e) {
        if (done == 0 || !Expect.hasKind(OUT_OF_MEMORY, e)) {
          throw Violation.of(e).withContext("after " + done + " " + what);
        }
        noteShort(on, what, done, "memory ran out");
        return;
      }
      if (simulated) {
        CallerThread.extendLimit(Duration.ofNanos(System.nanoTime() - start - spent));
      }
    }
  }

  /**
   * A simulator needs about a second, but slows down with the machine. So that it still gets to the
   * top, it has far longer, and its finished steps do not count against the rule's deadline.
   */
  private static Duration timeToCount(RuleContext on, boolean simulated) {
    if (simulated) {
      return on.underTest().deadline().multipliedBy(2);
    }
    Duration share = on.underTest().waitLimit().dividedBy(5).multipliedBy(4);
    return on.isThorough() && share.compareTo(THOROUGH_TIME) > 0 ? THOROUGH_TIME : share;
  }

  /** Notes that a ladder ended early. {@code what} is a plural noun. */
  static void noteShort(RuleContext on, String what, long reached, String why) {
    int bits = Long.numberOfTrailingZeros(Long.highestOneBit(reached));
    on.noteUnchecked("The ladder of %s ended at about 2^%s: %s.".formatted(what, bits, why));
  }
}
