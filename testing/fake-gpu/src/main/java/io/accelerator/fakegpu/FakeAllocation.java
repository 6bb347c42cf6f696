package io.accelerator.fakegpu;

import io.accelerator.spi.HostMemory;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A range of addresses that the driver knows. */
public final class FakeAllocation {
  public enum Kind {
    DEVICE,
    OPENED,
    MANAGED,
    PINNED,
    REGISTERED,
    POOL,
    VMM
  }

  public final Kind kind;
  public final long base;
  public final long size;
  public final int ordinal;
  public final boolean onHost;
  public final long id;

  /** The devices that may reach it, if it is pool or VMM memory. */
  public Set<Integer> users = new HashSet<>();

  /** cuda.h does not say which ordinal such an import has, so the fake gives it none. */
  public boolean onUnseenGpu;

  public boolean readOnly;
  public long pool;
  public int opens;
  public @Nullable FakeIpcFile file;
  private long storage;

  FakeAllocation(Kind kind, long base, long size, int ordinal, boolean onHost, long id) {
    this.kind = kind;
    this.base = base;
    this.size = size;
    this.ordinal = ordinal;
    this.onHost = onHost;
    this.id = id;
  }

  /** Returns whether it is memory that CUDA ties to a context. */
  public boolean hasContext() {
    return kind != Kind.POOL && kind != Kind.VMM;
  }

  /** Returns where the first byte really is. Device memory gets its storage when first touched. */
  public long storage() {
    if (file != null) {
      return file.address();
    } else if (base < FakeMemory.DEVICE_ADDRESSES) {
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
