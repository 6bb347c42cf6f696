package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Memory;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongToIntFunction;

/** Allocates each kind of memory that a device has. */
public final class HipMemory implements Memory {
  /** Without the second flag, the CPU and a running kernel need not see each other's writes. */
  private static final int PINNED_FLAGS = Hip.HOST_MALLOC_PORTABLE | Hip.HOST_MALLOC_MAPPED;

  private final DeviceContext context;
  private final HipDriver driver;
  private final Optional<StreamOrderedPool> pool;
  private final Set<MemoryKind> kinds = EnumSet.of(MemoryKind.DEVICE, MemoryKind.PINNED);

  public HipMemory(DeviceContext context, Optional<StreamOrderedPool> pool) {
    this.context = context;
    this.driver = context.driver();
    this.pool = pool;
    if (context.properties().has(Hip.DEVICE_ATTRIBUTE_MANAGED_MEMORY)) {
      kinds.add(MemoryKind.MANAGED);
    }
    pool.ifPresent(present -> kinds.add(MemoryKind.POOL));
  }

  @Override
  public Set<MemoryKind> kinds() {
    return Collections.unmodifiableSet(kinds);
  }

  @Override
  public long memAlloc(MemoryKind kind, long size) {
    if (!kinds.contains(kind)) {
      throw new AcceleratorException(
          Kind.UNSUPPORTED,
          "Device %s cannot allocate %s memory. Use one of %s."
              .formatted(context.index(), kind, kinds));
    }
    context.properties().requireCapacity(kind, size);
    return switch (kind) {
      case POOL -> pool.orElseThrow().allocateNow(size);
      case PINNED ->
          allocate("hipHostMalloc", out -> driver.hipHostMalloc(out, size, PINNED_FLAGS));
      case MANAGED ->
          allocate(
              "hipMallocManaged", out -> driver.hipMallocManaged(out, size, Hip.MEM_ATTACH_GLOBAL));
      default -> allocate("hipMalloc", out -> driver.hipMalloc(out, size));
    };
  }

  private long allocate(String name, LongToIntFunction call) {
    return pool.isPresent() ? pool.get().allocate(name, call) : context.create(name, call);
  }

  @Override
  public void memRelease(MemoryKind kind, long address, long size) {
    switch (kind) {
      case POOL -> pool.orElseThrow().releaseNow(address);
      case PINNED -> context.call("hipHostFree", () -> driver.hipHostFree(address));
      default -> context.call("hipFree", () -> driver.hipFree(address));
    }
  }

  @Override
  public long freeMemory() {
    return context.create("hipMemGetInfo", out -> driver.hipMemGetInfo(out, out + Long.BYTES));
  }
}
