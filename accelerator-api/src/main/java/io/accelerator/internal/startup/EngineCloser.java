package io.accelerator.internal.startup;

import io.accelerator.internal.host.Signal;
import io.accelerator.internal.host.WorkerPools;
import io.accelerator.internal.lifetime.CloseGuard;
import io.accelerator.internal.lifetime.LeakPolicy;
import io.accelerator.internal.lifetime.Resource;
import io.accelerator.internal.lifetime.ResourceRegistry;
import io.accelerator.internal.stream.CompletionPoller;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.util.DaemonThreads;
import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Uninterruptibly;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Closes an accelerator.
 *
 * <p>Closing takes these steps:
 *
 * <ol>
 *   <li>Refuse new calls on the accelerator, and wait for those in progress.
 *   <li>Refuse new use of every open resource, then release them, newest first, as {@link Resource}
 *       describes.
 *   <li>Wait for the events that futures are polling.
 *   <li>Free the staging memory, then each device's internal streams, events and scratch memory.
 *   <li>Close the backend, signal the futures of closing and loss, and let the worker threads end.
 *   <li>Give up the lock, and wait until every future is done.
 *   <li>Report the resources that the user had left open.
 * </ol>
 *
 * <p>If one of the first five steps throws, as when the driver refuses to wait, the next call
 * repeats them. With a time limit, {@link TimedClose} first waits for the work in its own way.
 *
 * <p>{@code docs/internals/architecture.md} gives the lock order.
 */
public final class EngineCloser {
  /** The parts of the engine that closing works on. */
  record Parts(
      String provider,
      CloseGuard guard,
      ResourceRegistry registry,
      CompletionPoller poller,
      WorkerPools workers,
      List<DeviceState> devices) {}

  /** How long {@code close()} waits for work that an earlier call has abandoned. */
  private static final Duration RETRY_TIME = Duration.ofSeconds(1);

  /** How long closing waits for the user's executor, whose only thread may be the closer. */
  private static final Duration EXECUTOR_TIME = Duration.ofSeconds(1);

  /** How long a close that is already late waits for the futures that it has failed. */
  private static final Duration FAILURE_TIME = Duration.ofMillis(200);

  private final String provider;
  private final CloseGuard guard;
  private final ResourceRegistry registry;
  private final CompletionPoller poller;
  private final WorkerPools workers;
  private final List<DeviceState> devices;
  private final LeakPolicy leakPolicy;
  private final Runnable releaseOwnResources;
  private final Signal<Void> closure;
  private final DaemonThreads closingThreads =
      DaemonThreads.ignoringInterrupts("accelerator-close");
  private final ReentrantLock closing = new ReentrantLock();
  private boolean ownResourcesReleased;
  private volatile boolean closed;

  /** What the user had left open, from when it is released until one closer reports it. */
  private final AtomicReference<@Nullable List<Resource>> unreported = new AtomicReference<>();

  EngineCloser(Parts parts, LeakPolicy leakPolicy, Runnable releaseOwnResources) {
    provider = parts.provider;
    guard = parts.guard;
    registry = parts.registry;
    poller = parts.poller;
    workers = parts.workers;
    devices = parts.devices;
    this.leakPolicy = leakPolicy;
    this.releaseOwnResources = releaseOwnResources;
    closure = new Signal<>(workers);
  }

  public CompletableFuture<Void> whenClosed() {
    return closure.newFuture();
  }

  public void close() {
    registry.actions().requireMayCloseAccelerator();
    if (isInsideReleaseAction()) {
      return; // A release action has called this again.
    }
    if (registry.isAbandoned() && !closed) {
      close(RETRY_TIME);
      return;
    }
    boolean releasedHere = releaseUnlessClosed(() -> {});
    // If every callback waited here, none would free a thread to complete the other futures.
    if (releasedHere || !workers.isCallbackThread()) {
      awaitFutures();
    }
    if (releasedHere) {
      reportLeaks();
    }
  }

  /** Returns whether everything was released in time. */
  public boolean close(Duration timeout) {
    registry.actions().requireMayCloseAccelerator();
    if (isInsideReleaseAction()) {
      return false; // A release action has called this.
    }
    if (closed) {
      return true;
    }
    new TimedClose(guard, registry, poller, timeout)
        .run(
            closingThreads,
            beforeEach -> {
              releaseUnlessClosed(beforeEach);
              awaitFutures();
            });
    if (closed) {
      reportLeaks();
      return true;
    }
    abandon(timeout);
    return false;
  }

  private boolean isInsideReleaseAction() {
    return closing.isHeldByCurrentThread() || closingThreads.madeCurrentThread();
  }

  private void abandon(Duration timeout) {
    registry.abandon();
    registry.refuseUse();
    AcceleratorException failure =
        new AcceleratorException(
            Kind.BUSY,
            "The accelerator ran out of time to close, and has abandoned its work, which may still"
                + " be running. Do not free the memory that the work uses.");
    poller.failFutures(failure);
    registry.closeFutures().fail(failure, workers::runCallback);
    devices.forEach(device -> device.checked().health().loss().cancel());
    closure.failForNow(failure);
    LeakPolicy.reportAbandoned(provider, timeout, registry.oldestFirst());
    if (!awaitExecutor(FAILURE_TIME)) {
      Uninterruptibly.await(FAILURE_TIME, this::awaitFuturesFor);
    }
  }

  private void reportLeaks() {
    List<Resource> leaks = unreported.getAndSet(null);
    if (leaks != null && !registry.isAbandoned()) { // What was abandoned has been listed.
      leakPolicy.report(provider, leaks);
    }
  }

  /** Returns false if another call has released everything. */
  private boolean releaseUnlessClosed(Runnable beforeEach) {
    closing.lock();
    try {
      if (closed) {
        return false;
      }
      unreported.set(releaseEverything(beforeEach));
      closed = true;
      return true;
    } finally {
      closing.unlock();
    }
  }

  @SuppressWarnings("NullAway") // Null is the only value of Void.
  private List<Resource> releaseEverything(Runnable beforeEach) {
    guard.closeAndDrain();
    List<Resource> leaks = registry.releaseAll(beforeEach);
    poller.drain();
    if (!ownResourcesReleased) {
      releaseOwnResources.run();
      ownResourcesReleased = true;
    }
    devices.forEach(device -> device.checked().health().loss().cancel());
    closure.complete(null);
    workers.shutdown();
    return leaks;
  }

  /** Waits until each future is done, though not for its callbacks, since the caller may be one. */
  private void awaitFutures() {
    if (!awaitExecutor(EXECUTOR_TIME)) {
      Poll.until(this::areFuturesDone);
    }
    workers.callbackExecutor().detach();
  }

  /** Returns true if the futures get done in time, and otherwise takes them from the executor. */
  private boolean awaitExecutor(Duration patience) {
    boolean done = Uninterruptibly.await(patience, this::awaitFuturesFor);
    if (!done) {
      workers.callbackExecutor().takeBack(workers::runOnCallbackThread);
    }
    return done;
  }

  private boolean awaitFuturesFor(long nanos) throws InterruptedException {
    return Poll.until(this::areFuturesDone, Duration.ofNanos(nanos));
  }

  private boolean areFuturesDone() {
    return poller.areFuturesDone()
        && devices.stream().allMatch(device -> device.checked().health().loss().areFuturesDone())
        && closure.areFuturesDone()
        && registry.closeFutures().areDone()
        && workers.callbackExecutor().hasBegunAll();
  }
}
