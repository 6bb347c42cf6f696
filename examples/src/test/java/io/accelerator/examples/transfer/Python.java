package io.accelerator.examples.transfer;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Assumptions;

/** Starts Python, with the examples' modules on its path and its two outputs merged. */
final class Python {
  private Python() {}

  /** With no python3 this skips the test, or fails it where CI is true. */
  static Process start(String... arguments) throws IOException {
    ProcessBuilder builder = new ProcessBuilder("python3", "-B").redirectErrorStream(true);
    builder.command().addAll(List.of(arguments));
    builder.environment().put("PYTHONPATH", "src/main/python");
    try {
      return builder.start();
    } catch (IOException e) {
      if (Boolean.parseBoolean(System.getenv("CI"))) {
        throw e;
      }
      return Assumptions.abort("Needs python3. " + e.getMessage());
    }
  }
}
