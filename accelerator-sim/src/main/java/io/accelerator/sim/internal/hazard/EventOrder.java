package io.accelerator.sim.internal.hazard;

import io.accelerator.sim.internal.hazard.Timeline.Point;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What an event orders. An exported event shares it with those opened from it in this process. */
public final class EventOrder {
  @Nullable Point latest;

  /** The IPC token, once the event has been exported or if it was opened from one. */
  @Nullable ByteBuffer token;

  boolean openedHere;

  /** Returns whether another process may wait for the event, and then tell this one so. */
  boolean leavesProcess() {
    return token != null && !openedHere;
  }
}
