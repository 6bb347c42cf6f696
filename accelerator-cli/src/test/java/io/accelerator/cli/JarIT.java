package io.accelerator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs a copy of the real jar, far from the checkout. */
class JarIT {
  private static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");

  @TempDir Path folder;

  @BeforeEach
  void copyTheJar() throws IOException {
    Files.copy(Path.of("target/accelerator.jar"), folder.resolve("a copy.jar"));
  }

  private ProcessBuilder java(Object... args) {
    ProcessBuilder builder = new ProcessBuilder(Run.words(JAVA, "-Xmx32m", "-jar", "a copy.jar"));
    builder.command().addAll(List.of(Run.words(args)));
    return builder.directory(folder.toFile());
  }

  @Test
  void holdsEveryProviderAndPrintsNoWarning() throws Exception {
    // Naming OpenCL makes it load native code, with or without a driver.
    Run run = Run.ofProcess(java("info", "--json", "--provider=opencl,null"), folder).expect(0);
    assertThat(run.columns("providers", "name"))
        .containsExactlyInAnyOrder("cuda", "opencl", "sim", "null");
    assertThat(run.err()).isEmpty();
  }

  @Test
  void readsTheEnvironmentAndNeverTheWorkingDirectory() throws Exception {
    Files.writeString(folder.resolve("accelerator.properties"), "accelerator.sim.devices=7");
    ProcessBuilder builder = java("info", "--json");
    builder.environment().put("ACCELERATOR_PROVIDER", "sim");
    assertThat(Run.ofProcess(builder, folder).expect(0).columns("settings", "key", "source"))
        .contains(
            "accelerator.provider the environment variable ACCELERATOR_PROVIDER",
            "accelerator.sim.devices the default");
  }

  private Run withPipedSettings(String line, ProcessBuilder java) throws Exception {
    java.command().addAll(0, List.of("sh", "-c", "echo \"$0\" | \"$@\"", line));
    return Run.ofProcess(java, folder);
  }

  @Test
  void pipedSettingsReachEveryAcceleratorOfABench() throws Exception {
    ProcessBuilder bench =
        java("bench", "--suite=channel", "--provider=null", "--sizes=9", "--time=1", "--json");
    bench.command().add("--config=/dev/stdin");
    Run run = withPipedSettings("accelerator.transfer.eager-limit=0", bench).expect(0);
    assertThat(run.columns("results", "name"))
        .contains("channel.staged.latency")
        .doesNotContain("channel.eager.latency");
  }

  @Test
  void pipedSettingsChooseTheKitsProviderAndLeaveItsChildTheInput() throws Exception {
    ProcessBuilder tck = java("tck", "--json", "--only=COPY-1");
    tck.environment().put("ACCELERATOR_CONFIG", "/dev/stdin");
    Run run = withPipedSettings("accelerator.provider=sim,null", tck).expect(0);
    assertThat(run.json().get("provider").getAsString()).isEqualTo("sim");
    assertThat(run.columns("rules", "outcome")).containsExactly("pass");
  }

  @Test
  void aSecondProcessReadsNoFileThatTheFirstPassedOver() throws Exception {
    Files.writeString(folder.resolve("chosen"), "accelerator.provider=null");
    Files.writeString(folder.resolve("outranked"), "accelerator.leaks=loud");
    for (ProcessBuilder command :
        List.of(
            java("tck", "--config=chosen", "--only=ADDR-1"),
            java("bench", "--config=chosen", "--suite=channel", "--sizes=9", "--time=1"))) {
      command.environment().put("ACCELERATOR_CONFIG", "outranked");
      assertThat(Run.ofProcess(command, folder).expect(0).err()).doesNotContain("loud");
    }
  }

  @Test
  void checksAFileFarLargerThanItsHeap() throws Exception {
    int size = 128 << 20;
    try (RandomAccessFile file = new RandomAccessFile(folder.resolve("big").toFile(), "rw")) {
      file.setLength(size);
    }
    Run run = Run.ofProcess(java("check", "big", "--json", "--provider=null"), folder).expect(0);
    assertThat(run.columns("results", "sha256")).containsExactly(CheckTest.sha256(new byte[size]));
  }

  @Test
  void tooSmallAHeapIsASentence() throws Exception {
    Run.ofProcess(java("bench", "--json", "--provider=null", "--sizes=64m"), folder)
        .expectRefusal("-Xmx");
  }

  @Test
  void whatAProviderPrintsStaysOutOfTheJson() throws Exception {
    String path =
        FaultyProvider.jarIn(folder) + ":" + Path.of("target/test-classes").toAbsolutePath();
    Run run =
        Run.ofProcess(java("info", "--json", "--provider=faulty", "--provider-path", path), folder);
    assertThat(run.expect(0).json().get("selected").getAsString()).isEqualTo("faulty");
    assertThat(run.err()).contains("chatters");
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "Only Linux tells that the output is a pipe.")
  void aReaderThatLeavesEarlyIsNoError() throws Exception {
    Process process = java("check", "-", "--provider=null").start();
    process.getInputStream().close();
    process.getOutputStream().close();
    assertThat(process.getErrorStream()).isEmpty();
    assertThat(process.waitFor()).isZero();
  }

  @Test
  void runsTheKitWithoutJUnit() throws Exception {
    Run run = Run.ofProcess(java("tck", "--json", "--provider=sim", "--only=COPY-1"), folder);
    assertThat(run.expect(0).columns("rules", "id", "outcome")).containsExactly("COPY-1 pass");
  }

  @Test
  void bashCompletesCommandsAndOptions() throws Exception {
    Files.writeString(folder.resolve("completion"), Run.of("completion").expect(0).out());
    String script =
        """
        source ./completion
        offer() {
          COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"
          _complete_accelerator
          echo "${COMPREPLY[*]}"
        }
        offer accelerator be
        offer accelerator tck --re
        """;
    ProcessBuilder bash = new ProcessBuilder("bash", "-c", script).directory(folder.toFile());
    assertThat(Run.ofProcess(bash, folder).out().lines()).containsExactly("bench", "--report");
  }
}
