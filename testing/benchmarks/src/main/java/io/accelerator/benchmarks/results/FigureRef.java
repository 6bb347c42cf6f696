package io.accelerator.benchmarks.results;

/**
 * Identifies the figure on one side of a comparison.
 *
 * @param label what the table calls it
 * @param bytes what it moves, if it is shown as a rate and compared byte for byte; else 0
 */
record FigureRef(String who, String work, String label, long bytes) {
  static FigureRef ours(String work) {
    return new FigureRef("ours", work, "", 0);
  }

  static FigureRef c(String work) {
    return new FigureRef("c", work, "C", 0);
  }

  FigureRef moving(long bytes) {
    return new FigureRef(who, work, label, bytes);
  }

  FigureRef labelled(String label) {
    return new FigureRef(who, work, label, bytes);
  }

  double cost(Figure figure) {
    return figure.median() / Math.max(1, bytes);
  }

  String text(Figure figure) {
    return (label + " " + (bytes > 0 ? figure.rateText(bytes) : figure.timeText())).strip();
  }
}
