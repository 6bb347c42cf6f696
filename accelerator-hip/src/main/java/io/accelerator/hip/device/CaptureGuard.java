package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.model.AcceleratorException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;

/**
 * Keeps calls off a stream that another library's graph capture has taken, where work would join
 * the graph and a wait would ruin it. The runtime's calls on an event read the stream that last
 * recorded it, even one that is gone, so this also tracks each event's stream.
 */
public final class CaptureGuard {
  static final long DEFAULT_STREAM = 0;

  /** How often each stream has been handed out or wrapped. No other stream can be captured. */
  private final Map<Long, Integer> sharedStreams = new ConcurrentHashMap<>();

  /** The stream of each event's latest recording. An event that is not here is done. */
  private final Map<Long, Long> recordings = new ConcurrentHashMap<>();

  /** The events that other code may record. */
  private final Set<Long> sharedEvents = ConcurrentHashMap.newKeySet();

  /** Calls on events share it, so that no stream that they read is let go in the meantime. */
  private final ReadWriteLock streamLifetimes = new ReentrantReadWriteLock();

  /** Throws {@code BUSY} unless a stream can be used now. */
  void requireFree(DeviceContext context, long stream, String call) {
    if (stream == DEFAULT_STREAM || sharedStreams.containsKey(stream)) {
      // The default stream fails this call while any blocking stream is capturing.
      long capture =
          context.create(
              "hipStreamIsCapturing", out -> context.driver().hipStreamIsCapturing(stream, out));
      if (capture != Hip.STREAM_CAPTURE_STATUS_NONE) {
        context.check(Hip.ERROR_STREAM_CAPTURE_UNSUPPORTED, call);
      }
    }
  }

  /** Like {@link #requireFree}, for a query, wait or recording, which the default stream allows. */
  void requireObservable(DeviceContext context, long stream, String call) {
    if (stream != DEFAULT_STREAM) {
      requireFree(context, stream, call);
    }
  }

  /**
   * Returns true if an event is known to be done, and otherwise makes a call on it and returns its
   * result. It throws if the event's stream is capturing.
   */
  boolean isDoneOr(DeviceContext context, long event, String name, BooleanSupplier call) {
    streamLifetimes.readLock().lock();
    try {
      return !mayBePending(context, event, name) || call.getAsBoolean();
    } finally {
      streamLifetimes.readLock().unlock();
    }
  }

  private boolean mayBePending(DeviceContext context, long event, String call) {
    Long stream = recordings.get(event);
    if (stream == null) {
      return sharedEvents.contains(event);
    }
    try {
      requireObservable(context, stream, call);
      return true;
    } catch (AcceleratorException e) {
      if (e.nativeCode() == Hip.ERROR_CONTEXT_IS_DESTROYED) {
        return false; // The stream's owner has destroyed it, which waits for its work.
      }
      throw e;
    }
  }

  void noteRecording(long event, long stream) {
    recordings.put(event, stream);
  }

  void shareEvent(long event) {
    sharedEvents.add(event);
  }

  void forgetEvent(long event) {
    recordings.remove(event);
    sharedEvents.remove(event);
  }

  void shareStream(long stream) {
    sharedStreams.putIfAbsent(stream, 1);
  }

  void wrap(long stream) {
    sharedStreams.merge(stream, 1, Integer::sum);
  }

  /** The stream's owner may now capture or destroy it, so events that are done let go of it. */
  void unwrap(DeviceContext context, long stream) {
    streamLifetimes.writeLock().lock();
    try {
      requireObservable(context, stream, "hipEventQuery");
      // Each query runs under its entry's lock, since another thread may record or destroy the
      // event.
      for (long event : recordings.keySet()) {
        IntSupplier query = () -> context.driver().hipEventQuery(event);
        recordings.computeIfPresent(
            event, (unused, on) -> on == stream && context.run(query) == Hip.SUCCESS ? null : on);
      }
      sharedStreams.computeIfPresent(stream, (unused, count) -> count == 1 ? null : count - 1);
    } catch (AcceleratorException ignored) {
      // They cannot be asked about now. They stay pending, and the stream stays guarded.
    } finally {
      streamLifetimes.writeLock().unlock();
    }
  }

  /** Forgets a stream whose work has ended. */
  void forgetStream(long stream) {
    streamLifetimes.writeLock().lock();
    try {
      recordings.values().removeIf(recordedOn -> recordedOn == stream);
      sharedStreams.remove(stream);
    } finally {
      streamLifetimes.writeLock().unlock();
    }
  }
}
