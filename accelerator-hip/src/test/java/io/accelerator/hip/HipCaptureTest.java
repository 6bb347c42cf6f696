package io.accelerator.hip;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.fakegpu.FakeDriver.Graph;
import io.accelerator.hip.fake.HipRelease;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.EventOption;
import io.accelerator.model.MemoryKind;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Another library captures a graph in global mode, while we call on another thread. */
class HipCaptureTest extends HipFixture {
  private static final Graph INTACT = new Graph(0, 0);
  private static final Graph RUINED = new Graph(901, 0);

  private Graph capturing(long stream, Runnable ourCalls) {
    fake.beginCapture(stream);
    Graph graph;
    try {
      onNewThread(ourCalls);
    } finally {
      graph = fake.endCapture(stream);
    }
    return graph;
  }

  /** Shows that the other tests can fail. */
  @Test
  void bareCallsRuinACaptureOrBecomePartOfIt() {
    long stream = theirStream(false);
    long idle = theirStream(false);
    long address = keep(device.allocate(8)).address();
    DeviceEvent event = keep(device.createEvent());
    assertThat(theirs.hipEventRecord(event.nativeHandle(), stream)).isZero();
    assertThat(capturing(stream, () -> theirs.hipStreamQuery(idle))).isEqualTo(RUINED);
    assertThat(capturing(stream, () -> theirs.hipFree(address))).isEqualTo(RUINED);
    assertThat(capturing(stream, relaxed(() -> theirs.hipStreamQuery(idle)))).isEqualTo(INTACT);
    assertThat(capturing(stream, relaxed(() -> theirs.hipStreamQuery(stream)))).isEqualTo(RUINED);
    assertThat(capturing(stream, relaxed(() -> theirs.hipEventQuery(event.nativeHandle()))))
        .isEqualTo(release == HipRelease.HIP_6 ? RUINED : INTACT);
    assertThat(capturing(stream, () -> theirs.hipMemsetAsync(address, 1, 8, stream)))
        .isEqualTo(new Graph(0, 1));
  }

  private Runnable relaxed(Runnable call) {
    return () -> {
      setCaptureMode(theirs, 2);
      call.run();
    };
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aStreamThatIsCapturingRefusesEveryCallUntilTheCaptureEnds(boolean wrapped) {
    DeviceStream stream =
        keep(wrapped ? device.wrapStream(theirStream(false)) : device.createStream());
    DeviceBuffer src = keep(device.allocate(KIB));
    DeviceBuffer dst = keep(device.allocate(KIB));
    DeviceEvent event = keep(device.createEvent());
    keep(device.createStream()).record(event);
    List<Executable> calls =
        List.of(
            () -> stream.copy(src, dst),
            () -> stream.copyRows(src, 8, dst, 8, 4, 2),
            () -> stream.fill(dst, (byte) 1),
            () -> stream.allocate(8),
            () -> stream.waitFor(event),
            () -> stream.record(event),
            stream::isIdle,
            stream::synchronize,
            stream::whenDone,
            () -> stream.await(Duration.ofSeconds(1)));
    assertThat(
            capturing(stream.nativeHandle(), () -> calls.forEach(call -> fails(Kind.BUSY, call))))
        .isEqualTo(INTACT);
    stream.copy(src, dst);
    stream.synchronize();
  }

  @Test
  void anEventWhoseStreamHasSinceBegunACaptureIsNotTouched() {
    DeviceStream stream = keep(device.wrapStream(theirStream(false)));
    DeviceStream other = keep(device.createStream());
    DeviceEvent event = keep(device.createEvent());
    stream.record(event);
    Runnable calls =
        () -> {
          fails(Kind.BUSY, event::isDone);
          fails(Kind.BUSY, () -> other.waitFor(event));
        };
    assertThat(capturing(stream.nativeHandle(), calls)).isEqualTo(INTACT);
    event.synchronize();
  }

  /** Its owner takes a stream back, and captures on it while our event is still recorded there. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anEventOutlivesTheWrapperOfItsStream(boolean pending) {
    long handle = theirStream(false);
    DeviceEvent event = keep(device.createEvent(EventOption.TIMING));
    DeviceStream wrapper = device.wrapStream(handle);
    wrapper.record(event);
    wrapper.close();
    if (pending) {
      keep(device.wrapStream(handle)).record(event);
    }
    Runnable ask =
        pending ? () -> fails(Kind.BUSY, event::isDone) : () -> assertThat(event.isDone()).isTrue();
    assertThat(capturing(handle, ask)).isEqualTo(INTACT);
  }

  @Test
  void whileABlockingStreamCapturesTheDefaultStreamCanBeAwaitedButTakesNoWork() {
    DeviceStream legacy = device.defaultStream();
    DeviceBuffer ordered = legacy.allocate(KIB);
    Runnable calls =
        () -> {
          fails(Kind.BUSY, () -> legacy.fill(ordered, (byte) 1));
          legacy.whenDone().join();
          legacy.synchronize();
          assertThat(legacy.isIdle()).isTrue();
          ordered.close();
        };
    assertThat(capturing(theirStream(true), calls)).isEqualTo(INTACT);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void streamOrderedMemoryComesAndGoesDuringACapture(boolean blocking) {
    DeviceStream stream = keep(device.createStream());
    assertThat(capturing(theirStream(blocking), () -> stream.allocate(KIB).close()))
        .isEqualTo(INTACT);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void managedMemoryIsCopiedDuringACapture(boolean blocking) {
    DeviceBuffer managed = keep(device.allocate(1, MemoryKind.MANAGED));
    HostBuffer pinned = keep(device.allocatePinned(1));
    DeviceStream stream = keep(device.createStream());
    Runnable copy =
        () -> {
          stream.fill(managed, (byte) 9);
          stream.copy(managed, pinned);
          stream.synchronize();
        };
    assertThat(capturing(theirStream(blocking), copy)).isEqualTo(INTACT);
    byte[] read = new byte[1];
    pinned.copyTo(read);
    assertThat(read).containsExactly(9);
  }
}
