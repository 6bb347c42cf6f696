package io.accelerator;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.fixtures.Jvm;
import io.accelerator.fixtures.ProcessResult;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.FakeBackend;
import io.accelerator.testing.FakeBackendFixture;
import io.accelerator.testing.FakeProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlightRecorderTest extends FakeBackendFixture {
  @Test
  void eachEventSaysWhatHappened(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("events.jfr");
    DeviceBuffer buffer = onDevice(new byte[8]);
    DeviceStream stream = device().createStream();
    BufferPool<DeviceBuffer> pool = device().createPool(256);
    DeviceBuffer wholePool = pool.allocate(256);
    try (Recording recording = new Recording()) {
      recording.enable("io.accelerator.SlowCopy").withoutThreshold();
      recording.start();
      buffer.copyFrom(new byte[5]);
      assertFails(Kind.OUT_OF_MEMORY, () -> otherDevice().allocate(1L << 50));
      backend.failNext("memAllocStream", Kind.OUT_OF_MEMORY);
      assertFails(Kind.OUT_OF_MEMORY, () -> stream.allocate(7));
      assertFails(Kind.OUT_OF_MEMORY, () -> pool.allocate(9));
      BackgroundCall waiter =
          BackgroundCall.blocked(() -> pool.allocate(10, BackgroundCall.DEADLINE));
      wholePool.close();
      waiter.join();
      backend.device(0).lose();
      assertFails(Kind.DEVICE_LOST, () -> buffer.copyTo(new byte[3]));
      assertFails(Kind.DEVICE_LOST, () -> device().allocate(8));
      recording.dump(file);
    }

    List<RecordedEvent> events = RecordingFile.readAllEvents(file);
    assertThat(show(events, "AllocationFailure", "device", "kind", "size"))
        .containsExactlyInAnyOrder("1 DEVICE " + (1L << 50), "0 POOL 7", "0 DEVICE 9");
    assertThat(show(events, "PoolWait", "device", "size", "limit", "succeeded"))
        .containsExactly("0 10 256 true");
    assertThat(show(events, "SlowCopy", "source", "destination", "size", "succeeded"))
        .containsExactlyInAnyOrder(
            "an array DEVICE on device 0 5 true", "DEVICE on device 0 an array 3 false");
    assertThat(show(events, "DeviceLost", "device", "nativeCode", "message"))
        .containsExactly("0 719 The launch failed.");
  }

  private static List<String> show(List<RecordedEvent> events, String name, String... fields) {
    return events.stream()
        .filter(event -> event.getEventType().getName().equals("io.accelerator." + name))
        .map(
            event ->
                List.of(fields).stream()
                    .map(field -> String.valueOf(event.<Object>getValue(field)))
                    .collect(Collectors.joining(" ")))
        .toList();
  }

  @Test
  void aRuntimeWithoutTheRecorderWorks() throws IOException {
    List<String> options = List.of("--limit-modules", "java.base,jdk.unsupported");

    assertThat(ProcessResult.outputOf(Jvm.running(options, Program.class)))
        .contains("OUT_OF_MEMORY", "DEVICE_LOST");
  }

  @Test
  @Tag("slow")
  void noEventClassIsLoadedUntilTheRecorderStarts() throws IOException {
    assertThat(ProcessResult.outputOf(Jvm.running(List.of("-verbose:class"), Program.class)))
        .contains("FlightEvents", "DEVICE_LOST")
        .doesNotContain("jdk.jfr.Event ", "jdk.jfr.internal");
  }

  static final class Program {
    private Program() {}

    public static void main(String[] arguments) {
      FakeBackend backend = new FakeBackend(1);
      try (Accelerator accelerator =
              Accelerator.builder().provider(FakeProvider.of(backend)).open();
          DeviceBuffer buffer = accelerator.device(0).allocate(8)) {
        buffer.copyFrom(new byte[8]);
        printFailure(() -> buffer.device().allocate(1L << 50));
        backend.device(0).lose();
        printFailure(() -> buffer.copyTo(new byte[8]));
      }
    }

    private static void printFailure(Runnable call) {
      try {
        call.run();
      } catch (AcceleratorException e) {
        System.out.println(e.kind());
      }
    }
  }
}
