package io.accelerator.benchmarks.measure;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Takes samples as the C programs do, for work that JMH's threads and order do not suit. */
final class TimedLoop {
  static final Duration SAMPLE = Duration.ofMillis(JmhRun.SAMPLE_MILLIS);

  private TimedLoop() {}

  /** Repeats an action for at least so long, and returns its mean time. */
  static double nanosPerCall(Runnable action, Duration atLeast) {
    long start = System.nanoTime();
    for (long calls = 1; ; calls++) {
      action.run();
      long elapsed = System.nanoTime() - start;
      if (elapsed >= atLeast.toNanos()) {
        return (double) elapsed / calls;
      }
    }
  }

  static List<Double> samples(Runnable action) {
    return Stream.generate(() -> nanosPerCall(action, SAMPLE)).limit(JmhRun.SAMPLES).toList();
  }
}
