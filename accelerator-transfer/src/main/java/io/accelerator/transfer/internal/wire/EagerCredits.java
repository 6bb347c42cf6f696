package io.accelerator.transfer.internal.wire;

import java.net.ProtocolException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Credit-based flow control for eager messages, in bytes. A message uses credits from when it is
 * sent until it is received. So the receiver always has buffer space for what arrives, and a peer
 * cannot make that buffer grow.
 */
public final class EagerCredits {
  private static final int MIN_WINDOW = 64 << 10;

  private final int window;
  private final AtomicLong sendCredits;
  private final AtomicLong peerCredits;
  private final AtomicLong owed = new AtomicLong();

  public EagerCredits(int eagerLimit) {
    window = window(eagerLimit);
    sendCredits = new AtomicLong(window);
    peerCredits = new AtomicLong(window);
  }

  static int cost(int size) {
    return Math.max(64, (size + 63) & ~63);
  }

  static int window(int eagerLimit) {
    return Math.max(MIN_WINDOW, 4 * cost(eagerLimit));
  }

  public boolean canSend(int size) {
    return sendCredits.get() >= cost(size);
  }

  /** Returns whether the peer is known to have received every message. */
  public boolean areAllReturned() {
    return sendCredits.get() == window;
  }

  public void onSent(int size) {
    sendCredits.addAndGet(-cost(size));
  }

  public void onReturned(long credits) throws ProtocolException {
    if (credits > window - sendCredits.get()) {
      throw Frame.violation("more credits than it owes");
    }
    sendCredits.addAndGet(credits);
  }

  public void onArriving(int size) throws ProtocolException {
    if (peerCredits.addAndGet(-cost(size)) < 0) {
      throw Frame.violation("more eager messages than it has credits for");
    }
  }

  /**
   * Returns whether so many credits are owed that they need a {@code CREDIT} frame of their own.
   */
  public boolean onReceived(int size) {
    return owed.addAndGet(cost(size)) >= window / 2;
  }

  /** Returns the credits owed to the peer, which the caller must now send. */
  public long takeOwed() {
    long credits = owed.getAndSet(0);
    peerCredits.addAndGet(credits);
    return credits;
  }
}
