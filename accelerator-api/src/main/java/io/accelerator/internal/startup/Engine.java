package io.accelerator.internal.startup;

import io.accelerator.internal.copy.ArrayStager;
import io.accelerator.internal.copy.BlockingCopies;
import io.accelerator.internal.copy.FileCopies;
import io.accelerator.internal.copy.QueuedCopies;
import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.device.StandInDevice;
import io.accelerator.internal.host.Signal;
import io.accelerator.internal.host.WorkerPools;
import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.lifetime.CloseGuard;
import io.accelerator.internal.lifetime.LeakPolicy;
import io.accelerator.internal.lifetime.Resource;
import io.accelerator.internal.lifetime.ResourceRegistry;
import io.accelerator.internal.memory.BufferAllocator;
import io.accelerator.internal.memory.ForeignMemoryWrapper;
import io.accelerator.internal.memory.IpcExports;
import io.accelerator.internal.memory.PinnedRanges;
import io.accelerator.internal.stream.CompletionPoller;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.spi.Backend;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The parts of one open accelerator, to which the public classes delegate.
 *
 * <p>Closing takes these steps:
 *
 * <ol>
 *   <li>Refuse new calls on the accelerator, and wait for those in progress.
 *   <li>Refuse new use of every open resource, then release them, newest first, as {@link Resource}
 *       describes.
 *   <li>Wait for the events that futures are polling.
 *   <li>Free the staging memory, then each device's internal streams, events and scratch memory.
 *   <li>Close the backend, signal the futures of closing and loss, and let the worker threads end.
 *   <li>Give up the lock, and wait until every future is done.
 *   <li>Report the resources that the user had left open.
 * </ol>
 *
 * <p>If one of the first five steps throws, as when the driver refuses to wait, the next call
 * repeats them.
 *
 * <p>{@code docs/internals/architecture.md} gives the lock order.
 */
public final class Engine {
  /**
   * Keeps an unclosed accelerator reachable, so that the collector cannot free a wrapped {@code
   * ByteBuffer} that queued work still uses.
   */
  private static final Set<Engine> OPEN = ConcurrentHashMap.newKeySet();

  public final ProviderSelection selection;
  public final Settings settings;
  public final Backend backend;
  public final CloseGuard guard = new CloseGuard();
  public final Signal<Void> closure;
  public final BufferAllocator allocator;
  public final ForeignMemoryWrapper wrapper;
  public final PinnedRanges pins = new PinnedRanges();
  public final IpcExports ipc;
  public final BlockingCopies blocking;
  public final QueuedCopies queued;
  public final FileCopies files;
  public final UserActions actions;

  /** The provider's devices, or else the stand-in alone. */
  public final List<DeviceState> devices;

  public final DeviceState defaultDevice;

  private final WorkerPools workers;
  private final ResourceRegistry registry;
  private final CompletionPoller poller;
  private final List<ArrayStager> staging;
  private final ReentrantLock closing = new ReentrantLock();
  private boolean backendClosed;
  private boolean closed;

  Engine(ProviderSelection selection, Settings settings) {
    this.selection = selection;
    this.settings = settings;
    backend =
        settings.get(CoreSettings.TRACE)
            ? TracingProxy.of(selection.name(), selection.backend())
            : selection.backend();
    int threads =
        Math.min(
            settings.get(CoreSettings.STAGING_THREADS), Runtime.getRuntime().availableProcessors());
    workers = new WorkerPools(threads);
    closure = new Signal<>(workers);
    registry = new ResourceRegistry(settings.get(CoreSettings.LEAKS) == LeakPolicy.TRACE);
    poller = new CompletionPoller(workers);
    List<DeviceState> real = new ArrayList<>();
    for (DeviceBackend device : backend.devices()) {
      real.add(stateOf(real.size(), device));
    }
    int chosen =
        DefaultDeviceSelector.choose(
            real.stream().map(d -> d.checked().info()).toList(), settings, selection);
    devices =
        real.isEmpty()
            ? List.of(stateOf(CheckedDevice.STAND_IN, new StandInDevice()))
            : List.copyOf(real);
    defaultDevice = usableDefault(devices.get(chosen));
    long stagingMemory = settings.get(CoreSettings.STAGING_MEMORY);
    staging = real.stream().map(device -> new ArrayStager(device, stagingMemory, threads)).toList();
    allocator = new BufferAllocator(registry, workers);
    wrapper = new ForeignMemoryWrapper(backend, registry);
    ipc = new IpcExports(backend, registry);
    blocking = new BlockingCopies(staging);
    queued = new QueuedCopies(blocking);
    files = new FileCopies(blocking, workers, threads);
    actions = new UserActions(guard, registry.actions());
    OPEN.add(this);
  }

  /** Passes over an unusable device, unless the settings name it. Some device is usable. */
  private DeviceState usableDefault(DeviceState chosen) {
    if (!settings.isSet(CoreSettings.DEVICE)) {
      return devices.stream().filter(d -> !d.checked().health().isLost()).findFirst().orElseThrow();
    }
    try {
      chosen.checked().health().requireAlive();
      return chosen;
    } catch (AcceleratorException e) {
      throw new AcceleratorException(
          Kind.UNAVAILABLE,
          "Provider '%s' has no default device. %s".formatted(selection.name(), e.getMessage()),
          e);
    }
  }

  private DeviceState stateOf(int index, DeviceBackend device) {
    return new DeviceState(new CheckedDevice(backend, index, device, workers), registry, poller);
  }

  public <T> T callCurrent(CheckedDevice checked, Supplier<T> action) {
    return actions.callCurrent(checked, action);
  }

  public void close() {
    registry.actions().requireMayCloseAccelerator();
    if (closing.isHeldByCurrentThread()) {
      return; // A release action has called this again.
    }
    List<Resource> leaks = releaseUnlessClosed();
    // If every callback waited here, none would free a thread to complete the other futures.
    if (leaks != null || !workers.isCallbackThread()) {
      awaitFutures();
    }
    if (leaks != null) {
      settings.get(CoreSettings.LEAKS).report(selection.name(), leaks);
    }
  }

  /** Returns what the user had left open, or null if another call has released everything. */
  private @Nullable List<Resource> releaseUnlessClosed() {
    closing.lock();
    try {
      if (closed) {
        return null;
      }
      List<Resource> leaks = releaseEverything();
      closed = true;
      return leaks;
    } finally {
      closing.unlock();
    }
  }

  @SuppressWarnings("NullAway") // Null is the only value of Void.
  private List<Resource> releaseEverything() {
    guard.closeAndDrain();
    List<Resource> leaks = registry.releaseAll();
    poller.drain();
    staging.forEach(ArrayStager::close);
    devices.forEach(DeviceState::close);
    if (!backendClosed) {
      Cleanup.releaseOrWarn(selection.name(), backend::close);
      backendClosed = true;
    }
    devices.forEach(device -> device.checked().health().loss().cancel());
    closure.complete(null);
    workers.shutdown();
    OPEN.remove(this);
    return leaks;
  }

  private void awaitFutures() {
    poller.awaitFutures();
    devices.forEach(device -> device.checked().health().loss().awaitFutures());
    closure.awaitFutures();
  }
}
