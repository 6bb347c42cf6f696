package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.cuda.binding.Cu;
import io.accelerator.fakegpu.FakeDriver.Graph;
import io.accelerator.internal.util.Poll;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.IpcHandle;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Probes;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Another library captures a graph in global mode, while we call on another thread. */
@Tag(GpuTests.PROVIDER)
class CaptureTest extends CudaFixture {
  private static final Graph INTACT = new Graph(0, 0);
  private static final int GLOBAL = 0;

  private long theirStream(int flags) {
    return device.callCurrent(() -> rawStream(flags));
  }

  private Graph capturing(long stream, Runnable ourCalls) {
    if (isReal()) {
      assertThat(callReal("cuStreamBeginCapture_v2", stream, GLOBAL)).isZero();
    } else {
      fake.beginCapture(stream);
    }
    Graph graph;
    try {
      onNewThread(ourCalls);
    } finally {
      graph =
          isReal() ? OutParams.with(out -> endRealCapture(stream, out)) : fake.endCapture(stream);
    }
    return graph;
  }

  private Graph endRealCapture(long stream, long out) {
    int status = callReal("cuStreamEndCapture", stream, out);
    if (status != 0) {
      return new Graph(status, 0);
    }
    long graph = NativeScratch.getLong(out);
    assertThat(callReal("cuGraphGetNodes", graph, 0L, out)).isZero();
    assertThat(callReal("cuGraphDestroy", graph)).isZero();
    return new Graph(0, NativeScratch.getInt(out));
  }

  private int exchangeMode(int mode) {
    return OutParams.with(
        slot -> {
          NativeScratch.putInt(slot, mode);
          assertThat(driver.cuThreadExchangeStreamCaptureMode(slot)).isZero();
          return NativeScratch.getInt(slot);
        });
  }

  /** Shows that the other tests can fail, and that the fake answers as the real driver does. */
  @Test
  void bareCallsRuinACaptureOrBecomePartOfIt() {
    long theirs = theirStream(Cu.STREAM_DEFAULT);
    long idle = theirStream(Cu.STREAM_NON_BLOCKING);
    long address = keep(device.allocate(8)).address();
    Graph ruined = new Graph(901, 0);
    assertThat(capturing(theirs, () -> assertThat(driver.cuStreamQuery(idle)).isEqualTo(900)))
        .isEqualTo(ruined);
    assertThat(capturing(theirs, () -> assertThat(relaxedQuery(idle)).isZero())).isEqualTo(INTACT);
    assertThat(capturing(theirs, () -> assertThat(relaxedQuery(theirs)).isEqualTo(900)))
        .isEqualTo(ruined);
    assertThat(capturing(theirs, () -> assertThat(relaxedQuery(Cu.STREAM_LEGACY)).isEqualTo(906)))
        .isEqualTo(ruined);
    assertThat(capturing(theirs, () -> driver.cuMemsetD8Async(address, (byte) 1, 8, theirs)))
        .isEqualTo(new Graph(0, 1));
  }

  private int relaxedQuery(long stream) {
    exchangeMode(Cu.STREAM_CAPTURE_MODE_RELAXED);
    return device.callCurrent(() -> driver.cuStreamQuery(stream));
  }

  @ParameterizedTest
  @ValueSource(ints = {Cu.STREAM_NON_BLOCKING, Cu.STREAM_DEFAULT})
  void aWholeAcceleratorLivesAndClosesDuringACapture(int flags) {
    assertThat(capturing(theirStream(flags), this::useEverything)).isEqualTo(INTACT);
  }

