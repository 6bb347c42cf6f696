package io.accelerator.sim.internal.memory;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.SimErrors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * An address range that the simulated driver knows: an allocation, an IPC mapping or a
 * registration.
 */
public final class MemoryRegion {
  /** How a region was created, which decides the one call that may release it. */
  public enum Origin {
    ALLOCATED,
    STREAM_ORDERED,
    FOREIGN,
    IMPORTED,
    REGISTERED,
    REGISTERED_READ_ONLY;

    public boolean isRegistration() {
      return this == REGISTERED || this == REGISTERED_READ_ONLY;
    }
  }

  private static final AtomicLong BUFFER_IDS = new AtomicLong(1);

  private final SimDeviceState device;
  private final Origin origin;
  private final AddressInfo info;
  private final long base;
  private final long size;

  private final long chunkSize;
  private final long firstBufferId;
  private final AtomicBoolean released = new AtomicBoolean();
  private volatile BackingStorage storage;
  private volatile boolean allocated;
  private volatile boolean freed;

  MemoryRegion(
      SimDeviceState device,
      Origin origin,
      AddressInfo info,
      long base,
      long size,
      long chunkSize,
      BackingStorage storage) {
    this.device = device;
    this.origin = origin;
    this.info = info;
    this.base = base;
    this.size = size;
    this.chunkSize = chunkSize;
    this.storage = storage;
    firstBufferId = BUFFER_IDS.getAndAdd(1 + (size - 1) / chunkSize);
    allocated = origin != Origin.STREAM_ORDERED;
  }

  public SimDeviceState device() {
    return device;
  }

  public Origin origin() {
    return origin;
  }

  public AddressInfo info() {
    return info;
  }

  public long base() {
    return base;
  }

  public long size() {
    return size;
  }

  boolean covers(long address, long length) {
    return address >= base && length <= size - (address - base);
  }

  public Allocation allocationAt(long address) {
    long chunk = (address - base) / chunkSize;
    long offset = chunk * chunkSize;
    return Allocation.of(base + offset, Math.min(chunkSize, size - offset), firstBufferId + chunk);
  }

  /** Makes a stream-ordered allocation usable, once its stream has reached it. */
  public void markAllocated() {
    allocated = true;
  }

  /** Refuses new work on the region. Returns false if it was already released. */
  boolean release() {
    return released.compareAndSet(false, true);
  }

  boolean isReleased() {
    return released.get();
  }

  public BackingStorage storage() {
    return storage;
  }

  /** Returns the storage for work that is running, or throws where a real device would fault. */
  BackingStorage access() {
    BackingStorage current = accessToRead();
    if (current.isStale()) {
      throw SimErrors.invalid("Work used the " + this + " after their exporter freed them.");
    }
    return current;
  }

  /** A driver keeps memory while it is mapped, so a copy out of it survives its exporter's free. */
  BackingStorage accessToRead() {
    if (freed) {
      throw SimErrors.invalid("Queued work used the " + this + " after they were freed.");
    }
    if (!allocated) {
      throw SimErrors.invalid("Work used the " + this + " before their stream allocated them.");
    }
    return storage;
  }

  /**
   * Moves the contents to other storage. Running work pauses, and then continues on the new one.
   */
  public void moveTo(BackingStorage target) {
    MemoryAccessLock.exclusive(
        () -> {
          BackingStorage old = access();
          for (long done = 0; done < size; ) {
            int length =
                (int)
                    Math.min(
                        size - done,
                        Math.min(old.contiguousBytes(done), target.contiguousBytes(done)));
            old.copyTo(done, target, done, length);
            done += length;
          }
          storage = target;
          old.free();
        });
  }

  /** Frees the storage, after waiting for any access that is in progress. */
  void free() {
    released.set(true);
    MemoryAccessLock.exclusive(() -> freed = true);
    storage.free();
  }

  @Override
  public String toString() {
    return SimErrors.range(base, size) + " (" + info + ")";
  }
}
