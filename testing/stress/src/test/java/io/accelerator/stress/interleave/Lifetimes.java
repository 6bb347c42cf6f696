package io.accelerator.stress.interleave;

import static io.accelerator.stress.interleave.Mechanism.require;
import static io.accelerator.stress.interleave.Mechanism.together;

import io.accelerator.internal.lifetime.Resource;
import io.accelerator.internal.lifetime.ResourceGuard;
import io.accelerator.internal.lifetime.ResourceRegistry;
import java.util.concurrent.atomic.AtomicInteger;

/** Nothing is released twice, or while it is in use, and a close returns only afterwards. */
final class Lifetimes {

  private Lifetimes() {}

  private static final class CountingResource extends Resource {
    final AtomicInteger releases = new AtomicInteger();

    CountingResource() {
      super(new ResourceRegistry(/* tracesOrigins= */ false));
    }

    void touch() {
      if (tryEnter()) {
        require(releases.get() == 0, "used after its release");
        leave();
      }
    }

    void touchFast() {
      boolean fast;
      try {
        fast = enterFast();
      } catch (IllegalStateException closed) {
        return;
      }
      require(releases.get() == 0, "used after its release");
      leave(fast);
    }

    void closeAndCheck() {
      close();
      require(releases.get() == 1, "not released exactly once when close returned");
    }

    @Override
    protected void release() {
      releases.incrementAndGet();
    }

    @Override
    public String toString() {
      return "thing";
    }
  }

  static void userAgainstCloser() {
    CountingResource resource = new CountingResource();
    together(resource::touch, resource::closeAndCheck);
    require(!resource.tryEnter(), "entered after its close");
  }

  static void userWhoLeavesEarly() {
    CountingResource resource = new CountingResource();
    together(
        () -> {
          if (resource.tryEnter()) {
            resource.leave();
            require(resource.releases.get() == 0, "used after its release");
          }
        },
        resource::closeAndCheck);
  }

  /** One user takes the guard's fast path, and the other may have to be counted. */
  static void fastUsersAgainstCloser() {
    CountingResource resource = new CountingResource();
    together(resource::touchFast, resource::touchFast, resource::closeAndCheck);
  }

  /** Whichever of the two comes last must report that the resource is unused. */
  static void userAgainstAsyncClose() {
    CountingResource resource = new CountingResource();
    together(
        resource::touch,
        () -> {
          var unused = resource.beginClose().unused().thenRun(resource::close);
        });
    require(resource.releases.get() == 1, "never released");
  }

  static void closerAgainstCloser() {
    CountingResource resource = new CountingResource();
    together(resource::closeAndCheck, resource::closeAndCheck);
  }

  /** A stream-ordered buffer is released at once if its guard says that it is drained. */
  static void userAgainstDrainCheck() {
    ResourceGuard guard = new ResourceGuard();
    AtomicInteger releases = new AtomicInteger();
    Runnable user =
        () -> {
          if (guard.tryEnter()) {
            require(releases.get() == 0, "used after its release");
            guard.leave();
          }
        };
    together(user, () -> releases.set(guard.markClosed() && guard.isDrained() ? 1 : 0));
    require(guard.isDrained(), "a user was left counted");
  }
}
