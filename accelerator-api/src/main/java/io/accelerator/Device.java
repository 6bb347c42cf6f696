package io.accelerator;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.pool.Pool;
import io.accelerator.internal.startup.Engine;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.Capability;
import io.accelerator.model.EventOption;
import io.accelerator.model.IpcHandle;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.PciAddress;
import io.accelerator.model.StreamOption;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One device of an {@link Accelerator}. It creates buffers, streams and events. Its name and other
 * fixed properties can be read at any time, even after the device is lost or its accelerator is
 * closed.
 */
public final class Device {
  private final Accelerator accelerator;
  private final Engine engine;
  private final DeviceState state;
  private final CheckedDevice checked;
  private final AtomicReference<@Nullable DeviceStream> defaultStream = new AtomicReference<>();

  Device(Accelerator accelerator, Engine engine, DeviceState state) {
    this.accelerator = accelerator;
    this.engine = engine;
    this.state = state;
    this.checked = state.checked();
  }

  DeviceState state() {
    return state;
  }

  /** Returns the accelerator that this device belongs to. */
  public Accelerator accelerator() {
    return accelerator;
  }

  /**
   * Returns this device's index in {@link Accelerator#devices()}, or -1 for the {@linkplain
   * Accelerator#defaultDevice() stand-in device}.
   */
  public int index() {
    return checked.index();
  }

  /** Returns the product's name. */
  public String name() {
    return checked.info().name();
  }

  /** Returns the UUID in the vendor's format. Use it to identify a device across processes. */
  public Optional<String> uuid() {
    return checked.info().uuid();
  }

  /** Returns the PCI address. Several devices may share one, as MIG instances do. */
  public Optional<PciAddress> pciAddress() {
    return checked.info().pciAddress();
  }

  /** Returns the nearest NUMA node of the host. */
  public OptionalInt numaNode() {
    return checked.info().numaNode();
  }

  /** Returns the memory's size in bytes. */
  public long totalMemory() {
    return checked.info().totalMemory();
  }

  /** Returns the memory's nominal bandwidth in bytes a second. */
  public OptionalLong memoryBandwidth() {
    return checked.info().memoryBandwidth();
  }

  /** Returns the capabilities that this device has. */
  public Set<Capability> capabilities() {
    return checked.facets().capabilities();
  }

  /** Returns whether this device has a capability. */
  public boolean supports(Capability capability) {
    return checked.facets().has(Objects.requireNonNull(capability, "capability"));
  }

  /**
   * Returns whether this device has failed for good, or could not be used from the start. It does
   * not ask the driver: a loss is known once any call, wait or pending future has met it.
   */
  public boolean isLost() {
    return checked.health().isLost();
  }

  /**
   * Returns a new future that completes, with the {@code DEVICE_LOST} error as its value, once
   * {@link #isLost()} is true. If the accelerator closes first, the future is cancelled. Cancel it
   * when it is no longer wanted, and the device forgets it.
   */
  public CompletableFuture<AcceleratorException> whenLost() {
    return checked.health().loss().newFuture();
  }

  /**
   * Returns the bytes of device memory that are free now, or an estimate. This may create the
   * device's context.
   */
  public long freeMemory() {
    return engine.guard.use(() -> checked.callBlocking(checked.facets().memory()::freeMemory));
  }

  /**
   * Returns what this accelerator holds on the device now, and has copied to and from it. It makes
   * no driver call, and still works once the device is lost or the accelerator is closed.
   */
  public DeviceStatistics statistics() {
    return new DeviceStatistics(checked.counters());
  }

  /**
   * Returns whether this device can access another's memory directly. It returns false for the
   * device itself. Copies between two devices work either way.
   *
   * @throws IllegalArgumentException if {@code peer} belongs to another accelerator
   */
  public boolean canAccessPeer(Device peer) {
    if (peer.engine != engine) {
      throw new IllegalArgumentException(
          "Cannot compare devices of two accelerators. Take both from one.");
    }
    return engine.guard.use(
        () ->
            peer != this
                && checked.call(
                    () ->
                        !peer.isLost()
                            && engine.backend.deviceCanAccessPeer(index(), peer.index())));
  }

  /**
   * Allocates uninitialised {@link MemoryKind#DEVICE} memory. If it does not fit, the call waits up
   * to five seconds for closed stream-ordered buffers to be freed, and tries again.
   *
   * @throws IllegalArgumentException if the size is negative
   * @throws AcceleratorException {@code OUT_OF_MEMORY}
   */
  public DeviceBuffer allocate(long size) {
    return allocate(size, MemoryKind.DEVICE);
  }

