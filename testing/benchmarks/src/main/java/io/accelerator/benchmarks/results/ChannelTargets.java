package io.accelerator.benchmarks.results;

import static io.accelerator.benchmarks.results.FigureRef.ours;
import static io.accelerator.benchmarks.results.RatioLimit.speedAtLeast;
import static io.accelerator.benchmarks.results.RatioLimit.speedToward;
import static io.accelerator.benchmarks.results.RatioLimit.timeAtMost;
import static io.accelerator.benchmarks.results.Sizes.KIB;
import static io.accelerator.benchmarks.results.Sizes.LARGE;
import static io.accelerator.benchmarks.results.Sizes.MIB;

import io.accelerator.benchmarks.results.TargetTable.Pair;
import java.util.List;
import java.util.stream.Stream;

/** The targets for messages between two processes, each beside the fastest peer for its row. */
final class ChannelTargets {
  private final TargetTable table;

  ChannelTargets(TargetTable table) {
    this.table = table;
  }

  void judge() {
    oneLayout("Channel, 8 B", 8, "plain", speedAtLeast(8));
    FigureRef anyKind = best(64 * KIB, "plain", "pool");
    List<Pair> small = pairs(64 * KIB, anyKind, "plain", "pool", "vmm");
    table.worst("Channel, 64 KiB, any kind", small, timeAtMost(1.15));
    table.worst("Channel, 64 KiB, any kind", small, speedToward(1));
    oneLayout("Channel, 1 MiB, plain", MIB, "plain", speedAtLeast(2.5));
    poolOrVmm(MIB, timeAtMost(1.1));
    poolOrVmm(16 * MIB, speedAtLeast(2));
    poolOrVmm(LARGE, speedAtLeast(1.5));
    oneLayout("Channel, 16 MiB, plain", 16 * MIB, "plain", timeAtMost(1.05));
    oneLayout("Channel, 256 MiB, plain", LARGE, "plain", timeAtMost(1.05));
    oneLayout("Channel, 4,096 blocks of 4 KiB", Sizes.BLOCKS, "blocks", speedAtLeast(75));
    overTcp();
  }

  private void oneLayout(String name, long size, String layout, RatioLimit limit) {
    table.compare(name, ours(ChannelPeer.work(layout, size)), best(size, layout), limit);
  }

  private void poolOrVmm(long size, RatioLimit limit) {
    table.worst(
        "Channel, " + Sizes.text(size) + ", pool or VMM",
        pairs(size, best(size, "pool"), "pool", "vmm"),
        limit);
  }

  private FigureRef best(long size, String... layouts) {
    return table.best(ChannelPeer.all(size, layouts));
  }

  private static List<Pair> pairs(long size, FigureRef peer, String... layouts) {
    return Stream.of(layouts)
        .map(layout -> new Pair(layout, ours(ChannelPeer.work(layout, size)), peer))
        .toList();
  }

  private void overTcp() {
    FigureRef one = ours("tcp1/plain/" + LARGE).moving(LARGE);
    FigureRef four = ours("tcp4/plain/" + LARGE).moving(LARGE);
    FigureRef tcp = new FigureRef("tcp", one.work(), "`tcp`", LARGE);
    FigureRef links = new FigureRef("tcp", four.work(), "`btl_tcp_links 4`", LARGE);
    table.compare("Channel over TCP, 256 MiB, one connection", one, tcp, speedAtLeast(1));
    table.compare(
        "Channel over TCP, 256 MiB, four connections",
        four,
        table.best(List.of(tcp, links)),
        speedAtLeast(2));
  }
}
