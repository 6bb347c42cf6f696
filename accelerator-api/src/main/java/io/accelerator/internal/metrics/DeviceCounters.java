package io.accelerator.internal.metrics;

import io.accelerator.model.MemoryKind;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The live figures behind one device's {@code DeviceStatistics}, which says what each counts. An
 * update takes no lock and allocates nothing, so it cannot fail on a full heap.
 */
public final class DeviceCounters {
  public final AtomicLong buffers = new AtomicLong();
  public final AtomicLong streams = new AtomicLong();
  public final AtomicLong events = new AtomicLong();
  public final AtomicLong bytesToDevice = new AtomicLong();
  public final AtomicLong bytesFromDevice = new AtomicLong();
  public final Gauge internalBytes = new Gauge();
  private final Gauge[] bytesByKind = new Gauge[MemoryKind.values().length];

  public DeviceCounters() {
    Arrays.setAll(bytesByKind, kind -> new Gauge());
  }

  @SuppressWarnings("EnumOrdinal") // It only indexes this array.
  public Gauge bytesInUse(MemoryKind kind) {
    return bytesByKind[kind.ordinal()];
  }
}
