package io.accelerator.transfer;

import io.accelerator.transfer.internal.wire.Frame;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** One message that is coming in chunks. Each link's reader uploads one while it reads the next. */
final class StagedReceive {
  /** The run of the message that one link has brought so far. */
  private static final class Stripe {
    final ReentrantLock lock = new ReentrantLock();
    final Staging staging;
    long start;
    long end;
    int slot;
    boolean stopped;

    Stripe(Staging staging) {
      this.staging = staging;
    }
  }

  private final Inbox.Offer offer;
  private final Rows target;
  private final Chunks chunks;
  private final List<Stripe> stripes;
  private final AtomicLong announced = new AtomicLong();
  private final AtomicLong arrived = new AtomicLong();
  private volatile @Nullable RuntimeException failure;

  StagedReceive(Inbox.Offer offer, Rows target, Chunks chunks) {
    this.offer = offer;
    this.target = target;
    this.chunks = chunks;
    stripes = chunks.prepareFor(target).stream().map(Stripe::new).toList();
  }

  @Nullable ByteBuffer roomFor(int link, Frame data) throws ProtocolException {
    Stripe stripe = stripes.get(link);
    long offset = data.value();
    int length = data.length();
    stripe.lock.lock();
    try {
      boolean first = stripe.end == 0;
      if (data.sequence() != offer.sequence()
          || length == 0
          || length > chunks.size()
          || offset > offer.size() - length
          || (!first && offset != stripe.end)
          || announced.addAndGet(length) > offer.size()) {
        throw Frame.violation(
            "%s bytes at offset %s of message %s, which is not the next chunk of the %s bytes granted"
                .formatted(length, offset, data.sequence(), offer.size()));
      }
      stripe.start = first ? offset : stripe.start;
      stripe.end = offset + length;
      onDevice(stripe, () -> stripe.staging.await(target, stripe.slot));
      return stripe.stopped ? null : stripe.staging.bytes(chunks.startOf(stripe.slot), length);
    } finally {
      stripe.lock.unlock();
    }
  }

  /** Takes the chunk that {@link #roomFor} made room for, and returns whether the wait is over. */
  boolean accept(int link, Frame data) {
    Stripe stripe = stripes.get(link);
    stripe.lock.lock();
    try {
      int slot = stripe.slot;
      onDevice(
          stripe,
          () -> {
            target.unpack(data.value(), data.length(), stripe.staging, chunks.startOf(slot));
            stripe.staging.mark(target, slot);
          });
      stripe.slot = target.isOnDevice() ? (slot + 1) % Chunks.PER_LINK : 0;
    } finally {
      stripe.lock.unlock();
    }
    arrived.addAndGet(data.length());
    return isOver();
  }

  /** A failure of the device belongs to the receive, not to the link's reader. */
  private void onDevice(Stripe stripe, Runnable step) {
    try {
      if (!stripe.stopped) {
        step.run();
      }
    } catch (RuntimeException e) {
      failure = failure == null ? e : failure;
    }
  }

  boolean isOver() {
    return arrived.get() == offer.size() || failure != null;
  }

  /** Waits for the uploads. Nothing is written to the target afterwards, whatever still comes. */
  void stop() {
    for (Stripe stripe : stripes) {
      stripe.lock.lock();
      try {
        onDevice(stripe, () -> stripe.staging.finish(target));
        stripe.stopped = true;
      } finally {
        stripe.lock.unlock();
      }
    }
  }

  /** Checks, once it is over and stopped, that every byte arrived. */
  void requireWhole() throws ProtocolException {
    RuntimeException failed = failure;
    if (failed != null) {
      throw failed;
    }
    long covered = 0;
    for (Stripe stripe : stripes.stream().sorted(Comparator.comparingLong(s -> s.start)).toList()) {
      covered = stripe.end > 0 && stripe.start == covered ? stripe.end : covered;
    }
    if (covered != offer.size()) {
      throw Frame.violation("stripes that overlap, and leave part of the message out");
    }
  }
}
