package io.accelerator.benchmarks.measure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.accelerator.DeviceBuffer;
import io.accelerator.benchmarks.measure.ChannelLatency.Message;
import io.accelerator.benchmarks.results.Figure;
import io.accelerator.cli.bench.MessageMemory;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the benchmarks on the simulator, for what they report and not for their times. */
class BenchmarksTest {
  @Test
  void figuresAreNamedByMethodAndParameters() throws Exception {
    List<Figure> figures =
        new JmhRun(ArrayCopies.class, ".*").with("element", "float").with("size", 1024).run("ours");
    assertThat(figures)
        .extracting(Figure::work)
        .containsExactlyInAnyOrder("arrayUp/float/1024", "arrayDown/float/1024");
    assertThat(figures).allMatch(f -> f.samples().size() == JmhRun.SAMPLES && f.median() > 0);
  }

  @Test
  void aChannelIsTimedOverSeveralTcpConnections() throws Exception {
    List<Message> messages =
        List.of(new Message(MessageMemory.PLAIN, 8), new Message(MessageMemory.BLOCKS, 300_000));
    assertThat(ChannelLatency.measure("ours", ChannelLatency.Transport.TCP4, messages))
        .extracting(Figure::work)
        .containsExactly("tcp4/plain/8", "tcp4/blocks/300000", "idle/tcp4");
  }

  @Test
  void eachWayToWaitIsTimed() {
    assertThat(WaitLatency.measure("ours", List.of(8L)))
        .extracting(Figure::work)
        .contains("synchronize/8", "join/8", "idle/futures");
  }

  @Test
  void aFileIsWrittenForThePeersAndTimed(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("weights.safetensors");
    assertThat(FileUpload.measure("ours", file, 1 << 20).samples()).hasSize(JmhRun.SAMPLES);
    assertThat(file).hasSize(4096 + (1 << 20));
  }

  @Test
  void blocksAndPoolsPassTheirOwnChecks() throws Exception {
    assertThat(new JmhRun(ScatteredCopies.class, "blocksWithin").run("ours")).hasSize(1);
    assertThat(new JmhRun(ManyLiveBuffers.class, "allocatePooled").with("count", 100).run("ours"))
        .hasSize(1);
  }

  @Test
  void shapedCopiesPassTheirOwnCheck() throws Exception {
    assertThat(new JmhRun(ShapedCopies.class, "overlappingMove").run("ours")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"byte", "float"})
  void oneWrongByteFailsABenchmark(String element) {
    PatternArray data = PatternArray.of(element, 4096);
    try (DeviceBuffer buffer = SharedAccelerator.DEVICE.allocate(4096)) {
      data.copyTo(buffer);
      data.requireRestoredBy(() -> data.copyFrom(buffer));
      buffer.slice(4095, 1).fill((byte) 0);
      assertThatIllegalStateException()
          .isThrownBy(() -> data.requireRestoredBy(() -> data.copyFrom(buffer)))
          .withMessageContaining("damaged");
    }
  }

  @Test
  void theCounterSeesStagingMemoryAppear() {
    List<Figure> figures = MemoryFootprint.pinnedMemory("ours", 1 << 16);
    assertThat(figures.get(0).median()).isZero();
    assertThat(figures.get(1).median()).isPositive().isLessThanOrEqualTo(64 << 20);
  }
}
