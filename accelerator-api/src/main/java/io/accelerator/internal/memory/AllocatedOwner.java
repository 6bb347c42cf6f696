package io.accelerator.internal.memory;

import io.accelerator.internal.lifetime.ResourceRegistry;
import io.accelerator.internal.util.MemoryObserver;
import org.jspecify.annotations.Nullable;

/**
 * Owns memory that the library allocated, and that closing therefore gives up. If the simulator
 * finds that a kernel may still use it, the close runs to its end and then throws.
 */
public class AllocatedOwner extends MemoryOwner {
  private volatile @Nullable RuntimeException hazard;
  private boolean announced;

  protected AllocatedOwner(ResourceRegistry registry, String label, Extent extent, Runnable free) {
    super(registry, label, extent, free, NOTHING);
  }

  @Override
  protected void announceClosing() {
    if (MemoryObserver.isOn()) {
      announceOnce();
    }
  }

  /** A second time, the addresses may belong to another buffer. */
  private synchronized void announceOnce() {
    if (!announced && extent().size() > 0) {
      announced = true;
      hazard = MemoryObserver.closing(extent().address(), extent().size());
    }
  }

  @Override
  protected final void afterRelease() {
    RuntimeException found = hazard;
    if (found != null) {
      throw found;
    }
  }
}
