package io.accelerator.examples.service;

import java.time.Duration;

/** One time limit for several waits in a row. */
final class Deadline {
  private final long start = System.nanoTime();
  private final Duration timeout;

  Deadline(Duration timeout) {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException("A timeout cannot be negative: " + timeout + ".");
    }
    this.timeout = timeout;
  }

  /** Returns the time that is left, which is zero once the limit has passed. */
  Duration left() {
    Duration left = timeout.minusNanos(System.nanoTime() - start);
    return left.isNegative() ? Duration.ZERO : left;
  }
}
