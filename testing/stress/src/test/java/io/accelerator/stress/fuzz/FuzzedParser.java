package io.accelerator.stress.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** The fuzz targets. Each returns whether its input was accepted, and throws on a fault. */
public enum FuzzedParser {
  PCI_ADDRESS(TextTargets::pciAddress),
  SELECTION(TextTargets::selection),
  SETTING_VALUE(TextTargets::settingValue),
  SETTINGS_FILE(TextTargets::settingsFile),
  IPC_HANDLE(WireTargets::ipcHandle),
  SEGMENT_DESCRIPTOR(WireTargets::segmentDescriptor),
  GREETING(WireTargets::greeting),
  FRAME(WireTargets::frame),
  HANDSHAKE(ChannelTargets::handshake),
  CHANNEL_FRAMES(ChannelTargets::frames),
  RING(ChannelTargets::ring);

  interface Target {
    boolean accepts(byte[] input) throws Exception;
  }

  @SuppressWarnings("ImmutableEnumChecker") // Each is a static method.
  final Target target;

  FuzzedParser(Target target) {
    this.target = target;
  }

  /** Returns the seeds, and the inputs that once showed a fault: one a line, percent-encoded. */
  List<byte[]> corpus() throws IOException {
    String name = name().toLowerCase(Locale.ROOT).replace('_', '-');
    return Files.readAllLines(Path.of("src/test/corpus", name + ".txt")).stream()
        .map(line -> URLDecoder.decode(line, ISO_8859_1).getBytes(ISO_8859_1))
        .toList();
  }

  /** What Jazzer calls. */
  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    var unused = valueOf(System.getProperty("stress.parser")).target.accepts(input);
  }
}
