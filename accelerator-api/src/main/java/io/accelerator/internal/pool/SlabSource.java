package io.accelerator.internal.pool;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.host.NativeMemory;
import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.memory.MemoryOwner.Extent;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;

/** Allocates and frees the slabs of one pool. */
final class SlabSource {
  private final DeviceState device;
  private final CheckedDevice checked;
  private final MemoryKind kind;
  private final AddressInfo info;

  /** Stays 0 until the driver gives an address that is not aligned, as OpenCL's may. */
  private int padding;

  /** Makes a source of {@code DEVICE} or {@code PINNED} memory, or of pageable {@code HOST}. */
  SlabSource(DeviceState device, MemoryKind kind) {
    this.device = device;
    this.checked = device.checked();
    this.kind = kind;
    this.info = kind == MemoryKind.HOST ? AddressInfo.HOST : checked.describe(kind);
  }

  Extent extent(long address, long size) {
    return new Extent(address, size, info, kind == MemoryKind.HOST ? null : device, false);
  }

  /** Returns a size above which the driver need not be asked. */
  long capacity() {
    return info.isDevice() ? checked.info().totalMemory() : Long.MAX_VALUE - Slab.ALIGNMENT;
  }

  /** Allocates a slab. One thread at a time calls this. */
  Slab allocate(long size) {
    long padded = size + padding;
    long base =
        checked.callBlocking(
            () ->
                isPageable()
                    ? NativeMemory.allocate(padded)
                    : checked.facets().memory().memAlloc(kind, padded));
    Slab slab = new Slab(base, size, padding);
    count(slab, 1);
    if (slab.start() - base <= padding) {
      return slab;
    }
    padding = Slab.ALIGNMENT - 1;
    free(slab);
    return allocate(size);
  }

  /** Frees a slab, which may wait for all work on the device. If it throws, the slab is kept. */
  void free(Slab slab) {
    if (isPageable()) {
      NativeMemory.free(slab.base());
    } else {
      try {
        long padded = slab.size() + slab.padding();
        checked.releaseBlocking(
            () -> checked.facets().memory().memRelease(kind, slab.base(), padded));
      } catch (RuntimeException e) {
        if (Cleanup.hasFreedNothing(e)) {
          throw e;
        }
        Cleanup.warn(this, e); // The slab may be gone, so it is neither used nor freed again.
      }
    }
    count(slab, -1);
  }

  /** The padding is the library's own, since no buffer can use it. */
  private void count(Slab slab, int change) {
    if (kind != MemoryKind.HOST || checked.index() == CheckedDevice.STAND_IN) {
      checked.counters().bytesInUse(kind()).add(change * slab.size());
      checked.counters().internalBytes.add((long) change * slab.padding());
    }
  }

  private boolean isPageable() {
    return kind() == MemoryKind.HOST;
  }

  /** Returns the kind that the buffers have, which on the stand-in device is always host memory. */
  MemoryKind kind() {
    return info.kind();
  }

  @Override
  public String toString() {
    return info.kind() + " memory, " + checked;
  }
}
