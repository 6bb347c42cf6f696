package io.accelerator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.FakeBackendFixture;
import io.accelerator.testing.FakeStreamGate;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Where futures complete, with a user's executor and without one. */
class CallbackExecutorTest extends FakeBackendFixture {
  private final BlockingQueue<Runnable> tasks = new LinkedBlockingQueue<>();

  /** Returns a future that was pending when it was made, and whose work can now end. */
  private CompletableFuture<Void> finishingWork() {
    DeviceStream stream = device().createStream();
    FakeStreamGate gate = hold(stream);
    CompletableFuture<Void> done = stream.whenDone();
    gate.open();
    return done;
  }

  private void assertCompletesInNextTask(CompletableFuture<?> future) throws Exception {
    Runnable task = tasks.poll(BackgroundCall.DEADLINE.toSeconds(), TimeUnit.SECONDS);
    assertThatThrownBy(() -> future.get(1, TimeUnit.MILLISECONDS))
        .isInstanceOf(TimeoutException.class);
    task.run();
    assertThat(future).isDone();
  }

  @Test
  void everyKindOfFutureCompletesOnTheExecutor() throws Exception {
    builder.callbackExecutor(tasks::add);
    assertCompletesInNextTask(finishingWork());

    CompletableFuture<?> lost = device().whenLost();
    backend.device(0).lose();
    assertFails(Kind.DEVICE_LOST, device()::freeMemory);
    assertCompletesInNextTask(lost);

    CompletableFuture<?> closed = accelerator().whenClosed();
    BackgroundCall closing = BackgroundCall.start(accelerator()::close);
    tasks.take().run();
    closing.join();
    assertThat(closed).isCompleted();
  }

  @Test
  void aRejectedFutureStillCompletes() {
    builder.callbackExecutor(
        task -> {
          throw new RejectedExecutionException();
        });

    assertThat(BackgroundCall.join(finishingWork())).isNull();
  }

  @Test
  void anExecutorThatBlocksOrRunsInlineDelaysNoOtherFuture() {
    CompletableFuture<Void> room = new CompletableFuture<>();
    AtomicBoolean blocked = new AtomicBoolean();
    builder.callbackExecutor(
        task -> {
          if (blocked.compareAndSet(false, true)) {
            room.join();
          }
          task.run();
        });
    CompletableFuture<Void> first = finishingWork();
    BackgroundCall.eventually(blocked::get);

    BackgroundCall.join(finishingWork());
    assertThat(first).isNotDone();
    room.complete(null);
    BackgroundCall.join(first);
  }

  @Test
  void closingCompletesWhatTheExecutorNeverRuns() {
    builder.callbackExecutor(tasks::add);
    List<CompletableFuture<Void>> futures = List.of(finishingWork(), accelerator().whenClosed());

    BackgroundCall.start(accelerator()::close).join();
    assertThat(futures).allSatisfy(future -> assertThat(future).isCompleted());
  }

  @Test
  void theLibrarysOwnWaitsDoNotNeedTheExecutor() {
    backend.oneContext = false;
    builder.callbackExecutor(tasks::add);
    DeviceStream producer = device().createStream();
    DeviceStream consumer = otherDevice().createStream();
    DeviceEvent event = device().createEvent();
    FakeStreamGate gate = hold(producer);
    producer.record(event);

    BackgroundCall waiting = BackgroundCall.blocked(() -> consumer.waitFor(event));
    gate.open();
    waiting.join();
    assertThat(tasks).isEmpty();
  }

  @Test
  void aWaiterCompletesTheOtherFuturesOfItsEventOnCallbackThreads() {
    DeviceStream stream = device().createStream();
    DeviceEvent event = device().createEvent();
    for (int round = 0; round < 50; round++) {
      FakeStreamGate gate = hold(stream);
      stream.record(event);
      CompletableFuture<Void> joined = event.whenDone();
      CompletableFuture<String> thread =
          event.whenDone().thenApply(done -> Thread.currentThread().getName());

      gate.open();
      joined.join();
      assertThat(BackgroundCall.join(thread)).startsWith("accelerator-callback");
    }
  }

  @Test
  void aWaitForHungWorkComesToRestAndEndsOnCancelOrInterrupt() {
    DeviceStream stream = device().createStream();
    hold(stream);
    CompletableFuture<Void> done = stream.whenDone();
    BackgroundCall joining = BackgroundCall.blocked(done::join);
    BackgroundCall getting = BackgroundCall.blocked(done::get);

    getting.interrupt();
    assertThatThrownBy(getting::join).hasCauseInstanceOf(InterruptedException.class);
    done.cancel(false);
    assertThatThrownBy(joining::join).isInstanceOf(CancellationException.class);
  }
}
