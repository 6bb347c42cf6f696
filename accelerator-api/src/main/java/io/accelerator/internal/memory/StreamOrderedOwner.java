package io.accelerator.internal.memory;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.device.Refusals;
import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.memory.PendingWork.Use;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.internal.util.MemoryObserver;
import io.accelerator.model.AcceleratorException;
import io.accelerator.spi.OrderedMemory;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Owns memory that is allocated and freed in stream order. */
final class StreamOrderedOwner extends AllocatedOwner {
  private static final long RETRY_NANOS = 5_000_000;

  private final StreamState allocatingStream;
  private final DeviceState device;
  private final QueuedFrees queuedFrees;
  private final long allocationSubmission;

  // The closer writes these, and marking the owner released publishes them.
  private boolean freeIsQueued;
  private @Nullable Use free;

  StreamOrderedOwner(
      StreamState allocatingStream, DeviceState device, QueuedFrees queuedFrees, Extent extent) {
    super(allocatingStream.registry(), "stream-ordered buffer", extent, NOTHING);
    this.allocatingStream = allocatingStream;
    this.device = device;
    this.queuedFrees = queuedFrees;
    this.allocationSubmission = allocatingStream.submissions().countSubmission();
  }

  @Override
  boolean isShareable() {
    return false;
  }

  @Override
  void prepareFor(StreamState stream) {
    if (stream != allocatingStream
        && !allocatingStream.submissions().isComplete(allocationSubmission)
        && !pendingWork.includes(stream)) {
      stream.waitFor(allocatingStream);
    }
  }

  @Override
  void awaitAllocated() {
    allocatingStream.awaitSubmission(allocationSubmission);
  }

  /** Once the free is queued, it comes after all other work on the memory. */
  @Override
  protected List<Use> pendingUses() {
    Use last = free;
    return last == null ? super.pendingUses() : List.of(last);
  }

  @Override
  protected void count(int change) {
    super.count(change);
    device.checked().counters().bytesInUse(extent().info().kind()).add(change * extent().size());
  }

  @Override
  protected boolean closesWithoutWaiting() {
    return true;
  }

  /** The driver refuses while another library captures a graph on one of the streams. */
  @Override
  protected void closeLater() {
    device.retryThread().execute(this::closeAgain);
  }

  private void closeAgain() {
    close();
    if (!freeIsQueued) {
      LockSupport.parkNanos(RETRY_NANOS);
    }
  }

  @Override
  protected void announceClosing() {
    // The free is queued behind this stream's work, with or without a keepAlive.
    MemoryObserver.keptAlive(allocatingStream.handle(), extent().address(), extent().size());
    super.announceClosing();
  }

  @Override
  protected void prepareRelease() {
    announceClosing();
    registry().awaitStrayWork();
  }

  @Override
  protected void release() {
    if (closerMayWait()) {
      device.checked().outlastRefusals(this::queueFree);
    } else {
      queueFree();
    }
  }

  /** Queues the free behind all pending work. */
  private void queueFree() {
    List<Use> pending = pendingWork.pending();
    StreamState stream = holdStream(pending);
    try {
      for (Use use : pending) {
        if (use.stream() != stream) {
          orderAfter(use, stream);
        }
      }
      freeOn(stream);
    } finally {
      stream.leaveHandle();
    }
  }

  /**
   * Holds the handle of the allocating stream, or if that is closed of another stream with work on
   * this memory, or else of the device's fallback stream.
   */
  private StreamState holdStream(List<Use> pending) {
    if (allocatingStream.tryUseHandle()) {
      return allocatingStream;
    }
    for (Use use : pending) {
      if (use.stream().device() == allocatingStream.device() && use.stream().tryUseHandle()) {
        return use.stream();
      }
    }
    StreamState fallback = device.fallbackFreeStream();
    if (!fallback.tryUseHandle()) {
      throw new AssertionError("The fallback stream is closed only after every buffer.");
    }
    return fallback;
  }

  private void freeOn(StreamState stream) {
    CheckedDevice checked = stream.device();
    OrderedMemory pool = checked.facets().orderedMemory();
    Runnable submit =
        () -> {
          free = new Use(stream, queuedFrees.add(stream, extent().size()));
          checked.releaseOnce(() -> checked.calls().flush(stream.handle()));
        };
    checked.releaseOnce(
        () -> pool.memReleaseStream(stream.handle(), extent().address(), extent().size()));
    freeIsQueued = true;
    Cleanup.releaseOrWarn(this, submit); // A failure from here on must not repeat the free.
  }

  private static void orderAfter(Use use, StreamState stream) {
    try {
      stream.waitFor(use.stream());
    } catch (AcceleratorException | OutOfMemoryError e) {
      if (Refusals.isBusy(e)) {
        throw e;
      }
      // Waiting here is better than a leak or an early free.
      use.awaitQuietly();
    }
  }
}
