package io.accelerator.tck.internal.rules.scale;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.HOST;
import static io.accelerator.model.MemoryKind.MANAGED;
import static io.accelerator.tck.internal.rules.scale.LargeAllocation.LEAST;
import static io.accelerator.tck.internal.rules.scale.LargeAllocation.TOP;
import static io.accelerator.tck.internal.rules.scale.LargeAllocation.cutShort;
import static io.accelerator.tck.internal.rules.scale.LargeAllocation.tryAllocate;

import io.accelerator.model.MemoryKind;
import io.accelerator.tck.internal.harness.MemorySource;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.Simulation;
import io.accelerator.tck.internal.harness.TestRegion;
import io.accelerator.tck.internal.rules.scale.LargeAllocation.Use;

/** How large a rule may make memory of a source, given what it costs and how much is free. */
final class SizeLimit {
  /** What an allocation has beyond its limit, for offsets, guards and the rung past the limit. */
  static final int SLACK = 1 << 12;

  private static final long MODEST = 1 << 24;

  private final RuleContext on;
  private final MemoryCost cost;

  SizeLimit(RuleContext on) {
    this.on = on;
    cost = new MemoryCost(on);
  }

  /** Returns a power of two, of which {@code count} allocations fit at once. */
  long of(MemorySource source, Use use, int count) {
    if (!on.triesEveryCase()) {
      return LEAST;
    }
    boolean migrates = source.info().kind() == MANAGED && !Simulation.isSimulated(on, source);
    boolean imported = source.origin() == MemorySource.Origin.IMPORTED;
    if (migrates || (imported && use == Use.ADDRESSES)) {
      return cutShort(on, source, MODEST / 4, "it may take the host's memory");
    }
    long limit =
        !imported && cost.isCheap(source, use)
            ? TOP
            : cutShort(
                on,
                source,
                costlyLimit(on, source),
                "larger sizes take too long, or too much of the host's memory");
    if (source.info().isDevice()) {
      long free = on.onDevice(source.info().deviceIndex()).memory().freeMemory();
      long share = Math.max(LEAST, Long.highestOneBit(free / 4 * 3 / count));
      if (share < limit) {
        String what = count == 1 ? "sizes of " : "copies within ";
        Ladder.noteShort(on, what + source, share, "too little memory is free");
        return share;
      }
    }
    return limit;
  }

  /** Allocates a limit and the slack, or the largest half of it that the driver grants. */
  static TestRegion allocate(RuleContext on, MemorySource source, long limit) {
    return tryAllocate(on, source, limit + SLACK).orElseGet(() -> allocate(on, source, limit / 2));
  }

  /** Returns the limit that a region from {@link #allocate} allows. */
  static long limitOf(TestRegion region) {
    return Math.min(TOP, Long.highestOneBit(region.size() - SLACK));
  }

  private static long costlyLimit(RuleContext on, MemorySource source) {
    MemoryKind kind = source.info().kind();
    if (source.origin() == MemorySource.Origin.IMPORTED) {
      return MemoryCost.SAMPLE;
    }
    if (source.origin() != MemorySource.Origin.OWN || (kind != DEVICE && kind != HOST)) {
      return on.isThorough() ? MemoryCost.SAMPLE : MODEST;
    }
    // The largest heap is by default a quarter of what the machine or the container has.
    long share = Long.highestOneBit(Runtime.getRuntime().maxMemory() / 2);
    return on.isThorough() ? Math.max(MemoryCost.SAMPLE, Math.min(TOP, share)) : MemoryCost.SAMPLE;
  }
}
