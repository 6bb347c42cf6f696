package io.accelerator.transfer.internal.channel;

import io.accelerator.Device;
import io.accelerator.transfer.internal.staging.MessageLayout;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** Checks each receive on the calling thread, then runs the receives one at a time, in order. */
public final class ReceiveQueue {
  private final Device device;
  private final Receiver receiver;
  private final FailurePolicy failures;
  private final SerialExecutor executor;

  ReceiveQueue(Device device, Receiver receiver, FailurePolicy failures, Executor callbacks) {
    this.device = device;
    this.receiver = receiver;
    this.failures = failures;
    executor = new SerialExecutor(callbacks);
  }

  public Delivery receive(MessageLayout target, Deadline deadline) throws IOException {
    check(target);
    return executor.call(() -> receiver.receive(target, deadline), deadline);
  }

  /** Queues a receive, as {@link SendQueue#submit} does a send. */
  public <R> CompletableFuture<R> submit(
      MessageLayout target, Deadline deadline, Function<Delivery, R> toResult) {
    check(target);
    return executor.submit(() -> toResult.apply(receiver.receive(target, deadline)), deadline);
  }

  public long nextSize(Deadline deadline) throws IOException {
    return executor.call(() -> receiver.nextSize(deadline), deadline);
  }

  public long skip(Deadline deadline) throws IOException {
    return executor.call(() -> receiver.skip(deadline), deadline);
  }

  private void check(MessageLayout target) {
    try {
      target.requireWritable();
      target.requireSameAccelerator(device);
    } catch (RuntimeException e) {
      throw failures.onCallFailed(e);
    }
  }

  /** Waits for the receives made so far. */
  void drain() {
    executor.drain();
  }
}
