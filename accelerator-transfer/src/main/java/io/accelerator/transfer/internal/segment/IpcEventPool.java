package io.accelerator.transfer.internal.segment;

import io.accelerator.Device;
import io.accelerator.DeviceEvent;
import io.accelerator.model.EventOption;
import io.accelerator.model.IpcHandle;
import io.accelerator.transfer.internal.Closer;
import io.accelerator.transfer.internal.TransferThreads;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The interprocess events of one device, which last while any of its segments is open. */
public final class IpcEventPool {
  /** An interprocess event with its handle. */
  public record ExportedEvent(DeviceEvent event, IpcHandle handle) {}

  private static final Map<Device, IpcEventPool> POOLS = new ConcurrentHashMap<>();

  private final Device device;
  private final Map<IpcHandle, DeviceEvent> all = new ConcurrentHashMap<>();
  private final Deque<ExportedEvent> idle = new ConcurrentLinkedDeque<>();
  private final CompletableFuture<?> closure;
  private final AtomicBoolean watching = new AtomicBoolean();

  /** Changed only while the map locks this pool's entry. */
  private int references;

  private IpcEventPool(Device device) {
    this.device = device;
    closure = device.accelerator().whenClosed();
  }

  /** Returns the device's pool, which the caller must {@link #release()}. */
  public static IpcEventPool acquire(Device device) {
    IpcEventPool pool =
        POOLS.compute(
            device,
            (unused, known) -> {
              IpcEventPool chosen = known == null ? new IpcEventPool(device) : known;
              chosen.references++;
              return chosen;
            });
    if (pool.watching.compareAndSet(false, true)) {
      // A segment that is never closed must not keep its accelerator reachable.
      TransferThreads.unlessCancelled(pool.closure, () -> POOLS.remove(device, pool));
    }
    return pool;
  }

  /** Finds an event that this process exported, since a driver refuses to open its own handles. */
  static @Nullable DeviceEvent find(Device device, IpcHandle handle) {
    IpcEventPool pool = POOLS.get(device);
    return pool == null ? null : pool.all.get(handle);
  }

  public ExportedEvent take() {
    ExportedEvent exported = idle.poll();
    if (exported != null) {
      return exported;
    }
    DeviceEvent event = device.createEvent(EventOption.INTERPROCESS);
    try {
      exported = new ExportedEvent(event, event.ipcHandle());
    } catch (RuntimeException | Error e) {
      event.close();
      throw e;
    }
    all.put(exported.handle, event);
    return exported;
  }

  public void giveBack(ExportedEvent exported) {
    idle.push(exported);
  }

  public void release() {
    if (POOLS.computeIfPresent(
            device, (unused, pool) -> pool == this && --references == 0 ? null : pool)
        != this) {
      closure.cancel(false);
      new Closer().each(all.values(), DeviceEvent::close).finish();
    }
  }
}
