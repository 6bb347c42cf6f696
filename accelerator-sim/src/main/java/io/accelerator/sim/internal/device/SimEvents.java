package io.accelerator.sim.internal.device;

import io.accelerator.model.EventOption;
import io.accelerator.sim.internal.SimConfig;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.SimErrors;
import io.accelerator.sim.internal.hazard.HazardDetector;
import io.accelerator.sim.internal.hazard.Timeline.Point;
import io.accelerator.sim.internal.ipc.ExportedEventState;
import io.accelerator.sim.internal.ipc.IpcStore;
import io.accelerator.sim.internal.queue.SimEvent;
import io.accelerator.sim.internal.queue.SimHandleTable;
import io.accelerator.sim.internal.queue.SimStream;
import io.accelerator.sim.internal.queue.SimStreamTable;
import io.accelerator.sim.internal.queue.StalledStreams;
import io.accelerator.sim.internal.queue.StreamOperation;
import io.accelerator.spi.Events;
import io.accelerator.spi.IpcEvents;
import io.accelerator.spi.Timing;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One device's event calls. All devices share the handle table, since streams wait across devices.
 */
final class SimEvents implements Events, Timing, IpcEvents {
  private final SimDeviceState device;
  private final SimStreamTable streamTable;
  private final SimHandleTable<SimEvent> events;
  private final IpcStore ipcStore;
  private final @Nullable HazardDetector hazards;

  SimEvents(
      SimDeviceState device,
      SimStreamTable streamTable,
      SimHandleTable<SimEvent> events,
      IpcStore ipcStore) {
    this.device = device;
    this.streamTable = streamTable;
    this.events = events;
    this.ipcStore = ipcStore;
    hazards = HazardDetector.of(device);
  }

  @Override
  public long createEvent(Set<EventOption> options) {
    device.requireAlive();
    if (options.contains(EventOption.INTERPROCESS)
        && (options.contains(EventOption.TIMING) || device.config().ipc() == SimConfig.Ipc.OFF)) {
      throw SimErrors.invalid("An INTERPROCESS event needs IPC, and cannot also have TIMING.");
    }
    return events.add(new SimEvent(device, options, null));
  }

  @Override
  public void destroyEvent(long event) {
    requireOwned(event);
    events.remove(event).destroy();
    device.requireAlive();
  }

  @Override
  public void recordEvent(long event, long stream) {
    device.requireAlive();
    requireOwned(event).record(streamTable.get(stream));
  }

  @Override
  public boolean queryEvent(long event) {
    StalledStreams.resumeAll();
    SimEvent queried = requireOwned(event);
    Point point = queried.point();
    boolean done = queried.isDone();
    device.requireAlive();
    if (done && hazards != null) {
      hazards.awaited(point);
    }
    return done;
  }

  @Override
  public void waitEvent(long event, long stream) {
    SimStream queue = streamTable.get(stream);
    SimEvent awaited = events.get(event);
    if (!device.sharesContextWith(awaited.device())) {
      throw SimErrors.invalid(
          "A stream of "
              + device
              + " cannot wait for an event of "
              + awaited.device()
              + ": they share no context.");
    }
    awaited.device().requireAlive();
    if (hazards != null) {
      hazards.waitFor(queue.timeline(), awaited.point());
    }
    queue.add(StreamOperation.waitFor(awaited.whenComplete(device)));
  }

  @Override
  public void syncEvent(long event) {
    SimEvent awaited = requireOwned(event);
    Point point = awaited.point();
    streamTable.await(awaited.whenComplete(device));
    if (hazards != null) {
      hazards.awaited(point);
    }
  }

  @Override
  public long elapsedNanos(long start, long end) {
    device.requireAlive();
    return requireOwned(end).nanoTime() - requireOwned(start).nanoTime();
  }

  @Override
  public byte[] getIpcEventHandle(long event) {
    device.requireAlive();
    return requireOwned(event).export(ipcStore);
  }

  @Override
  public long openIpcEventHandle(byte[] handle) {
    device.requireAlive();
    ExportedEventState opened = ExportedEventState.open(ipcStore, handle);
    return events.add(new SimEvent(device, Set.of(EventOption.INTERPROCESS), opened));
  }

  SimEvent requireOwned(long handle) {
    SimEvent event = events.get(handle);
    if (event.device() != device) {
      throw SimErrors.invalid(
          "Event "
              + SimErrors.hex(handle)
              + " belongs to "
              + event.device()
              + ", not to "
              + device
              + ".");
    }
    return event;
  }

  int count() {
    return (int) all().count();
  }

  void close() {
    all().forEach(SimEvent::destroy);
  }

  private Stream<SimEvent> all() {
    return events.values().stream().filter(event -> event.device() == device);
  }
}
