package io.accelerator.benchmarks.results;

import java.util.List;
import java.util.stream.Stream;

/** The set-ups of Open MPI that {@code testing/benchmarks/run} times on one machine. */
enum ChannelPeer {
  SMCUDA("smcuda", "`smcuda`"),
  SMCUDA_WITHOUT_IPC("smcuda-no-ipc", "`smcuda` without IPC"),
  UCX("ucx", "UCX");

  final String who;
  final String label;

  ChannelPeer(String who, String label) {
    this.who = who;
    this.label = label;
  }

  /** Returns the name of a figure, ours or a peer's, for one way of a message. */
  static String work(String layout, long size) {
    return "local/" + layout + "/" + size;
  }

  /** Returns the figure of each peer for each layout. */
  static List<FigureRef> all(long size, String... layouts) {
    return Stream.of(values())
        .flatMap(peer -> Stream.of(layouts).map(layout -> peer.figure(layout, size)))
        .toList();
  }

  FigureRef figure(String layout, long size) {
    return new FigureRef(who, work(layout, size), label + ", " + layout + ",", 0);
  }
}
