package io.accelerator.cuda.fake;

import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeScheduler;
import io.accelerator.fakegpu.FakeScheduler.Mark;
import io.accelerator.fakegpu.FakeScheduler.Queue;
import io.accelerator.fakegpu.RawPointers;
import java.util.HashMap;
import java.util.Map;

/** Streams and events. */
final class FakeStreams {
  static final int DISABLE_TIMING = 2;
  static final int INTERPROCESS = 4;

  final class Stream extends Queue {
    UnseenFrees unseen = new UnseenFrees();

    Stream(long context, boolean legacy, boolean blocking) {
      work.super(FakeDevices.ordinalOf(context), context, legacy, blocking);
    }
  }

  /** An event that only this process sees. */
  static class Event {
    final long context;
    final int flags;
    UnseenFrees unseen = new UnseenFrees();
    private Mark latest = Mark.REACHED;
    private long reachedAt;

    Event(long context, int flags) {
      this.context = context;
      this.flags = flags;
    }

    void record(Queue queue) {
      latest = queue.add(() -> reachedAt = System.nanoTime());
    }

    Mark latest() {
      return latest;
    }

    void destroy() {}
  }

  final Map<Long, Stream> streams = new HashMap<>();
  final Map<Long, Event> events = new HashMap<>();
  private final Map<Long, Stream> legacyByContext = new HashMap<>();
  private final FakeDevices devices;
  private final FakeScheduler work;
  private long nextHandle = 0x5a00_0000_0000L;

  FakeStreams(FakeDevices devices, FakeScheduler work) {
    this.devices = devices;
    this.work = work;
  }

  Stream queue(long stream) {
    if (stream == 0 || stream == 1) {
      return legacyByContext.computeIfAbsent(
          devices.context(), context -> new Stream(context, true, false));
    }
    return FakeDriverError.ifNull(streams.get(stream), FakeDriverError.INVALID_HANDLE);
  }

  Event event(long event) {
    return FakeDriverError.ifNull(events.get(event), FakeDriverError.INVALID_HANDLE);
  }

  long add(Event event) {
    events.put(++nextHandle, event);
    return nextHandle;
  }

  void cuStreamCreate(long out, int flags) {
    streams.put(++nextHandle, new Stream(devices.context(), false, flags == 0));
    RawPointers.putLong(out, nextHandle);
  }

  void cuStreamDestroy_v2(long stream) {
    FakeDriverError.ifNull(streams.remove(stream), FakeDriverError.INVALID_HANDLE);
  }

  void cuStreamGetCtx(long stream, long out) {
    RawPointers.putLong(out, queue(stream).context);
  }

  /** Recordings that wait only for the legacy stream do not make another stream busy. */
  private static Mark idle(Queue queue) {
    return queue.blocking ? queue.lastWork : queue.end();
  }

  void cuStreamQuery(long stream) {
    Queue queue = queue(stream);
    queue.end().advance();
    work.poll(idle(queue));
  }

  void cuStreamSynchronize(long stream) {
    Stream queue = queue(stream);
    UnseenFrees frees = queue.unseen;
    Mark end = queue.end();
    work.await(idle(queue));
    end.advance();
    frees.see();
  }

  void cuStreamWaitEvent(long stream, long event, int flags) {
    FakeDriverError.unlessValid(flags == 0);
    queue(stream).add(event(event).latest(), () -> {});
    queue(stream).unseen = queue(stream).unseen.plus(event(event).unseen);
  }

  void cuEventCreate(long out, int flags) {
    long context = devices.context();
    boolean shared = (flags & INTERPROCESS) != 0;
    FakeDriverError.unlessValid(!shared || (flags & DISABLE_TIMING) != 0);
    RawPointers.putLong(
        out, add(shared ? FakeIpcEvent.create(context) : new Event(context, flags)));
  }

  void cuEventDestroy_v2(long event) {
    FakeDriverError.ifNull(events.remove(event), FakeDriverError.INVALID_HANDLE).destroy();
  }

  void cuEventRecord(long event, long stream) {
    FakeDriverError.unless(
        FakeDevices.primaryIfGreen(event(event).context)
            == FakeDevices.primaryIfGreen(queue(stream).context),
        FakeDriverError.INVALID_HANDLE);
    Mark lastWork = queue(stream).lastWork;
    event(event).record(queue(stream));
    queue(stream).lastWork = lastWork;
    event(event).unseen = queue(stream).unseen;
  }

  void cuEventQuery(long event) {
    work.poll(event(event).latest());
  }

  void cuEventSynchronize(long event) {
    UnseenFrees frees = event(event).unseen;
    work.await(event(event).latest());
    frees.see();
  }

  void cuEventElapsedTime_v2(long out, long start, long end) {
    for (Event event : new Event[] {event(start), event(end)}) {
      FakeDriverError.unless((event.flags & DISABLE_TIMING) == 0, FakeDriverError.INVALID_HANDLE);
      work.poll(event.latest());
      FakeDriverError.unless(event.reachedAt != 0, FakeDriverError.INVALID_HANDLE);
    }
    RawPointers.at(out, 4).putFloat((event(end).reachedAt - event(start).reachedAt) / 1e6f);
  }
}
