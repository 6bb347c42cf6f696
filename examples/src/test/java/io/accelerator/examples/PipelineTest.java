package io.accelerator.examples;

import static io.accelerator.examples.Pipeline.CHUNK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.sim.SimulatedDevice;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests GPU code with no GPU. */
class PipelineTest {
  private final Accelerator accelerator =
      Accelerator.builder()
          .provider("sim")
          .set("accelerator.leaks", "fail")
          .set("accelerator.sim.hazards", "fail")
          .open();
  private final Device device = accelerator.defaultDevice();
  private final SimulatedDevice sim = SimulatedDevice.of(device);

  @AfterEach
  void failIfAnythingIsStillOpen() {
    accelerator.close();
  }

  @Test
  void theKernelSeesTheInputAndTheSinkItsOutput() {
    SimulatedDevice.Kernel zeroFirst = buffers -> buffers.get(0).put(0, (byte) 0);
    ByteBuffer input = ByteBuffer.wrap(new byte[] {1, 2, 3});
    ByteBuffer output = ByteBuffer.allocate(3);

    Pipeline.run(
        device, input, (stream, chunk) -> sim.launch(stream, zeroFirst, chunk), output::put);

    assertThat(output.array()).containsExactly(0, 2, 3);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, CHUNK, CHUNK + 1, 5 * CHUNK - 1})
  void everyByteComesBackInOrder(int size) {
    byte[] data = new byte[size];
    new Random(size).nextBytes(data);
    ByteBuffer output = ByteBuffer.allocate(size);
    Pipeline.run(device, ByteBuffer.wrap(data), (stream, chunk) -> {}, output::put);
    assertThat(output.flip().mismatch(ByteBuffer.wrap(data))).isEqualTo(-1);
  }

  /** A pipeline that waited for each chunk before it queued the next would hang here. */
  @Test
  void theSecondChunkIsQueuedWhileTheFirstIsHeld() {
    List<SimulatedDevice.Hold> holds = new ArrayList<>();
    ByteBuffer output = ByteBuffer.allocate(2 * CHUNK);
    Pipeline.run(
        device,
        ByteBuffer.allocate(2 * CHUNK),
        (stream, chunk) -> {
          holds.add(sim.hold(stream));
          if (holds.size() == 2) {
            assertThat(output.position()).isZero();
            holds.forEach(SimulatedDevice.Hold::close);
          }
        },
        output::put);
    assertThat(output.hasRemaining()).isFalse();
  }

  @Test
  void aLostDeviceEndsThePipelineWithNoResult() {
    ByteBuffer output = ByteBuffer.allocate(1);
    assertThatThrownBy(
            () ->
                Pipeline.run(
                    device, ByteBuffer.allocate(1), (stream, chunk) -> sim.lose(), output::put))
        .hasMessageContaining("lost");
    assertThat(output.position()).isZero();
  }
}
