package io.accelerator.examples.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatRuntimeException;
import static org.bytedeco.onnxruntime.global.onnxruntime.OrtDeviceAllocator;
import static org.bytedeco.onnxruntime.global.onnxruntime.OrtMemTypeDefault;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStatistics;
import io.accelerator.examples.GpuFreeProvider;
import java.io.ByteArrayOutputStream;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.onnxruntime.Env;
import org.bytedeco.onnxruntime.MemoryInfo;
import org.bytedeco.onnxruntime.Session;
import org.bytedeco.onnxruntime.SessionOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
@EnabledOnOs(
    value = OS.LINUX,
    architectures = "amd64",
    disabledReason = "The build has ONNX Runtime's native library for x86-64 Linux only.")
class OnnxTensorsTest {
  /** The CPU can reach the device memory of these two, and not the simulator's. */
  @ParameterizedTest
  @EnumSource(names = {"NULL", "OPENCL"})
  void theModelReadsAndWritesOurMemory(GpuFreeProvider provider) {
    byte[] bytes = squaringModel();
    try (Accelerator accelerator = provider.open();
        Env environment = new Env();
        SessionOptions options = new SessionOptions();
        BytePointer model = new BytePointer(bytes);
        Session session = new Session(environment, model, bytes.length, options);
        MemoryInfo onCpu = MemoryInfo.CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault)) {
      Device device = accelerator.defaultDevice();
      try (DeviceBuffer input = device.allocate(16);
          DeviceBuffer output = device.allocate(16)) {
        input.copyFrom(new float[] {1, 2, 3, 4});
        DeviceStatistics before = device.statistics();

        OnnxTensors.run(session, onCpu, input, output, 2, 2);

        assertThat(device.statistics().bytesToDevice()).isEqualTo(before.bytesToDevice());
        assertThat(device.statistics().bytesFromDevice()).isZero();
        float[] squares = new float[4];
        output.copyTo(squares);
        assertThat(squares).containsExactly(1, 4, 9, 16);
        assertThatRuntimeException()
            .isThrownBy(() -> OnnxTensors.run(session, onCpu, input, output.slice(0, 12), 2, 2))
            .withMessageContaining("not enough space");
      }
    }
  }

  /** Encodes y = x * x, for floats of any shape. The numbers are the fields of onnx.proto. */
  private static byte[] squaringModel() {
    byte[] floats = message(2, message(1, number(1, 1)));
    byte[] node = message(1, text(1, "x"), text(1, "x"), text(2, "y"), text(4, "Mul"));
    byte[] input = message(11, text(1, "x"), floats);
    byte[] output = message(12, text(1, "y"), floats);
    byte[] irVersion = number(1, 8);
    byte[] operatorSet = message(8, number(2, 17));
    return join(irVersion, operatorSet, message(7, node, text(2, "square"), input, output));
  }

  // Every number and length is below 128, and so takes one byte.
  private static byte[] number(int field, int value) {
    return new byte[] {(byte) (field << 3), (byte) value};
  }

  private static byte[] text(int field, String text) {
    return message(field, text.getBytes(UTF_8));
  }

  private static byte[] message(int field, byte[]... parts) {
    byte[] body = join(parts);
    return join(new byte[] {(byte) ((field << 3) | 2), (byte) body.length}, body);
  }

  private static byte[] join(byte[]... parts) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (byte[] part : parts) {
      all.writeBytes(part);
    }
    return all.toByteArray();
  }
}
