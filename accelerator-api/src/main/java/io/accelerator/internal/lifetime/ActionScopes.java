package io.accelerator.internal.lifetime;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Knows which threads are running a user's action, and what the library holds for each meanwhile.
 * An action that closed one of those things would wait for itself, so that is refused.
 */
public final class ActionScopes {
  private record Scope(String method, Predicate<Resource> holds, @Nullable Scope outer) {}

  private final Map<Thread, Scope> innermost = new ConcurrentHashMap<>();

  /** Runs an action for a public method, which holds the accelerator and some resources. */
  public <T> T call(String method, Predicate<Resource> holds, Supplier<T> action) {
    Thread thread = Thread.currentThread();
    Scope outer = innermost.get(thread);
    try {
      innermost.put(thread, new Scope(method, holds, outer));
      return action.get();
    } finally {
      if (outer == null) {
        innermost.remove(thread);
      } else {
        innermost.put(thread, outer);
      }
    }
  }

  /** Throws if the calling thread is running an action. */
  public void requireMayCloseAccelerator() {
    Scope scope = current();
    if (scope != null) {
      throw refusal("the accelerator", scope);
    }
  }

  /** Throws if the calling thread is running an action for which the resource is held. */
  void requireMayClose(Resource resource) {
    for (Scope scope = current(); scope != null; scope = scope.outer) {
      if (scope.holds.test(resource)) {
        throw refusal(resource, scope);
      }
    }
  }

  private @Nullable Scope current() {
    return innermost.isEmpty() ? null : innermost.get(Thread.currentThread());
  }

  private static IllegalStateException refusal(Object what, Scope scope) {
    return new IllegalStateException(
        "Cannot close %s inside %s, which is using it. Close it afterwards."
            .formatted(what, scope.method));
  }
}
