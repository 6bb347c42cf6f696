package io.accelerator.transfer.internal.segment;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Threads;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.Allocation;
import io.accelerator.model.Capability;
import io.accelerator.model.IpcHandle;
import io.accelerator.transfer.internal.TransferLog;
import io.accelerator.transfer.internal.TransferSettings;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Maps the segments that descriptors name, through a cache. {@code SegmentImporter} and channels
 * use it.
 */
public final class SegmentMapper implements AutoCloseable {
  /** A segment's memory, which stays mapped until {@code release} is run. Run it exactly once. */
  public record Lease(DeviceBuffer memory, Runnable release) {}

  private final Accelerator accelerator;
  private final UUID ownToken;
  private final MappingCache<DeviceBuffer> cache;
  private final AtomicInteger blockingOpens = new AtomicInteger();

  public SegmentMapper(Accelerator accelerator) {
    this.accelerator = accelerator;
    ownToken = SegmentExporter.tokenOf(accelerator);
    cache =
        new MappingCache<>(
            accelerator.settings().get(TransferSettings.CACHE_ENTRIES),
            accelerator.settings().get(TransferSettings.CACHE_BYTES),
            SegmentMapper::mappedBytes,
            SegmentMapper::unmap);
  }

  /** Opens a descriptor as a buffer, after waiting for its event if it has one. */
  public DeviceBuffer open(DescriptorFields descriptor) {
    blockingOpens.incrementAndGet();
    try {
      Consumer<DeviceEvent> wait =
          isOwn(descriptor) ? this::awaitOwn : event -> awaitUnlessClosed(event::isDone);
      return open(descriptor, accelerator.defaultDevice(), wait);
    } finally {
      blockingOpens.decrementAndGet();
    }
  }

  /** Opens a descriptor as a buffer, and makes a stream wait for its event if it has one. */
  public DeviceBuffer open(DescriptorFields descriptor, DeviceStream stream) {
    return open(descriptor, stream.device(), stream::waitFor);
  }

  /** Waits through a future, since the exporter may close the event meanwhile. */
  private void awaitOwn(DeviceEvent event) {
    if (event.isDone()) {
      return;
    }
    CompletableFuture<?> done = event.whenDone();
    try {
      // The future alone is not enough: it may complete on an executor that this call occupies.
      awaitUnlessClosed(() -> done.isDone() || isOpenAndDone(event));
      done.getNow(null);
    } catch (CompletionException e) {
      throw Threads.rethrow(Objects.requireNonNull(e.getCause()));
    } finally {
      done.cancel(false);
    }
  }

  private static boolean isOpenAndDone(DeviceEvent event) {
    try {
      return event.isDone();
    } catch (IllegalStateException closed) {
      return false;
    }
  }

  /** Polls, since the exporter may never finish, and nothing can end a wait inside the driver. */
  private void awaitUnlessClosed(BooleanSupplier done) {
    Poll.until(
        () -> {
          cache.requireOpen();
          accelerator.devices(); // Throws once it is closed.
          return done.getAsBoolean();
        });
  }

  private boolean isOwn(DescriptorFields descriptor) {
    return descriptor.processToken().equals(ownToken);
  }

  private DeviceBuffer open(
      DescriptorFields descriptor, Device fallback, Consumer<DeviceEvent> wait) {
    cache.requireOpen();
    Device device = deviceOf(descriptor, fallback);
    try {
      return openOn(device, descriptor, wait);
    } catch (AcceleratorException e) {
      boolean refused =
          e.kind() != Kind.DEVICE_LOST && e.kind() != Kind.BUSY && e.kind() != Kind.OUT_OF_MEMORY;
      throw refused && !holds(device, descriptor) ? noSuchDevice(descriptor, e) : e;
    }
  }

  private DeviceBuffer openOn(
      Device device, DescriptorFields descriptor, Consumer<DeviceEvent> wait) {
    IpcHandle eventHandle = descriptor.event();
    if (isOwn(descriptor)) {
      Optional.ofNullable(eventHandle)
          .map(handle -> IpcEventPool.find(device, handle))
          .ifPresent(wait);
      return device.openIpc(descriptor.handle());
    }
    if (eventHandle != null) {
      try (DeviceEvent event = device.openIpcEvent(eventHandle)) {
        wait.accept(event);
      }
    }
    Lease lease = leaseFromCache(device, descriptor);
    try {
      return device.wrap(lease.memory.address(), lease.memory.size(), lease.release);
    } catch (RuntimeException | Error e) {
      lease.release.run();
      throw e;
    }
  }

