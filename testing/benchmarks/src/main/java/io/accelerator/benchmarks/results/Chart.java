package io.accelerator.benchmarks.results;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.LongFunction;
import java.util.stream.Collectors;

/** Draws rates by size as SVG: a line through the medians, and bars over all samples. */
final class Chart {
  private static final int PANEL = 320;
  private static final int HEIGHT = 300;
  private static final int LEFT = 46;
  private static final int RIGHT = PANEL - 30;
  private static final int TOP = 62;
  private static final int BOTTOM = HEIGHT - 30;
  private static final List<Long> TICKS =
      List.of(8L, Sizes.KIB, 64 * Sizes.KIB, 4 * Sizes.MIB, Sizes.LARGE);
  private static final String OURS = "#0b6bcb";
  private static final String PEER = "#c2570c";

  private record Point(long size, double low, double median, double high) {}

  private record Series(String name, String colour, List<Point> points) {}

  private final StringBuilder svg = new StringBuilder();
  private final Results results;

  private Chart(Results results) {
    this.results = results;
  }

  static String of(Results results) {
    return new Chart(results).draw();
  }

  private String draw() {
    svg.append(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %s %s' font-family='sans-serif' font-size='11' fill='#333'>\n"
            .formatted(3 * PANEL, HEIGHT));
    svg.append("<rect width='100%' height='100%' fill='white'/>\n");
    for (CopyDirection direction : CopyDirection.values()) {
      LongFunction<String> work = size -> direction.array("byte", size);
      panel(
          direction == CopyDirection.UP ? 0 : 1,
          "byte[] " + direction.description + ", GB/s",
          new Series("accelerator", OURS, points("ours", work, Sizes.ARRAYS)),
          new Series("JCuda", PEER, points("jcuda", work, Sizes.ARRAYS)));
    }
    LongFunction<String> work = size -> ChannelPeer.work("pool", size);
    panel(
        2,
        "Channel, pool memory, GB/s",
        new Series("accelerator", OURS, points("ours", work, Sizes.MESSAGES)),
        new Series("UCX", PEER, points(ChannelPeer.UCX.who, work, Sizes.MESSAGES)));
    return svg.append("</svg>\n").toString();
  }

  private List<Point> points(String who, LongFunction<String> work, List<Long> sizes) {
    List<Point> points = new ArrayList<>();
    for (long size : sizes) {
      results.find(who, work.apply(size)).ifPresent(figure -> points.add(point(size, figure)));
    }
    return points;
  }

  private static Point point(long size, Figure nanos) {
    return new Point(
        size, size / nanos.quantile(1), size / nanos.median(), size / nanos.quantile(0));
  }

  private void panel(int index, String title, Series ours, Series peer) {
    double step = gridStep(Math.max(highest(ours), highest(peer)));
    svg.append("<g transform='translate(%s)'>\n".formatted(index * PANEL));
    text(LEFT - 30, 22, "font-weight='bold' font-size='12'", title);
    for (int line = 0; line <= 5; line++) {
      double y = y(line, 5);
      svg.append("<path d='M%s H%s' stroke='#ddd'/>\n".formatted(at(LEFT, y), RIGHT));
      text(LEFT - 6, y + 4, "text-anchor='end'", Long.toString(Math.round(line * step)));
    }
    TICKS.forEach(size -> text(x(size), BOTTOM + 16, "text-anchor='middle'", Sizes.text(size)));
    series(peer, LEFT + 100, 5 * step);
    series(ours, LEFT, 5 * step);
    svg.append("</g>\n");
  }

  private static double highest(Series series) {
    return series.points.stream().mapToDouble(Point::high).max().orElse(0);
  }

  /** Returns a round number of which five reach the highest value. */
  private static double gridStep(double highest) {
    double least = Math.max(1, highest / 5);
    double power = Math.pow(10, Math.floor(Math.log10(least)));
    return Math.ceil(least / power) * power;
  }

  private void series(Series series, int legendAt, double ceiling) {
    svg.append("<g fill='%1$s' stroke='%1$s'>\n".formatted(series.colour));
    text(legendAt, 42, "stroke='none'", "● " + series.name);
    svg.append(
        series.points.stream()
            .map(point -> at(x(point.size), y(point.median, ceiling)))
            .collect(
                Collectors.joining(
                    " ", "<polyline fill='none' stroke-width='2' points='", "'/>\n")));
    for (Point point : series.points) {
      double x = x(point.size);
      svg.append(
          "<path d='M%s L%s'/><circle r='2.5' transform='translate(%s)'/>\n"
              .formatted(
                  at(x, y(point.low, ceiling)),
                  at(x, y(point.high, ceiling)),
                  at(x, y(point.median, ceiling))));
    }
    svg.append("</g>\n");
  }

  private void text(double x, double y, String attributes, String words) {
    svg.append(
        "<text transform='translate(%s)' %s>%s</text>\n".formatted(at(x, y), attributes, words));
  }

  private static double x(long size) {
    return LEFT + (RIGHT - LEFT) * Math.log(size / 8.0) / Math.log(Sizes.LARGE / 8.0);
  }

  private static double y(double value, double ceiling) {
    return BOTTOM - (BOTTOM - TOP) * value / ceiling;
  }

  private static String at(double x, double y) {
    return String.format(Locale.ROOT, "%.1f,%.1f", x, y);
  }
}
