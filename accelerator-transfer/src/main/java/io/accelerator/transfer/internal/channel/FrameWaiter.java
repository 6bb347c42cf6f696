package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.wire.ConnectionReader;
import io.accelerator.transfer.internal.wire.YieldBackoff;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Waits for what the peer sends. A caller first polls the control connection itself, which is
 * quickest, and then sleeps.
 */
final class FrameWaiter {
  private static final long YIELD_AFTER_NANOS = 60_000;
  private static final int TIMEOUT_SLICES = 10;

  private final ConnectionReader control;
  private final ChangeSignal signal;
  private final ChannelState state;
  private final long spinNanos;
  private final YieldBackoff backoff = new YieldBackoff(System.nanoTime());

  FrameWaiter(ConnectionReader control, ChangeSignal signal, ChannelState state, long spinNanos) {
    this.control = control;
    this.signal = signal;
    this.state = state;
    this.spinNanos = spinNanos;
  }

  /** Handles the frames that have arrived on the control connection, if that needs no blocking. */
  void poll() {
    control.poll();
  }

  /** Polls for as long as a call may, and returns whether the condition holds by then. */
  boolean pollBriefly(BooleanSupplier ready) {
    return pollUntil(ready, Long.MAX_VALUE);
  }

  /** Waits until a condition holds, or throws if the channel ends while it does not. */
  void await(BooleanSupplier ready) throws IOException {
    waitUntil(() -> ready.getAsBoolean() || state.hasEnded(), Deadline.NO_LIMIT);
    if (!ready.getAsBoolean()) {
      state.requireNotEnded();
    }
  }

  /**
   * Like {@link #await(BooleanSupplier)}, for a call whose message has not begun.
   *
   * @throws SocketTimeoutException at the deadline. The channel goes on.
   */
  void await(BooleanSupplier ready, Deadline deadline, String waitingFor) throws IOException {
    waitUntil(() -> ready.getAsBoolean() || state.hasEnded(), deadline.remaining());
    boolean ended = state.hasEnded(); // Read first, since a last message may precede the end.
    if (!ready.getAsBoolean()) {
      if (ended) {
        state.requireNotEnded();
      }
      throw deadline.withdrawn(waitingFor);
    }
  }

  /**
   * Like {@link #await(BooleanSupplier)}, but returns false if the time runs out. It waits in
   * slices, so that a pause of this process uses up only one, and is not blamed on the peer.
   */
  boolean await(BooleanSupplier ready, Duration timeout) throws IOException {
    BooleanSupplier over = () -> ready.getAsBoolean() || state.hasEnded();
    Duration slice = Duration.ofNanos(timeout.toNanos() / TIMEOUT_SLICES);
    for (int i = 0; i < TIMEOUT_SLICES; i++) {
      waitUntil(over, slice);
      if (over.getAsBoolean()) {
        await(ready);
        return true;
      }
    }
    return false;
  }

  /**
   * Waits until a condition holds, the deadline passes or the channel disconnects. A sender waits
   * beyond the channel's end, since the peer may read the offered memory until the disconnect.
   */
  void awaitAnswer(BooleanSupplier ready, Deadline deadline) throws IOException {
    waitUntil(() -> ready.getAsBoolean() || state.isDisconnected(), deadline.remaining());
    if (!ready.getAsBoolean()) {
      state.requireNotEnded();
    }
  }

  /** Waits for the disconnect of a channel that has ended, or for the deadline. */
  void awaitDisconnect(Deadline deadline) {
    waitUntil(state::isDisconnected, deadline.remaining());
  }

  private void waitUntil(BooleanSupplier done, Duration timeout) {
    if (!done.getAsBoolean() && !pollUntil(done, timeout.toNanos())) {
      control.whileSleeping(() -> signal.await(done, timeout));
    }
  }

  private boolean pollUntil(BooleanSupplier done, long limitNanos) {
    long start = System.nanoTime();
    for (long spent = 0;
        spent < spinNanos && spent <= limitNanos && control.canPoll();
        spent = System.nanoTime() - start) {
      control.poll();
      if (done.getAsBoolean()) {
        return true;
      }
      // The peer may need this core.
      if (spent > YIELD_AFTER_NANOS && !backoff.tryYield()) {
        break;
      }
    }
    return false;
  }
}
