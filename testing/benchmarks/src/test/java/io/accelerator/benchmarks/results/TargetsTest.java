package io.accelerator.benchmarks.results;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TargetsTest {
  private final List<String> lines = new ArrayList<>();

  private void given(String who, String work, Double... samples) {
    lines.add(new Figure(who, work, "ns", List.of(samples)).line());
  }

  private TargetResult row(String start) {
    return Targets.judge(Results.parse(lines)).stream()
        .filter(row -> row.work().startsWith(start))
        .findFirst()
        .orElseThrow();
  }

  @ParameterizedTest
  @CsvSource({"270, 1.35× time, met", "270.4, 1.35× time, MISSED", "100, 0.500× time, met"})
  void aLimitOnTimeIsJudgedBeforeRounding(double ours, String ratio, String verdict) {
    given("ours", "queryEvent", ours);
    given("c", "queryEvent", 200.0);
    assertThat(row("Event query").cells()).endsWith(ratio, "≤ 1.35×", verdict);
  }

  @ParameterizedTest
  @CsvSource({"400, 4.00× speed, met", "399, 3.99× speed, MISSED"})
  void aLimitOnSpeedDividesThePeersTime(double peer, String ratio, String verdict) {
    given("ours", "overlappingMove", 100.0);
    given("c", "overlappingMove", peer);
    assertThat(row("Overlapping move").cells()).endsWith(ratio, "≥ 4×", verdict);
  }

  @Test
  void passesArePooledAndShownWithTheirSpread() {
    given("ours", "queryEvent", 90.0, 5000.0, 100.0);
    given("ours", "queryEvent", 110.0, 80.0);
    given("c", "queryEvent", 1500.0);
    assertThat(row("Event query").cells()).contains("100 ns ±10%", "C 1.50 µs ±0%");
  }

  @Test
  void aRowShowsItsWorstKindBesideTheBestPeerAndNeedsAllOfThem() {
    given("ours", "local/pool/16777216", 100.0);
    given("ours", "local/vmm/16777216", 200.0);
    given("smcuda", "local/pool/16777216", 900.0);
    given("smcuda-no-ipc", "local/pool/16777216", 800.0);
    assertThat(row("Channel, 16 MiB, pool").verdict()).isEqualTo("not measured");
    given("ucx", "local/pool/16777216", 300.0);
    assertThat(row("Channel, 16 MiB, pool").cells())
        .contains("Channel, 16 MiB, pool or VMM (worst: vmm)", "UCX, pool, 300 ns ±0%", "MISSED");
  }

  @ParameterizedTest
  @CsvSource({
    "8, 7e3, 32e3, met",
    "8, 7e3, 32.1e3, MISSED",
    "268435456, 5e6, 5.15e6, met",
    "268435456, 5e6, 5.16e6, MISSED"
  })
  void aWaitMayTakeTheLargerOfTwoAllowances(long size, double plain, double join, String verdict) {
    for (long each : Sizes.WAITS) {
      given("ours", "synchronize/" + each, each == size ? plain : 1e4);
      given("ours", "join/" + each, each == size ? join : 1e4);
    }
    assertThat(row("`whenDone").cells())
        .contains("`whenDone().join()` (worst: " + Sizes.text(size) + ")", verdict);
  }

  @Test
  void flatnessComparesByteForByte() {
    given("ours", "pinnedUp/flat/" + Sizes.LARGE, 5e6);
    given("ours", "pinnedUp/flat/" + Sizes.HUGE, 55e6);
    assertThat(row("Pinned, 2.5 GiB").cells()).contains("48.8 GB/s ±0%", "1.10× time", "met");
  }

  @Test
  void scalingComparesEachSideWithItsOwnSingleThread() {
    given("ours", "queryEvent", 400.0);
    given("ours", "queryEvent/threads", 800.0);
    given("c", "queryEvent", 100.0);
    given("c", "queryEvent/threads", 100.0);
    assertThat(row("Event query on 8").cells())
        .contains("4.00× one thread", "C 8.00× one thread", "0.500× scaling", "MISSED");
  }

  @Test
  void aFractionOfAByteMissesATargetOfNone() {
    lines.add(new Figure("ours", "checkDevice/heap", "B", List.of(0.0032)).line());
    assertThat(row("Heap a call, `checkAddress`").cells()).contains("0.0032 B", "MISSED");
  }

  @Test
  void nothingIsMetWithoutFigures() {
    assertThat(Targets.judge(Results.parse(List.of("# a note", ""))))
        .extracting(TargetResult::verdict)
        .containsOnly("not measured");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"ours rows ns 1", "ours\trows\tns\tNaN", "ours\trows\tns\t1\t", "c\tx\tns\t-1"})
  void aBadLineIsRefusedByNumber(String line) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Results.parse(List.of("# a note", line)))
        .withMessageStartingWith("Line 2 ");
  }
}
