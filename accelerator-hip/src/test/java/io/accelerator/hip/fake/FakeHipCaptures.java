package io.accelerator.hip.fake;

import io.accelerator.fakegpu.FakeDriver;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeScheduler.Queue;
import io.accelerator.fakegpu.RawPointers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Graph captures in global mode, and each thread's capture mode. */
final class FakeHipCaptures {
  static final int UNSUPPORTED = 900;
  static final int INVALIDATED = 901;
  static final int ISOLATION = 905;
  static final int IMPLICIT = 906;
  static final int CAPTURED_EVENT = 907;

  private static final int GLOBAL = 0;
  private static final int RELAXED = 2;

  static final class Capture {
    final Thread owner = Thread.currentThread();
    boolean ruined;
    int nodes;
  }

  private final ThreadLocal<Integer> mode = ThreadLocal.withInitial(() -> GLOBAL);
  private final Map<Queue, Capture> open = new HashMap<>();

  int mode() {
    return mode.get();
  }

  void begin(Queue stream) {
    open.put(stream, new Capture());
  }

  FakeDriver.Graph end(Queue stream) {
    Capture capture = open.remove(stream);
    return new FakeDriver.Graph(capture.ruined ? INVALIDATED : 0, capture.nodes);
  }

  void forget(Queue stream) {
    open.remove(stream);
  }

  /** Returns a stream's capture, or null. */
  Capture of(Queue stream) {
    return open.get(stream);
  }

  boolean isActive(Queue stream) {
    return of(stream) != null && !of(stream).ruined;
  }

  boolean anyOnABlockingStream() {
    return open.keySet().stream().anyMatch(stream -> stream.blocking && isActive(stream));
  }

  /** Returns whether work for a stream becomes a node of its graph, in place of running. */
  boolean takes(Queue stream) {
    Capture capture = of(stream);
    if (capture != null) {
      FakeDriverError.unless(!capture.ruined, INVALIDATED);
      capture.nodes++;
    }
    return capture != null;
  }

  /** Fails a call that captures forbid, and ruins them, unless the thread's mode exempts it. */
  void unsafeCall() {
    List<Capture> forbidding =
        open.values().stream()
            .filter(
                capture ->
                    mode() == GLOBAL
                        || (mode() != RELAXED && capture.owner.equals(Thread.currentThread())))
            .toList();
    forbidding.forEach(capture -> capture.ruined = true);
    FakeDriverError.unless(forbidding.isEmpty(), UNSUPPORTED);
  }

  /** The same for a wait or a query, which a capture of its own stream forbids in every mode. */
  void unsafeCallOn(Queue stream) {
    if (of(stream) != null) {
      of(stream).ruined = true;
      throw new FakeDriverError(UNSUPPORTED);
    } else if (!stream.legacy) {
      unsafeCall();
    }
  }

  void hipThreadExchangeStreamCaptureMode(long modeInOut) {
    int wanted = RawPointers.getInt(modeInOut);
    FakeDriverError.unlessValid(wanted >= GLOBAL && wanted <= RELAXED);
    RawPointers.putInt(modeInOut, mode());
    mode.set(wanted);
  }
}
