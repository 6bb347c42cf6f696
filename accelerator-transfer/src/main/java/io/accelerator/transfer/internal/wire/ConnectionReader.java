package io.accelerator.transfer.internal.wire;

import io.accelerator.transfer.internal.TransferThreads;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a connection continuously, so that the peer's writes never block for good.
 *
 * <p>A background thread does the reading. Waking that thread and then a caller takes longer than a
 * small message does, so a caller that waits for a frame may {@link #poll()} for it instead. The
 * background thread pauses while callers are polling and none is asleep.
 *
 * <p>With shared memory the thread need not pause, since the peer wakes it only for a sleeping
 * caller, a full stream or the last frame.
 */
public final class ConnectionReader {
  private static final long PAUSE_NANOS = 1_000_000;

  private final Connection connection;
  private final FrameDecoder decoder;
  private final Consumer<Throwable> onEnd;
  private final ReentrantLock reading = new ReentrantLock();
  private final AtomicInteger sleepers = new AtomicInteger();
  private final CompletableFuture<Boolean> whenEnded = new CompletableFuture<>();
  private boolean started;
  private volatile @Nullable Thread thread;
  private volatile boolean polled;
  private volatile boolean selecting;
  private volatile boolean ended;

  /** Makes a reader that tells {@code onEnd}, once, what the connection or the handler threw. */
  public ConnectionReader(
      Connection connection, int version, FrameDecoder.Handler handler, Consumer<Throwable> onEnd) {
    this.connection = connection;
    this.decoder = new FrameDecoder(connection::read, handler, version);
    this.onEnd = onEnd;
  }

  public void start() {
    Runnable run = this::run;
    TransferThreads.execute(() -> TransferThreads.retryWhileHeapIsFull(run));
    started = true;
  }

  /** Ends a reader that got no thread. Only the thread that calls {@link #start} may call this. */
  public void endUnlessStarted(Throwable why) {
    if (!started) {
      end(why);
    }
  }

  /** Completes when this reader will write to no payload buffer again. */
  public CompletableFuture<?> whenEnded() {
    return whenEnded;
  }

  public boolean canPoll() {
    return connection.isPollable() && !ended;
  }

  /** Handles a frame on the calling thread, if one can be had without waiting. */
  public void poll() {
    if (!canPoll()) {
      return;
    }
    polled = connection.shared() == null;
    if (polled && selecting) {
      selecting = false;
      connection.wakeReader();
    }
    if (reading.tryLock()) {
      advanceAndUnlock();
    }
  }

  /** Runs a caller's blocking wait, during which the background thread reads without pausing. */
  public void whileSleeping(Runnable sleep) {
    SharedConnection shared = connection.shared();
    if (shared != null) {
      whilePeerRings(shared, sleep);
      return;
    }
    sleepers.incrementAndGet();
    try {
      LockSupport.unpark(thread);
      sleep.run();
    } finally {
      sleepers.decrementAndGet();
    }
  }

  /**
   * One pass takes all that was written before the peer knew of the sleeper, as it is read ahead.
   */
  private void whilePeerRings(SharedConnection shared, Runnable sleep) {
    shared.addSleepers(1);
    try {
      reading.lock();
      advanceAndUnlock();
      sleep.run();
    } finally {
      shared.addSleepers(-1);
    }
  }

  private void run() {
    thread = Thread.currentThread();
    while (!ended) {
      if (polled && sleepers.get() == 0) {
        polled = false;
        LockSupport.parkNanos(PAUSE_NANOS);
        continue;
      }
      reading.lock();
      if (!advanceAndUnlock() && !ended) {
        awaitReadable();
      }
    }
    thread = null;
  }

  private void awaitReadable() {
    selecting = true;
    try {
      connection.awaitReadable();
    } catch (IOException | RuntimeException e) {
      reading.lock();
      try {
        end(e);
      } finally {
        reading.unlock();
      }
    } finally {
      selecting = false;
    }
  }

  /**
   * Handles a frame and all bytes that were read ahead, which a thread in a selector would not see.
   */
  private boolean advanceAndUnlock() {
    try {
      boolean whole = !ended && decoder.advance();
      while (whole && connection.hasReadAhead()) {
        whole = decoder.advance();
      }
      return whole;
    } catch (IOException | RuntimeException | Error e) {
      end(e);
      return false;
    } finally {
      reading.unlock();
    }
  }

  private void end(Throwable why) {
    if (!ended) {
      ended = true;
      while (true) {
        try {
          whenEnded.complete(true);
          onEnd.accept(why);
          return;
        } catch (OutOfMemoryError heapIsFull) {
          TransferThreads.pauseForHeap();
        }
      }
    }
  }
}
