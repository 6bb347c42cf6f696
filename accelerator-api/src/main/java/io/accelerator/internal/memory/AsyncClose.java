package io.accelerator.internal.memory;

import io.accelerator.internal.host.WorkerPools;
import io.accelerator.internal.lifetime.CloseGuard;
import io.accelerator.internal.lifetime.Resource;
import io.accelerator.internal.lifetime.ResourceRegistry;
import io.accelerator.internal.memory.PendingWork.Use;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.stream.StreamState;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Closes buffers with no thread waiting. Each step starts when the one before it has ended:
 *
 * <ol>
 *   <li>The last call or retained view leaves the buffer.
 *   <li>The poller sees the end of the buffer's work on each stream.
 *   <li>A background thread closes the buffer as usual, which now has nothing to wait for. If the
 *       poller has failed, this step does the waiting, so no failure frees memory early.
 * </ol>
 *
 * <p>A stream-ordered or pooled buffer is closed at once instead, and only its future waits.
 */
public final class AsyncClose {
  /** A future that completes once a stream has passed a submission. */
  private record Watch(long submission, CompletableFuture<Void> passed) {}

  private final Function<@Nullable DeviceState, Executor> freeThreads;
  private final ResourceRegistry registry;
  private final WorkerPools workers;

  /** The buffers of one launch share a future, since a driver blocks once its queue is full. */
  private final Map<StreamState, Watch> latest = new ConcurrentHashMap<>();

  AsyncClose(
      Function<@Nullable DeviceState, Executor> freeThreads,
      ResourceRegistry registry,
      WorkerPools workers) {
    this.freeThreads = freeThreads;
    this.registry = registry;
    this.workers = workers;
  }

  /**
   * Closes a view, and returns the user's future.
   *
   * @param acceleratorClosed gives what to wait for instead of a stream, once the guard is closed
   */
  public CompletableFuture<Void> start(
      BufferView view, CloseGuard guard, Supplier<CompletableFuture<Void>> acceleratorClosed) {
    Resource lifetime = view.ownedLifetime();
    if (lifetime == null) {
      view.close();
      return CompletableFuture.completedFuture(null);
    }
    Resource.Closing closing = lifetime.beginClose();
    if (!(lifetime instanceof MemoryOwner owner)) {
      return forUser(closing.unused().thenRun(lifetime::closeAndWait));
    }
    Supplier<CompletableFuture<Void>> workEnded =
        () -> {
          try {
            return guard.use(() -> whenEnded(owner.pendingUses()));
          } catch (RuntimeException e) {
            return guard.isOpen() ? CompletableFuture.failedFuture(e) : acceleratorClosed.get();
          }
        };
    if (owner.closesWithoutWaiting()) {
      return forUser(
          closing
              .unused()
              .thenRun(owner::close)
              .thenCompose(closed -> closing.released())
              .thenCompose(
                  released ->
                      after(workEnded.get(), owner, owner::finishAfterWork, acceleratorClosed)));
    }
    CompletableFuture<Void> closed =
        closing
            .unused()
            .thenRun(owner::announceClosing)
            .thenCompose(
                unused -> after(workEnded.get(), owner, owner::closeAndWait, acceleratorClosed));
    // Another closer may release the buffer first.
    return forUser(closing.released().acceptEither(closed, done -> {}));
  }

  /** Runs a step in the background once a wait has ended, whether or not that has failed. */
  private CompletableFuture<Void> after(
      CompletableFuture<Void> wait,
      MemoryOwner owner,
      Runnable step,
      Supplier<CompletableFuture<Void>> acceleratorClosed) {
    // A release action may block on anything, so it must not delay the frees behind it.
    Executor thread =
        owner.hasReleaseAction() || owner.closesWithoutWaiting()
            ? workers::runOnCallbackThread
            : freeThreads.apply(owner.extent().device());
    return wait.handle((ended, failure) -> failure == null)
        .thenComposeAsync(
            ended -> {
              if (registry.isAbandoned()) {
                return acceleratorClosed.get(); // Only its close releases anything now.
              }
              step.run();
              return CompletableFuture.<Void>completedFuture(null);
            },
            thread);
  }

  private CompletableFuture<Void> whenEnded(List<Use> uses) {
    return CompletableFuture.allOf(
        uses.stream().map(this::whenEnded).toArray(CompletableFuture<?>[]::new));
  }

  private CompletableFuture<Void> whenEnded(Use use) {
    StreamState stream = use.stream();
    Watch shared = latest.get(stream);
    if (shared != null && shared.submission >= use.submission()) {
      return shared.passed;
    }
    if (!stream.tryUseHandle()) {
      return CompletableFuture.completedFuture(null);
    }
    try {
      long submission = stream.submissions().countSubmission();
      Watch watch = new Watch(submission, stream.whenDone(/* forUser= */ false));
      latest.put(stream, watch);
      var unused = watch.passed.whenComplete((passed, failure) -> latest.remove(stream, watch));
      return watch.passed;
    } finally {
      stream.leaveHandle();
    }
  }

  /** Returns a future whose cancelling stops nothing, and which completes where users' do. */
  private CompletableFuture<Void> forUser(CompletableFuture<Void> outcome) {
    if (outcome.isDone() && !outcome.isCompletedExceptionally()) {
      return CompletableFuture.completedFuture(null);
    }
    CompletableFuture<Void> future = registry.closeFutures().newFuture();
    var unused =
        outcome.whenComplete(
            (released, failure) -> workers.runCallback(() -> complete(future, failure)));
    return future;
  }

  private static void complete(CompletableFuture<Void> future, @Nullable Throwable failure) {
    if (failure == null) {
      future.complete(null);
    } else {
      Throwable cause = failure instanceof CompletionException ? failure.getCause() : null;
      future.completeExceptionally(cause == null ? failure : cause);
    }
  }
}
