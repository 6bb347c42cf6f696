package io.accelerator.examples.recipes;

import static org.bytedeco.onnxruntime.global.onnxruntime.ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;

import io.accelerator.MemoryBuffer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.bytedeco.onnxruntime.MemoryInfo;
import org.bytedeco.onnxruntime.RunOptions;
import org.bytedeco.onnxruntime.Session;
import org.bytedeco.onnxruntime.Value;

/** Runs a model of JavaCPP's ONNX Runtime directly on our buffers. */
final class OnnxTensors {
  private OnnxTensors() {}

  /**
   * Runs a model from its float input "x" to its float output "y", which have one shape. The work
   * queued on the buffers must have ended.
   *
   * @param where says where the buffers are. ONNX Runtime cannot check that
   */
  static void run(
      Session session, MemoryInfo where, MemoryBuffer input, MemoryBuffer output, long... shape) {
    try (MemoryBuffer heldInput = input.retain(); // no other thread can free them during the run
        MemoryBuffer heldOutput = output.retain();
        Value x = tensorOver(heldInput, where, shape);
        Value y = tensorOver(heldOutput, where, shape);
        PointerPointer<Pointer> inputNames = new PointerPointer<>("x");
        PointerPointer<Pointer> outputNames = new PointerPointer<>("y");
        RunOptions options = new RunOptions()) {
      session.Run(options, inputNames, x, 1, outputNames, y, 1);
    }
  }

  /** The tensor does not own the memory. ONNX Runtime refuses a shape that is too large for it. */
  private static Value tensorOver(MemoryBuffer buffer, MemoryInfo where, long[] shape) {
    Pointer data = new Address(buffer.address());
    int type = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
    return Value.CreateTensor(
        where.asOrtMemoryInfo(), data, buffer.size(), shape, shape.length, type);
  }

  /** JavaCPP lets only a subclass set a pointer's address. */
  private static final class Address extends Pointer {
    Address(long address) {
      this.address = address;
    }
  }
}
