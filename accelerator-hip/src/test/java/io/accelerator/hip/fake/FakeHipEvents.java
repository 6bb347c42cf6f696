package io.accelerator.hip.fake;

import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeScheduler;
import io.accelerator.fakegpu.FakeScheduler.Mark;
import io.accelerator.fakegpu.FakeScheduler.Queue;
import io.accelerator.fakegpu.RawPointers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Events. Each remembers the stream that it was last recorded on, and minds that one's capture. */
final class FakeHipEvents {
  private static final int DISABLE_TIMING = 2;

  static final class Event {
    final int device;
    private final int flags;
    private Mark latest = Mark.REACHED;
    private long reachedAt;

    /** Null until it is recorded. */
    private Queue stream;

    /** The capture that took its last recording, or null. */
    private FakeHipCaptures.Capture capture;

    Event(int device, int flags) {
      this.device = device;
      this.flags = flags;
    }
  }

  final Map<Long, Event> created = new HashMap<>();
  private final HipRelease release;
  private final FakeHipDevices devices;
  private final FakeHipCaptures captures;
  private final FakeHipStreams streams;
  private final FakeScheduler work;
  private long nextHandle = 0x5b00_0000_0000L;

  FakeHipEvents(
      HipRelease release,
      FakeHipDevices devices,
      FakeHipCaptures captures,
      FakeHipStreams streams,
      FakeScheduler work) {
    this.release = release;
    this.devices = devices;
    this.captures = captures;
    this.streams = streams;
    this.work = work;
  }

  private Event event(long handle) {
    FakeDriverError.unless(handle != 0, FakeDriverError.INVALID_HANDLE);
    RuntimeCrash.unless(created.containsKey(handle), "a destroyed event");
    return created.get(handle);
  }

  /** It leaves out the flags for other processes and for fences. */
  void hipEventCreateWithFlags(long out, int flags) {
    FakeDriverError.unlessValid((flags & ~3) == 0);
    created.put(++nextHandle, new Event(devices.current(), flags));
    RawPointers.putLong(out, nextHandle);
  }

  void hipEventDestroy(long handle) {
    FakeDriverError.unless(handle != 0, FakeDriverError.INVALID_HANDLE);
    FakeDriverError.ifNull(created.remove(handle), FakeHipStreams.CONTEXT_IS_DESTROYED);
  }

  void hipEventRecord(long handle, long streamHandle) {
    Event event = event(handle);
    event.stream = streams.checkedIn6(streamHandle, FakeHipStreams.CONTEXT_IS_DESTROYED);
    event.capture = captures.isActive(event.stream) ? captures.of(event.stream) : null;
    if (event.capture != null) {
      event.capture.nodes++;
    } else {
      FakeDriverError.unless(event.device == event.stream.device, FakeDriverError.INVALID_HANDLE);
      event.latest = event.stream.add(() -> event.reachedAt = System.nanoTime());
    }
  }

  /** A wait for a captured event would draw the stream into the capture, so it counts as a node. */
  void hipStreamWaitEvent(long streamHandle, long handle, int flags) {
    FakeDriverError.unlessValid(flags == 0);
    Queue stream = streams.checkedIn6(streamHandle, FakeDriverError.INVALID_HANDLE);
    Event event = event(handle);
    if (isCaptured(event)) {
      event.capture.nodes++;
    } else {
      FakeDriverError.unless(!captures.isActive(event.stream), FakeHipCaptures.ISOLATION);
      stream.add(event.latest, () -> {});
    }
  }

  private boolean isCaptured(Event event) {
    return captures.isActive(event.stream) && captures.of(event.stream).equals(event.capture);
  }

  /** In 6 it is refused even if the event's stream began its capture after the recording. */
  void hipEventQuery(long handle) {
    Event event = event(handle);
    if (release == HipRelease.HIP_6 ? captures.isActive(event.stream) : isCaptured(event)) {
      captures.of(event.stream).ruined = true;
      throw new FakeDriverError(FakeHipCaptures.CAPTURED_EVENT);
    }
    if (release == HipRelease.HIP_7 && event.stream != null && !event.stream.legacy) {
      captures.unsafeCall();
    }
    work.poll(event.latest);
  }

  void hipEventElapsedTime(long out, long startHandle, long endHandle) {
    Event start = event(startHandle);
    Event end = event(endHandle);
    for (Event event : List.of(start, end)) {
      FakeDriverError.unless(
          event.device == start.device
              && !event.latest.equals(Mark.REACHED)
              && (event.flags & DISABLE_TIMING) == 0,
          FakeDriverError.INVALID_HANDLE);
    }
    work.poll(start.latest);
    work.poll(end.latest);
    RawPointers.at(out, 4).putFloat((end.reachedAt - start.reachedAt) / 1e6f);
  }
}
