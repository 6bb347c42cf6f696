package io.accelerator.hip;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.accelerator.Accelerator;
import io.accelerator.fixtures.CCompiler;
import io.accelerator.fixtures.Jvm;
import io.accelerator.fixtures.ProcessResult;
import io.accelerator.jna.LibrarySearch;
import io.accelerator.model.AcceleratorException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Finding the runtime, each time in a new JVM with a ROCm folder of its own. */
class HipLoadingTest {
  @TempDir Path rocm;

  /** Opens a provider by name, and prints how that went. */
  static final class Opens {
    public static void main(String[] arguments) {
      try (Accelerator accelerator = Accelerator.open(arguments[0])) {
        System.out.println("selected " + accelerator.name() + " " + accelerator.selection());
      } catch (AcceleratorException e) {
        System.out.println("failed " + e.kind() + " " + e.getMessage());
      }
    }
  }

  private String open(String provider, String... options) throws IOException {
    List<String> all = Stream.concat(Stream.of(Jvm.NATIVE_ACCESS), Stream.of(options)).toList();
    ProcessBuilder builder = Jvm.running(all, Opens.class, provider);
    builder.environment().put("ROCM_PATH", rocm.toString());
    return ProcessResult.outputOf(builder);
  }

  /** It lacks the other functions, as HIP 5 lacks some. It says when it is loaded. */
  private Path installHip5() throws IOException {
    return CCompiler.compile(
        """
        int puts(const char *);
        __attribute__((constructor)) static void announce(void) { puts("The library was loaded."); }
        int hipRuntimeGetVersion(int *version) { *version = 50221153; return 0; }
        """,
        Files.createDirectory(rocm.resolve("lib")).resolve("libamdhip64.so.5"));
  }

  private static void assumeNoRuntimeIsInstalled() {
    assumeTrue(
        Stream.of(5, 6, 7).allMatch(n -> LibrarySearch.find("libamdhip64.so." + n).isEmpty()),
        "This machine has a HIP runtime on its library path.");
  }

  @Test
  void noLibrarySaysWhereItLookedAndWhatToDo() throws IOException {
    assumeNoRuntimeIsInstalled();
    assertThat(open("hip"))
        .contains("failed UNAVAILABLE", "libamdhip64.so.6", rocm + "/lib")
        .contains("ROCm 6.0", "accelerator.hip.library");
  }

  @Test
  void aNamedLibraryThatIsMissingIsNamed() throws IOException {
    Path file = rocm.resolve("missing.so");
    assertThat(open("hip", "-Daccelerator.hip.library=" + file))
        .contains("failed UNAVAILABLE", file.toString(), "ROCm 6.0");
  }

  @Test
  void hip5InTheRocmFolderIsNamedWithTheOtherWayToUseTheGpu() throws IOException {
    assumeNoRuntimeIsInstalled();
    installHip5();
    assertThat(open("hip")).contains("failed UNAVAILABLE", "HIP 5.2", "provider=opencl");
  }

  @Test
  void onlyItsNameLoadsTheLibrary() throws IOException {
    String library = "-Daccelerator.hip.library=" + installHip5();
    assertThat(open("auto", library))
        .contains("selected null", "never run on an AMD GPU")
        .doesNotContain("was loaded");
    assertThat(open("hip", library)).contains("was loaded");
    assertThat(new HipProvider().priority()).isNegative();
  }

  @Test
  void aMachineWithAmdsDriverIsToldHowToTryIt() throws IOException {
    Path node = rocm.resolve("kfd");
    assertThat(HipProvider.whyNotTried(node)).contains("no /dev/kfd").doesNotContain("--provider");
    assertThat(HipProvider.whyNotTried(Files.createFile(node)))
        .contains("never run on an AMD GPU", "accelerator tck --provider hip");
  }
}
