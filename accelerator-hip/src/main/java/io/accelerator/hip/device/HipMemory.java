package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Memory;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;

/** Allocates each kind of memory that a device has. */
public record HipMemory(DeviceContext context, StreamOrderedPool pool, Set<MemoryKind> kinds)
    implements Memory {
  /** Without the second flag, the CPU and a running kernel need not see each other's writes. */
  private static final int PINNED_FLAGS = Hip.HOST_MALLOC_PORTABLE | Hip.HOST_MALLOC_MAPPED;

  public static HipMemory of(DeviceContext context, StreamOrderedPool pool) {
    Set<MemoryKind> kinds = EnumSet.of(MemoryKind.DEVICE, MemoryKind.PINNED, MemoryKind.POOL);
    if (context.properties().has(Hip.DEVICE_ATTRIBUTE_MANAGED_MEMORY)) {
      kinds.add(MemoryKind.MANAGED);
    }
    return new HipMemory(context, pool, Collections.unmodifiableSet(kinds));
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
    HipDriver hip = context.driver();
    return switch (kind) {
      case POOL -> pool.newBlock(size);
      case PINNED ->
          pool.allocate("hipHostMalloc", out -> hip.hipHostMalloc(out, size, PINNED_FLAGS));
      case MANAGED ->
          pool.allocate(
              "hipMallocManaged", out -> hip.hipMallocManaged(out, size, Hip.MEM_ATTACH_GLOBAL));
      default -> pool.allocate("hipMalloc", out -> hip.hipMalloc(out, size));
    };
  }

  @Override
  public void memRelease(MemoryKind kind, long address, long size) {
    switch (kind) {
      case POOL -> pool.free(address);
      case PINNED -> context.call("hipHostFree", () -> context.driver().hipHostFree(address));
      default -> context.call("hipFree", () -> context.driver().hipFree(address));
    }
    pool.dropCache(); // The device has just been waited for, so this costs little now.
  }

  @Override
  public long freeMemory() {
    return context.create(
        "hipMemGetInfo", out -> context.driver().hipMemGetInfo(out, out + Long.BYTES));
  }
}
