package io.accelerator.internal.startup;

import io.accelerator.internal.copy.ArrayStager;
import io.accelerator.internal.copy.BlockingCopies;
import io.accelerator.internal.copy.FileCopies;
import io.accelerator.internal.copy.QueuedCopies;
import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.device.StandInDevice;
import io.accelerator.internal.host.WorkerPools;
import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.lifetime.CloseGuard;
import io.accelerator.internal.lifetime.LeakPolicy;
import io.accelerator.internal.lifetime.ResourceRegistry;
import io.accelerator.internal.memory.BufferAllocator;
import io.accelerator.internal.memory.ForeignMemoryWrapper;
import io.accelerator.internal.memory.IpcExports;
import io.accelerator.internal.memory.PinnedRanges;
import io.accelerator.internal.stream.CompletionPoller;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.util.CallbackExecutor;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.spi.Backend;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The parts of one open accelerator, to which the public classes delegate. */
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
  public final BufferAllocator allocator;
  public final ForeignMemoryWrapper wrapper;
  public final PinnedRanges pins = new PinnedRanges();
  public final IpcExports ipc;
  public final BlockingCopies blocking;
  public final QueuedCopies queued;
  public final FileCopies files;
  public final UserActions actions;
  public final EngineCloser closer;

  /** The provider's devices, or else the stand-in alone. */
  public final List<DeviceState> devices;

  public final DeviceState defaultDevice;

  private final WorkerPools workers;
  private final ResourceRegistry registry;
  private final CompletionPoller poller;
  private final List<ArrayStager> staging;

  Engine(ProviderSelection selection, Settings settings, CallbackExecutor callbackExecutor) {
    this.selection = selection;
    this.settings = settings;
    backend =
        settings.get(CoreSettings.TRACE)
            ? TracingProxy.of(selection.name(), selection.backend())
            : selection.backend();
    int threads =
        Math.min(
            settings.get(CoreSettings.STAGING_THREADS), Runtime.getRuntime().availableProcessors());
    workers = new WorkerPools(threads, callbackExecutor);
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
    closer =
        new EngineCloser(
            new EngineCloser.Parts(selection.name(), guard, registry, poller, workers, devices),
            settings.get(CoreSettings.LEAKS),
            this::releaseOwnResources);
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

  /** Frees what the library keeps for itself, once users' resources and futures are gone. */
  private void releaseOwnResources() {
    staging.forEach(ArrayStager::close);
    devices.forEach(DeviceState::close);
    Cleanup.releaseOrWarn(selection.name(), backend::close);
    OPEN.remove(this);
  }
}
