package io.accelerator.internal.stream;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.device.StreamCalls;
import io.accelerator.internal.lifetime.Resource;
import io.accelerator.internal.lifetime.ResourceRegistry;
import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Threads;
import io.accelerator.model.EventOption;
import io.accelerator.model.IpcHandle;
import io.accelerator.spi.Interop;
import io.accelerator.spi.IpcEvents;
import io.accelerator.spi.Timing;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.StampedLock;
import org.jspecify.annotations.Nullable;

/**
 * The state behind a {@code DeviceEvent}. Callers have entered it, except for {@link #record}.
 *
 * <p>A future must complete with the recording that was current when it was made, but a driver
 * forgets a recording when the event is recorded again. There are two cases:
 *
 * <ul>
 *   <li>While only the library knows the native event, recording again leaves it to its futures and
 *       switches to another native event.
 *   <li>Once the native event is exposed, by its native or IPC handle, other code may record on it.
 *       Each future then gets an {@link EventSnapshot}.
 * </ul>
 */
public final class EventState extends Resource {
  private static final int POOLED_HANDLES = 4;

  private final StreamResources resources;
  private final CheckedDevice device;
  private final StreamCalls calls;
  private final Set<EventOption> options;
  private final boolean imported;

  /**
   * Native events that are no longer current. None is destroyed while a call has entered this
   * event, since a racing query may still use it.
   */
  private final HandlePool handles;

  private final StampedLock lock = new StampedLock();
  private volatile long handle;
  private boolean exposed;
  private @Nullable PendingCompletion pending;
  private @Nullable SubmissionCounter recordedOn;
  private long recordedSubmission;
  private long recordingNumber;

  EventState(
      ResourceRegistry registry,
      StreamResources resources,
      long handle,
      Set<EventOption> options,
      boolean imported) {
    super(registry);
    this.resources = resources;
    this.device = resources.device();
    this.calls = device.calls();
    this.handles = HandlePool.ofEvents(device, options, POOLED_HANDLES, this::isInUse);
    this.handle = handle;
    this.options = options;
    this.imported = imported;
    this.exposed = imported;
  }

  /**
   * Records the event. The caller need not enter it: this holds the lock, which {@link #release}
   * waits for.
   */
  public void record(StreamState stream) {
    requireOpen();
    if (stream.device() != device) {
      throw new IllegalArgumentException(
          "Cannot record %s on %s: they are on different devices. Create the event on the stream's device; streams of any device can then wait for it."
              .formatted(this, stream));
    }
    stream.beginWork();
    long stamp = lock.writeLock();
    try {
      requireOpen();
      SubmissionCounter submissions = stream.submissions();
      long submission = submissions.lastSubmission();
      if (pending == null) {
        recordedSubmission = 0; // After a failure, the current recording is unknown.
        calls.record(handle, stream.handle());
      } else {
        recordOnAnotherHandle(pending, stream);
      }
      // Storing a reference costs a fence under some collectors.
      if (recordedOn != submissions) {
        recordedOn = submissions;
      }
      recordedSubmission = submission;
      recordingNumber = submissions.countRecording();
    } finally {
      lock.unlockWrite(stamp);
    }
  }

  private void recordOnAnotherHandle(PendingCompletion completion, StreamState stream) {
    long fresh = handles.take();
    try {
      calls.record(fresh, stream.handle());
    } catch (RuntimeException | Error e) {
      handles.giveBack(fresh);
      throw e;
    }
    long old = handle;
    handle = fresh;
    pending = null;
    transferToCompletion(old, completion);
  }

  /**
   * Hands a native event to the completion that polls it, which returns it to the pool when it
   * finishes.
   */
  private void transferToCompletion(long event, PendingCompletion completion) {
    PendingCompletion.OnFinish recordCompletion = completionRecorder();
    PendingCompletion.OnFinish onFinish =
        reached -> {
          recordCompletion.run(reached);
          handles.giveBack(event);
        };
    if (!completion.trySwitchEvent(event, onFinish)) {
      handles.giveBack(event);
    }
  }

  /** Returns an action that marks the work before the current recording as complete. */
  private PendingCompletion.OnFinish completionRecorder() {
    SubmissionCounter submissions = recordedOn;
    long submission = recordedSubmission;
    return reached -> {
      if (reached && submissions != null) {
        submissions.markComplete(submission);
      }
    };
  }

  /**
   * Makes a stream's later work wait for this event. If they share no context, the caller waits
   * instead.
   */
  public void queueWaitOn(StreamState stream) {
    stream.beginWork();
    device.health().requireAlive();
    if (stream.device().sharesContextWith(device)) {
      long stamp = lock.readLock();
      try {
        stream.device().calls().waitEvent(handle, stream.handle());
      } finally {
        lock.unlockRead(stamp);
      }
      // Counted as work, so that whatever waits for this stream waits for the event too.
      stream.submissions().countSubmission();
      return;
    }
    try {
      whenDone(/* forUser= */ false).join();
    } catch (CompletionException e) {
      throw Threads.rethrow(e.getCause() == null ? e : e.getCause());
    }
  }

