package io.accelerator.hip.binding;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.fixtures.DriverFunctions;
import io.accelerator.fixtures.Jvm;
import io.accelerator.fixtures.Prerequisites;
import io.accelerator.fixtures.ProcessResult;
import io.accelerator.jna.Binding;
import io.accelerator.jna.DriverLibrary;
import io.accelerator.jna.OutParams;
import io.accelerator.model.AcceleratorException;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Loads the library that {@code HIP_RUNTIME} names, in a new JVM from which every GPU is hidden.
 */
class RealRuntimeTest {
  /** The functions that need no device, and so get as far as their null argument. */
  private static final List<String> NEED_NO_DEVICE =
      List.of("hipRuntimeGetVersion", "hipGetDeviceCount");

  private static final List<Method> FUNCTIONS =
      DriverFunctions.of(HipDriver.class).stream()
          .filter(function -> !NEED_NO_DEVICE.contains(function.getName()))
          .toList();

  private Path library;

  @BeforeEach
  void findTheRuntime() {
    String named = System.getenv("HIP_RUNTIME");
    if (named == null) {
      throw Prerequisites.missing(
          "It needs the runtime of HIP 6 or later. Set HIP_RUNTIME to its libamdhip64.so.6 or .7.");
    }
    library = Path.of(named).toAbsolutePath();
  }

  /** Returns the lines of both streams, so anything that the runtime prints shows too. */
  private List<String> run(Class<?> main, String... options) throws IOException {
    List<String> all = new ArrayList<>(List.of(options));
    all.add(Jvm.NATIVE_ACCESS);
    ProcessBuilder builder = Jvm.running(all, main);
    Map<String, String> environment = builder.environment();
    // The runtime may need a newer libstdc++ than the one that the JVM would load first.
    environment.merge(
        "LD_LIBRARY_PATH",
        library.getParent().toString(),
        (others, own) -> own + File.pathSeparator + others);
    environment.put("HIP_VISIBLE_DEVICES", "-1");
    environment.put("CUDA_VISIBLE_DEVICES", "-1"); // For the shim.
    environment.remove("AMD_LOG_LEVEL");
    return ProcessResult.outputOf(builder).lines().toList();
  }

  static List<Binding> bindings() {
    return Runtime.version().feature() < 22
        ? List.of(Binding.JNA)
        : List.of(Binding.JNA, Binding.FFM);
  }

  @ParameterizedTest
  @MethodSource("bindings")
  void everyFunctionIsThereAndSaysThatThereIsNoDevice(Binding binding) throws IOException {
    List<String> lines = run(Caller.class, "-Dlibrary=" + library, "-Dbinding=" + binding);
    assertThat(lines.get(0)).matches("HIP \\d+\\.\\d+");
    assertThat(lines.stream().skip(1))
        .containsExactlyInAnyOrderElementsOf(
            FUNCTIONS.stream().map(function -> function.getName() + " 100").toList());
  }

  static final class Caller {
    public static void main(String[] arguments) throws ReflectiveOperationException {
      HipDriver driver =
          DriverBinding.bind(
              DriverLibrary.load(System.getProperty("library"), ""),
              Binding.valueOf(System.getProperty("binding")));
      int version = OutParams.readInt(Status.TABLE, "version", driver::hipRuntimeGetVersion);
      System.out.println(DriverBinding.requireSupported(version));
      int status = OutParams.with(driver::hipGetDeviceCount);
      if (status != Hip.ERROR_NO_DEVICE) {
        // With a device, the zeros below would be used.
        throw new AssertionError("hipGetDeviceCount returned " + status);
      }
      Map<Class<?>, Object> zeros =
          Map.of(int.class, 0, long.class, 0L, IpcToken.class, new IpcToken());
      for (Method function : FUNCTIONS) {
        Object[] values = Stream.of(function.getParameterTypes()).map(zeros::get).toArray();
        System.out.println(function.getName() + " " + function.invoke(driver, values));
      }
    }
  }

  @Test
  void aNamedRuntimeWithNoDeviceGivesTheReasonAndTheRemedy() throws IOException {
    assertNoDevice(run(Opener.class, "-Daccelerator.hip.library=" + library), library.toString());
  }

  @Test
  void theRuntimeIsFoundOnTheLibraryPath() throws IOException {
    assertNoDevice(run(Opener.class), "libamdhip64.so.");
  }

  private static void assertNoDevice(List<String> lines, String route) {
    assertThat(lines).hasSize(3).endsWith(lines.get(0), "Unasked, it opens null");
    assertThat(lines.get(0))
        .startsWith("UNAVAILABLE")
        .containsPattern("The runtime is HIP \\d+\\.\\d+")
        .contains(route, "hipErrorNoDevice (100)", "no usable AMD GPU", "rocminfo", "/dev/kfd");
  }

  /** Tries twice, since the runtime starts only once. */
  static final class Opener {
    public static void main(String[] arguments) {
      for (int attempt = 0; attempt < 2; attempt++) {
        try (Accelerator accelerator = Accelerator.open("hip")) {
          System.out.println("It opened " + accelerator);
        } catch (AcceleratorException e) {
          System.out.println(e.kind() + " " + e.getMessage().replace('\n', ' '));
        }
      }
      try (Accelerator accelerator = Accelerator.open()) {
        System.out.println("Unasked, it opens " + accelerator.name());
      }
    }
  }
}
