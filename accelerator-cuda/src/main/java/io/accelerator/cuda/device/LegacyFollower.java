package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Uninterruptibly;
import java.time.Duration;

/**
 * An idle blocking stream, which the driver orders after the legacy default stream. An event
 * recorded on it shows when the legacy stream's work ends, without a call on that stream.
 */
record LegacyFollower(DeviceContext context, long stream, long marker) {
  /** Ample time for the device to pass a marker that has nothing ahead of it. */
  private static final Duration MARKER_DELAY = Duration.ofMillis(2);

  static LegacyFollower create(DeviceContext context) {
    long stream = DriverStreams.create(context, Cu.STREAM_DEFAULT);
    try {
      return new LegacyFollower(context, stream, DriverEvents.createMarker(context));
    } catch (RuntimeException | Error e) {
      DriverStreams.destroyQuietly(context, stream);
      throw e;
    }
  }

  /** It asks the marker, since the driver calls a stream idle if it holds only recordings. */
  boolean isLegacyIdle() {
    // Polling a busy stream must not pile up recordings.
    if (!DriverEvents.isDone(context, marker)) {
      return false;
    }
    context.check(DriverEvents.tryRecord(context, marker, stream), "cuEventRecord");
    return Uninterruptibly.await(
        MARKER_DELAY,
        nanos -> Poll.until(() -> DriverEvents.isDone(context, marker), Duration.ofNanos(nanos)));
  }

  void close() {
    DriverEvents.destroyQuietly(context, marker);
    DriverStreams.destroyQuietly(context, stream);
  }
}
