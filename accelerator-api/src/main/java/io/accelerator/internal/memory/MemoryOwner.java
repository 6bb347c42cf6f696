package io.accelerator.internal.memory;

import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.lifetime.Resource;
import io.accelerator.internal.lifetime.ResourceRegistry;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Owns a range of memory, and gives a buffer and all its slices one lifetime.
 *
 * <p>Once no call is using it, it is released in these steps:
 *
 * <ol>
 *   <li>Wait for the streams that have work queued on the memory.
 *   <li>Close the dependent owners.
 *   <li>Run the {@link #beforeRelease} steps, newest first. They withdraw IPC exports.
 *   <li>Free the memory.
 *   <li>Run the user's release action.
 * </ol>
 */
public class MemoryOwner extends Resource {
  /**
   * Where the memory lies.
   *
   * @param device the device that holds or pinned the memory, if that is known
   */
  public record Extent(
      long address, long size, AddressInfo info, @Nullable DeviceState device, boolean readOnly) {}

  protected static final Runnable NOTHING = () -> {};

  private final String label;
  private final Extent extent;
  private final Runnable free;
  private final Runnable userAction;
  final PendingWork pendingWork = new PendingWork();
  private volatile @Nullable List<Runnable> beforeRelease;
  private volatile @Nullable Set<MemoryOwner> dependents;

  /**
   * Makes an owner. {@code BufferView.open} registers it.
   *
   * @param free frees the memory, once no work uses it
   * @param userAction runs after the release
   */
  MemoryOwner(
      ResourceRegistry registry, String label, Extent extent, Runnable free, Runnable userAction) {
    super(registry);
    this.label = label;
    this.extent = extent;
    this.free = free;
    this.userAction = userAction;
  }

  public final Extent extent() {
    return extent;
  }

  /**
   * Returns the owner that allocated or wrapped the memory: this one, unless it depends on another.
   */
  MemoryOwner root() {
    return this;
  }

  /** Returns false if this owner depends on another, whose closing will close it. */
  boolean isRootAvailable() {
    return true;
  }

  /** Returns the retained view that this owner was made through, if any. */
  @Nullable Resource retainedBy() {
    return null;
  }

  /** Returns whether the memory may be exported at all. */
  boolean isShareable() {
    return true;
  }

  /** Returns whether the memory is a block of a pool, whose allocation holds other buffers too. */
  public boolean isPooled() {
    return false;
  }

  /** Returns the queued work that is not known to have ended. */
  protected List<PendingWork.Use> pendingUses() {
    return pendingWork.pending();
  }

  /** Makes a stream's later work wait for a stream-ordered allocation. */
  void prepareFor(StreamState stream) {}

  /** Waits for a stream-ordered allocation. */
  void awaitAllocated() {}

  /** Adds a step to run before the memory is freed. The caller has entered this owner. */
  final synchronized void beforeRelease(Runnable step) {
    if (beforeRelease == null) {
      beforeRelease = new ArrayList<>(1);
    }
    beforeRelease.add(step);
  }

  /** Adds an owner to close first. The caller has entered this owner, or one of its dependents. */
  final synchronized void addDependent(MemoryOwner dependent) {
    if (dependents == null) {
      dependents = new LinkedHashSet<>();
    }
    dependents.add(dependent);
  }

  final synchronized void removeDependent(MemoryOwner dependent) {
    if (dependents != null) {
      dependents.remove(dependent);
    }
  }

  private synchronized @Nullable MemoryOwner anyDependent() {
    return dependents == null || dependents.isEmpty() ? null : dependents.iterator().next();
  }

  private synchronized List<Runnable> takeBeforeRelease() {
    List<Runnable> steps = beforeRelease == null ? List.of() : beforeRelease;
    beforeRelease = null;
    return steps;
  }

  /**
   * Returns whether a release would wait for no work. A driver's free waits for its whole device.
   */
  public final boolean isReleasableAtOnce(Predicate<DeviceState> isIdle) {
    boolean needsDriver;
    synchronized (this) {
      needsDriver = free != NOTHING || beforeRelease != null || root() != this;
    }
    return anyDependent() == null
        && root().pendingWork.pending().isEmpty()
        && (!needsDriver || extent.device() == null || isIdle.test(extent.device()));
  }

  boolean hasReleaseAction() {
    return userAction != NOTHING;
  }

  /** Tells the simulator that the memory is being given up. It comes before any wait for work. */
  protected void announceClosing() {}

  /** After a close that did not wait, waits for the work, and returns once the memory is back. */
  protected void finishAfterWork() {
    pendingUses().forEach(PendingWork.Use::awaitQuietly);
  }

  @Override
  protected boolean closesWithoutWaiting() {
    return false;
  }

  @Override
  protected void prepareRelease() {
    announceClosing();
    registry().awaitStrayWork();
    pendingWork.awaitQuietly();
    closeDependents();
  }

  protected final void closeDependents() {
    if (dependents == null) {
      return; // Saves a pooled buffer the monitor.
    }
    for (MemoryOwner next = anyDependent(); next != null; next = anyDependent()) {
      next.closeOrKeep();
    }
  }

  @Override
  protected void release() {
    List<Runnable> steps = beforeRelease == null ? List.of() : takeBeforeRelease();
    for (int i = steps.size() - 1; i >= 0; i--) {
      Cleanup.releaseOrWarn(this, steps.get(i));
    }
    free.run();
  }

  @Override
  protected void count(int change) {
    if (extent.device() != null) {
      extent.device().checked().counters().buffers.addAndGet(change);
    }
  }

  @Override
  protected void afterRelease() {
    userAction.run();
  }

  @Override
  public final String toString() {
    MemoryKind kind = extent.info().kind();
    String where = extent.device() == null ? "" : ", " + extent.device().checked();
    return label + " #" + id() + ", " + extent.size() + " bytes of " + kind + " memory" + where;
  }
}
