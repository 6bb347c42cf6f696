package io.accelerator.internal.lifetime;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The open resources of one accelerator. They are held strongly, so that the garbage collector
 * frees none.
 */
public final class ResourceRegistry {
  private final Set<Resource> open = ConcurrentHashMap.newKeySet();
  private final Set<Runnable> strayWork = ConcurrentHashMap.newKeySet();
  private final List<Resource> leaks = new ArrayList<>();
  private final AtomicLong ids = new AtomicLong();
  private final ActionScopes actions = new ActionScopes();
  private final boolean tracesOrigins;

  public ResourceRegistry(boolean tracesOrigins) {
    this.tracesOrigins = tracesOrigins;
  }

  public ActionScopes actions() {
    return actions;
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

  /**
   * Releases everything, and returns what users had left open, oldest first. It stops and throws at
   * a resource whose work may still run, and may then be called again.
   */
  public List<Resource> releaseAll() {
    List<Resource> all = new ArrayList<>(open);
    all.sort(Comparator.comparingLong(Resource::id));
    for (Resource resource : all) {
      if (resource.refuseUse() && resource.isLeakIfOpen()) {
        leaks.add(resource);
      }
    }
    // Retained views go first, since a release action may close a buffer that one of them holds.
    // Then the newest, so that a wrapper goes before the buffer whose address it borrowed.
    all.sort(Comparator.comparing(Resource::holdsAnother));
    for (int i = all.size() - 1; i >= 0; i--) {
      try {
        all.get(i).closeOrKeep();
      } catch (IllegalStateException inUseByTheJdk) {
        Cleanup.warn(all.get(i), inUseByTheJdk);
      }
    }
    awaitStrayWork();
    return leaks;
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
