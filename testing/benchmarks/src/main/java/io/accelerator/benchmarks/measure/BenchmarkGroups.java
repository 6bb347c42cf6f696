package io.accelerator.benchmarks.measure;

import static io.accelerator.benchmarks.results.Sizes.ARRAYS;
import static io.accelerator.benchmarks.results.Sizes.HUGE;
import static io.accelerator.benchmarks.results.Sizes.LARGE;
import static io.accelerator.benchmarks.results.Sizes.MESSAGES;
import static io.accelerator.benchmarks.results.Sizes.MIB;

import io.accelerator.benchmarks.measure.ChannelLatency.Message;
import io.accelerator.benchmarks.measure.ChannelLatency.Transport;
import io.accelerator.benchmarks.results.Figure;
import io.accelerator.benchmarks.results.Results;
import io.accelerator.benchmarks.results.Sizes;
import io.accelerator.cli.bench.MessageMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import jcuda.JCudaVersion;
import org.openjdk.jmh.runner.RunnerException;

/** The groups of measurements, each of which gives lines of a results file. */
public final class BenchmarkGroups {
  private final String who;
  private final Consumer<String> lines;

  /** Labels the library's figures with {@code who}, so that runs on two JDKs can share a file. */
  public BenchmarkGroups(String who, Consumer<String> lines) {
    this.who = who;
    this.lines = lines;
  }

  public void run(String group) throws IOException, RunnerException {
    switch (group) {
      case "describe" -> describe();
      case "calls" -> calls();
      case "copies" -> copies();
      case "arrays" -> arrays();
      case "blocks" -> ours(new JmhRun(ScatteredCopies.class, ".*").longWarmUp());
      case "files" -> files();
      case "waits" -> waits();
      case "channel" -> channel();
      case "tcp" -> tcp();
      case "huge" -> huge();
      case "live" -> live();
      case "memory" -> memory();
      default -> throw new IllegalArgumentException("There is no group '" + group + "'.");
    }
  }

  private void describe() {
    note(
        "Java (%s): %s %s, provider %s, %s"
            .formatted(
                who,
                System.getProperty("java.vm.name"),
                Runtime.version(),
                SharedAccelerator.ACCELERATOR.name(),
                SharedAccelerator.DEVICE.name()));
  }

  private void calls() throws RunnerException {
    ours(new JmhRun(ShortCalls.class, "check.*|.*Event|allocate.*").longWarmUp());
    ours(new JmhRun(ShortCalls.class, "checkDevice|queryEvent").threads(8));
  }

  private void copies() throws RunnerException {
    ours(new JmhRun(PinnedCopies.class, ".*").with("size", 8).longWarmUp());
    ours(new JmhRun(PinnedCopies.class, ".*").with("size", LARGE));
    ours(new JmhRun(ShapedCopies.class, ".*").longWarmUp());
  }

  /** Alternates with JCuda at each size, so that a drift in the machine's speed affects both. */
  private void arrays() throws RunnerException {
    boolean withJCuda = loadJCuda();
    for (String element : List.of("byte", "float")) {
      for (long size : ARRAYS) {
        ours(arrays(ArrayCopies.class, element, size));
        if (withJCuda) {
          print(arrays(JCudaCopies.class, element, size).run("jcuda"));
        }
      }
    }
  }

  private static JmhRun arrays(Class<?> benchmarks, String element, long size) {
    JmhRun jmh = new JmhRun(benchmarks, ".*").with("element", element).with("size", size);
    return size == ARRAYS.get(0) ? jmh.longWarmUp() : jmh;
  }

  private boolean loadJCuda() {
    if (!SharedAccelerator.ACCELERATOR.name().equals("cuda")) {
      note("JCuda is missing: it needs the cuda provider's GPU.");
      return false;
    }
    try {
      JCudaCopies.load();
      note("JCuda: " + JCudaVersion.get());
      return true;
    } catch (LinkageError e) {
      note("JCuda is missing: " + e);
      return false;
    }
  }

  /** Measures both sizes itself, so that the group can run alone. */
  private void huge() throws RunnerException {
    for (long size : List.of(LARGE, HUGE)) {
      ours(new JmhRun(PinnedCopies.class, "pinnedUp").labelled("flat").with("size", size));
      ours(
          new JmhRun(ArrayCopies.class, ".*")
              .labelled("flat")
              .with("element", "float")
              .with("size", size));
    }
  }

  /** Alternates the two counts, so that a drift in the machine's speed is not taken for growth. */
  private void live() throws RunnerException {
    String methods = "checkAny|allocate.*|queueCopy";
    ours(new JmhRun(ManyLiveBuffers.class, methods).with("count", 1_000).longWarmUp());
    for (int count : List.of(100_000, 1_000, 100_000, 1_000)) {
      ours(new JmhRun(ManyLiveBuffers.class, methods).with("count", count));
    }
  }

  private void files() throws IOException {
    String path = System.getProperty("benchmarks.file");
    Verify.require(path != null, "Name a new file for this group in -Dbenchmarks.file.");
    print(List.of(FileUpload.measure(who, Path.of(path), Sizes.FILE)));
  }

  private void waits() {
    if (!WaitLatency.hasVirtualThreads()) {
      note("Virtual threads are missing: they need JDK 21.");
    }
    print(WaitLatency.measure(who, Sizes.WAITS));
  }

  private void channel() throws IOException {
    List<Message> messages = new ArrayList<>();
    for (MessageMemory layout : MessageMemory.values()) {
      List<Long> sizes = layout == MessageMemory.BLOCKS ? List.of(Sizes.BLOCKS) : MESSAGES;
      sizes.forEach(size -> messages.add(new Message(layout, size)));
    }
    print(ChannelLatency.measure(who, Transport.LOCAL, messages));
  }

  private void tcp() throws IOException {
    for (Transport transport : List.of(Transport.TCP1, Transport.TCP4)) {
      print(
          ChannelLatency.measure(who, transport, List.of(new Message(MessageMemory.PLAIN, LARGE))));
    }
  }

  private void memory() {
    print(MemoryFootprint.heapPerCall(who));
    print(MemoryFootprint.pinnedMemory(who, 16 * MIB));
  }

  private void ours(JmhRun jmh) throws RunnerException {
    print(jmh.run(who));
  }

  private void print(List<Figure> figures) {
    figures.forEach(figure -> lines.accept(figure.line()));
  }

  private void note(String text) {
    lines.accept(Results.noteLine(text));
  }
}