  public boolean isDone() {
    long stamp = lock.tryOptimisticRead();
    boolean done = calls.queryEvent(handle);
    if (done) {
      markRecordingComplete(stamp);
    }
    return done;
  }

  public void synchronize() {
    long stamp = lock.tryOptimisticRead();
    calls.syncEvent(handle);
    markRecordingComplete(stamp);
  }

  public boolean await(Duration timeout) throws InterruptedException {
    long stamp = lock.tryOptimisticRead();
    long event = handle;
    boolean done = Poll.eagerlyUntil(() -> calls.queryEvent(event), timeout);
    if (done) {
      markRecordingComplete(stamp);
    }
    return done;
  }

  /**
   * Marks the work before the recording as complete, so that closing its buffers need not wait for
   * the stream. It does nothing if the event may have been recorded again since {@code stamp}.
   */
  private void markRecordingComplete(long stamp) {
    SubmissionCounter submissions = recordedOn;
    long submission = recordedSubmission;
    boolean isPrivate = !exposed;
    if (lock.validate(stamp) && isPrivate && submissions != null) {
      submissions.markComplete(submission);
    }
  }

  public CompletableFuture<Void> whenDone() {
    return whenDone(/* forUser= */ true);
  }

  private CompletableFuture<Void> whenDone(boolean forUser) {
    if (isDone()) {
      return CompletableFuture.completedFuture(null);
    }
    long stamp = lock.writeLock();
    try {
      CompletionPoller poller = resources.poller();
      if (exposed) {
        return poller.start(() -> takeSnapshot().newCompletion(), forUser);
      }
      CompletableFuture<Void> future = pending == null ? null : poller.tryJoin(pending, forUser);
      return future != null ? future : poller.start(this::newCompletion, forUser);
    } finally {
      lock.unlockWrite(stamp);
    }
  }

  private EventSnapshot takeSnapshot() {
    return EventSnapshot.of(resources, handle, recordedOn == null ? this : recordedOn);
  }

  private PendingCompletion newCompletion() {
    pending =
        new PendingCompletion(device, handle, completionRecorder(), recordedOn, recordingNumber);
    return pending;
  }

  public Duration elapsedSince(EventState start) {
    if (start.device != device) {
      throw new IllegalArgumentException(
          "Cannot time from %s to %s: devices share no clock. Record both on one device."
              .formatted(start, this));
    }
    long from = start.timedHandle();
    long to = timedHandle();
    Timing timing = device.facets().timing();
    return Duration.ofNanos(device.call(() -> timing.elapsedNanos(from, to)));
  }

  private long timedHandle() {
    if (!options.contains(EventOption.TIMING)) {
      throw new IllegalStateException(
          "Cannot time " + this + ": it keeps no time. Create it with EventOption.TIMING.");
    }
    long stamp = lock.readLock();
    try {
      if (recordedOn == null && !exposed) {
        throw new IllegalStateException("Cannot time " + this + ": record it on a stream first.");
      }
      if (!calls.queryEvent(handle)) {
        throw new IllegalStateException("Cannot time " + this + ": wait until it is done.");
      }
      return handle;
    } finally {
      lock.unlockRead(stamp);
    }
  }

  public long nativeHandle() {
    Interop interop = device.facets().interop();
    long event = expose();
    return device.call(() -> interop.nativeEvent(event));
  }

  public IpcHandle ipcHandle() {
    IpcEvents ipc = device.facets().ipcEvents();
    if (!options.contains(EventOption.INTERPROCESS)) {
      String remedy =
          imported
              ? "it is another process's. Pass on the handle that opened it"
              : "create it with EventOption.INTERPROCESS";
      throw new IllegalStateException("Cannot export " + this + ": " + remedy + ".");
    }
    long event = expose();
    return IpcHandle.of(device.call(() -> ipc.getIpcEventHandle(event)), 0, 0);
  }

  /** Returns the native event for other code to use, after moving its futures to a snapshot. */
  private long expose() {
    long stamp = lock.writeLock();
    try {
      if (pending != null && !pending.isFinished()) {
        EventSnapshot snapshot = takeSnapshot();
        if (!snapshot.tryTakeOver(pending)) {
          // Nobody waits for it, but only the poller can tell when to give it back.
          resources.poller().start(snapshot::newCompletion, /* forUser= */ false).cancel(false);
        }
      }
      pending = null;
      exposed = true;
      return handle;
    } finally {
      lock.unlockWrite(stamp);
    }
  }

  @Override
  protected void release() {
    lock.unlockWrite(lock.writeLock()); // A record that began before the close ends first.
    handles.close();
    if (pending == null) {
      device.destroyEvent(handle);
    } else {
      transferToCompletion(handle, pending);
    }
  }

  @Override
  protected void count(int change) {
    device.counters().events.addAndGet(change);
  }

  @Override
  public String toString() {
    return (imported ? "imported event #" : "event #") + id() + ", " + device;
  }
}
