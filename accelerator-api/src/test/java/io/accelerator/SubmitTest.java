package io.accelerator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.Capability;
import io.accelerator.model.StreamOption;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.BackgroundCall.ThreadKind;
import io.accelerator.testing.FakeBackend;
import io.accelerator.testing.FakeBackendFixture;
import io.accelerator.testing.FakeProvider;
import io.accelerator.testing.FakeStreamGate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Another library's launch, through {@link DeviceStream#submit}. */
class SubmitTest extends FakeBackendFixture {
  private static void mustNotRun(long nativeStream) {
    throw new AssertionError("The launch ran on stream " + nativeStream);
  }

  private LongConsumer fills(MemoryBuffer buffer, int value) {
    long address = buffer.address();
    return nativeStream -> backend.device(0).launch(nativeStream, address, buffer.size(), value);
  }

  @ParameterizedTest
  @MethodSource(EVERY_THREAD_KIND)
  void theLaunchHasTheContextAndTheStreamAndClosingWaitsForItsWork(ThreadKind threadKind) {
    DeviceBuffer buffer = device().allocate(8);
    DeviceStream stream = device().createStream();
    FakeStreamGate gate = hold(stream);
    LongConsumer checks =
        nativeStream -> {
          assertThat(backend.device(0).isCurrent()).isTrue();
          assertThat(nativeStream).isEqualTo(stream.nativeHandle());
        };

    BackgroundCall.start(
            threadKind, () -> stream.submit(List.of(buffer), checks.andThen(fills(buffer, 1))))
        .join();
    BackgroundCall closing = BackgroundCall.blocked(buffer::close);
    gate.open();
    closing.join();
  }

  @Test
  void aLaunchThatThrowsStillKeepsItsBuffersAndLosesNoDevice() {
    DeviceBuffer buffer = device().allocate(8);
    DeviceStream stream = device().createStream();
    FakeStreamGate gate = hold(stream);
    RuntimeException failure = new AcceleratorException(Kind.DEVICE_LOST, "Another library's.");
    LongConsumer fails =
        nativeStream -> {
          throw failure;
        };

    assertThatThrownBy(() -> stream.submit(List.of(buffer), fills(buffer, 1).andThen(fails)))
        .isSameAs(failure);
    assertThat(device().isLost()).isFalse();
    BackgroundCall closing = BackgroundCall.blocked(buffer::close);
    gate.open();
    closing.join();
  }

  @Test
  void aCloseDuringTheLaunchWaitsForItAndForItsWork() {
    DeviceBuffer buffer = device().allocate(8);
    DeviceStream stream = device().createStream();
    FakeStreamGate gate = hold(stream);
    CompletableFuture<Void> goOn = new CompletableFuture<>();
    LongConsumer waits = nativeStream -> goOn.join();
    LongConsumer launch = waits.andThen(fills(buffer, 1));

    BackgroundCall submitting =
        BackgroundCall.blocked(() -> stream.submit(List.of(buffer), launch));
    BackgroundCall closing = BackgroundCall.blocked(buffer::close);
    goOn.complete(null);
    submitting.join();
    closing.assertWaits();
    gate.open();
    closing.join();
  }

  @ParameterizedTest
  @MethodSource(EVERY_THREAD_KIND)
  void aLaunchCannotCloseWhatWouldWaitForIt(ThreadKind threadKind) {
    DeviceBuffer buffer = device().allocate(8);
    DeviceBuffer retained = buffer.retain();
    DeviceBuffer unrelated = device().allocate(8);
    DeviceStream stream = device().createStream();
    DeviceStream inner = device().createStream();
    LongConsumer closes =
        nativeStream -> {
          unrelated.close();
          for (AutoCloseable held : List.of(buffer, retained, stream, inner, accelerator())) {
            assertThatIllegalStateException()
                .isThrownBy(held::close)
                .withMessageEndingWith("inside submit, which is using it. Close it afterwards.");
          }
        };
    LongConsumer nested = nativeStream -> inner.submit(List.of(), closes);

    BackgroundCall.start(threadKind, () -> stream.submit(List.of(retained.slice(0, 4)), nested))
        .join();
    assertThat(unrelated.isOpen()).isFalse();
    stream.fill(buffer, (byte) 1);
    retained.close();
    buffer.close();
  }

  @Test
  void theLaunchComesAfterAnAllocationAndBeforeAFreeInStreamOrder() {
    DeviceStream allocating = device().createStream();
    DeviceStream stream = device().createStream();
    FakeStreamGate gate = hold(allocating);
    DeviceBuffer buffer = allocating.allocate(8);

    stream.submit(List.of(buffer), fills(buffer, 1).andThen(nativeStream -> buffer.close()));
    assertThat(stream.isIdle()).isFalse();
    gate.open();
    allocating.synchronize();
    assertThat(backend.count("memReleaseStream")).isEqualTo(1);
  }

  @Test
  void theLaunchFollowsAnEmulatedDefaultStream() {
    backend.hasDefaultStream = false;
    DeviceBuffer buffer = device().allocate(8);
    DeviceStream stream = device().createStream(StreamOption.ORDER_AFTER_DEFAULT);
    device().defaultStream().fill(buffer, (byte) 1);

    stream.submit(List.of(buffer), fills(buffer, 2));
    stream.synchronize();
    device().defaultStream().synchronize();
    assertThat(peek(buffer)).containsOnly(2);
  }

  @Test
  void aBadBufferRunsNothingAndLeavesTheOthersFree() {
    DeviceBuffer good = device().allocate(8);
    DeviceBuffer closed = device().allocate(8);
    closed.close();
    DeviceStream stream = device().createStream();

    assertRefused(
        IllegalStateException.class,
        () -> stream.submit(List.of(good, good, closed), SubmitTest::mustNotRun));
    assertRefused(
        NullPointerException.class,
        () -> stream.submit(Arrays.asList(good, null), SubmitTest::mustNotRun));
    BackgroundCall.start(good::close).join();
  }

  @Test
  void aDeviceThatHidesItsStreamsRefuses() {
    backend.capabilities.remove(Capability.INTEROP);

    assertFails(
        Kind.UNSUPPORTED, () -> device().createStream().submit(List.of(), SubmitTest::mustNotRun));
  }

  @Test
  void theStandInRunsTheLaunchWithNoStream() {
    List<Long> given = new ArrayList<>();
    try (Accelerator none = builder.provider(FakeProvider.of(new FakeBackend(0))).open();
        DeviceBuffer buffer = none.defaultDevice().allocate(8)) {
      none.defaultDevice().defaultStream().submit(List.of(buffer), given::add);
    }

    assertThat(given).containsExactly(0L);
  }
}
