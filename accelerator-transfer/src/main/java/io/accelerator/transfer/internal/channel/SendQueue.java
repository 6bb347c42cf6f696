package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.staging.MessageLayout;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * Checks and routes each send on the calling thread, then runs the sends one at a time, in order.
 */
public final class SendQueue {
  private final RouteSelector routes;
  private final Sender sender;
  private final FailurePolicy failures;
  private final SerialExecutor executor;

  SendQueue(RouteSelector routes, Sender sender, FailurePolicy failures, Executor callbacks) {
    this.routes = routes;
    this.sender = sender;
    this.failures = failures;
    executor = new SerialExecutor(callbacks);
  }

  public Delivery send(MessageLayout source, Deadline deadline) throws IOException {
    return executor.call(
        prepare(source, deadline, /* blocking= */ true, Function.identity()), deadline);
  }

  /**
   * Queues a send. Converting its result here spares the caller a dependent future, which would
   * wrap failures.
   */
  public <R> CompletableFuture<R> submit(
      MessageLayout source, Deadline deadline, Function<Delivery, R> toResult) {
    return executor.submit(prepare(source, deadline, /* blocking= */ false, toResult), deadline);
  }

  /**
   * Retains the source until the send is over, so that closing its buffer waits. A blocking eager
   * send skips that, since it reads the source in one copy that the buffer itself guards.
   */
  private <R> SerialExecutor.Call<R> prepare(
      MessageLayout source, Deadline deadline, boolean blocking, Function<Delivery, R> toResult) {
    try {
      SendRoute route = routes.select(source, deadline);
      if (blocking && route == SendRoute.EAGER) {
        return () -> toResult.apply(sender.send(source, route, deadline));
      }
      MessageLayout retained = source.retain();
      return new SerialExecutor.Call<>() {
        @Override
        public R run() throws IOException {
          return toResult.apply(sender.sendAndRelease(retained, route, deadline));
        }

        @Override
        public void abandon() {
          retained.buffer().close();
        }
      };
    } catch (RuntimeException e) {
      throw failures.onCallFailed(e);
    }
  }

  /** Waits for the sends made so far. */
  void drain() {
    executor.drain();
  }
}
