package io.accelerator.tck.internal.harness;

import static io.accelerator.model.MemoryKind.DEVICE;

import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Recognises a simulated driver without a clock, so that its ladders have the same height on every
 * run. The answer decides only how much a rule tries, never what it expects.
 */
public final class Simulation {
  /** Hardware has at most this many address bits, and repeats the highest in the rest. */
  private static final int ADDRESS_BITS = 57;

  private static final long AMPLE_MEMORY = 1L << 32;

  private Simulation() {}

  public static boolean isSimulated(RuleContext on) {
    return isSimulated(on, MemorySource.own(on, DEVICE));
  }

  /** A simulator that is set up with little memory is spared the counts that hardware is spared. */
  public static boolean affordsMore(RuleContext on) {
    return on.triesEveryCase()
        && on.device().info().totalMemory() > AMPLE_MEMORY
        && isSimulated(on);
  }

  /** Returns whether memory of this source lies at addresses that no hardware has. */
  public static boolean isSimulated(RuleContext on, MemorySource source) {
    AtomicBoolean simulated = new AtomicBoolean();
    on.inCase(
        source.name(),
        each -> {
          long topBits = source.allocate(each, RuleContext.SIZE).address() >> ADDRESS_BITS;
          simulated.set(topBits != 0 && topBits != -1);
        });
    return simulated.get();
  }
}
