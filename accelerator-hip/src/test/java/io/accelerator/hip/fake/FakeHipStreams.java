package io.accelerator.hip.fake;

import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeScheduler;
import io.accelerator.fakegpu.FakeScheduler.Queue;
import io.accelerator.fakegpu.RawPointers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Streams. Handles 0 and 1 are the default stream of the calling thread's current device. */
final class FakeHipStreams {
  static final int CONTEXT_IS_DESTROYED = 709;

  private static final long LEGACY = 1;
  private static final long PER_THREAD = 2;

  final Map<Long, Queue> created = new HashMap<>();
  private final List<Queue> defaults;
  private final ThreadLocal<Map<Integer, Queue>> perThread = ThreadLocal.withInitial(HashMap::new);
  private final HipRelease release;
  private final FakeHipDevices devices;
  private final FakeHipCaptures captures;
  private final FakeScheduler work;
  private long nextHandle = 0x5a00_0000_0000L;

  FakeHipStreams(
      HipRelease release, FakeHipDevices devices, FakeHipCaptures captures, FakeScheduler work) {
    this.release = release;
    this.devices = devices;
    this.captures = captures;
    this.work = work;
    defaults = List.of(work.new Queue(0, 0, true, false), work.new Queue(1, 1, true, false));
  }

  Queue defaultOf(int device) {
    return defaults.get(device);
  }

  private Queue create(boolean blocking) {
    return work.new Queue(devices.current(), devices.current(), false, blocking);
  }

  private Queue find(long handle) {
    if (handle == PER_THREAD) {
      return perThread.get().computeIfAbsent(devices.current(), device -> create(true));
    }
    return handle == 0 || handle == LEGACY ? defaultOf(devices.current()) : created.get(handle);
  }

  /** Follows a handle as the pointer that it is. */
  Queue unchecked(long handle) {
    Queue stream = find(handle);
    RuntimeCrash.unless(stream != null, "a destroyed stream");
    return stream;
  }

  /** Follows a handle, which only 6 refuses with this status if it is no stream's. */
  Queue checkedIn6(long handle, int status) {
    FakeDriverError.unless(release != HipRelease.HIP_6 || find(handle) != null, status);
    return unchecked(handle);
  }

  /** Returns the stream on which to queue work, or null if a capture took the work. */
  Queue forWork(long handle) {
    Queue stream = unchecked(handle);
    return captures.takes(stream) ? null : stream;
  }

  void hipStreamCreateWithFlags(long out, int flags) {
    FakeDriverError.unlessValid(flags == 0 || flags == 1);
    created.put(++nextHandle, create(flags == 0));
    RawPointers.putLong(out, nextHandle);
  }

  /** Unlike CUDA's, it waits for the stream's work. */
  void hipStreamDestroy(long handle) {
    FakeDriverError.unless(handle < 0 || handle > PER_THREAD, FakeDriverError.INVALID_HANDLE);
    Queue stream = checkedIn6(handle, CONTEXT_IS_DESTROYED);
    captures.forget(stream);
    created.remove(handle);
    work.await(stream.end());
  }

  void hipStreamGetDevice(long handle, long out) {
    RuntimeCrash.unless(handle != LEGACY, "the device of stream 1");
    RawPointers.putInt(out, FakeDriverError.ifNull(find(handle), CONTEXT_IS_DESTROYED).device);
  }

  void hipStreamIsCapturing(long handle, long out) {
    Queue stream = checkedIn6(handle, CONTEXT_IS_DESTROYED);
    FakeDriverError.unless(
        !stream.legacy || !captures.anyOnABlockingStream(), FakeHipCaptures.IMPLICIT);
    RawPointers.putInt(out, captures.of(stream) == null ? 0 : captures.isActive(stream) ? 1 : 2);
  }

  /** Handle 0 also covers the device's blocking streams, and handle 1 does not. */
  private FakeScheduler.Mark idle(long handle) {
    Queue stream = checkedIn6(handle, CONTEXT_IS_DESTROYED);
    captures.unsafeCallOn(stream);
    return handle == 0 ? stream.add(() -> {}) : stream.end();
  }

  void hipStreamQuery(long handle) {
    work.poll(idle(handle));
  }

  void hipStreamSynchronize(long handle) {
    work.await(idle(handle));
  }
}
