package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.model.EventOption;
import io.accelerator.spi.Events;
import io.accelerator.spi.Timing;
import java.util.Set;

/**
 * A device's events, whose handles are the runtime's own. A wait for one polls, because {@code
 * hipEventSynchronize} holds a lock that would make other threads' queries wait too.
 */
public record HipEvents(DeviceContext context, CaptureGuard captures) implements Events, Timing {
  @Override
  public long createEvent(Set<EventOption> options) {
    int flags = options.contains(EventOption.TIMING) ? Hip.EVENT_DEFAULT : Hip.EVENT_DISABLE_TIMING;
    return context.create(
        "hipEventCreate", out -> context.driver().hipEventCreateWithFlags(out, flags));
  }

  @Override
  public void destroyEvent(long event) {
    captures.forgetEvent(event); // First, since another thread's new event may get this handle.
    context.call("hipEventDestroy", () -> context.driver().hipEventDestroy(event));
  }

  /** Ignores 0, which stands for no event. */
  void destroyQuietly(long event) {
    if (event != 0) {
      captures.forgetEvent(event);
      context.cleanUp("hipEventDestroy", () -> context.driver().hipEventDestroy(event));
    }
  }

  @Override
  public void recordEvent(long event, long stream) {
    captures.requireObservable(context, stream, "hipEventRecord");
    context.call("hipEventRecord", () -> context.driver().hipEventRecord(event, stream));
    captures.noteRecording(event, stream);
  }

  @Override
  public boolean queryEvent(long event) {
    String name = "hipEventQuery";
    return captures.isDoneOr(
        context,
        event,
        name,
        () -> context.isDone(name, () -> context.driver().hipEventQuery(event)));
  }

  @Override
  public void waitEvent(long event, long stream) {
    String name = "hipStreamWaitEvent";
    captures.requireFree(context, stream, name);
    captures.isDoneOr(
        context,
        event,
        name,
        () -> {
          context.call(name, () -> context.driver().hipStreamWaitEvent(stream, event, 0));
          return false;
        });
  }

  /** The runtime gives milliseconds as a {@code float}. */
  @Override
  public long elapsedNanos(long start, long end) {
    long bits =
        context.create(
            "hipEventElapsedTime", out -> context.driver().hipEventElapsedTime(out, start, end));
    return Math.round(Float.intBitsToFloat((int) bits) * 1e6);
  }
}
