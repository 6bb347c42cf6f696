package io.accelerator.benchmarks.results;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes a run's figures into the manual: between the markers of its page, and as its chart. */
public final class PerformancePage {
  private static final String END = "<!-- end -->";

  private PerformancePage() {}

  public static void update(Results results, Path docs) throws IOException {
    Path page = docs.resolve("performance.md");
    String text = Files.readString(page);
    text = replace(text, "machine", machine(results));
    text = replace(text, "figures", ResultTable.figuresOnly(Targets.judge(results)).markdown());
    text = replace(text, "arrays", arrays(results).markdown());
    text = replace(text, "channel", channel(results).markdown());
    Files.writeString(page, text);
    Files.writeString(docs.resolve("performance.svg"), Chart.of(results));
  }

  private static String replace(String text, String section, String content) {
    String marker = "<!-- generated: " + section + " -->";
    int start = text.indexOf(marker);
    int end = text.indexOf(END, start);
    if (start < 0 || end < 0) {
      throw new IllegalArgumentException(
          "performance.md has no place for the %s. Put %s and %s around it."
              .formatted(section, marker, END));
    }
    return text.substring(0, start) + marker + "\n\n" + content + "\n" + text.substring(end);
  }

  private static String machine(Results results) {
    return results.notes().stream().map(note -> "    " + note + "\n").collect(Collectors.joining());
  }

  private static ResultTable arrays(Results results) {
    return new ResultTable(
        List.of(
            "`byte[]`", "To the device", "JCuda", "JCuda, not waiting", "From the device", "JCuda"),
        Sizes.ARRAYS.stream()
            .map(
                size ->
                    List.of(
                        Sizes.text(size),
                        time(results, "ours", CopyDirection.UP.array("byte", size)),
                        time(results, "jcuda", CopyDirection.UP.array("byte", size)),
                        time(results, "jcuda", "arrayUpNoWait/byte/" + size),
                        time(results, "ours", CopyDirection.DOWN.array("byte", size)),
                        time(results, "jcuda", CopyDirection.DOWN.array("byte", size))))
            .toList());
  }

  private static ResultTable channel(Results results) {
    List<String> headings = new ArrayList<>(List.of("Message", "Memory", "`BufferChannel`"));
    Stream.of(ChannelPeer.values()).forEach(peer -> headings.add(peer.label));
    List<List<String>> rows = new ArrayList<>();
    for (String layout : List.of("plain", "pool")) {
      for (long size : Sizes.MESSAGES) {
        String work = ChannelPeer.work(layout, size);
        List<String> row =
            new ArrayList<>(List.of(Sizes.text(size), layout, time(results, "ours", work)));
        Stream.of(ChannelPeer.values()).forEach(peer -> row.add(time(results, peer.who, work)));
        rows.add(row);
      }
    }
    return new ResultTable(headings, rows);
  }

  private static String time(Results results, String who, String work) {
    return results.find(who, work).map(Figure::timeText).orElse(TargetResult.NOT_MEASURED);
  }
}
