package io.accelerator.internal.metrics;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.MemoryKind;
import jdk.jfr.FlightRecorder;

/**
 * Reports events to the Flight Recorder. An event's class is loaded only once the recorder has
 * started, since loading one is slow and the runtime may lack the {@code jdk.jfr} module.
 */
public final class FlightEvents {
  private static final boolean HAS_RECORDER = hasRecorder();

  private FlightEvents() {}

  private static boolean hasRecorder() {
    try {
      boolean unused = FlightRecorder.isInitialized();
      return true;
    } catch (LinkageError noSuchModule) {
      return false;
    }
  }

  private static boolean isOn() {
    return HAS_RECORDER && FlightRecorder.isInitialized();
  }

  /** Reports a failure if it is for want of memory, and returns it to be thrown. */
  public static AcceleratorException allocationFailed(
      int device, MemoryKind kind, long size, AcceleratorException failure) {
    if (failure.kind() == AcceleratorException.Kind.OUT_OF_MEMORY && isOn()) {
      AllocationFailureEvent.report(device, kind, size, failure);
    }
    return failure;
  }

  public static void deviceLost(int device, AcceleratorException cause) {
    if (isOn()) {
      DeviceLostEvent.report(device, cause);
    }
  }

  public static TimedEvent beginPoolWait(int device, MemoryKind kind, long size, long limit) {
    return isOn() ? PoolWaitEvent.start(device, kind, size, limit) : TimedEvent.NONE;
  }

  /** Begins a blocking copy, whose two sides are described by their {@code toString()}. */
  public static TimedEvent beginCopy(Object source, Object destination, long size) {
    return isOn() ? SlowCopyEvent.start(source, destination, size) : TimedEvent.NONE;
  }
}
