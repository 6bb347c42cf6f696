package io.accelerator.cuda.fake;

import io.accelerator.fakegpu.FakeDriver;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeScheduler.Queue;
import io.accelerator.fakegpu.RawPointers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Graph captures in global mode, and each thread's capture mode. */
final class FakeCaptures {
  private static final int GLOBAL = 0;
  private static final int RELAXED = 2;
  private static final int UNSUPPORTED = 900;
  private static final int INVALIDATED = 901;
  private static final int ISOLATION = 905;
  private static final int IMPLICIT = 906;

  /** The calls that fail during a capture, and ruin it, unless the thread's mode exempts it. */
  private static final Set<String> UNSAFE =
      Set.of(
          "cuMemAlloc_v2",
          "cuMemAllocManaged",
          "cuMemFree_v2",
          "cuMemHostAlloc",
          "cuMemFreeHost",
          "cuMemHostRegister_v2",
          "cuMemHostUnregister",
          "cuStreamQuery",
          "cuStreamSynchronize",
          "cuEventQuery",
          "cuEventSynchronize",
          "cuMemPoolCreate",
          "cuMemPoolDestroy",
          "cuMemPoolTrimTo",
          "cuMemAllocFromPoolAsync",
          "cuMemFreeAsync",
          "cuPointerSetAttribute");

  /** For each call that uses a stream, the position of that argument. */
  private static final Map<String, Integer> STREAM_ARGUMENT =
      Map.ofEntries(
          Map.entry("cuStreamQuery", 0),
          Map.entry("cuStreamSynchronize", 0),
          Map.entry("cuStreamWaitEvent", 0),
          Map.entry("cuStreamWaitValue32_v2", 0),
          Map.entry("cuEventRecord", 1),
          Map.entry("cuMemFreeAsync", 1),
          Map.entry("cuMemcpy2DAsync_v2", 1),
          Map.entry("cuMemcpyAsync", 3),
          Map.entry("cuMemsetD8Async", 3),
          Map.entry("cuMemAllocFromPoolAsync", 3),
          Map.entry("cuMemcpyPeerAsync", 5),
          Map.entry("cuLaunchKernel", 8));

  private static final class Capture {
    final Thread owner = Thread.currentThread();
    boolean ruined;
    int nodes;
  }

  private final ThreadLocal<Integer> mode = ThreadLocal.withInitial(() -> GLOBAL);
  private final Map<Queue, Capture> active = new HashMap<>();
  private final FakeStreams streams;

  FakeCaptures(FakeStreams streams) {
    this.streams = streams;
  }

  void begin(long stream) {
    active.put(streams.queue(stream), new Capture());
  }

  FakeDriver.Graph end(long stream) {
    Capture capture = active.remove(streams.queue(stream));
    return new FakeDriver.Graph(capture.ruined ? INVALIDATED : 0, capture.nodes);
  }

  /**
   * Throws if a capture forbids the call. Returns true if it becomes a node in place of running.
   */
  boolean intercept(String function, Object[] arguments) {
    if (active.isEmpty()) {
      return false;
    }
    Integer position = STREAM_ARGUMENT.get(function);
    if (position != null) {
      Queue queue = streams.queue((Long) arguments[position]);
      Capture own = active.get(queue);
      if (own != null) {
        switch (function) {
          case "cuStreamQuery", "cuStreamSynchronize" -> throw ruin(List.of(own), UNSUPPORTED);
          case "cuStreamWaitEvent" -> throw ruin(List.of(own), ISOLATION);
          default -> own.nodes++;
        }
        return true;
      }
      if (!blocking(queue).isEmpty()) {
        throw ruin(blocking(queue), IMPLICIT);
      }
    }
    List<Capture> forbidding = active.values().stream().filter(this::restrictsThisThread).toList();
    if (UNSAFE.contains(function) && !forbidding.isEmpty()) {
      throw ruin(forbidding, UNSUPPORTED);
    }
    return false;
  }

  private boolean restrictsThisThread(Capture capture) {
    return mode.get() == GLOBAL
        || (mode.get() != RELAXED && capture.owner.equals(Thread.currentThread()));
  }

  /** Returns the captures that make a legacy stream unusable. */
  private List<Capture> blocking(Queue legacy) {
    return active.keySet().stream()
        .filter(queue -> legacy.legacy && queue.blocking && queue.context == legacy.context)
        .map(active::get)
        .toList();
  }

  private static FakeDriverError ruin(List<Capture> captures, int status) {
    captures.forEach(capture -> capture.ruined = true);
    return new FakeDriverError(status);
  }

  void cuThreadExchangeStreamCaptureMode(long modeInOut) {
    int wanted = RawPointers.getInt(modeInOut);
    FakeDriverError.unlessValid(wanted >= GLOBAL && wanted <= RELAXED);
    RawPointers.putInt(modeInOut, mode.get());
    mode.set(wanted);
  }

  void cuStreamIsCapturing(long stream, long out) {
    Queue queue = streams.queue(stream);
    FakeDriverError.unless(blocking(queue).isEmpty(), IMPLICIT);
    Capture capture = active.get(queue);
    RawPointers.putInt(out, capture == null ? 0 : capture.ruined ? 2 : 1);
  }
}
