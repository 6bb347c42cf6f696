package io.accelerator.internal.memory;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.host.BlockingCalls;
import io.accelerator.internal.host.NativeMemory;
import io.accelerator.internal.host.WorkerPools;
import io.accelerator.internal.lifetime.ResourceRegistry;
import io.accelerator.internal.memory.MemoryOwner.Extent;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Capability;
import io.accelerator.model.MemoryKind;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Allocates the memory of new buffers. An empty buffer has the address 0 and costs no native call.
 */
public final class BufferAllocator {
  /** How long an allocation that does not fit waits for stream-ordered memory to be freed. */
  private static final Duration FREE_PATIENCE = Duration.ofSeconds(5);

  private final ResourceRegistry registry;
  private final WorkerPools workers;
  private final BlockingCalls hostCalls;
  private final AsyncClose asyncClose;

  private final Map<DeviceState, QueuedFrees> queuedFrees = new ConcurrentHashMap<>();
  private final Map<Optional<DeviceState>, Executor> freeThreads = new ConcurrentHashMap<>();

  public BufferAllocator(ResourceRegistry registry, WorkerPools workers) {
    this.registry = registry;
    this.workers = workers;
    this.hostCalls = workers.newDriverCalls("host");
    this.asyncClose = new AsyncClose(this::freeThread, registry, workers);
  }

  public ResourceRegistry registry() {
    return registry;
  }

  public AsyncClose asyncClose() {
    return asyncClose;
  }

  /** Returns the thread for the frees that no caller waits for, of a device or of the host. */
  public Executor freeThread(@Nullable DeviceState device) {
    return freeThreads.computeIfAbsent(
        Optional.ofNullable(device), unused -> workers.newSingleThread("free"));
  }

  public BufferView onHost(long size) {
    requireSize(size);
    return size == 0 ? empty(AddressInfo.HOST, null) : onHost(size, null);
  }

  private BufferView onHost(long size, @Nullable DeviceState standIn) {
    long address = hostCalls.call(() -> NativeMemory.allocate(size));
    try {
      return BufferView.open(
          new HostOwner(registry, new Extent(address, size, AddressInfo.HOST, standIn, false)));
    } catch (OutOfMemoryError heapIsFull) {
      NativeMemory.free(address);
      throw heapIsFull;
    }
  }

  public BufferView onDevice(DeviceState device, MemoryKind kind, long size) {
    requireSize(size);
    CheckedDevice checked = device.checked();
    checked.health().requireAlive();
    checked.facets().require(Capability.toAllocate(kind));
    if (size == 0) {
      return empty(checked.describe(kind), device);
    }
    if (checked.index() == CheckedDevice.STAND_IN) {
      return onHost(size, device);
    }
    long address = allocateMakingRoom(device, kind, size);
    try {
      Extent extent = new Extent(address, size, checked.describe(kind), device, false);
      return owning(extent, () -> checked.free(kind, address, size));
    } catch (OutOfMemoryError heapIsFull) {
      checked.free(kind, address, size);
      throw heapIsFull;
    }
  }

  private long allocateMakingRoom(DeviceState device, MemoryKind kind, long size) {
    CheckedDevice checked = device.checked();
    try {
      return checked.allocate(kind, size);
    } catch (AcceleratorException e) {
      if (e.kind() == Kind.OUT_OF_MEMORY && kind != MemoryKind.PINNED && makeRoom(device, size)) {
        return checked.allocate(kind, size);
      }
      throw e;
    }
  }

  /**
   * Frees idle scratch memory, and waits for queued frees. It returns false if there is none of
   * either, or if that cannot help because the device is too small or had plenty of room.
   */
  private boolean makeRoom(DeviceState device, long size) {
    CheckedDevice checked = device.checked();
    QueuedFrees frees = queuedFrees(device);
    long total = checked.info().totalMemory();
    if (size > total) {
      return false;
    }
    // Some frees may have run since the failure.
    long wasFree = checked.callBlocking(checked.facets().memory()::freeMemory) - frees.bytes();
    long plenty = size + total / 16; // Drivers cannot hand out the last of their free memory.
    if (wasFree >= plenty) {
      return false;
    }
    boolean freed = frees.await(FREE_PATIENCE);
    return device.trimScratch() || freed;
  }

  /** Allocates on a stream that the caller has entered. */
  public BufferView inOrder(DeviceState device, StreamState stream, long size) {
    requireSize(size);
    CheckedDevice checked = stream.device();
    checked.facets().require(Capability.ORDERED_MEMORY);
    stream.beginWork();
    AddressInfo info = checked.describe(MemoryKind.POOL);
    if (size == 0) {
      return empty(info, device);
    }
    device.ensureFallbackFreeStream();
    QueuedFrees frees = queuedFrees(device);
    long address = checked.calls().allocateInOrder(stream.handle(), size);
    try {
      Extent extent = new Extent(address, size, info, device, false);
      return BufferView.open(new StreamOrderedOwner(stream, device, frees, extent));
    } catch (OutOfMemoryError heapIsFull) {
      checked.facets().orderedMemory().memReleaseStream(stream.handle(), address, size);
      throw heapIsFull;
    }
  }

  private QueuedFrees queuedFrees(DeviceState device) {
    return queuedFrees.computeIfAbsent(device, unused -> new QueuedFrees());
  }

  private BufferView empty(AddressInfo info, @Nullable DeviceState device) {
    return owning(new Extent(0, 0, info, device, false), MemoryOwner.NOTHING);
  }

  private BufferView owning(Extent extent, Runnable free) {
    return BufferView.open(new AllocatedOwner(registry, "buffer", extent, free));
  }

  public static void requireSize(long size) {
    if (size < 0) {
      throw new IllegalArgumentException(
          "A buffer cannot have %s bytes. If that came from multiplying ints, make one a long."
              .formatted(size));
    }
  }
}
