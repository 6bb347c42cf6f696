package io.accelerator.stress.load;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStatistics;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.MemoryKind;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The model's own count of what {@link Device#statistics()} should say. It is thread-safe. */
final class ExpectedStatistics {
  /** What is counted, besides the bytes of each {@link MemoryKind}. */
  enum Count {
    BUFFERS,
    STREAMS,
    EVENTS,
    TO_DEVICE,
    FROM_DEVICE
  }

  private record Key(Device device, Enum<?> figure) {}

  private final Map<Key, Long> figures = new ConcurrentHashMap<>();
  private final List<Device> devices;

  /** Starts from the traffic so far, and with nothing open. */
  ExpectedStatistics(List<Device> devices) {
    this.devices = devices;
    for (Device device : devices) {
      add(device, Count.TO_DEVICE, device.statistics().bytesToDevice());
      add(device, Count.FROM_DEVICE, device.statistics().bytesFromDevice());
    }
  }

  ExpectedStatistics copy() {
    ExpectedStatistics copy = new ExpectedStatistics(devices);
    copy.figures.putAll(figures);
    return copy;
  }

  void add(Device device, Enum<?> figure, long amount) {
    figures.merge(new Key(device, figure), amount, Long::sum);
  }

  void addBuffer(Device owner, MemoryKind kind, long size) {
    add(owner, Count.BUFFERS, 1);
    add(owner, kind, size);
  }

  /** Counts a copy. Null stands for an array or a file. */
  void copied(MemoryBuffer src, MemoryBuffer dst, long bytes) {
    Device from = deviceOf(src);
    Device to = deviceOf(dst);
    if (from != null && from != to) {
      add(from, Count.FROM_DEVICE, bytes);
    }
    if (to != null && from != to) {
      add(to, Count.TO_DEVICE, bytes);
    }
  }

  private static Device deviceOf(MemoryBuffer buffer) {
    return buffer instanceof DeviceBuffer own && own.kind() != MemoryKind.HOST
        ? own.device()
        : null;
  }

  void check() {
    for (Device device : devices) {
      DeviceStatistics actual = device.statistics();
      check(device, Count.BUFFERS, actual.buffers());
      check(device, Count.STREAMS, actual.streams());
      check(device, Count.EVENTS, actual.events());
      check(device, Count.TO_DEVICE, actual.bytesToDevice());
      check(device, Count.FROM_DEVICE, actual.bytesFromDevice());
      for (MemoryKind kind : MemoryKind.values()) {
        check(device, kind, actual.bytesInUse(kind));
      }
    }
  }

  private void check(Device device, Enum<?> figure, long actual) {
    long expected = figures.getOrDefault(new Key(device, figure), 0L);
    if (actual != expected) {
      throw new AssertionError(
          "The model counts %s for %s, but %s has %s."
              .formatted(expected, figure, device, device.statistics()));
    }
  }
}
