package io.accelerator.internal.lifetime;

import io.accelerator.internal.util.Log;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** What to say about resources that were still open when their accelerator closed. */
public enum LeakPolicy {
  WARN,
  TRACE,
  FAIL,
  IGNORE;

  private static final int MAX_LISTED = 100;
  private static final int MAX_FRAMES = 16;

  /** Logs the leaks or throws, as this policy says. They have been released already. */
  public void report(String provider, List<Resource> leaks) {
    if (leaks.isEmpty() || this == IGNORE) {
      return;
    }
    StringBuilder report = new StringBuilder("'" + provider + "' closed with ");
    report.append(
        leaks.size() == 1
            ? "1 resource still open; it is now released:"
            : leaks.size() + " resources still open; they are now released:");
    list(leaks, report);
    report.append("\nClose them first.");
    if (this != TRACE) {
      report.append(" -Daccelerator.leaks=trace shows where each was made.");
    }
    if (this == FAIL) {
      throw new IllegalStateException(report.toString());
    }
    Log.warn(report.toString());
  }

  /** Logs what a close that ran out of time leaves allocated. No policy silences that. */
  public static void reportAbandoned(String provider, Duration timeout, List<Resource> left) {
    StringBuilder report = new StringBuilder("'" + provider + "' did not close within ");
    report.append(TimeUnit.MILLISECONDS.convert(timeout)).append(" ms: ");
    report.append("work is still running, or a call has not returned.");
    if (!left.isEmpty()) {
      report.append(" These are abandoned, and stay allocated:");
      list(left, report);
    }
    Log.warn(report.append("\nClose it again once the work has ended, or exit.").toString());
  }

  private static void list(List<Resource> resources, StringBuilder report) {
    resources.stream().limit(MAX_LISTED).forEach(resource -> describe(resource, report));
    if (resources.size() > MAX_LISTED) {
      report.append("\n  and ").append(resources.size() - MAX_LISTED).append(" more");
    }
  }

  private static void describe(Resource leak, StringBuilder report) {
    report.append("\n  ").append(leak);
    Throwable origin = leak.origin();
    if (origin != null) {
      Arrays.stream(origin.getStackTrace())
          .filter(frame -> !frame.getClassName().startsWith("io.accelerator.internal."))
          .limit(MAX_FRAMES)
          .forEach(frame -> report.append("\n      at ").append(frame));
    }
  }
}
