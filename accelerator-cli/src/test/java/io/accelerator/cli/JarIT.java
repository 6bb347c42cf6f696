package io.accelerator.cli;

import static io.accelerator.cli.ExpectedDigest.sha256;
import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.fixtures.Interceptor;
import io.accelerator.fixtures.Jvm;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs a copy of the real jar, far from the checkout. */
class JarIT {
  @TempDir Path folder;

  @BeforeEach
  void copyTheJar() throws IOException {
    Files.copy(Path.of("target/accelerator.jar"), folder.resolve("a copy.jar"));
  }

  private ProcessBuilder java(Object... args) {
    ProcessBuilder builder = Jvm.java(List.of("-Xmx32m", "-jar", "a copy.jar"));
    builder.command().addAll(List.of(CommandResult.words(args)));
    return builder.directory(folder.toFile());
  }

  @Test
  void holdsEveryProviderAndPrintsNoWarning() throws Exception {
    // Naming OpenCL makes it load native code, with or without a driver.
    CommandResult run =
        CommandResult.ofProcess(java("info", "--json", "--provider=opencl,null")).expect(0);
    assertThat(run.columns("providers", "name"))
        .containsExactlyInAnyOrder("cuda", "hip", "opencl", "sim", "null");
    assertThat(run.err()).isEmpty();
  }

  @Test
  void readsTheEnvironmentAndNeverTheWorkingDirectory() throws Exception {
    Files.writeString(folder.resolve("accelerator.properties"), "accelerator.sim.devices=7");
    ProcessBuilder builder = java("info", "--json");
    builder.environment().put("ACCELERATOR_PROVIDER", "sim");
    assertThat(CommandResult.ofProcess(builder).expect(0).columns("settings", "key", "source"))
        .contains(
            "accelerator.provider the environment variable ACCELERATOR_PROVIDER",
            "accelerator.sim.devices the default");
  }

  @Test
  void pipedSettingsReachEveryAcceleratorOfABench() throws Exception {
    ProcessBuilder bench =
        java("bench", "--suite=channel", "--provider=null", "--sizes=9", "--time=1", "--json");
    bench.command().add("--config=/dev/stdin");
    CommandResult run =
        CommandResult.ofProcess(bench, "accelerator.transfer.eager-limit=0").expect(0);
    assertThat(run.columns("results", "name"))
        .contains("channel.staged.latency")
        .doesNotContain("channel.eager.latency");
  }

  @Test
  void pipedSettingsChooseTheKitsProviderAndLeaveItsChildTheInput() throws Exception {
    ProcessBuilder tck = java("tck", "--json", "--only=COPY-1");
    tck.environment().put("ACCELERATOR_CONFIG", "/dev/stdin");
    CommandResult run = CommandResult.ofProcess(tck, "accelerator.provider=sim,null").expect(0);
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
      assertThat(CommandResult.ofProcess(command).expect(0).err()).doesNotContain("loud");
    }
  }

  @Tag("slow")
  @Test
  void checksAFileFarLargerThanItsHeap() throws Exception {
    int size = 128 << 20;
    try (RandomAccessFile file = new RandomAccessFile(folder.resolve("big").toFile(), "rw")) {
      file.setLength(size);
    }
    CommandResult run =
        CommandResult.ofProcess(java("check", "big", "--json", "--provider=null")).expect(0);
    assertThat(run.columns("results", "sha256")).containsExactly(sha256(new byte[size]));
  }

  @Test
  void tooSmallAHeapIsASentence() throws Exception {
    CommandResult.ofProcess(java("bench", "--json", "--provider=null", "--sizes=64m"))
        .expectRefusal("-Xmx");
  }

  @Test
  void whatAProviderPrintsStaysOutOfTheJson() throws Exception {
    Path fixtures =
        Path.of(Interceptor.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Path testClasses = Path.of("target/test-classes").toAbsolutePath();
    String path = FaultyProvider.jarIn(folder) + ":" + testClasses + ":" + fixtures;
    CommandResult run =
        CommandResult.ofProcess(
            java("info", "--json", "--provider=faulty", "--provider-path", path));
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
    CommandResult run =
        CommandResult.ofProcess(java("tck", "--json", "--provider=sim", "--only=COPY-1"));
    assertThat(run.expect(0).columns("rules", "id", "outcome")).containsExactly("COPY-1 pass");
  }

  @Test
  void bashCompletesCommandsAndOptions() throws Exception {
    Files.writeString(folder.resolve("completion"), CommandResult.of("completion").expect(0).out());
    String script =
        """
        source ./completion
        offer() {
          COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"
          _complete_accelerator
          echo "${COMPREPLY[*]}"
        }
        offer accelerator be
        offer accelerator tck --rep
        """;
    ProcessBuilder bash = new ProcessBuilder("bash", "-c", script).directory(folder.toFile());
    assertThat(CommandResult.ofProcess(bash).out().lines()).containsExactly("bench", "--report");
  }
}
