package io.accelerator.benchmarks.results;

import static io.accelerator.benchmarks.results.FigureRef.ours;

import java.util.Comparator;
import java.util.List;

/** The targets for waiting: what a future or a virtual thread adds, and what idling costs. */
final class WaitTargets {
  private static final double EXTRA_NANOS = 25_000;
  private static final double EXTRA_SHARE = 0.03;
  private static final String TARGET = "≤ 25 µs or 3% more";

  /** A thread that only ends, or a timer that fires once, takes less than this in a second. */
  private static final double IDLE_NANOS = 1e6;

  private record Wait(long size, Figure ours, Figure plain) {
    double extra() {
      return ours.median() - plain.median();
    }

    double shareOfLimit() {
      return extra() / Math.max(EXTRA_NANOS, EXTRA_SHARE * plain.median());
    }
  }

  private final TargetTable table;

  WaitTargets(TargetTable table) {
    this.table = table;
  }

  void judge() {
    besideSynchronize("`whenDone().join()`", "join");
    besideSynchronize("`synchronize()` on a virtual thread", "virtual");
    table.atMost("CPU in an idle second, after futures", "idle/futures", IDLE_NANOS, Numbers::time);
    table.atMost("CPU in an idle second, open channel", "idle/local", IDLE_NANOS, Numbers::time);
  }

  private void besideSynchronize(String name, String way) {
    List<Wait> waits =
        Sizes.WAITS.stream()
            .flatMap(
                size ->
                    table
                        .find(ours(way + "/" + size))
                        .flatMap(
                            mine ->
                                table
                                    .find(ours("synchronize/" + size))
                                    .map(plain -> new Wait(size, mine, plain)))
                        .stream())
            .toList();
    if (waits.size() < Sizes.WAITS.size()) {
      table.add(TargetResult.unmeasured(name, TARGET));
      return;
    }
    Wait worst = waits.stream().max(Comparator.comparingDouble(Wait::shareOfLimit)).orElseThrow();
    table.add(
        new TargetResult(
            "%s (worst: %s)".formatted(name, Sizes.text(worst.size)),
            worst.ours.timeText(),
            "`synchronize()` " + worst.plain.timeText(),
            Numbers.time(Math.abs(worst.extra())) + (worst.extra() < 0 ? " less" : " more"),
            TARGET,
            TargetResult.verdict(worst.shareOfLimit() <= 1)));
  }
}
