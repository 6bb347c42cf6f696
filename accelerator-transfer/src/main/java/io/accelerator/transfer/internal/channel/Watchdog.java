package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.Timer;
import io.accelerator.transfer.internal.TransferThreads;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Enforces a deadline on the steps of a call that cannot be taken back, such as writing a frame. If
 * one is overdue it aborts the channel, which ends every wait for the peer.
 */
final class Watchdog {
  /** Lets a healthy peer finish a message that began just before the deadline. */
  static final Duration GRACE = Duration.ofMillis(200);

  private final Consumer<SocketTimeoutException> abort;

  Watchdog(Consumer<SocketTimeoutException> abort) {
    this.abort = abort;
  }

  /** Runs a step. If it fails because it was overdue, this throws the time-out instead. */
  <T> T call(Deadline deadline, SerialExecutor.Call<T> step) throws IOException {
    if (!deadline.isLimited()) {
      return step.run();
    }
    AtomicBoolean decided = new AtomicBoolean();
    CompletableFuture<Boolean> aborted = new CompletableFuture<>();
    Future<?> alarm =
        Timer.schedule(
            deadline.remaining().plus(GRACE),
            () -> {
              if (decided.compareAndSet(false, true)) {
                try {
                  abort.accept(deadline.endedChannel());
                } finally {
                  aborted.complete(true);
                }
              }
            });
    try {
      return step.run();
    } catch (IOException e) {
      throw decided.get() ? deadline.endedChannel() : e;
    } finally {
      alarm.cancel(false);
      if (decided.getAndSet(true)) {
        aborted.join(); // The caller must find the channel ended.
      }
    }
  }

  /** Like {@link #call}, for a step with no result. */
  void run(Deadline deadline, TransferThreads.Task step) throws IOException {
    call(
        deadline,
        () -> {
          step.run();
          return true;
        });
  }
}
