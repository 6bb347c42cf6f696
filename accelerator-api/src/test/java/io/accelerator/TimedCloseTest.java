package io.accelerator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.BackgroundCall.ThreadKind;
import io.accelerator.testing.FakeBackendFixture;
import io.accelerator.testing.FakeStreamGate;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link Accelerator#close(Duration)}. The backend notes any free under queued work. */
class TimedCloseTest extends FakeBackendFixture {
  private static final Duration SHORT = Duration.ofMillis(5);

  @ParameterizedTest
  @MethodSource(EVERY_THREAD_KIND)
  void workThatEndsInTimeIsWaitedForEvenByAnInterruptedThread(ThreadKind threadKind) {
    DeviceStream stream = device().createStream();
    FakeStreamGate gate = hold(stream);
    stream.fill(device().allocate(8), (byte) 1);
    List<CompletableFuture<Void>> futures = List.of(stream.whenDone(), accelerator().whenClosed());

    BackgroundCall closing =
        BackgroundCall.start(
                threadKind,
                () -> {
                  Thread.currentThread().interrupt();
                  assertThat(accelerator().close(ChronoUnit.FOREVER.getDuration())).isTrue();
                  assertThat(Thread.interrupted()).isTrue();
                })
            .assertWaits();
    assertThat(accelerator().isOpen()).isFalse();
    gate.open();
    closing.join();
    assertThat(futures).allSatisfy(future -> assertThat(future).isCompleted());
    assertThat(backend.closes()).isEqualTo(1);
    assertThat(accelerator().close(Duration.ZERO)).isTrue();
  }

  @Test
  void workThatHangsIsAbandonedAndListedUntilTheNextClose() {
    builder.set("accelerator.leaks", "fail");
    DeviceBuffer used = device().allocate(8);
    DeviceStream stream = device().createStream();
    DeviceStream idle = device().createStream();
    FakeStreamGate gate = hold(stream);
    stream.fill(used, (byte) 1);
    List<CompletableFuture<Void>> futures = List.of(stream.whenDone(), accelerator().whenClosed());
    CompletableFuture<?> lost = device().whenLost();

    assertThat(accelerator().close(SHORT)).isFalse();
    assertThat(logs.warnings())
        .singleElement()
        .asString()
        .contains("did not close within 5 ms", used.toString(), stream.toString())
        .doesNotContain(idle.toString());
    futures.forEach(future -> assertFails(Kind.BUSY, () -> BackgroundCall.join(future)));
    assertThat(lost.handle((value, failure) -> failure).join()).isNotNull();
    assertThatIllegalStateException().isThrownBy(() -> used.fill((byte) 2));
    used.close();
    stream.close();
    gate.open();
    assertThat(backend.count("memRelease")).isZero();

    assertThat(accelerator().close(BackgroundCall.DEADLINE)).isTrue();
    assertThat(backend.count("memRelease")).isEqualTo(1);
    assertThat(accelerator().whenClosed()).isCompleted();
  }

  @Test
  void aLaterCloseDoesNotHangOnAbandonedWork() {
    hold(device().createStream());
    assertThat(accelerator().close(Duration.ZERO)).isFalse();

    BackgroundCall.start(accelerator()::close).join();
    assertThat(logs.warnings()).hasSize(2);
    assertThat(backend.closes()).isZero();
  }

  @Test
  void aCallThatIsStuckInTheDriverDoesNotHoldTheCaller() {
    DeviceBuffer older = device().allocate(8);
    device().allocate(8);
    CompletableFuture<Void> driver = new CompletableFuture<>();
    backend.beforeNext("memRelease", driver::join);

    assertThat(accelerator().close(Duration.ZERO)).isFalse();
    assertThat(logs.warnings()).singleElement().asString().contains(older.toString());
    driver.complete(null);
    assertThat(accelerator().close(BackgroundCall.DEADLINE)).isTrue();
  }

  @Test
  void aLaunchThatDoesNotReturnKeepsAllDeviceMemory() {
    DeviceBuffer buffer = device().allocate(8);
    DeviceStream stream = device().createStream();
    CompletableFuture<Void> goOn = new CompletableFuture<>();
    BackgroundCall launching =
        BackgroundCall.blocked(() -> stream.submit(List.of(buffer), nativeStream -> goOn.join()));

    assertThat(accelerator().close(SHORT)).isFalse();
    assertThat(backend.count("memRelease")).isZero();
    goOn.complete(null);
    launching.join();
  }

  @Test
  void leaksAreReportedAndAReleaseActionMayCloseAgain() {
    builder.set("accelerator.leaks", "fail");
    Accelerator accelerator = accelerator();
    List<Boolean> inner = new ArrayList<>();
    HostBuffer memory = accelerator.allocateHost(8);
    accelerator.wrapHost(memory.address(), 8, () -> inner.add(accelerator.close(SHORT)));

    assertThatIllegalStateException()
        .isThrownBy(() -> accelerator.close(BackgroundCall.DEADLINE))
        .withMessageContaining("2 resources still open");
    assertThat(inner).containsExactly(false);
  }

  @Test
  void aLostDeviceHasNoWorkToWaitFor() {
    hold(device().createStream());
    backend.device(0).lose();

    assertThat(accelerator().close(BackgroundCall.DEADLINE)).isTrue();
  }

  @Test
  void aNegativeTimeoutClosesNothing() {
    Accelerator accelerator = accelerator();

    assertRefused(IllegalArgumentException.class, () -> accelerator.close(Duration.ofNanos(-1)));
    assertThat(accelerator.isOpen()).isTrue();
  }
}
