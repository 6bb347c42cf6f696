package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import java.util.function.LongConsumer;

/**
 * Records, waits and queries on a device's streams, including one that another library is capturing
 * or that belongs to another context.
 */
public final class GuardedStreams {
  private final DeviceContext context;
  private final CaptureGuard captures;
  private final ForeignContexts foreignContexts;

  public GuardedStreams(DeviceContext context) {
    this.context = context;
    this.captures = new CaptureGuard(context);
    this.foreignContexts = new ForeignContexts(context);
  }

  DeviceContext context() {
    return context;
  }

  CaptureGuard captures() {
    return captures;
  }

  ForeignContexts foreignContexts() {
    return foreignContexts;
  }

  void record(long event, long stream) {
    long target =
        captures.needsFollower(stream, "cuEventRecord") ? captures.follower().stream() : stream;
    int status = DriverEvents.tryRecord(context, event, target);
    if (status != Cu.ERROR_INVALID_HANDLE || !foreignContexts.tryRecord(event, target)) {
      context.check(status, "cuEventRecord");
    }
  }

  void queueWait(long event, long stream) {
    captures.requireFree(stream, "cuStreamWaitEvent");
    DriverEvents.queueWait(context, event, stream);
  }

  /** Runs an action with a temporary event, recorded behind the work queued on a stream so far. */
  void withMarker(long stream, LongConsumer action) {
    long marker = DriverEvents.createMarker(context);
    try {
      record(marker, stream);
      action.accept(marker);
    } finally {
      DriverEvents.destroyQuietly(context, marker);
    }
  }

  void synchronize(long stream) {
    if (captures.needsFollower(stream, "cuStreamSynchronize")) {
      drain(stream);
      return;
    }
    int status =
        context.runRelaxed(
            DeviceContext.isNeededBy(stream),
            context.driver(),
            CudaDriver::cuStreamSynchronize,
            stream);
    context.check(status, "cuStreamSynchronize");
  }

  /**
   * Waits for all that new work on the stream would wait for. An event covers the default stream
   * too, if this stream is ordered after it.
   */
  void drain(long stream) {
    withMarker(stream, marker -> DriverEvents.synchronize(context, marker));
  }

  /** Waits for the work of a call that is failing, since such a call must leave none behind. */
  void awaitQuietly(long stream) {
    context.cleanUp("cuStreamSynchronize", () -> context.driver().cuStreamSynchronize(stream));
  }

  boolean isIdle(long stream) {
    if (captures.needsFollower(stream, "cuStreamQuery")) {
      return captures.follower().isLegacyIdle();
    }
    int status =
        context.runRelaxed(
            DeviceContext.isNeededBy(stream), context.driver(), CudaDriver::cuStreamQuery, stream);
    return context.isDone(status, "cuStreamQuery");
  }

  public void close() {
    captures.close();
  }
}
