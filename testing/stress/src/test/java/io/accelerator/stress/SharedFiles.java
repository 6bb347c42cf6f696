package io.accelerator.stress;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the files of channels' shared memory. It needs Linux. */
public final class SharedFiles {
  private static final Pattern NAME =
      Pattern.compile("/dev/shm/accelerator-\\p{XDigit}{16}-\\p{XDigit}{16}");

  private SharedFiles() {}

  /** Returns those that this process has mapped, even if their names are deleted. */
  public static Set<String> mapped() {
    try {
      return namesIn(Files.readString(Path.of("/proc/self/maps"), ISO_8859_1));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns those that have a name, whichever process made them. */
  public static Set<String> named() {
    try (Stream<Path> files = Files.list(Path.of("/dev/shm"))) {
      return namesIn(files.toList().toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Set<String> namesIn(String text) {
    return NAME.matcher(text).results().map(MatchResult::group).collect(Collectors.toSet());
  }
}
