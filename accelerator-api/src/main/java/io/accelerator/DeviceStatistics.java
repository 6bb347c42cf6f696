package io.accelerator;

import io.accelerator.internal.metrics.DeviceCounters;
import io.accelerator.internal.metrics.Gauge;
import io.accelerator.model.MemoryKind;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;

/**
 * What one accelerator holds on a device, and has moved to and from it, when {@link
 * Device#statistics()} was called. It says nothing of other libraries or processes.
 *
 * <p>Each figure is exact. They are read one after another, so a call in progress on another thread
 * may be counted in one and not yet in the next.
 */
public final class DeviceStatistics {
  private final Map<MemoryKind, Long> bytesInUse = new EnumMap<>(MemoryKind.class);
  private final Map<MemoryKind, Long> peakBytes = new EnumMap<>(MemoryKind.class);
  private final long buffers;
  private final long streams;
  private final long events;
  private final long bytesToDevice;
  private final long bytesFromDevice;
  private final long internalBytes;

  DeviceStatistics(DeviceCounters counters) {
    for (MemoryKind kind : MemoryKind.values()) {
      Gauge gauge = counters.bytesInUse(kind);
      long inUse = gauge.value();
      bytesInUse.put(kind, inUse);
      peakBytes.put(kind, Math.max(inUse, gauge.peak()));
    }
    buffers = counters.buffers.get();
    streams = counters.streams.get();
    events = counters.events.get();
    bytesToDevice = counters.bytesToDevice.get();
    bytesFromDevice = counters.bytesFromDevice.get();
    internalBytes = counters.internalBytes.value();
  }

  /**
   * Returns the bytes of a {@linkplain MemoryBuffer#kind() kind} that the program has allocated
   * through this device, and that are not yet freed. The driver's rounding is not included.
   *
   * <ul>
   *   <li>A buffer pool counts with all that it has reserved, whether handed out or not.
   *   <li>A stream-ordered buffer counts until its free is queued.
   *   <li>Wrapped, imported and registered memory does not count, since its owner allocated it.
   *   <li>Pageable host memory belongs to no device. Only the stand-in device has {@code HOST}.
   * </ul>
   */
  public long bytesInUse(MemoryKind kind) {
    return figureOf(kind, bytesInUse);
  }

  /** Returns the most that {@link #bytesInUse} has been since the accelerator opened. */
  public long peakBytes(MemoryKind kind) {
    return figureOf(kind, peakBytes);
  }

  private static long figureOf(MemoryKind kind, Map<MemoryKind, Long> figures) {
    return figures.getOrDefault(Objects.requireNonNull(kind, "kind"), 0L);
  }

  /**
   * Returns the number of buffers that were allocated, taken from a pool, wrapped, imported or
   * registered through this device, and are not yet released. Slices and retained views are not
   * counted. Registering memory that is pinned already counts on the device that pinned it.
   */
  public long buffers() {
    return buffers;
  }

  /** Returns the number of open streams that the program created or wrapped. */
  public long streams() {
    return streams;
  }

  /** Returns the number of open events that the program created or imported. */
  public long events() {
    return events;
  }

  /**
   * Returns the bytes of all copies into this device's memory from outside it: from the host, a
   * file or another device. A stream's copy counts once it is queued. Copies within the device,
   * fills and calls that failed do not count.
   */
  public long bytesToDevice() {
    return bytesToDevice;
  }

  /** Like {@link #bytesToDevice()}, for the copies out of this device's memory. */
  public long bytesFromDevice() {
    return bytesFromDevice;
  }

  /**
   * Returns the bytes that the library keeps for itself on this device: host memory to stage arrays
   * and files, scratch memory for overlapping ranges, and the padding that aligns a pool's memory.
   * They are not part of {@link #bytesInUse}.
   */
  public long internalBytes() {
    return internalBytes;
  }

  @Override
  public String toString() {
    return "bytesInUse=%s, peakBytes=%s, buffers=%s, streams=%s, events=%s, bytesToDevice=%s, bytesFromDevice=%s, internalBytes=%s"
        .formatted(
            bytesInUse,
            peakBytes,
            buffers,
            streams,
            events,
            bytesToDevice,
            bytesFromDevice,
            internalBytes);
  }
}
