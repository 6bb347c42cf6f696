package io.accelerator.internal.metrics;

/** A Flight Recorder event that has begun. */
public interface TimedEvent {
  /** Stands for any event while nothing is recording. */
  TimedEvent NONE = succeeded -> {};

  /** Ends the event, and records it if it has lasted as long as its threshold. */
  void finish(boolean succeeded);
}
