package io.accelerator.benchmarks.measure;

import io.accelerator.benchmarks.results.Figure;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Measures the CPU time that the library's threads use while the program does nothing. */
final class IdleCpu {
  private static final long SETTLE_MILLIS = 100;
  private static final long WATCH_MILLIS = 500;

  private IdleCpu() {}

  /** Returns the nanoseconds of CPU time for each second. */
  static Figure measure(String who, String work) {
    sleep(SETTLE_MILLIS);
    Map<Long, Long> before = cpuNanosByThread();
    sleep(WATCH_MILLIS);
    long used =
        cpuNanosByThread().entrySet().stream()
            .mapToLong(thread -> thread.getValue() - before.getOrDefault(thread.getKey(), 0L))
            .sum();
    return new Figure(who, work, "ns", List.of(used * 1000.0 / WATCH_MILLIS));
  }

  private static Map<Long, Long> cpuNanosByThread() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    Map<Long, Long> nanos = new HashMap<>();
    for (ThreadInfo thread : threads.dumpAllThreads(false, false, 0)) {
      long used = threads.getThreadCpuTime(thread.getThreadId());
      if (thread.getThreadName().startsWith("accelerator") && used >= 0) {
        nanos.put(thread.getThreadId(), used);
      }
    }
    return nanos;
  }

  private static void sleep(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("The benchmark was interrupted.", e);
    }
  }
}
