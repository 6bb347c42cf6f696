package io.accelerator.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.google.gson.JsonObject;
import io.accelerator.cli.CommandResult;
import io.accelerator.cli.FaultyProvider;
import io.accelerator.cli.FaultyProvider.Fault;
import io.accelerator.cli.Main;
import io.accelerator.fixtures.Jvm;
import io.accelerator.fixtures.ProcessResult;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class BenchTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"null", "sim"})
  void givesLatencyAndBandwidthForEachPathAndSize(String provider) {
    CommandResult run =
        CommandResult.of("bench", "--json", "--provider", provider, "--sizes=64k,7,7", "--time=1");
    assertThat(run.expect(0).columns("results", "name", "bytes", "unit"))
        .hasSize(5 * 2 * 2)
        .startsWith(
            "copy.pinned-to-device.latency 7 us",
            "copy.pinned-to-device.bandwidth 7 GB/s",
            "copy.pinned-to-device.latency 65536 us");
    List<JsonObject> rows = run.rows("results");
    for (int i = 0; i < rows.size(); i += 2) {
      double micros = rows.get(i).get("value").getAsDouble();
      double gigabytesPerSecond = rows.get(i + 1).get("value").getAsDouble();
      assertThat(micros * gigabytesPerSecond * 1000)
          .isCloseTo(rows.get(i).get("bytes").getAsDouble(), withinPercentage(0.001));
    }
    assertThat(run.err()).contains("Measuring copy.device-to-array");
  }

  @ParameterizedTest
  @ValueSource(strings = {"null", "sim"})
  void measuresBlocksFilesAndPools(String provider) {
    CommandResult run =
        CommandResult.of(
            "bench",
            "--json",
            "--provider=" + provider,
            "--set=accelerator.leaks=fail",
            "--suite=pool,file,blocks",
            "--sizes=9001",
            "--time=1");
    assertThat(latencies(run.expect(0)))
        .extracting(row -> row.replace(".latency 9001", ""))
        .containsExactly(
            "blocks.pinned-to-device",
            "blocks.device-to-pinned",
            "blocks.device-to-device",
            "file.to-device",
            "file.from-device",
            "pool.device",
            "pool.device-without",
            "pool.pinned",
            "pool.pinned-without");
  }

  @ParameterizedTest
  @ValueSource(strings = {"blocks", "file", "pool"})
  void wrongBytesFailEverySuite(String suite) throws IOException {
    CommandResult run =
        FaultyProvider.run(
            folder, Fault.CORRUPT, "bench", "--suite=" + suite, "--sizes=4k", "--time=1");
    assertThat(run.expect(1).err()).containsPattern(suite + "\\.\\S+ of 4 KiB failed");
  }

  @Tag("slow")
  @Test
  void namesThePathThatEachLayoutAndSizeTook() {
    CommandResult run =
        CommandResult.of(
            "bench", "--suite=paths", "--json", "--time=1", "--provider=sim", "--sizes=9,8m");
    assertThat(latencies(run.expect(0)))
        .contains(
            "paths.plain.shared-memory.latency 9",
            "paths.plain.device.latency 8388608",
            "paths.vmm.device.latency 8388608",
            "paths.blocks.device.latency 8388608");
  }

  @Test
  void drawsATableWithBars() {
    assertThat(
            CommandResult.of("bench", "--provider=sim", "--sizes=4k", "--time=1").expect(0).out())
        .contains("device 0 (Simulated device 0)", "copy.array-to-device", "latency (us)")
        .containsPattern(" 4 KiB +[0-9.]+ +[0-9.]+  #{40}\\R");
  }

  @ParameterizedTest
  @EnumSource(names = {"CORRUPT", "DROP"})
  void wrongBytesFailAndGetNoFigure(Fault fault) throws IOException {
    CommandResult run =
        FaultyProvider.run(folder, fault, "bench", "--json", "--sizes=4k", "--time=1").expect(1);
    assertThat(run.json().get("ok").getAsBoolean()).isFalse();
    assertThat(run.columns("results", "name")).noneMatch(name -> name.contains("device-to-pinned"));
    assertThat(run.err()).contains("copy.device-to-pinned of 4 KiB failed");
  }

  private static final String[] CHANNEL = {"bench", "--suite=channel", "--json", "--time=1"};

  private static CommandResult channel(String... options) {
    return CommandResult.of(Stream.concat(Stream.of(CHANNEL), Stream.of(options)).toArray());
  }

  private static List<String> latencies(CommandResult run) {
    return run.columns("results", "name", "bytes").stream()
        .filter(row -> row.contains("latency"))
        .toList();
  }

  @Test
  void measuresEachProtocolWithASecondProcess() {
    CommandResult run =
        channel("--provider=sim", "--sizes=9,1m", "--set=accelerator.leaks=fail").expect(0);
    assertThat(latencies(run))
        .containsExactly(
            "channel.eager.latency 9",
            "channel.ipc.latency 9",
            "channel.ipc.latency 1048576",
            "channel.staged.latency 9",
            "channel.staged.latency 1048576");
    assertThat(run.err()).doesNotContain("second process");
    assertThat(ProcessHandle.current().children()).isEmpty();
  }

  @Test
  void aProtocolThatCannotWorkGetsAReasonAndNoFigure() {
    CommandResult run = channel("--provider=null", "--sizes=9").expect(0);
    assertThat(latencies(run))
        .containsExactly("channel.eager.latency 9", "channel.staged.latency 9");
    assertThat(run.json().get("notes").toString()).contains("channel.ipc is not measured");
  }

  @Tag("slow")
  @Test
  void aDebuggerIsNotPassedOnToTheSecondProcess() throws IOException {
    ProcessBuilder bench =
        Jvm.running(
            Main.class, "bench", "--suite=channel", "--provider=null", "--sizes=9", "--time=1");
    String debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0";
    bench.environment().put("JAVA_TOOL_OPTIONS", "-Dkept=1 " + debugger + " -Dalso=2");
    assertThat(ProcessResult.outputOf(bench))
        .containsOnlyOnce("Listening for transport")
        .containsPattern("second process: .*-Dkept=1 +-Dalso=2");
  }

  @Test
  void aSecondProcessThatDiesIsReported() throws IOException {
    FaultyProvider.run(folder, Fault.CRASH_AS_PEER, (Object[]) CHANNEL)
        .expectRefusal("ended with status 3", "second process: The faulty provider");
  }

  @Test
  void wrongBytesOnAChannelFail() throws IOException {
    CommandResult run =
        FaultyProvider.run(
            folder, Fault.CORRUPT, "bench", "--suite=channel", "--sizes=9", "--time=1");
    assertThat(run.expect(1).err()).contains("channel.staged of 9 B failed");
  }

  @Test
  void neitherASlowStartNorAPauseMovesTheFigure() {
    AtomicLong clock = new AtomicLong();
    AtomicLong calls = new AtomicLong();
    Runnable action =
        () -> {
          long call = calls.incrementAndGet();
          clock.addAndGet(call == 1 || call == 700 ? 500_000 : 1_000);
        };
    assertThat(new Sampler(Duration.ofMillis(1), clock::get).secondsPerCall(action))
        .isCloseTo(1e-6, withinPercentage(0.001));
    assertThat(calls).hasValueGreaterThan(700);
  }
}
