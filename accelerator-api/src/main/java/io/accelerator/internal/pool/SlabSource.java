package io.accelerator.internal.pool;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.host.NativeMemory;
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
    long base = isPageable() ? allocatePageable(padded) : checked.allocate(kind, padded);
    Slab slab = new Slab(base, size, padding);
    if (slab.start() - base <= padding) {
      return slab;
    }
    padding = Slab.ALIGNMENT - 1;
    free(slab);
    return allocate(size);
  }

  /** Frees a slab, which may wait for all work on the device. */
  void free(Slab slab) {
    long padded = slab.size() + slab.padding();
    if (isPageable()) {
      NativeMemory.free(slab.base());
      countPageable(-padded);
    } else {
      checked.free(kind, slab.base(), padded);
    }
  }

  private long allocatePageable(long size) {
    long base = checked.callBlocking(() -> NativeMemory.allocate(size));
    countPageable(size);
    return base;
  }

  /** Pageable memory belongs to no device but the stand-in. */
  private void countPageable(long change) {
    if (checked.index() == CheckedDevice.STAND_IN) {
      checked.counters().bytesInUse(MemoryKind.HOST).add(change);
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
