package io.accelerator.benchmarks.results;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleFunction;

/** Compares the figures of a run, and collects a row for each comparison. */
final class TargetTable {
  record Pair(String name, FigureRef ours, FigureRef peer) {}

  private record Judged(double timeRatio, TargetResult row) {}

  private final Results results;
  private final List<TargetResult> rows = new ArrayList<>();

  TargetTable(Results results) {
    this.results = results;
  }

  List<TargetResult> rows() {
    return List.copyOf(rows);
  }

  void add(TargetResult row) {
    rows.add(row);
  }

  Optional<Figure> find(FigureRef ref) {
    return results.find(ref.who(), ref.work());
  }

  /** Returns the fastest peer, or one that was not measured, since it might have been. */
  FigureRef best(List<FigureRef> peers) {
    return peers.stream()
        .min(Comparator.comparingDouble(peer -> find(peer).map(peer::cost).orElse(-1.0)))
        .orElseThrow();
  }

  void compare(String name, FigureRef ours, FigureRef peer, RatioLimit limit) {
    add(
        judge(name, ours, peer, limit)
            .map(Judged::row)
            .orElse(TargetResult.unmeasured(name, limit.text())));
  }

  /** Shows the pair in which we do worst. A target over many needs all of them measured. */
  void worst(String name, List<Pair> pairs, RatioLimit limit) {
    List<Judged> judged =
        pairs.stream()
            .flatMap(
                pair ->
                    judge(name + " (worst: " + pair.name + ")", pair.ours, pair.peer, limit)
                        .stream())
            .toList();
    add(
        judged.size() < pairs.size()
            ? TargetResult.unmeasured(name, limit.text())
            : judged.stream().max(Comparator.comparingDouble(Judged::timeRatio)).orElseThrow().row);
  }

  /** Holds one of our figures to a limit of its own, with no peer. */
  void atMost(String name, String work, double limit, DoubleFunction<String> format) {
    String target = (limit > 0 ? "≤ " : "") + format.apply(limit);
    add(
        find(FigureRef.ours(work))
            .map(Figure::median)
            .map(
                found ->
                    new TargetResult(
                        name,
                        format.apply(found),
                        "",
                        "",
                        target,
                        TargetResult.verdict(found <= limit)))
            .orElse(TargetResult.unmeasured(name, target)));
  }

  private Optional<Judged> judge(String name, FigureRef ours, FigureRef peer, RatioLimit limit) {
    Optional<Figure> mine = find(ours);
    Optional<Figure> theirs = find(peer);
    if (mine.isEmpty() || theirs.isEmpty()) {
      return Optional.empty();
    }
    double ratio = ours.cost(mine.get()) / peer.cost(theirs.get());
    TargetResult row =
        new TargetResult(
            name,
            ours.text(mine.get()),
            peer.text(theirs.get()),
            limit.ratioText(ratio),
            limit.text(),
            limit.verdict(ratio));
    return Optional.of(new Judged(ratio, row));
  }
}
