package io.accelerator.internal.stream;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.device.StreamCalls;
import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.lifetime.Resource;
import io.accelerator.internal.lifetime.ResourceGuard;
import io.accelerator.internal.lifetime.ResourceRegistry;
import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Uninterruptibly;
import io.accelerator.model.AcceleratorException;
import io.accelerator.spi.Interop;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A native stream, the user's or the library's own. Unless a method says otherwise, its caller has
 * entered it.
 */
public final class StreamState extends Resource {
  /** Who made the stream, which decides what closing it does. */
  enum Role {
    CREATED,
    WRAPPED,
    DRIVER_DEFAULT,
    EMULATED_DEFAULT,
    INTERNAL
  }

  /** Gives the stream that each piece of work must wait for, or null if there is none now. */
  interface Predecessor {
    @Nullable StreamState get();
  }

  private final StreamResources resources;
  private final CheckedDevice device;
  private final StreamCalls calls;
  private final long handle;
  private final Role role;
  private final @Nullable Predecessor predecessor;
  private final SubmissionCounter submissions = new SubmissionCounter();

  /**
   * Guards the native handle. It stays open while closing waits for the stream's work, so that a
   * buffer which is closed meanwhile can still wait for the stream or queue its free.
   */
  private final ResourceGuard handleGuard = new ResourceGuard();

  private final ReentrantLock scratchLock = new ReentrantLock();

  private volatile boolean exposed;

  StreamState(
      ResourceRegistry registry,
      StreamResources resources,
      long handle,
      Role role,
      @Nullable Predecessor predecessor) {
    super(registry);
    this.resources = resources;
    this.device = resources.device();
    this.calls = device.calls();
    this.handle = handle;
    this.role = role;
    this.predecessor = predecessor;
  }

  public StreamWaiter waiter() {
    return resources.waiter();
  }

  public CheckedDevice device() {
    return device;
  }

  public long handle() {
    return handle;
  }

  public SubmissionCounter submissions() {
    return submissions;
  }

  public boolean isDefault() {
    return role == Role.DRIVER_DEFAULT || role == Role.EMULATED_DEFAULT;
  }

  public long nativeHandle() {
    Interop interop = device.facets().interop();
    exposed = true;
    return device.call(() -> interop.nativeStream(handle));
  }

  /** Returns whether work may be queued, ours or that of someone who has the native handle. */
  boolean mayBeBusy() {
    return exposed || !submissions.isComplete(submissions.lastSubmission());
  }

  /**
   * Must be called before work is queued. It checks that the device is alive, and emulates {@code
   * ORDER_AFTER_DEFAULT} where the driver has no default stream.
   */
  public void beginWork() {
    device.health().requireAlive();
    if (predecessor != null) {
      StreamState first = predecessor.get();
      if (first != null) {
        waitFor(first);
      }
    }
  }

  /**
   * Makes this stream's later work wait for the work queued so far on another, which need not be
   * entered. If they share no context, the caller waits instead.
   */
  public void waitFor(StreamState other) {
    if (!other.tryUseHandle()) {
      return;
    }
    try {
      if (device.sharesContextWith(other.device())) {
        long marker = other.waiter().recordMarker(other.handle);
        try {
          calls.waitEvent(marker, handle);
        } finally {
          other.waiter().releaseMarker(marker);
        }
      } else {
        other.synchronize();
      }
    } finally {
      other.leaveHandle();
    }
  }

  public boolean isIdle() {
    long submission = submissions.lastSubmission();
    boolean idle = calls.queryStream(handle);
    if (idle) {
      submissions.markComplete(submission);
    }
    return idle;
  }

  /**
   * Returns whether closing might have to wait, for a call in progress or for queued work. It does
   * not wait, and the stream need not be entered.
   */
  public boolean mayHaveWork() {
    if (isInUse()) {
      return true;
    }
    boolean hasEnded = isBorrowed() && submissions.isComplete(submissions.lastSubmission());
    if (hasEnded || !tryUseHandle()) {
      return false;
    }
    try {
      return !isIdle();
    } catch (AcceleratorException e) {
      return !device.health().isLost();
    } finally {
      leaveHandle();
    }
  }

  public void synchronize() {
    long submission = submissions.lastSubmission();
    waiter().sync(handle);
    submissions.markComplete(submission);
  }

  public boolean await(Duration timeout) throws InterruptedException {
    if (Poll.until(this::isIdle, Duration.ZERO)) {
      return true;
    }
    long submission = submissions.lastSubmission();
    long marker = waiter().recordMarker(handle);
    try {
      boolean done = Poll.eagerlyUntil(() -> calls.queryEvent(marker), timeout);
      if (done) {
        submissions.markComplete(submission);
      }
      return done;
    } finally {
      waiter().releaseMarker(marker);
    }
  }

