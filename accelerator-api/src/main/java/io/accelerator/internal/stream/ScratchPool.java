package io.accelerator.internal.stream;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.host.NativeMemory;
import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Uninterruptibly;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A device's scratch buffers of one size. A stream, known here by its counter, has one from its
 * first overlapping copy until it closes, or until its copies are known to have ended and another
 * stream needs one.
 */
final class ScratchPool {
  /** On a full device, smaller buffers are tried down to this size. */
  private static final long SMALLEST = 4 << 10;

  /** How long closing a stream waits for a free, which waits for the whole device. */
  private static final Duration FREE_PATIENCE = Duration.ofMillis(50);

  private static final long IN_USE = Long.MAX_VALUE;

  private static final class Loan {
    final ScratchBuffer buffer;
    long lastSubmission = IN_USE;

    Loan(ScratchBuffer buffer) {
      this.buffer = buffer;
    }
  }

  private final CheckedDevice device;
  private final long bufferSize;
  private final Executor freeingThread;
  private final AtomicInteger freeing = new AtomicInteger();
  private final Map<SubmissionCounter, Loan> loans =
      new LinkedHashMap<>(16, 0.75f, /* accessOrder= */ true);
  private @Nullable ScratchBuffer spare;

  ScratchPool(CheckedDevice device, long bufferSize) {
    this.device = device;
    this.bufferSize = bufferSize;
    this.freeingThread = device.workers().newSingleThread("scratch");
  }

  /** Returns a stream's buffer, for one thread until it calls {@link #queued}. */
  ScratchBuffer take(SubmissionCounter stream) {
    ScratchBuffer buffer;
    synchronized (this) {
      Loan own = loans.get(stream);
      if (own != null) {
        own.lastSubmission = IN_USE;
        return own.buffer;
      }
      buffer = spare == null ? reclaimOldest() : spare;
      spare = null;
    }
    Loan loan = new Loan(buffer == null ? allocate(bufferSize) : buffer);
    synchronized (this) {
      loans.put(stream, loan);
    }
    return loan.buffer;
  }

  /** Notes that the copies which use a stream's buffer are queued. */
  synchronized void queued(SubmissionCounter stream) {
    Objects.requireNonNull(loans.get(stream)).lastSubmission = stream.countSubmission();
  }

  /** Ends the least recently used loan if its copies have ended. Looking at it counts as a use. */
  private @Nullable ScratchBuffer reclaimOldest() {
    if (loans.isEmpty()) {
      return null;
    }
    SubmissionCounter stream = loans.keySet().iterator().next();
    Loan loan = Objects.requireNonNull(loans.get(stream));
    return stream.isComplete(loan.lastSubmission) && loans.remove(stream, loan)
        ? loan.buffer
        : null;
  }

  private ScratchBuffer allocate(long size) {
    try {
      long address = device.allocateInternal(MemoryKind.DEVICE, size);
      return new ScratchBuffer(address, size, device.describe(MemoryKind.DEVICE), false);
    } catch (AcceleratorException e) {
      if (e.kind() != Kind.OUT_OF_MEMORY) {
        throw e;
      }
      if (size > SMALLEST) {
        return allocate(size / 4);
      }
      long onHost = NativeMemory.allocate(bufferSize);
      device.counters().internalBytes.add(bufferSize);
      return new ScratchBuffer(onHost, bufferSize, AddressInfo.HOST, true);
    }
  }

  /** Ends the loan of a stream whose work has ended. One buffer is kept for the next stream. */
  void giveBack(SubmissionCounter stream) {
    Loan loan;
    synchronized (this) {
      loan = loans.remove(stream);
      if (loan == null) {
        return;
      }
      if (spare == null && !loan.buffer.onHost()) {
        spare = loan.buffer;
        return;
      }
    }
    if (loan.buffer.onHost()) {
      NativeMemory.free(loan.buffer.address()); // The next stream may find room on the device.
      device.counters().internalBytes.add(-bufferSize);
    } else {
      freeSoon(loan.buffer);
    }
  }

  /**
   * Frees the device memory of loans whose copies have ended, and returns whether there was any.
   */
  boolean trim() {
    List<ScratchBuffer> unused = new ArrayList<>();
    synchronized (this) {
      loans
          .entrySet()
          .removeIf(
              entry -> {
                Loan loan = entry.getValue();
                return entry.getKey().isComplete(loan.lastSubmission)
                    && !loan.buffer.onHost()
                    && unused.add(loan.buffer);
              });
    }
    unused.forEach(this::free);
    return !unused.isEmpty();
  }

  /** Frees a buffer before it returns if the device is idle, and otherwise in the background. */
  private void freeSoon(ScratchBuffer buffer) {
    Runnable task =
        () -> {
          try {
            free(buffer);
          } finally {
            freeing.decrementAndGet();
          }
        };
    boolean noneAhead = freeing.getAndIncrement() == 0;
    try {
      freeingThread.execute(task);
    } catch (OutOfMemoryError noThreadLeft) {
      task.run();
    }
    if (noneAhead) {
      Uninterruptibly.await(
          FREE_PATIENCE, nanos -> Poll.until(() -> freeing.get() == 0, Duration.ofNanos(nanos)));
    }
  }

  private void free(ScratchBuffer buffer) {
    Cleanup.releaseOrWarn(
        "scratch memory",
        () -> device.freeInternal(MemoryKind.DEVICE, buffer.address(), buffer.size()));
  }

  /** Frees what is left. Every stream is closed. */
  void close() {
    Poll.until(() -> freeing.get() == 0);
    ScratchBuffer last = spare;
    spare = null;
    if (last != null) {
      free(last);
    }
  }
}
