package io.accelerator.internal.memory;

import io.accelerator.internal.lifetime.Resource;
import org.jspecify.annotations.Nullable;

/**
 * A registration, or a local IPC import, of another owner's memory. It can be closed on its own,
 * and closing its parent closes it too.
 */
final class DependentOwner extends MemoryOwner {
  private final MemoryOwner parent;
  private final @Nullable Resource retainedBy;
  private final Runnable detach;

  private DependentOwner(
      MemoryOwner parent,
      @Nullable Resource retainedBy,
      String label,
      Extent extent,
      Runnable detach) {
    super(parent.registry(), label, extent, NOTHING, NOTHING);
    this.parent = parent;
    this.retainedBy = retainedBy;
    this.detach = detach;
  }

  /**
   * Opens a dependent of an owner that the caller has entered.
   *
   * @param detach runs once no work uses the dependent, and again at the next close if it throws
   */
  static BufferView open(MemoryOwner parent, String label, Extent extent, Runnable detach) {
    return open(new DependentOwner(parent, null, label, extent, detach));
  }

  /** Opens a dependent of the root owner of a view that the caller has entered. */
  static BufferView open(BufferView view, String label, Extent extent, Runnable detach) {
    return open(new DependentOwner(view.owner().root(), view.retainedBy(), label, extent, detach));
  }

  private static BufferView open(DependentOwner dependent) {
    dependent.parent.addDependent(dependent);
    return BufferView.open(dependent);
  }

  @Override
  MemoryOwner root() {
    return parent;
  }

  @Override
  boolean isRootAvailable() {
    return parent.isOpen() || (retainedBy != null && retainedBy.isOpen());
  }

  @Override
  @Nullable Resource retainedBy() {
    return retainedBy;
  }

  @Override
  public boolean isPooled() {
    return parent.isPooled();
  }

  @Override
  boolean isShareable() {
    return false;
  }

  @Override
  protected void prepareRelease() {
    super.prepareRelease();
    detach.run();
  }

  @Override
  protected void release() {
    try {
      super.release();
    } finally {
      parent.removeDependent(this);
    }
  }
}
