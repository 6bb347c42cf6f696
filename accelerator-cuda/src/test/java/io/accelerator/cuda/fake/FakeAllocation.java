package io.accelerator.cuda.fake;

import io.accelerator.spi.HostMemory;
import java.util.HashSet;
import java.util.Set;

/** A range of addresses that the driver knows. */
final class FakeAllocation {
  enum Kind {
    DEVICE,
    OPENED,
    MANAGED,
    PINNED,
    REGISTERED,
    POOL,
    VMM
  }

  final Kind kind;
  final long base;
  final long size;
  final int ordinal;
  final boolean onHost;
  final long id;

  /** The devices that may reach it, if it is pool or VMM memory. */
  Set<Integer> users = new HashSet<>();

  /** cuda.h does not say which ordinal such an import has, so the fake gives it none. */
  boolean onUnseenGpu;

  boolean readOnly;
  long pool;
  int opens;
  FakeIpcFile file;
  private long storage;

  FakeAllocation(Kind kind, long base, long size, int ordinal, boolean onHost, long id) {
    this.kind = kind;
    this.base = base;
    this.size = size;
    this.ordinal = ordinal;
    this.onHost = onHost;
    this.id = id;
  }

  boolean hasContext() {
    return kind != Kind.POOL && kind != Kind.VMM;
  }

  /** Returns where the first byte really is. Device memory gets its storage when first touched. */
  long storage() {
    if (file != null) {
      return file.address();
    } else if (base < FakeAddressSpace.DEVICE_ADDRESSES) {
      return base;
    } else if (storage == 0) {
      storage = HostMemory.allocate(size);
      HostMemory.fill(storage, size, (byte) 0xcd);
    }
    return storage;
  }

  void moveTo(FakeIpcFile shared) {
    if (storage != 0) {
      HostMemory.move(storage, shared.address(), size);
    }
    discardStorage();
    file = shared;
  }

  void discardStorage() {
    if (storage != 0) {
      HostMemory.free(storage);
      storage = 0;
    }
    if (file != null && kind != Kind.OPENED) {
      file.delete();
    }
  }
}
