package io.accelerator.cli.bench;

import io.accelerator.MemoryBuffer;
import io.accelerator.cli.output.Terminal;
import io.accelerator.cli.output.TextFormat;
import java.util.Collections;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** What the suites share: the sizes in ascending order, the timer, and where results go. */
record BenchPlan(List<Integer> sizes, Sampler sampler, BenchReport report, Terminal terminal) {
  /** How many measurements each series discards first, while the JIT compiler warms up. */
  private static final int WARM_UPS = 4;

  int largest() {
    return Collections.max(sizes);
  }

  /** Measures a series at each size. {@code measure} moves the data, and returns its seconds. */
  void series(String name, ToDoubleFunction<BenchData> measure) {
    begin(name);
    for (int size : sizes) {
      BenchData data = next(name, size);
      report.add(name, data, measure.applyAsDouble(data));
    }
  }

  /** Times a copy into a buffer, and reads back what it brought. */
  double timeInto(MemoryBuffer to, BenchData data, Runnable copy) {
    to.copyFrom(data.arrived());
    double seconds = time(data, copy);
    to.copyTo(data.arrived());
    return seconds;
  }

  void begin(String name) {
    terminal.step("Measuring " + name);
  }

  /** Returns the seconds that an action takes to move the data. */
  double time(BenchData data, Runnable action) {
    for (int i = 0; i < WARM_UPS && data.size() == sizes.get(0); i++) {
      sampler.secondsPerCall(action);
    }
    return sampler.secondsPerCall(action);
  }

  /** Shows the progress of a series, and returns the data for its next size. */
  BenchData next(String name, int size) {
    terminal.progress(
        "Measuring %s: %s (%s of %s)"
            .formatted(name, TextFormat.size(size), sizes.indexOf(size) + 1, sizes.size()));
    return new BenchData(name, size);
  }
}
