package io.accelerator.sim.internal.queue;

import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.SimErrors;
import io.accelerator.sim.internal.hazard.Timeline;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One device's streams, by handle, and their implicit ordering with the default stream. */
public final class SimStreamTable {
  private final SimDeviceState device;
  private final SimHandleTable<SimStream> streams = new SimHandleTable<>("stream");

  /** Maps the handle of each wrapped stream to its native handle. */
  private final SimHandleTable<Long> wrapped = new SimHandleTable<>("wrapped stream");

  private final Set<SimStream> orderedAfterDefault = ConcurrentHashMap.newKeySet();
  private final SimStream defaultStream;
  private final long defaultHandle;

  public SimStreamTable(SimDeviceState device) {
    this.device = device;
    defaultStream =
        new SimStream(
            device,
            new Timeline(device, null),
            operation -> {
              if (device.config().blocking()) {
                orderedAfterDefault.forEach(stream -> operation.after(stream.tail()));
              }
            });
    defaultHandle = streams.add(defaultStream);
  }

  public long create(boolean afterDefault) {
    device.requireAlive();
    Timeline timeline = new Timeline(device, afterDefault ? defaultStream.timeline() : null);
    SimStream stream =
        new SimStream(
            device,
            timeline,
            afterDefault ? operation -> operation.after(defaultStream.tail()) : operation -> {});
    if (afterDefault) {
      orderedAfterDefault.add(stream);
    }
    long handle = streams.add(stream);
    timeline.setHandle(handle);
    return handle;
  }

  public void destroy(long handle) {
    if (handle == defaultHandle || wrapped.find(handle) != null) {
      throw SimErrors.invalid(
          "Cannot destroy the default stream or a wrapped one: it is not ours.");
    }
    SimStream stream = streams.get(handle);
    if (device.isLost()) {
      // The thread that is cancelling every stream's work may not have reached this one yet.
      stream.cancel();
    } else if (!stream.tail().isDone()) {
      throw SimErrors.invalid(
          "Cannot destroy a stream whose work has not ended. Wait for it first.");
    }
    orderedAfterDefault.remove(streams.remove(handle));
    device.requireAlive();
  }

  public SimStream get(long handle) {
    return streams.get(nativeHandle(handle));
  }

  /** Returns a stream's timeline, or null if this device has no such stream. */
  public @Nullable Timeline findTimeline(long handle) {
    SimStream stream = streams.find(nativeHandle(handle));
    return stream == null ? null : stream.timeline();
  }

  public long nativeHandle(long handle) {
    Long behind = wrapped.find(handle);
    return behind == null ? handle : behind;
  }

  public long defaultHandle() {
    return defaultHandle;
  }

  /** Returns the stream behind a native handle, which a user has passed. */
  public SimStream getNative(long nativeHandle) {
    SimStream stream = streams.find(nativeHandle);
    if (stream == null) {
      throw new IllegalArgumentException(
          "%s is not a stream of simulated %s. Use a stream that this very device created."
              .formatted(SimErrors.hex(nativeHandle), device));
    }
    return stream;
  }

  public long wrap(long nativeHandle) {
    getNative(nativeHandle);
    return wrapped.add(nativeHandle);
  }

  public void unwrap(long handle) {
    wrapped.remove(handle);
  }

  /** Returns how many streams were created and not destroyed. */
  public int count() {
    return streams.values().size() - 1;
  }

  /** Returns how many streams were wrapped and not unwrapped. */
  public int wrappedCount() {
    return wrapped.values().size();
  }

  /** Waits for work of this device, and throws if the device is lost, the only way it can fail. */
  public void await(CompletableFuture<?> future) {
    StalledStreams.await(future);
    device.requireAlive();
  }

  public void awaitAll() {
    streams.values().stream().map(SimStream::tail).toList().forEach(StalledStreams::await);
  }

  public void cancelAll() {
    streams.values().forEach(SimStream::cancel);
  }
}
