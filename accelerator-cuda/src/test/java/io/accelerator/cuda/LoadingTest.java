package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.fixtures.CCompiler;
import io.accelerator.fixtures.Jvm;
import io.accelerator.fixtures.ProcessResult;
import io.accelerator.jna.Binding;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.ProviderStatus;
import io.accelerator.spi.Settings;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Finding and starting the driver, each time in a new JVM. */
class LoadingTest {
  private static final String ALLOW = Jvm.NATIVE_ACCESS;
  private static final String LIBRARY = "-Daccelerator.cuda.library=";

  @TempDir Path folder;

  private Path standIn(String name, String... options) throws IOException {
    try (InputStream source = LoadingTest.class.getResourceAsStream("essentials.c")) {
      return CCompiler.compile(
          new String(source.readAllBytes(), StandardCharsets.UTF_8), folder.resolve(name), options);
    }
  }

  /**
   * Returns all that a program prints. It needs a new JVM, since each can bind only one library.
   */
  private static String run(Class<?> main, Map<String, String> environment, String... options)
      throws IOException {
    ProcessBuilder builder = Jvm.running(List.of(options), main);
    builder.environment().putAll(environment);
    return ProcessResult.outputOf(builder);
  }

  /** Returns the report, having checked that the second attempt ended like the first. */
  private static String report(Map<String, String> environment, String... options)
      throws IOException {
    List<String> reports =
        run(Report.class, environment, options)
            .lines()
            .filter(line -> line.startsWith(">"))
            .toList();
    assertThat(reports).hasSize(2).containsOnly(reports.get(0));
    return reports.get(0);
  }

  private static String report(String... options) throws IOException {
    return report(Map.of(), options);
  }

  @ParameterizedTest
  @MethodSource("io.accelerator.cuda.binding.BindingTest#bindings")
  void theEssentialSymbolsAloneMoveData(Binding binding) throws IOException {
    assertThat(
            report(
                ALLOW, LIBRARY + standIn("libcuda.so.1"), "-Daccelerator.cuda.binding=" + binding))
        .contains("selected cuda", "[DEVICE_MEMORY, PINNED_MEMORY, INTEROP, FOREIGN_ADDRESSES]")
        .endsWith("21474836480 bytes, DEVICE, [1, 2, 9, 4, 5, 9]");
  }

  @ParameterizedTest
  @MethodSource("io.accelerator.cuda.binding.BindingTest#bindings")
  void hotCallsTakeNothingFromTheHeap(Binding binding) throws IOException {
    assertThat(
            run(
                HotCalls.class,
                Map.of(),
                ALLOW,
                LIBRARY + standIn("libcuda.so.1"),
                "-Daccelerator.cuda.binding=" + binding))
        .isEqualToIgnoringNewLines("0 bytes a round");
  }

  @Test
  void theStubBesideTheDriverIsPassedOver() throws IOException {
    standIn("libcuda.so", "-DINIT_STATUS=34");
    standIn("libcuda.so.1");
    assertThat(report(Map.of("LD_LIBRARY_PATH", folder.toString()), ALLOW))
        .contains("selected cuda", "Stand-in");
  }

  @ParameterizedTest
  @CsvSource({"34, CUDA_ERROR_STUB_LIBRARY", "100, CUDA_ERROR_NO_DEVICE"})
  void aDriverThatDoesNotStartGivesNullOrAnErrorByName(int status, String reason)
      throws IOException {
    String library = LIBRARY + standIn("libcuda.so.1", "-DINIT_STATUS=" + status);
    assertThat(report(ALLOW, library)).contains("selected null", "cuda is ABSENT", reason);
    assertThat(report(ALLOW, library, "-Daccelerator.provider=cuda"))
        .contains("failed UNAVAILABLE", reason);
  }

  @Test
  void aMissingEssentialSymbolIsNamed() throws IOException {
    assertThat(report(ALLOW, LIBRARY + standIn("libcuda.so.1", "-DcuMemAlloc_v2=cuMemAlloc")))
        .contains("selected null", "cuda is BROKEN", "lacks cuMemAlloc_v2.");
  }

  @Test
  void aLibraryThatIsMissingOrNoLibraryIsNamed() throws IOException {
    Path file = folder.resolve("libcuda.so.1");
    assertThat(report(ALLOW, LIBRARY + file)).contains("cuda is ABSENT", "no file " + file);
    assertThat(run(Report.class, Map.of(), ALLOW, LIBRARY + file + "  # the\ndriver"))
        .containsPattern(
            "WARNING: accelerator.cuda.library names a library that is missing.*driver\\. Install");
    Files.writeString(file, "text");
    assertThat(report(ALLOW, LIBRARY + file))
        .contains("cuda is BROKEN", file + " is there but does not load");
  }

  @Test
  void jnasCleanerThreadInheritsNothingFromTheCaller() throws IOException {
    assertThat(run(OpensAsAGuest.class, Map.of(), ALLOW, LIBRARY + standIn("libcuda.so.1")))
        .isEqualToIgnoringNewLines("JNA Cleaner has the caller's loader: false");
  }

