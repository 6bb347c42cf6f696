package io.accelerator.transfer.internal.channel;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import io.accelerator.internal.util.Poll;
import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.internal.Closer;
import io.accelerator.transfer.internal.DeferredReleases;
import io.accelerator.transfer.internal.DeviceFailures;
import io.accelerator.transfer.internal.TransferThreads;
import io.accelerator.transfer.internal.segment.DescriptorFields;
import io.accelerator.transfer.internal.segment.SegmentMapper;
import io.accelerator.transfer.internal.staging.DeviceStaging;
import io.accelerator.transfer.internal.staging.IdleSlot;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Copies offered messages straight from the peer's device memory, which it maps and caches. */
final class IpcCopier {
  private final Device device;
  private final ChannelState state;
  private final long spinNanos;
  private final SegmentMapper mapper;

  /** Held while the peer's memory is in use, so that the disconnect waits for a copy. */
  private final ReentrantLock copying = new ReentrantLock();

  /** The peer's staging buffer, which stays in use on the device for as long as it is mapped. */
  private final IdleSlot<DescriptorFields> staging =
      new IdleSlot<>(DeviceStaging.IDLE_TIME, this::evict);

  private @Nullable DeviceStream copyStream;
  private boolean used;

  /** Stands in for the lock during a staged message, whose writes only the disconnect can end. */
  private volatile boolean stagingInUse;

  /** The latest mapping or unmapping that a call with a deadline left to another thread. */
  private volatile CompletableFuture<?> background = CompletableFuture.completedFuture(true);

  IpcCopier(Device device, ChannelState state, long spinNanos) {
    this.device = device;
    this.state = state;
    this.spinNanos = spinNanos;
    mapper = new SegmentMapper(device.accelerator());
  }

  Device device() {
    return device;
  }

  SegmentMapper mapper() {
    return mapper;
  }

  /** Closes the idle mappings, including one that a finished call is still giving back. */
  void trim() {
    joinBackground();
    mapper.trim();
  }

  /** Copies a message and returns null, or returns why the sender's memory cannot be read. */
  @Nullable String tryCopy(DescriptorFields descriptor, MemoryBuffer dst, Deadline deadline)
      throws IOException {
    copying.lock();
    try {
      SegmentMapper.Lease source;
      try {
        source = lease(descriptor, deadline);
      } catch (AcceleratorException | IllegalArgumentException e) {
        return whyNotOpened(e);
      }
      try {
        copy(source.memory(), dst);
      } catch (AcceleratorException e) {
        if (!isMemoryGone(e)) {
          throw e;
        }

        return "the receiver could not read the sender's memory (" + e.getMessage() + ")";
      } finally {
        giveBack(source, deadline);
      }
      return null;
    } finally {
      copying.unlock();
    }
  }

  /** A cached mapping can outlive the sender's memory, and a copy from it then fails so. */
  static boolean isMemoryGone(Throwable failure) {
    return failure instanceof AcceleratorException e
        && e.kind() == AcceleratorException.Kind.INVALID;
  }

  /** Turns the failure of a lease into a reason to take another path, if one can work. */
  static String whyNotOpened(RuntimeException failure) {
    DeviceFailures.rethrowIfLost(failure);
    return "the receiver could not open the IPC handle (" + failure.getMessage() + ")";
  }

  /**
   * Maps the peer's memory. Only an ended channel or the deadline makes this throw an {@link
   * IOException}.
   */
  private SegmentMapper.Lease lease(DescriptorFields descriptor, Deadline deadline)
      throws IOException {
    copying.lock();
    try {
      state.requireNotEnded();
      used = true;
      return deadline.isLimited()
          ? leaseInBackground(descriptor, deadline)
          : mapper.lease(descriptor, device);
    } finally {
      copying.unlock();
    }
  }