  public CompletableFuture<Void> whenDone() {
    return whenDone(/* forUser= */ true);
  }

  /** Without {@code forUser}, the future does not depend on the user's callback executor. */
  public CompletableFuture<Void> whenDone(boolean forUser) {
    if (isIdle()) {
      return CompletableFuture.completedFuture(null);
    }
    return resources.poller().start(this::newCompletion, forUser);
  }

  private PendingCompletion newCompletion() {
    long submission = submissions.lastSubmission();
    long marker = waiter().recordMarker(handle);
    PendingCompletion.OnFinish onFinish =
        reached -> {
          if (reached) {
            submissions.markComplete(submission);
          }
          waiter().releaseMarker(marker);
        };
    return new PendingCompletion(
        device, marker, onFinish, submissions, submissions.countRecording());
  }

  /** Waits for the work queued so far, or until the timeout. The stream need not be open. */
  public void tryAwait(Duration timeout) {
    if (tryUseHandle()) {
      try {
        Uninterruptibly.await(timeout, nanos -> await(Duration.ofNanos(nanos)));
      } finally {
        leaveHandle();
      }
    }
  }

  /** Waits until a submission is complete. The stream need not be entered, or even open. */
  public void awaitSubmission(long submission) {
    if (!submissions.isComplete(submission) && tryUseHandle()) {
      try {
        synchronize();
      } finally {
        leaveHandle();
      }
    }
  }

  /**
   * Like {@link #awaitSubmission}, but as {@link StreamWaiter#awaitQuietly} waits, for a caller
   * that frees memory next.
   */
  public void awaitQuietly(long submission) {
    if (!submissions.isComplete(submission) && tryUseHandle()) {
      try {
        awaitQuietly();
      } finally {
        leaveHandle();
      }
    }
  }

  /**
   * Waits for what a failed call has queued, since its caller may free the memory next. If the
   * driver keeps refusing, it returns false, and no memory is freed until a later wait succeeds.
   */
  public boolean awaitAfterFailure() {
    long submission = submissions.countSubmission();
    try {
      awaitQuietly();
      return true;
    } catch (AcceleratorException keepsRefusing) {
      registry().addStrayWork(() -> awaitQuietly(submission));
      return false;
    }
  }

  private void awaitQuietly() {
    long submission = submissions.lastSubmission();
    waiter().awaitQuietly(handle);
    submissions.markComplete(submission);
  }

  /**
   * Keeps the native handle valid until {@link #leaveHandle()}. Returns false if the stream is
   * closed and the user's work on it has ended.
   */
  public boolean tryUseHandle() {
    return handleGuard.tryEnter();
  }

  public void leaveHandle() {
    handleGuard.leave();
  }

  /** Lends scratch memory until {@link #unlockScratch}, to one move at a time. */
  public ScratchBuffer lockScratch(long moveSize) {
    scratchLock.lock();
    try {
      return resources.scratchFor(moveSize).take(submissions);
    } catch (RuntimeException | Error e) {
      scratchLock.unlock();
      throw e;
    }
  }

  public void unlockScratch(long moveSize) {
    resources.scratchFor(moveSize).queued(submissions);
    scratchLock.unlock();
  }

  @Override
  protected void prepareRelease() {
    boolean borrowed = isBorrowed();
    if (borrowed) {
      awaitQuietly(submissions.lastSubmission());
    } else {
      awaitQuietly();
    }
    handleGuard.closeAndDrain();
    if (!borrowed || !submissions.isComplete(submissions.lastSubmission())) {
      // A stream-ordered free, or a marker for one, may have been queued during the first wait.
      awaitQuietly();
    }
  }

  private boolean isBorrowed() {
    return role == Role.WRAPPED || role == Role.DRIVER_DEFAULT;
  }

  @Override
  protected void release() {
    Cleanup.releaseOrWarn("scratch memory", () -> resources.smallScratch().giveBack(submissions));
    Cleanup.releaseOrWarn("scratch memory", () -> resources.largeScratch().giveBack(submissions));
    if (role == Role.WRAPPED) {
      device.release(() -> device.facets().interop().unwrapStream(handle));
    } else if (!isBorrowed()) {
      device.destroyStream(handle);
    }
  }

  @Override
  protected boolean isLeakIfOpen() {
    return role == Role.CREATED || role == Role.WRAPPED;
  }

  @Override
  protected void count(int change) {
    if (isLeakIfOpen()) {
      device.counters().streams.addAndGet(change);
    }
  }

  @Override
  public String toString() {
    String name = role == Role.WRAPPED ? "wrapped stream #" : "stream #";
    return (isDefault() ? "the default stream" : name + id()) + ", " + device;
  }
}
