package io.accelerator.internal.memory;

import io.accelerator.internal.host.NativeMemory;
import io.accelerator.internal.lifetime.ResourceRegistry;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.model.MemoryKind;

/**
 * Owns host memory that the library allocated. The JDK refuses to free it while a channel reads or
 * writes a view of it, so the free is a step that a later close can try again.
 */
final class HostOwner extends AllocatedOwner {
  HostOwner(ResourceRegistry registry, Extent extent) {
    super(registry, "buffer", extent, NOTHING);
  }

  @Override
  protected void count(int change) {
    super.count(change);
    DeviceState standIn = extent().device();
    if (standIn != null) {
      standIn.checked().counters().bytesInUse(MemoryKind.HOST).add(change * extent().size());
    }
  }

  @Override
  protected void prepareRelease() {
    super.prepareRelease();
    NativeMemory.free(extent().address());
  }
}
