package io.accelerator.internal.lifetime;

import io.accelerator.internal.util.Poll;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A buffer, stream or event. It is released exactly once, after the last call that uses it has
 * returned.
 *
 * <p>Closing takes these steps:
 *
 * <ol>
 *   <li>Mark the guard closed, so that {@link #enter()} fails from now on.
 *   <li>Claim the release. Only one closer wins; the others wait until step 6 is done.
 *   <li>Wait until every call that had entered has left.
 *   <li>Call {@link #prepareRelease()}, which waits for queued work.
 *   <li>Call {@link #release()}, which frees the native object.
 *   <li>Remove the resource from the registry and mark it released.
 *   <li>Call {@link #afterRelease()}.
 * </ol>
 *
 * <p>If step 4 throws, or step 5 meets a refusal or a full heap, nothing has been freed. The closer
 * then gives up its claim, and the next one starts again at step 2. After any other failure of step
 * 5 the object may be gone, so closing goes on.
 *
 * <p>If {@link #closesWithoutWaiting()}, {@link #close()} does not wait in steps 2 and 3: a closer
 * that loses returns at once, and if calls are still in progress the last to leave takes over.
 */
public abstract class Resource {
  /**
   * The progress of a close that no thread waits for.
   *
   * @param unused completes when step 3 would no longer wait
   * @param released completes after step 7, and fails with what steps 5 and 7 threw
   */
  public record Closing(CompletableFuture<Void> unused, CompletableFuture<Void> released) {}

  private final ResourceRegistry registry;
  private final long id;
  private final @Nullable Throwable origin;
  private final ResourceGuard guard = new ResourceGuard();
  private final AtomicBoolean claimed = new AtomicBoolean();
  private volatile boolean lastUserReleases;
  private volatile boolean released;
  private volatile @Nullable Closing closing;

  /** Only the closer that has the claim uses this. */
  private boolean closerMayWait;

  protected Resource(ResourceRegistry registry) {
    this.registry = registry;
    this.id = registry.nextId();
    this.origin = registry.origin();
  }

  /**
   * Does the part of the release that may fail and be tried again. No call is using the resource.
   */
  protected void prepareRelease() {}

  /**
   * Frees the native object. It is called again after a failure that {@link
   * Cleanup#hasFreedNothing} accepts, so it must not throw one once the object is freed.
   */
  protected abstract void release();

  /**
   * Runs the user's release action. That may close anything, so other closers do not wait for it.
   */
  protected void afterRelease() {}

  /** Returns whether {@link #close()} must return without waiting, as for stream-ordered memory. */
  protected boolean closesWithoutWaiting() {
    return false;
  }

  /** Arranges another {@link #close()}, after the driver has refused one that must not wait. */
  protected void closeLater() {}

  /** Tells {@link #release()} whether the closer that calls it may be made to wait. */
  protected final boolean closerMayWait() {
    return closerMayWait;
  }

  /** Returns whether the user must close this resource, so that leaving it open is a leak. */
  protected boolean isLeakIfOpen() {
    return true;
  }

  /** Updates the device's statistics: by 1 when this is registered, and by -1 once released. */
  protected void count(int change) {}

  /** Returns whether this resource only keeps another from being released. */
  protected boolean holdsAnother() {
    return false;
  }

  /** Keeps the resource from being released until {@link #leave()}. Throws if it is closed. */
  public final void enter() {
    if (!tryEnter()) {
      throw closed();
    }
  }

  public final boolean tryEnter() {
    if (guard.tryEnter()) {
      return true;
    }
    takeOverRelease(); // A refused caller is counted for a moment, and so may be the last to leave.
    return false;
  }

  public final void leave() {
    if (guard.leave()) {
      takeOverRelease();
    }
  }

  /** Returns whether a call has entered the resource at this moment. */
  protected final boolean isInUse() {
    return guard.hasUsers();
  }

  /**
   * Like {@link #enter()}, but tries the guard's fast path first. Pass the result to {@link
   * #leave(boolean)}.
   */
  public final boolean enterFast() {
    boolean fast = guard.tryEnterFast();
    if (!fast) {
      enter();
    }
    return fast;
  }

  public final void leave(boolean fast) {
    if (fast) {
      guard.leaveFast();
    } else {
      leave();
    }
  }

  /**
   * Runs a call between {@link #enter()} and {@link #leave()}. Hot paths avoid this, since a lambda
   * may allocate.
   */
  public final <T> T use(Supplier<T> call) {
    enter();
    try {
      return call.get();
    } finally {
      leave();
    }
  }

  public final boolean isOpen() {
    return !guard.isClosed();
  }

  public final void requireOpen() {
    if (guard.isClosed()) {
      throw closed();
    }
  }

  /** Throws if another accelerator made the other resource. */
  public final void requireSameAccelerator(Resource other) {
    if (other.registry != registry) {
      throw new IllegalArgumentException(
          "Cannot use %s with %s: another Accelerator made it. Make both with one, or wrap its address."
              .formatted(other, this));
    }
  }

  /** Closes the resource for the public {@code close()} methods. */
  public final void close() {
    if (registry.isAbandoned() && !isOpen()) {
      return; // Its work may never end. Only the accelerator's next close tries again.
    }
    if (!closesWithoutWaiting()) {
      closeAndWait();
      return;
    }
    lastUserReleases = true;
    guard.markClosed();
    finishIfUnused();
  }

  /** Takes step 1 alone. The caller sees to it that the resource is closed once it is unused. */
  public final Closing beginClose() {
    guard.markClosed();
    Closing progress;
    synchronized (this) {
      progress = closing;
      if (progress != null) {
        return progress;
      }
      progress = new Closing(new CompletableFuture<>(), new CompletableFuture<>());
      closing = progress;
    }
    reportUnused();
    reportReleased(null);
    return progress;
  }

  private void reportUnused() {
    Closing progress = closing;
    if (progress != null && guard.isDrained()) {
      progress.unused.complete(null);
    }
  }

  private void reportReleased(@Nullable Throwable failure) {
    Closing progress = closing;
    if (progress == null || !released) {
      return;
    }
    if (failure == null) {
      progress.released.complete(null);
    } else {
      progress.released.completeExceptionally(failure);
    }
  }

  private void takeOverRelease() {
    try {
      reportUnused();
      if (lastUserReleases) {
        finishIfUnused();
      }
    } catch (RuntimeException | Error e) {
      Cleanup.warn(this, e);
    }
  }

  private void finishIfUnused() {
    if (guard.isDrained() && claimed.compareAndSet(false, true)) {
      try {
        finish(/* mayWait= */ false);
      } catch (AcceleratorException e) {
        if (e.kind() != Kind.BUSY) {
          throw e;
        }
        closeLater();
      }
    }
  }

  /** Closes the resource, and returns only once it is released, by this thread or another. */
  public final void closeAndWait() {
    registry.actions().requireMayClose(this);
    guard.markClosed();
    while (!released) {
      if (claimed.compareAndSet(false, true)) {
        finish(/* mayWait= */ true);
      } else {
        Poll.until(() -> released || !claimed.get());
      }
    }
  }

  /**
   * Closes the resource ahead of what it depends on. It throws only if the resource is still there,
   * and logs any other failure.
   */
  public final void closeOrKeep() {
    try {
      closeAndWait();
    } catch (RuntimeException | Error e) {
      if (!released) {
        throw e;
      }
      Cleanup.warn(this, e);
    }
  }

  private void finish(boolean mayWait) {
    try {
      runReleaseSteps(mayWait);
    } catch (RuntimeException | Error e) {
      reportReleased(e);
      throw e;
    }
    reportReleased(null);
  }

  private void runReleaseSteps(boolean mayWait) {
    closerMayWait = mayWait;
    boolean gone = false;
    try {
      guard.closeAndDrain();
      prepareRelease();
      gone = true;
      release();
    } catch (RuntimeException | Error e) {
      gone &= !Cleanup.hasFreedNothing(e);
      throw e;
    } finally {
      if (gone) {
        registry.remove(this);
        released = true;
        afterRelease();
      } else {
        claimed.set(false);
      }
    }
  }

  /** Refuses new use, and returns whether it was open until now. */
  final boolean refuseUse() {
    return guard.markClosed();
  }

  public final ResourceRegistry registry() {
    return registry;
  }

  public final long id() {
    return id;
  }

  final @Nullable Throwable origin() {
    return origin;
  }

  private IllegalStateException closed() {
    return new IllegalStateException(
        "Cannot use %s: it is closed, or its accelerator is. Close it only after its last use."
            .formatted(this));
  }

  /** Consecutive ids fill neighbouring buckets of the registry, and cost less than identity. */
  @Override
  public final int hashCode() {
    return Long.hashCode(id);
  }

  /** Names the resource in errors and in the leak report. */
  @Override
  public abstract String toString();
}
