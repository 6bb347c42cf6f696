package io.accelerator.sim.internal.queue;

import io.accelerator.model.EventOption;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.SimErrors;
import io.accelerator.sim.internal.hazard.EventOrder;
import io.accelerator.sim.internal.hazard.HazardDetector;
import io.accelerator.sim.internal.hazard.Timeline.Point;
import io.accelerator.sim.internal.ipc.ExportedEventState;
import io.accelerator.sim.internal.ipc.IpcStore;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A simulated event. It tracks its latest recording, which another process may have made. */
public final class SimEvent {
  /**
   * A recording made through this object. Its ticket is 0 until it is published to other processes.
   */
  private final class Recording {
    final StreamOperation operation =
        shareable()
            ? StreamOperation.bookkeeping(this::complete)
            : StreamOperation.waitFor(StreamOperation.COMPLETED);
    @Nullable Point point;
    long ticket;
    boolean completed;

    void publish(ExportedEventState target) {
      if (!completed) {
        ticket = target.begin();
      }
    }

    void tellDetectorIfDone() {
      if (hazards != null && point != null && completed) {
        hazards.recordingDone(order, point);
      }
    }

    void complete() {
      synchronized (SimEvent.this) {
        completed = true;
        tellDetectorIfDone();
        if (shared != null && ticket != 0) {
          shared.finish(ticket);
        }
      }
    }
  }

  private final SimDeviceState device;
  private final Set<EventOption> options;
  private final @Nullable HazardDetector hazards;
  private final EventOrder order;
  private final boolean imported;
  private @Nullable ExportedEventState shared;
  private @Nullable Recording latest;

  public SimEvent(
      SimDeviceState device, Set<EventOption> options, @Nullable ExportedEventState opened) {
    this.device = device;
    this.options = Set.copyOf(options);
    shared = opened;
    imported = opened != null;
    hazards = HazardDetector.of(device);
    order =
        hazards == null || opened == null ? new EventOrder() : hazards.openEvent(opened.token());
  }

  public SimDeviceState device() {
    return device;
  }

  public synchronized void record(SimStream queue) {
    Recording recording = new Recording();
    if (shared != null) {
      recording.publish(shared);
    }
    if (hazards != null) {
      recording.point = hazards.record(order, queue.timeline());
    }
    queue.add(recording.operation);
    latest = recording;
  }

  /** Returns what the latest recording comes after, or null if there is none or nobody asks. */
  public @Nullable Point point() {
    if (hazards == null) {
      return null;
    }
    synchronized (this) {
      return hazards.latest(order, foreignTicket() != 0);
    }
  }

  public synchronized boolean isDone() {
    long ticket = foreignTicket();
    if (shared != null && ticket != 0) {
      return !shared.isPending(ticket);
    }
    return latest == null || latest.operation.done().isDone();
  }

  /** Returns a future that completes when the latest recording does, or the waiter is lost. */
  public synchronized CompletableFuture<?> whenComplete(SimDeviceState waiter) {
    long ticket = foreignTicket();
    if (shared != null && ticket != 0) {
      return shared.whenComplete(ticket, waiter);
    }
    return latest == null ? StreamOperation.COMPLETED : latest.operation.done();
  }

  public synchronized long nanoTime() {
    if (!options.contains(EventOption.TIMING)
        || latest == null
        || !StreamOperation.succeeded(latest.operation.done())) {
      throw SimErrors.invalid("Only an event made with TIMING, recorded and done, has a time.");
    }
    return latest.operation.done().join();
  }

  public synchronized byte[] export(IpcStore ipcStore) {
    if (!shareable()) {
      throw SimErrors.invalid("Only an event made with INTERPROCESS can be exported.");
    }
    if (shared == null) {
      ExportedEventState created = ExportedEventState.create(ipcStore);
      if (latest != null) {
        latest.publish(created);
      }
      shared = created;
      if (hazards != null) {
        hazards.exportEvent(order, created.token());
      }
      if (latest != null) {
        latest.tellDetectorIfDone();
      }
    }
    return shared.token();
  }

  public synchronized void destroy() {
    if (shared != null) {
      shared.close();
      if (hazards != null && !imported) {
        hazards.withdrawEvent(order);
      }
    }
  }

  private boolean shareable() {
    return options.contains(EventOption.INTERPROCESS);
  }

  /** Returns the latest recording's ticket if it was not made through this object, or else 0. */
  private long foreignTicket() {
    long ticket = shared == null ? 0 : shared.latest();
    return latest != null && latest.ticket == ticket ? 0 : ticket;
  }
}
