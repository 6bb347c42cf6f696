package io.accelerator.internal.metrics;

import java.util.concurrent.atomic.AtomicLong;

/** An amount that rises and falls, and the most that it has been. */
public final class Gauge {
  private final AtomicLong value = new AtomicLong();
  private final AtomicLong peak = new AtomicLong();

  Gauge() {}

  public void add(long change) {
    long now = value.addAndGet(change);
    long known = peak.get();
    while (now > known && !peak.compareAndSet(known, now)) {
      known = peak.get();
    }
  }

  public long value() {
    return value.get();
  }

  /** Returns the peak, which trails the value while an {@link #add} is in progress. */
  public long peak() {
    return peak.get();
  }
}
