package io.accelerator.transfer.internal.channel;

import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** When one call's time runs out. */
public final class Deadline {
  /** The longest timeout that can be counted, 292 years. It and any longer one mean no limit. */
  public static final Duration NO_LIMIT = Duration.ofNanos(Long.MAX_VALUE);

  public static final Deadline NONE = new Deadline(0, Long.MAX_VALUE);

  private final long start;
  private final long nanos;

  private Deadline(long start, long nanos) {
    this.start = start;
    this.nanos = nanos;
  }

  public static Deadline after(Duration timeout) {
    return timeout.compareTo(NO_LIMIT) >= 0
        ? NONE
        : new Deadline(System.nanoTime(), timeout.toNanos());
  }

  boolean isLimited() {
    return nanos != Long.MAX_VALUE;
  }

  /** Returns the time that is left, which is never negative. */
  Duration remaining() {
    return isLimited()
        ? Duration.ofNanos(Math.max(0, nanos - (System.nanoTime() - start)))
        : NO_LIMIT;
  }

  boolean hasPassed() {
    return isLimited() && System.nanoTime() - start >= nanos;
  }

  /** Returns the failure of a call that leaves the channel as it found it. */
  SocketTimeoutException withdrawn(String waitingFor) {
    return failure(
        "waiting for "
            + waitingFor
            + ". No message was transferred, and the channel stays usable.");
  }

  /** Returns the failure of a call whose message had begun. */
  SocketTimeoutException endedChannel() {
    return failure("in the middle of a message, so the channel has ended. Open a new one.");
  }

  private SocketTimeoutException failure(String detail) {
    return new SocketTimeoutException(
        "A call timed out after " + TimeUnit.NANOSECONDS.toMillis(nanos) + " ms " + detail);
  }
}
