package io.accelerator.opencl;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.HOST;
import static io.accelerator.model.MemoryKind.PINNED;
import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.StreamOption;
import io.accelerator.spi.HostMemory;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Timing;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OpenClStreamsTest extends OpenClFixture {
  private static final int SIZE = 100_003;

  @Test
  void aChainThroughEveryPairOfKindsStaysInOrder() {
    byte[] data = new byte[SIZE];
    new Random(4).nextBytes(data);
    long stream = newStream();
    long at = allocate(HOST, SIZE);
    HostMemory.asByteBuffer(at, SIZE).put(data);
    for (MemoryKind kind :
        List.of(HOST, PINNED, PINNED, DEVICE, DEVICE, HOST, DEVICE, PINNED, HOST)) {
      long next = allocate(kind, SIZE + 1) + 1;
      copy(stream, at, next, SIZE);
      at = next;
    }
    streams.syncStream(stream);
    assertThat(streams.queryStream(stream)).isTrue();
    assertThat(HostMemory.asByteBuffer(at, SIZE)).isEqualTo(ByteBuffer.wrap(data));
  }

  @Test
  void fillsAndPinnedCopiesQueueBehindAGateWithoutWaiting() {
    long stream = newStream();
    long onDevice = allocate(DEVICE, 4);
    long pinned = allocate(PINNED, 4);
    HostMemory.fill(pinned, 4, (byte) 1);

    Probes.Gate gate = hold(stream);
    copy(stream, pinned, onDevice, 4);
    assertThat(streams.tryFill(stream, onDevice + 1, backend.checkAddr(onDevice), 2, (byte) -2))
        .isTrue();
    assertThat(streams.tryFill(stream, pinned, AddressInfo.PINNED, 4, (byte) 9)).isFalse();
    copy(stream, onDevice, pinned, 4);
    assertThat(streams.queryStream(stream)).isFalse();
    assertThat(HostMemory.asByteBuffer(pinned, 4))
        .isEqualTo(ByteBuffer.wrap(new byte[] {1, 1, 1, 1}));

    gate.close();
    streams.syncStream(stream);
    assertThat(HostMemory.asByteBuffer(pinned, 4))
        .isEqualTo(ByteBuffer.wrap(new byte[] {1, -2, -2, 1}));
  }

  @ParameterizedTest
  @CsvSource({"0, 1, 1", "3, 16, 1", "2, 16, 2", "16, 4, 4", "32, 64, 8"})
  void aHugeFillIsCutIntoGibibytesOfTheWidestPattern(long offset, long tail, long width) {
    long gibibyte = 1L << 30;
    long dst = allocate(DEVICE, 64) + offset;
    List<List<Object>> fills = spy.divertFills();

    streams.tryFill(newStream(), dst, backend.checkAddr(dst), 2 * gibibyte + tail, (byte) 1);

    assertThat(fills)
        .containsExactly(
            List.of(dst, width, gibibyte),
            List.of(dst + gibibyte, width, gibibyte),
            List.of(dst + 2 * gibibyte, width, tail));
  }

  @Test
  void aWaitKeepsTheRecordingThatItSaw() {
    long held = newStream();
    long waiting = newStream();
    long event = newEvent();
    Probes.Gate gate = hold(held);
    events.recordEvent(event, held);
    events.waitEvent(event, waiting);
    assertThat(events.queryEvent(event)).isFalse();

    events.recordEvent(event, newStream());
    events.syncEvent(event);
    assertThat(streams.queryStream(waiting)).isFalse();

    gate.close();
    streams.syncStream(waiting);
    assertThat(streams.queryStream(held)).isTrue();
  }

  @Test
  void onlyATimingStreamTimesEvents() {
    Timing timing = device.timing().orElseThrow();
    long timed = newStream(StreamOption.TIMING);
    long start = newEvent();
    long end = newEvent();
    events.recordEvent(start, timed);
    copy(timed, allocate(DEVICE, SIZE), allocate(DEVICE, SIZE), SIZE);
    events.recordEvent(end, timed);
    events.syncEvent(end);
    assertThat(timing.elapsedNanos(start, end))
        .isPositive()
        .isEqualTo(-timing.elapsedNanos(end, start));

    events.recordEvent(end, newStream());
    events.syncEvent(end);
    AcceleratorException failure = failureOf(() -> timing.elapsedNanos(start, end));
    assertThat(failure.kind()).isEqualTo(Kind.UNSUPPORTED);
    assertThat(failure).hasMessageContaining("StreamOption.TIMING");
  }

  @Test
  void threadsShareAStreamAndAnEvent() {
    int threads = 4;
    long stream = newStream();
    long event = newEvent();
    long onDevice = allocate(DEVICE, threads);
    long pinned = allocate(PINNED, threads);
    AddressInfo where = backend.checkAddr(onDevice);
    ParallelThreads.runTogether(
        threads,
        thread ->
            IntStream.range(0, 300)
                .forEach(
                    round -> {
                      streams.tryFill(stream, onDevice + thread, where, 1, (byte) round);
                      copy(stream, onDevice + thread, pinned + thread, 1);
                      events.recordEvent(event, stream);
                      events.syncEvent(event);
                      assertThat(HostMemory.asByteBuffer(pinned, threads).get(thread))
                          .isEqualTo((byte) round);
                    }));
  }

  @ParameterizedTest
  @CsvSource({
    "-4, OUT_OF_MEMORY, CL_MEM_OBJECT_ALLOCATION_FAILURE (-4)",
    "-5, DRIVER, CL_OUT_OF_RESOURCES (-5)",
    "-30, INVALID, CL_INVALID_VALUE (-30)",
    "-9999, DRIVER, status -9999",
  })
  void aRefusedCopyKeepsTheDriversCodeAndSparesTheStream(int code, Kind kind, String words) {
    long stream = newStream();
    long address = allocate(DEVICE, 2);
    spy.refuse("clEnqueueSVMMemcpy", code);
    AcceleratorException failure = failureOf(() -> copy(stream, address, address + 1, 1));
    assertThat(failure.kind()).isEqualTo(kind);
    assertThat(failure.nativeCode()).isEqualTo(code);
    assertThat(failure).hasMessageContaining("clEnqueueSVMMemcpy failed with " + words);
    assertThat(streams.queryStream(stream)).isTrue();
  }

  @Test
  void aRefusedRecordingKeepsTheOneBefore() {
    long stream = newStream();
    long event = newEvent();
    hold(stream);
    events.recordEvent(event, stream);
    long idle = newStream();
    spy.refuse("clEnqueueMarkerWithWaitList", -6);
    assertThat(failureOf(() -> events.recordEvent(event, idle)).kind())
        .isEqualTo(Kind.OUT_OF_MEMORY);
    assertThat(events.queryEvent(event)).isFalse();
  }

  @Test
  void aCommandThatFailsLosesTheDeviceWhateverItsCode() {
    long stream = newStream();
    long event = newEvent();
    events.recordEvent(event, stream);
    spy.failCommands(-4);
    spy.refuse("clFlush", -36);
    for (Runnable call :
        List.<Runnable>of(
            () -> events.queryEvent(event),
            () -> events.syncEvent(event),
            () -> streams.queryStream(stream),
            () -> streams.syncStream(stream),
            () -> streams.flush(stream))) {
      AcceleratorException failure = failureOf(call::run);
      assertThat(failure.kind()).isEqualTo(Kind.DEVICE_LOST);
      assertThat(failure.nativeCode()).isEqualTo(-4);
    }
  }

  @Test
  void aWaitThatFailsIsNeverTakenForDone() {
    long stream = newStream();
    hold(stream);
    spy.refuse("clWaitForEvents", -9999);
    assertThat(failureOf(() -> streams.syncStream(stream)).kind()).isEqualTo(Kind.DEVICE_LOST);
    spy.refuse("clWaitForEvents", -6);
    assertThat(failureOf(() -> streams.syncStream(stream)).kind()).isEqualTo(Kind.OUT_OF_MEMORY);
  }
}
