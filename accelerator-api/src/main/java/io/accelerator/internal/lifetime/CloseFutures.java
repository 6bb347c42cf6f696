package io.accelerator.internal.lifetime;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The pending futures of {@code closeAsync()}, which closing the accelerator waits for or fails.
 */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are meant to compare by identity.
public final class CloseFutures {
  private final Set<CompletableFuture<Void>> pending = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Throwable abandonment;

  public CompletableFuture<Void> newFuture() {
    CompletableFuture<Void> future = new CompletableFuture<>();
    pending.add(future);
    var unused = future.handle((value, failure) -> pending.remove(future));
    Throwable failure = abandonment;
    if (failure != null) {
      future.completeExceptionally(failure);
    }
    return future;
  }

  /** Fails the futures, later ones included. */
  public void fail(Throwable failure, Executor callbacks) {
    abandonment = failure;
    pending.forEach(future -> callbacks.execute(() -> future.completeExceptionally(failure)));
  }

  /** Returns whether each future is done, though its callbacks may still run. */
  public boolean areDone() {
    return pending.stream().allMatch(CompletableFuture::isDone);
  }
}