  private void useEverything() {
    try (Accelerator ours = open(Map.of())) {
      Device first = ours.device(0);
      for (MemoryKind kind :
          List.of(MemoryKind.DEVICE, MemoryKind.MANAGED, MemoryKind.POOL, MemoryKind.VMM)) {
        try (DeviceBuffer buffer = first.allocate(KIB, kind);
            HostBuffer plain = ours.allocateHost(KIB);
            HostBuffer pinned = first.register(plain);
            DeviceStream stream = first.createStream();
            DeviceBuffer ordered = stream.allocate(KIB);
            DeviceEvent event = first.createEvent()) {
          assertThat(buffer.enableSyncMemops()).isEqualTo(kind != MemoryKind.VMM);
          stream.copy(patterned(buffer), ordered);
          stream.record(event);
          event.synchronize();
          assertThat(event.isDone()).isTrue();
          stream.copy(ordered, pinned);
          stream.whenDone().join();
          first.defaultStream().synchronize();
          assertHolds(plain, pattern(KIB));
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {Cu.STREAM_NON_BLOCKING, Cu.STREAM_DEFAULT})
  void theKernelLoadsRunsAndUnloadsDuringACapture(int flags) {
    Runnable calls =
        () -> {
          loadKernel();
          other.close();
        };
    assertThat(capturing(theirStream(flags), calls)).isEqualTo(INTACT);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void aThreadKeepsItsOwnModeEvenInsideCallCurrent(int mode) {
    onNewThread(
        () -> {
          exchangeMode(mode);
          useEverything();
          fails(Kind.INVALID, () -> device.openIpc(IpcHandle.of(new byte[64], 0, 1)));
          assertThat(device.callCurrent(() -> exchangeMode(mode))).isEqualTo(mode);
          assertThat(exchangeMode(GLOBAL)).isEqualTo(mode);
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aStreamThatIsCapturingRefusesEveryCallUntilTheCaptureEnds(boolean wrapped) {
    DeviceStream stream =
        keep(
            wrapped
                ? device.wrapStream(theirStream(Cu.STREAM_NON_BLOCKING))
                : device.createStream());
    DeviceBuffer src = patterned(keep(device.allocate(KIB)));
    DeviceBuffer dst = keep(device.allocate(KIB));
    DeviceEvent event = keep(device.createEvent());
    keep(device.createStream()).record(event);
    other.devices().get(0).interop().orElseThrow().wrapStream(stream.nativeHandle());
    loadKernel();
    List<Executable> calls =
        List.of(
            () -> stream.copy(src, dst),
            () -> stream.copyRows(src, 8, dst, 8, 4, 2),
            () ->
                tryCopyBlocks(
                    stream.nativeHandle(), src.address(), dst.address(), 0, 0, 1, 2, 2, 1),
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
    assertHolds(dst, pattern(KIB));
  }

  @Test
  void memoryOfACapturingStreamIsFreedWhenTheCaptureEnds() throws InterruptedException {
    DeviceStream stream = keep(device.wrapStream(theirStream(Cu.STREAM_NON_BLOCKING)));
    DeviceBuffer ordered = stream.allocate(KIB);
    long address = ordered.address();
    stream.synchronize();
    assertThat(capturing(stream.nativeHandle(), ordered::close)).isEqualTo(INTACT);
    BooleanSupplier freed =
        () -> {
          stream.synchronize();
          return other.checkAddr(address).kind() == MemoryKind.HOST;
        };
    assertThat(Poll.until(freed, Duration.ofMinutes(1))).isTrue();
  }

  @Test
  void whileABlockingStreamCapturesTheDefaultStreamCanBeAwaitedButTakesNoWork() {
    long theirs = theirStream(Cu.STREAM_DEFAULT);
    DeviceStream legacy = device.defaultStream();
    DeviceBuffer src = patterned(keep(device.allocate(KIB)));
    HostBuffer dst = keep(device.allocatePinned(KIB));
    Probes.Gate gate = keep(probes(0).hold(legacy.nativeHandle()));
    legacy.copy(src, dst);
    Runnable calls =
        () -> {
          fails(Kind.BUSY, () -> legacy.fill(src, (byte) 1));
          assertThat(legacy.isIdle()).isFalse();
          CompletableFuture<Void> done = legacy.whenDone();
          assertThat(done).isNotDone();
          gate.close();
          done.join();
          legacy.synchronize();
          assertHolds(dst, pattern(KIB));
          Poll.until(legacy::isIdle);
        };
    assertThat(capturing(theirs, calls)).isEqualTo(INTACT);
  }
}
