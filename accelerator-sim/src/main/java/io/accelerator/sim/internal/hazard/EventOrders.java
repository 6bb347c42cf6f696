package io.accelerator.sim.internal.hazard;

import io.accelerator.sim.internal.hazard.Timeline.Point;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Follows the order that events make between streams.
 *
 * <p>What another process does with a shared event cannot be seen, so it is given the benefit of
 * the doubt. Its recordings count as coming after all that it could have waited for, and a
 * recording that it could wait for counts as awaited by the host as soon as it is done.
 */
final class EventOrders {
  private final Timeline otherProcesses = new Timeline(null, null);
  private final Map<ByteBuffer, EventOrder> exported = new HashMap<>();

  Point record(EventOrder event, Timeline stream) {
    Point point = stream.advance();
    event.latest = point;
    if (event.leavesProcess()) {
      otherProcesses.waitFor(point);
    }
    return point;
  }

  void recordingDone(EventOrder event, Point recording) {
    if (event.leavesProcess()) {
      recording.markAwaited();
    }
  }

  @Nullable Point latest(EventOrder event, boolean recordedElsewhere) {
    return recordedElsewhere && event.leavesProcess() ? otherProcesses.end() : event.latest;
  }

  void export(EventOrder event, byte[] token) {
    if (event.token == null) {
      event.token = ByteBuffer.wrap(token);
      exported.put(event.token, event);
      if (event.latest != null) {
        otherProcesses.waitFor(event.latest);
      }
    }
  }

  EventOrder open(byte[] token) {
    ByteBuffer key = ByteBuffer.wrap(token.clone());
    EventOrder event = exported.get(key);
    if (event == null) {
      event = new EventOrder();
      event.token = key;
    } else {
      event.openedHere = true;
    }
    return event;
  }

  void withdraw(EventOrder event) {
    exported.remove(event.token, event);
  }

  /** Lets go of the streams of closed simulators. */
  void prune() {
    otherProcesses.prune();
  }
}