  /**
   * Maps a descriptor that has no event, for one copy. It is cheaper than {@link #open}, which
   * wraps a new buffer.
   */
  public Lease lease(DescriptorFields descriptor, Device fallback) {
    if (isOwn(descriptor)) {
      DeviceBuffer view = open(descriptor);
      return new Lease(view, view::close);
    }
    return leaseFromCache(deviceOf(descriptor, fallback), descriptor);
  }

  private Lease leaseFromCache(Device device, DescriptorFields descriptor) {
    Allocation whole = descriptor.allocation();
    IpcHandle range = descriptor.handle();

    MappingCache.Entry<DeviceBuffer> entry =
        cache.acquire(
            keyOf(device, descriptor),
            () -> device.openIpc(IpcHandle.of(range.nativeBytes(), 0, whole.size())));
    try {
      DeviceBuffer part = entry.mapping().slice(range.offset(), range.size());
      return new Lease(part, () -> cache.release(entry));
    } catch (RuntimeException | Error e) {
      cache.release(entry);
      throw e;
    }
  }

  /** Closes the mapping that {@link #lease} made for a descriptor, if it is cached and idle. */
  public void evict(DescriptorFields descriptor, Device fallback) {
    if (accelerator.isOpen()) {
      cache.evict(keyOf(deviceOf(descriptor, fallback), descriptor));
    }
  }

  private static MappingCache.Key keyOf(Device device, DescriptorFields descriptor) {
    Allocation whole = descriptor.allocation();
    // The scope within which addresses and buffer ids are unique.
    Object exporter = List.of(descriptor.processToken(), device);
    return new MappingCache.Key(exporter, whole.bufferId(), whole.base(), whole.size());
  }

  /** Logs a failure, since the call that happens to evict a mapping is unrelated to it. */
  private static void unmap(DeviceBuffer mapping) {
    try {
      mapping.close();
    } catch (RuntimeException | Error e) {
      TransferLog.logger().log(System.Logger.Level.WARNING, "Closing " + mapping + " failed.", e);
    }
  }

  /** The driver maps the whole allocation, whatever size a descriptor gives for it. */
  private static long mappedBytes(DeviceBuffer mapping) {
    Accelerator owner = mapping.device().accelerator();
    return owner.allocationAt(mapping.address()).map(Allocation::size).orElse(mapping.size());
  }

  /**
   * Returns the device that holds the memory. If this process does not see it, returns {@code
   * fallback}, on which a driver can often map a peer device's memory.
   */
  private Device deviceOf(DescriptorFields descriptor, Device fallback) {
    if (!descriptor.provider().equals(accelerator.name())) {
      throw new AcceleratorException(
          Kind.UNAVAILABLE,
          "Cannot open the %s with provider '%s'. Use the same provider in both processes."
              .formatted(descriptor, accelerator.name()));
    }
    for (Device device : accelerator.devices()) {
      if (holds(device, descriptor)) {
        return device;
      }
    }
    if (!fallback.supports(Capability.IPC_MEMORY) && !holds(fallback, descriptor)) {
      throw noSuchDevice(descriptor, null);
    }
    return fallback;
  }

  private static boolean holds(Device device, DescriptorFields descriptor) {
    return descriptor.deviceUuid().equals(device.uuid().orElse(null));
  }

  private static AcceleratorException noSuchDevice(
      DescriptorFields descriptor, @Nullable AcceleratorException cause) {
    AcceleratorException failure =
        new AcceleratorException(
            Kind.UNAVAILABLE,
            "Cannot open the %s: this process has no such device, and its own cannot map that memory. Make it visible to both processes, or use a BufferChannel."
                .formatted(descriptor));
    if (cause != null) {
      failure.addSuppressed(cause);
    }
    return failure;
  }

  public void trim() {
    cache.trim();
  }

  public MappingCache.Counts counts() {
    return cache.counts();
  }

  @Override
  public void close() {
    cache.close();
    // A waiting call holds an event, which the accelerator would report as a leak.
    Poll.until(() -> blockingOpens.get() == 0);
  }
}