  /**
   * Allocates uninitialised device memory of the given kind. Any stream can use it immediately.
   *
   * @throws IllegalArgumentException if the size is negative, or the kind is host memory
   * @throws AcceleratorException {@code OUT_OF_MEMORY}, or {@code UNSUPPORTED} for that kind
   */
  public DeviceBuffer allocate(long size, MemoryKind kind) {
    Objects.requireNonNull(kind, "kind");
    if (kind == MemoryKind.HOST || kind == MemoryKind.PINNED) {
      throw new IllegalArgumentException(
          kind + " is host memory. Use Device.allocatePinned or Accelerator.allocateHost.");
    }
    return buffer(() -> engine.allocator.onDevice(state, kind, size));
  }

  /**
   * Allocates uninitialised pinned host memory, which a stream copies at full speed and without
   * making the caller wait. A device without {@link Capability#PINNED_MEMORY} returns pageable host
   * memory instead, which {@link MemoryBuffer#kind()} shows.
   *
   * @throws IllegalArgumentException if the size is negative
   * @throws AcceleratorException {@code OUT_OF_MEMORY}
   */
  public HostBuffer allocatePinned(long size) {
    checked.health().requireAlive();
    if (!supports(Capability.PINNED_MEMORY)) {
      return accelerator.allocateHost(size);
    }
    return new HostBuffer(
        engine, engine.guard.use(() -> engine.allocator.onDevice(state, MemoryKind.PINNED, size)));
  }

  /**
   * Creates a pool of {@link MemoryKind#DEVICE} memory. It reserves nothing yet, so the limit may
   * be more than is free.
   *
   * @param limit the most bytes that the pool may hold
   * @throws IllegalArgumentException if the limit is negative
   */
  public BufferPool<DeviceBuffer> createPool(long limit) {
    return new BufferPool<>(
        pool(MemoryKind.DEVICE, limit), view -> new DeviceBuffer(engine, this, view));
  }

  /** Like {@link #createPool}, for the memory that {@link #allocatePinned} gives. */
  public BufferPool<HostBuffer> createPinnedPool(long limit) {
    MemoryKind kind = supports(Capability.PINNED_MEMORY) ? MemoryKind.PINNED : MemoryKind.HOST;
    return new BufferPool<>(pool(kind, limit), view -> new HostBuffer(engine, view));
  }

  private Pool pool(MemoryKind kind, long limit) {
    return Pool.open(engine.guard, engine.allocator, state, kind, limit);
  }

  /**
   * Pins a buffer's memory, and returns a view of it. Closing the view ends the registration, and
   * closing the buffer closes the view.
   *
   * <p>Registrations may repeat and overlap: a byte stays pinned while any of them covers it.
   * Memory that other code pinned is left as it is. Unpinning may wait for all work on the device.
   *
   * @throws AcceleratorException {@code UNSUPPORTED} without {@link Capability#PINNING}, or if the
   *     driver refuses. The buffer can still be used unpinned
   */
  public HostBuffer register(HostBuffer buffer) {
    if (buffer.engine != engine) {
      throw new IllegalArgumentException(
          "Cannot register " + buffer + ": another Accelerator made it. Make both with one.");
    }
    return new HostBuffer(engine, engine.guard.use(() -> engine.pins.register(state, buffer.view)));
  }

  /**
   * Wraps memory that other code allocated on this device. <b>The library cannot track its
   * lifetime:</b> the memory must stay valid until the returned buffer is closed.
   *
   * @throws IllegalArgumentException if the provider can tell that this is not memory of this
   *     device, or that the range runs past its allocation
   */
  public DeviceBuffer wrap(long address, long size) {
    return wrap(address, size, () -> {});
  }

  /**
   * Like {@link #wrap(long, long)}, with an action that runs once, after the returned buffer is
   * closed and the work queued on it has ended. If wrapping fails, the action does not run.
   */
  public DeviceBuffer wrap(long address, long size, Runnable onRelease) {
    Objects.requireNonNull(onRelease, "onRelease");
    return buffer(() -> engine.wrapper.device(state, address, size, onRelease));
  }

