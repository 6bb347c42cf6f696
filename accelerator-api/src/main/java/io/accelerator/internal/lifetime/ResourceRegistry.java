package io.accelerator.internal.lifetime;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The open resources of one accelerator. They are held strongly, so that the garbage collector
 * frees none.
 */
public final class ResourceRegistry {
  private final Set<Resource> open = ConcurrentHashMap.newKeySet();
  private final Set<Runnable> strayWork = ConcurrentHashMap.newKeySet();
  private final Queue<Resource> leaks = new ConcurrentLinkedQueue<>();
  private final AtomicLong ids = new AtomicLong();
  private final ActionScopes actions = new ActionScopes();
  private final CloseFutures closeFutures = new CloseFutures();
  private final boolean tracesOrigins;
  private volatile boolean abandoned;

  public ResourceRegistry(boolean tracesOrigins) {
    this.tracesOrigins = tracesOrigins;
  }

  public ActionScopes actions() {
    return actions;
  }

  public CloseFutures closeFutures() {
    return closeFutures;
  }

  /** Adds a resource. The caller has entered the accelerator's {@link CloseGuard}. */
  public <R extends Resource> R add(R resource) {
    open.add(resource);
    resource.count(1);
    return resource;
  }

  /**
   * Adds a wait for work that a failed call left behind. No buffer knows of that work, so none is
   * freed until the wait has succeeded.
   */
  public void addStrayWork(Runnable await) {
    strayWork.add(await);
  }

  public void awaitStrayWork() {
    if (!strayWork.isEmpty()) {
      for (Runnable await : List.copyOf(strayWork)) {
        await.run();
        strayWork.remove(await);
      }
    }
  }

  /** Returns the resources that are not yet released. */
  public List<Resource> oldestFirst() {
    List<Resource> all = new ArrayList<>(open);
    all.sort(Comparator.comparingLong(Resource::id));
    return all;
  }

  /** Refuses new use of every resource, and notes those that users had left open. */
  public void refuseUse() {
    for (Resource resource : oldestFirst()) {
      if (resource.refuseUse() && resource.isLeakIfOpen()) {
        leaks.add(resource);
      }
    }
  }

  /**
   * Releases everything, and returns what users had left open, oldest first. It stops and throws at
   * a resource whose work may still run, and may then be called again.
   *
   * @param beforeEach runs before each release, and may throw to stop
   */
  public List<Resource> releaseAll(Runnable beforeEach) {
    refuseUse();
    for (Resource resource : inReleaseOrder()) {
      beforeEach.run();
      release(resource);
    }
    awaitStrayWork();
    return List.copyOf(leaks);
  }

  /** Releases the resources that pass a test, which is also told whether a call is using one. */
  public void releaseIf(BiPredicate<Resource, Boolean> test) {
    for (Resource resource : inReleaseOrder()) {
      if (test.test(resource, resource.isInUse())) {
        release(resource);
      }
    }
  }

  /**
   * Retained views go first, since a release action may close a buffer that one of them holds. Then
   * the newest, so that a wrapper goes before the buffer whose address it borrowed.
   */
  private List<Resource> inReleaseOrder() {
    List<Resource> all = oldestFirst();
    all.sort(Comparator.comparing(Resource::holdsAnother));
    Collections.reverse(all);
    return all;
  }

  private static void release(Resource resource) {
    try {
      resource.closeOrKeep();
    } catch (IllegalStateException inUseByTheJdk) {
      Cleanup.warn(resource, inUseByTheJdk);
    }
  }

  /** Notes that closing has given up waiting. Users' own {@code close()} calls then do nothing. */
  public void abandon() {
    abandoned = true;
  }

  public boolean isAbandoned() {
    return abandoned;
  }

  void remove(Resource resource) {
    if (open.remove(resource)) {
      resource.count(-1);
    }
  }

  long nextId() {
    return ids.incrementAndGet();
  }

  @Nullable Throwable origin() {
    return tracesOrigins ? new Throwable() : null;
  }
}