  /** Like {@link #lease}, for the peer's staging buffer. End it with {@link #giveBackStaging}. */
  SegmentMapper.Lease leaseStaging(DescriptorFields descriptor, Deadline deadline)
      throws IOException {
    try {
      SegmentMapper.Lease lease = lease(descriptor, deadline);
      stagingInUse = true;
      return lease;
    } catch (SocketTimeoutException e) { // The mapping may still open, with no message to use it.
      background =
          background.thenRunAsync(
              () -> mapper.evict(descriptor, device), TransferThreads::executeOrRun);
      throw e;
    }
  }

  private void giveBack(SegmentMapper.Lease lease, Deadline deadline) {
    if (deadline.isLimited()) {
      background = TransferThreads.startOrRun(lease.release()::run);
    } else {
      lease.release().run();
    }
  }

  /**
   * Ends the lease of the peer's staging buffer, which is unmapped unless it is soon used again.
   */
  void giveBackStaging(DescriptorFields descriptor, SegmentMapper.Lease lease, Deadline deadline) {
    stagingInUse = false;
    copying.lock();
    try {
      if (state.hasEnded()) {
        DeferredReleases.submit(device, lease.release());
        return;
      }
      giveBack(lease, deadline);
      DescriptorFields previous = staging.take();
      staging.put(descriptor);
      if (previous != null
          && previous.allocation().bufferId() != descriptor.allocation().bufferId()) {
        evict(previous);
      }
    } finally {
      copying.unlock();
    }
  }

  private void evict(DescriptorFields descriptor) {
    DeferredReleases.submit(device, () -> mapper.evict(descriptor, device));
  }

  /** Making room in the cache waits for the whole device, which a deadline could not cut short. */
  private SegmentMapper.Lease leaseInBackground(DescriptorFields descriptor, Deadline deadline)
      throws IOException {
    awaitBackground(background, deadline);
    CompletableFuture<SegmentMapper.Lease> lease =
        CompletableFuture.supplyAsync(
            () -> mapper.lease(descriptor, device), TransferThreads::execute);
    try {
      awaitBackground(lease, deadline);
    } catch (IOException e) {
      background =
          lease.thenAcceptAsync(unused -> unused.release().run(), TransferThreads::executeOrRun);
      throw e;
    }
    return TransferThreads.join(lease);
  }

  private void awaitBackground(CompletableFuture<?> work, Deadline deadline) throws IOException {
    Deadline limit = Deadline.after(deadline.remaining().plus(Watchdog.GRACE));
    Poll.until(() -> work.isDone() || state.hasEnded() || limit.hasPassed());
    state.requireNotEnded();
    if (!work.isDone()) {
      throw deadline.withdrawn("the device, which must be idle to unmap memory");
    }
  }

  /**
   * Polling a stream that does not follow the default one beats a blocking copy by microseconds.
   */
  private void copy(DeviceBuffer src, MemoryBuffer dst) {
    if (!(dst instanceof DeviceBuffer onDevice) || onDevice.device() != device) {
      dst.copyFrom(src);
      return;
    }
    DeviceStream stream = copyStream == null ? device.createStream() : copyStream;
    copyStream = stream;
    stream.copy(src, dst);
    for (long start = System.nanoTime(); !stream.isIdle(); ) {
      if (System.nanoTime() - start >= spinNanos) {
        stream.synchronize();
        return;
      }
    }
  }

  /**
   * Waits for a running copy, and has the peer's memory unmapped in the background. Call it once
   * the channel has ended. A second call does nothing.
   */
  void unmapAll() {
    Deadline limit = Deadline.after(FailurePolicy.FAILURE_LINGER);
    Poll.until(() -> !stagingInUse || limit.hasPassed());
    copying.lock();
    try {
      staging.clear();
      if (used) {
        DeferredReleases.submit(device, this::release);
        used = false;
      }
    } finally {
      copying.unlock();
    }
  }

  private void joinBackground() {
    background.exceptionally(failure -> null).join();
  }

  private void release() {
    joinBackground();
    Closer closer = new Closer();
    if (copyStream != null) {
      closer.then(copyStream::close);
    }
    closer.then(mapper::close).finish();
  }
}
