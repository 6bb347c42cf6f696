package io.accelerator.stress.interleave;

import io.accelerator.internal.pool.PoolRaces;
import io.accelerator.stress.TestScale;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jetbrains.lincheck.Lincheck;

/** The small concurrent programs whose interleavings Lincheck explores. */
public enum Mechanism {
  GUARD,
  FAST_PATH,
  TWO_CLOSERS,
  DRAINED_GUARD,
  ASYNC_CLOSE,
  POOL,
  POOL_QUEUE,
  RING,
  CACHE,
  CLOSING_CACHE,
  /** Broken on purpose, to show that threads really are switched. */
  UNGUARDED;

  void explore() {
    Lincheck.runConcurrentTest(
        Integer.getInteger("stress.runs", TestScale.of(150, 5000)), this::play);
  }

  /** Lincheck instruments the classes that it sees called, and would not see a method reference. */
  private void play() {
    switch (this) {
      case GUARD -> Lifetimes.userAgainstCloser();
      case FAST_PATH -> Lifetimes.fastUsersAgainstCloser();
      case TWO_CLOSERS -> Lifetimes.closerAgainstCloser();
      case DRAINED_GUARD -> Lifetimes.userAgainstDrainCheck();
      case ASYNC_CLOSE -> Lifetimes.userAgainstAsyncClose();
      case POOL -> PoolRaces.requestsAgainstTrim();
      case POOL_QUEUE -> PoolRaces.waiterAgainstCloserAndNewcomer();
      case RING -> Rings.producersAgainstConsumers();
      case CACHE -> Caches.leasesAgainstEviction();
      case CLOSING_CACHE -> Caches.leasesAgainstClose();
      case UNGUARDED -> Lifetimes.userWhoLeavesEarly();
    }
  }

  /** Explores one in a JVM of its own, where a mutant can take a class's place. */
  public static void main(String[] arguments) {
    valueOf(arguments[0]).explore();
  }

  /** Runs each part on a thread, and throws what any of them did. */
  public static void together(Runnable... parts) {
    AtomicReference<Throwable> failure = new AtomicReference<>();
    List<Thread> threads = new ArrayList<>();
    for (Runnable part : parts) {
      Thread thread =
          new Thread(
              () -> {
                try {
                  part.run();
                } catch (RuntimeException | AssertionError e) {
                  failure.set(e);
                }
              });
      threads.add(thread);
      thread.start();
    }
    for (Thread thread : threads) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }
    if (failure.get() != null) {
      throw new AssertionError(failure.get().getMessage(), failure.get());
    }
  }

  public static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError("Broken: " + otherwise);
    }
  }
}
