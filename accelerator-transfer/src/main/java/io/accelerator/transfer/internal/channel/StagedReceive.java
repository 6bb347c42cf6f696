package io.accelerator.transfer.internal.channel;

import io.accelerator.internal.util.Threads;
import io.accelerator.transfer.internal.staging.BounceBuffer;
import io.accelerator.transfer.internal.staging.MessageLayout;
import io.accelerator.transfer.internal.staging.MessageLayout.Direction;
import io.accelerator.transfer.internal.wire.Frame;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A staged message that is being received. Each connection's reader uploads one chunk while it
 * reads the next.
 */
final class StagedReceive {
  /** The contiguous range of the message that one connection has delivered so far. */
  private static final class Stripe {
    final ReentrantLock lock = new ReentrantLock();
    final BounceBuffer bounce;
    int slot;
    boolean stopped;

    // Guarded by the monitor of the whole receive.
    long start;
    long end;

    Stripe(BounceBuffer bounce) {
      this.bounce = bounce;
    }
  }

  private final IncomingMessage.Offer offer;
  private final MessageLayout target;
  private final ChunkBuffers chunks;
  private final List<Stripe> stripes;
  private final AtomicLong arrived = new AtomicLong();
  private volatile boolean begun;
  private volatile @Nullable Throwable failure;

  StagedReceive(IncomingMessage.Offer offer, MessageLayout target, ChunkBuffers chunks) {
    this.offer = offer;
    this.target = target;
    this.chunks = chunks;
    stripes = chunks.prepareFor(target).stream().map(Stripe::new).toList();
  }

  @Nullable ByteBuffer payloadBuffer(int connection, Frame data) throws ProtocolException {
    Stripe stripe = stripes.get(connection);
    claim(stripe, data);
    stripe.lock.lock();
    try {
      runCopyStep(stripe, () -> stripe.bounce.copies().await(stripe.slot));
      return stripe.stopped
          ? null
          : stripe.bounce.bytes(chunks.startOf(stripe.slot), data.length());
    } finally {
      stripe.lock.unlock();
    }
  }

  /**
   * Extends a stripe by a chunk. No byte is claimed twice, so counting shows when all have come.
   */
  private synchronized void claim(Stripe stripe, Frame data) throws ProtocolException {
    long offset = data.value();
    int length = data.length();
    boolean first = stripe.end == 0;
    if (data.sequence() != offer.sequence()
        || length == 0
        || length > chunks.chunkSize()
        || offset > offer.size() - length
        || (!first && offset != stripe.end)
        || isClaimed(offset, offset + length)) {
      throw Frame.violation(
          "%s bytes at offset %s of message %s, which is not the next chunk of the %s bytes granted"
              .formatted(length, offset, data.sequence(), offer.size()));
    }
    stripe.start = first ? offset : stripe.start;
    stripe.end = offset + length;
    begun = true;
  }

  private boolean isClaimed(long start, long end) {
    for (Stripe stripe : stripes) {
      if (start < stripe.end && stripe.start < end) {
        return true;
      }
    }
    return false;
  }

  /**
   * Takes the chunk that {@link #payloadBuffer} returned a buffer for, and returns {@link
   * #isFinished}.
   */
  boolean accept(int connection, Frame data) {
    Stripe stripe = stripes.get(connection);
    stripe.lock.lock();
    try {
      int slot = stripe.slot;
      runCopyStep(
          stripe,
          () -> {
            stripe.bounce.copy(
                Direction.UNPACK, target, data.value(), data.length(), chunks.startOf(slot));
            stripe.bounce.copies().record(slot);
          });
      stripe.slot = target.isOnDevice() ? (slot + 1) % ChunkBuffers.SLOTS : 0;
    } finally {
      stripe.lock.unlock();
    }
    arrived.addAndGet(data.length());
    return isFinished();
  }

  /**
   * Saves a device's failure for the receiving call to throw, so that the reader thread goes on.
   */
  private void runCopyStep(Stripe stripe, Runnable step) {
    try {
      if (!stripe.stopped) {
        step.run();
      }
    } catch (RuntimeException | Error e) {
      failure = failure == null ? e : failure;
    }
  }

  boolean hasBegun() {
    return begun;
  }

  boolean isFinished() {
    return arrived.get() == offer.size() || failure != null;
  }

  /** Waits for the uploads. Nothing is written to the target afterwards, whatever still comes. */
  void stop() {
    for (Stripe stripe : stripes) {
      stripe.lock.lock();
      try {
        runCopyStep(stripe, () -> stripe.bounce.copies().awaitAll());
        stripe.stopped = true;
      } finally {
        stripe.lock.unlock();
      }
    }
  }

  /** Throws, after {@link #stop}, what made a copy fail. */
  void requireCopied() {
    Throwable failed = failure;
    if (failed != null) {
      throw Threads.rethrow(failed);
    }
  }
}