  static final class OpensAsAGuest {
    public static void main(String[] arguments) {
      ClassLoader guest = new ClassLoader() {};
      Thread.currentThread().setContextClassLoader(guest);
      Accelerator.open("cuda").close();
      for (Thread thread : Thread.getAllStackTraces().keySet()) {
        if (thread.getName().startsWith("JNA")) {
          System.out.println(
              thread.getName()
                  + " has the caller's loader: "
                  + guest.equals(thread.getContextClassLoader()));
        }
      }
    }
  }

  @Test
  void aRelativePathLoads() throws IOException {
    Path relative = Path.of("").toAbsolutePath().relativize(standIn("libcuda.so.1"));
    assertThat(report(ALLOW, LIBRARY + relative)).contains("selected cuda");
  }

  @Test
  void aFolderOrAnotherLibraryIsCalledThat() throws IOException {
    assertThat(report(ALLOW, LIBRARY + folder)).contains(folder + " is a folder");
    Path other = CCompiler.compile("int other;", folder.resolve("libother.so"));
    assertThat(report(ALLOW, LIBRARY + other))
        .contains("may be another library")
        .doesNotContain("cuStreamQuery");
  }

  @Test
  void whenJnaCannotUnpackTheReasonNamesItsFolderSetting() throws IOException {
    Path library = standIn("libcuda.so.1");
    assertThat(
            report(
                ALLOW,
                LIBRARY + library,
                "-Djna.nosys=true",
                "-Djna.tmpdir=" + library.resolve("under-a-file")))
        .contains("selected null", "cuda is BROKEN", "jna.tmpdir");
  }

  /** Before Java 24 nothing can be denied, and before 22 there is no other binding to ask for. */
  @Test
  void whatThisJvmRulesOutIsExplained() throws IOException {
    String library = LIBRARY + standIn("libcuda.so.1");
    int java = Runtime.version().feature();
    if (java >= 24) {
      assertThat(report(library, "--illegal-native-access=deny"))
          .contains("selected null", "--enable-native-access=ALL-UNNAMED");
    } else {
      assertThat(report(ALLOW, library, "-Daccelerator.cuda.binding=ffm"))
          .contains(java < 22 ? "Run on 22 or later" : "selected cuda");
    }
  }

  @Test
  void withNoDriverAndNoFlagsNothingIsPrinted() throws IOException {
    assumeTrue(
        new CudaProvider().whyAbsent(Settings.of(Map.of())).isPresent(),
        "It needs a machine without a GPU.");
    assertThat(run(Report.class, Map.of()).lines())
        .hasSize(2)
        .allMatch(
            line -> line.startsWith("> selected null") && line.endsWith("[1, 2, 9, 4, 5, 9]"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "1,0", "MIG-GPU-00f1e2d3/1/0"})
  void visibleDevicesAreTheDriversBusiness(String visible) throws IOException {
    assertThat(
            report(
                Map.of("CUDA_VISIBLE_DEVICES", visible), ALLOW, LIBRARY + standIn("libcuda.so.1")))
        .contains("selected cuda", "Stand-in");
  }

  static final class HotCalls {
    private static final int ROUNDS = 50_000;

    public static void main(String[] arguments) {
      ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
      try (Accelerator accelerator = Accelerator.open("cuda");
          HostBuffer src = accelerator.device(0).allocatePinned(8);
          DeviceBuffer dst = accelerator.device(0).allocate(8);
          DeviceStream stream = accelerator.device(0).createStream();
          DeviceEvent event = accelerator.device(0).createEvent()) {
        long before = 0;
        for (int round = -ROUNDS; round < ROUNDS; round++) {
          before = round == 0 ? threads.getCurrentThreadAllocatedBytes() : before;
          accelerator.checkAddress(dst.address());
          stream.copy(src, dst);
          stream.record(event);
          event.isDone();
        }
        long bytes = threads.getCurrentThreadAllocatedBytes() - before;
        System.out.println(bytes / ROUNDS + " bytes a round");
      }
    }
  }

  /** Opens twice, and prints a line each time. */
  static final class Report {
    public static void main(String[] arguments) {
      for (int attempt = 0; attempt < 2; attempt++) {
        try (Accelerator accelerator = Accelerator.open()) {
          System.out.println("> " + describe(accelerator));
        } catch (AcceleratorException e) {
          System.out.println("> failed " + e.kind() + " " + e.getMessage().replace('\n', ' '));
        }
      }
    }

    private static String describe(Accelerator accelerator) {
      ProviderStatus cuda =
          accelerator.selection().stream()
              .filter(s -> s.name().equals("cuda"))
              .findFirst()
              .orElseThrow();
      Device device = accelerator.defaultDevice();
      byte[] result = new byte[6];
      try (DeviceBuffer src = device.allocate(6);
          DeviceBuffer dst = device.allocate(6);
          DeviceStream stream = device.createStream()) {
        src.copyFrom(new byte[] {1, 2, 3, 4, 5, 6});
        stream.fill(dst, (byte) 9);
        stream.copyRows(src, 3, dst, 3, 2, 2);
        stream.synchronize();
        dst.copyTo(result);
        return "selected %s; cuda is %s: %s; %s, %s, %s bytes, %s, %s"
            .formatted(
                accelerator.name(),
                cuda.state().name(),
                cuda.reason(),
                device.name(),
                device.capabilities().stream().sorted().toList(),
                device.totalMemory(),
                accelerator.checkAddress(dst.address()).kind(),
                Arrays.toString(result));
      }
    }
  }
}
