package io.accelerator.tck.internal.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** What the operating system says that this process holds. Only Linux tells. */
public final class ProcessUsage {
  private ProcessUsage() {}

  public static OptionalLong residentBytes() {
    try {
      return Files.readAllLines(Path.of("/proc/self/status")).stream()
          .filter(line -> line.startsWith("VmRSS:"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
          .findFirst();
    } catch (IOException notLinux) {
      return OptionalLong.empty();
    }
  }

  public static OptionalLong openFiles() {
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      return OptionalLong.of(descriptors.count());
    } catch (IOException notLinux) {
      return OptionalLong.empty();
    }
  }
}
