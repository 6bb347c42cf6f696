package io.accelerator.examples.safetensors;

import io.accelerator.Accelerator;
import io.accelerator.examples.safetensors.Weights.Progress;
import io.accelerator.examples.safetensors.Weights.Tensor;
import java.io.IOException;
import java.nio.file.Path;

/** Loads a safetensors file onto the default device. */
public final class LoadWeights {
  private LoadWeights() {}

  /** Takes the file's path, and prints the progress and then the tensors. */
  public static void main(String[] arguments) throws IOException {
    if (arguments.length != 1) {
      throw new IllegalArgumentException("Give the path of one safetensors file.");
    }
    Path path = Path.of(arguments[0]);
    Progress progress = (bytes, total) -> System.out.println(bytes + " of " + total + " bytes");
    try (Accelerator accelerator = Accelerator.open();
        Weights weights =
            Weights.load(accelerator.defaultDevice(), path, Weights.PIECE, progress)) {
      for (Tensor tensor : weights.tensors().values()) {
        System.out.println(tensor.info() + ": " + tensor.data().size() + " bytes");
      }
    }
  }
}