  /**
   * Opens the range of device memory that an IPC handle names. <b>The library cannot track the
   * lifetime of another process's memory:</b> the exporter must keep it until the returned buffer
   * is closed. A driver may take a stale handle for an allocation that the exporter made later.
   *
   * <p>If this accelerator exported the handle, the result is a view of the exported buffer. It is
   * on that buffer's device, and is closed when that buffer is.
   *
   * @throws IllegalArgumentException if the handle is an event's, has the wrong length for this
   *     provider, or names more than its allocation has
   * @throws AcceleratorException {@code UNSUPPORTED} without {@link Capability#IPC_MEMORY}, {@code
   *     INVALID} if it is garbled or stale, or {@code BUSY} if an older mapping is in the way
   */
  public DeviceBuffer openIpc(IpcHandle handle) {
    return buffer(() -> engine.ipc.open(state, handle));
  }

  private DeviceBuffer buffer(Supplier<BufferView> make) {
    BufferView view = engine.guard.use(make);
    Device owner = view.device() == state ? this : accelerator.device(view.info().deviceIndex());
    return new DeviceBuffer(engine, owner, view);
  }

  /**
   * Creates a stream. With no options, its work is not ordered after any other stream's, not even
   * the default stream's.
   */
  public DeviceStream createStream(StreamOption... options) {
    Set<StreamOption> chosen = Set.copyOf(List.of(options));
    return stream(() -> state.streams().create(chosen));
  }

  /**
   * Returns the default stream. Blocking copies and fills run after the work queued on it. On CUDA
   * it is the legacy default stream, which all libraries share. Every call returns the same object,
   * and closing it does nothing.
   */
  public DeviceStream defaultStream() {
    engine.guard.requireOpen();
    checked.health().requireAlive();
    if (defaultStream.get() == null) {
      defaultStream.compareAndSet(null, stream(state.defaultStream()::get));
    }
    return Objects.requireNonNull(defaultStream.get());
  }

  /**
   * Wraps another library's stream on this device. <b>The library cannot track its lifetime:</b>
   * the stream must stay valid until the wrapper is closed. Closing the wrapper waits for the work
   * queued through it, and does not destroy the stream.
   *
   * @throws IllegalArgumentException if the provider can tell that the stream cannot be used, such
   *     as CUDA's per-thread default stream
   * @throws AcceleratorException {@code UNSUPPORTED} without {@link Capability#INTEROP}
   */
  public DeviceStream wrapStream(long nativeHandle) {
    return stream(() -> state.streams().wrap(nativeHandle));
  }

  private DeviceStream stream(Supplier<StreamState> make) {
    return new DeviceStream(engine, this, engine.guard.use(make));
  }

  /**
   * Creates an event. An event that was never recorded counts as done.
   *
   * @throws IllegalArgumentException if both options are given
   * @throws AcceleratorException {@code UNSUPPORTED} if an option needs {@link Capability#TIMING}
   *     or {@link Capability#IPC_EVENTS}, and the device lacks it
   */
  public DeviceEvent createEvent(EventOption... options) {
    Set<EventOption> chosen = Set.copyOf(List.of(options));
    return new DeviceEvent(this, engine.guard.use(() -> state.events().create(chosen)));
  }

  /**
   * Opens another process's event. <b>The library cannot track its lifetime:</b> once the exporter
   * has closed its event, the only valid call on this one is {@code close()}.
   *
   * @throws IllegalArgumentException if the handle is of memory, or has the wrong length
   * @throws AcceleratorException {@code UNSUPPORTED} without {@link Capability#IPC_EVENTS}, or
   *     {@code INVALID} if it is garbled or stale
   */
  public DeviceEvent openIpcEvent(IpcHandle handle) {
    return new DeviceEvent(this, engine.guard.use(() -> state.events().openIpc(handle)));
  }

  /**
   * Runs an action with this device's context current, for a library that needs one, and then
   * restores the previous context. If the caller is a virtual thread, it waits while a platform
   * thread runs the action; 32 such actions run at once, and one more whenever none has finished
   * for 50 ms. If the driver has no current context, the action simply runs.
   *
   * @return what the action returns
   */
  @SuppressWarnings("exports") // JSpecify is not needed to compile against this method.
  public <T extends @Nullable Object> T callCurrent(Supplier<T> action) {
    return engine.callCurrent(checked, Objects.requireNonNull(action, "action"));
  }

  @Override
  public String toString() {
    return checked + " (" + name() + ")";
  }
}
