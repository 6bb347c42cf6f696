package io.accelerator.hip.device;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Orders the reuse of a block that one stream allocated and another freed. The runtime would give
 * it to the first again at once, or to a new stream with that handle, while the second still uses
 * it.
 */
final class CrossStreamFrees {
  private final HipEvents events;
  private final Map<Long, Long> allocatingStreams = new HashMap<>();

  /** An event before each such free, by the block's address. The oldest comes first. */
  private final Map<Long, Long> markers = new LinkedHashMap<>();

  CrossStreamFrees(HipEvents events) {
    this.events = events;
  }

  synchronized void afterAllocation(long stream, long address) {
    Long marker = markers.get(address);
    if (marker != null) {
      events.waitEvent(marker, stream);
    }
    allocatingStreams.put(address, stream);
  }

  synchronized void beforeFree(long stream, long address) {
    if (Objects.equals(allocatingStreams.remove(address), stream)) {
      return;
    }
    for (var oldest = markers.values().iterator(); oldest.hasNext(); ) {
      long marker = oldest.next();
      if (!events.queryEvent(marker)) {
        break;
      }
      events.destroyEvent(marker);
      oldest.remove();
    }
    events.recordEvent(
        markers.computeIfAbsent(address, unused -> events.createEvent(Set.of())), stream);
  }

  synchronized void forget(long address) {
    allocatingStreams.remove(address);
  }

  synchronized void close() {
    for (long marker : markers.values()) {
      events
          .context()
          .cleanUp("hipEventDestroy", () -> events.context().driver().hipEventDestroy(marker));
    }
    markers.clear();
  }
}
