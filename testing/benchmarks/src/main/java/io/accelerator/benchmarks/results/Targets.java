package io.accelerator.benchmarks.results;

import static io.accelerator.benchmarks.results.FigureRef.c;
import static io.accelerator.benchmarks.results.FigureRef.ours;
import static io.accelerator.benchmarks.results.RatioLimit.speedAtLeast;
import static io.accelerator.benchmarks.results.RatioLimit.speedToward;
import static io.accelerator.benchmarks.results.RatioLimit.timeAtMost;
import static io.accelerator.benchmarks.results.Sizes.HUGE;
import static io.accelerator.benchmarks.results.Sizes.LARGE;
import static io.accelerator.benchmarks.results.Sizes.MIB;

import io.accelerator.benchmarks.results.TargetTable.Pair;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The project's targets, each a ratio within one run. */
public final class Targets {
  /** The limit on how much slower a call, or a byte, may get at a far larger scale. */
  private static final RatioLimit FLAT = timeAtMost(1.25);

  private static final List<String> ELEMENTS = List.of("byte", "float");

  private final TargetTable table;

  private Targets(TargetTable table) {
    this.table = table;
  }

  public static List<TargetResult> judge(Results results) {
    TargetTable table = new TargetTable(results);
    Targets targets = new Targets(table);
    targets.calls();
    targets.copies();
    targets.blocks();
    targets.files();
    targets.arrays();
    new ChannelTargets(table).judge();
    new WaitTargets(table).judge();
    targets.flatness();
    targets.memory();
    return table.rows();
  }

  private void calls() {
    String device = "`checkAddress`, device pointer";
    FigureRef checkAddr = openMpi("checkDevice", "Open MPI");
    besideC(device, "checkDevice", timeAtMost(2));
    table.compare(device, ours("checkDevice"), checkAddr, speedAtLeast(20));
    table.compare(
        device + ", JDK 17",
        new FigureRef("ours17", "checkDevice", "", 0),
        checkAddr,
        speedAtLeast(7));
    besideC("`checkAddress`, host pointer", "checkHost", timeAtMost(1.4));
    table.compare(
        "`checkAddress`, host pointer",
        ours("checkHost"),
        openMpi("checkHost", "Open MPI"),
        RatioLimit.REPORTED);
    // A query also sets the thread's capture mode and restores it, which the C call does not.
    besideC("Event query", "queryEvent", timeAtMost(1.35));
    besideC("Event record", "recordEvent", timeAtMost(1.25));
    besideC("Stream-ordered allocate and close, 1 MiB", "allocateInOrder", timeAtMost(2));
    FigureRef inOrder = c("allocateInOrder").labelled("C, stream-ordered,");
    table.compare("Pool allocate and close, 1 MiB", ours("allocatePooled"), inOrder, timeAtMost(1));
    table.compare("The same, pinned", ours("allocatePooledPinned"), inOrder, timeAtMost(1));
    scaling("`checkAddress` on 8 threads", "checkDevice");
    scaling("Event query on 8 threads", "queryEvent");
  }

  private void copies() {
    for (CopyDirection direction : CopyDirection.values()) {
      besideC("8 B blocking copy " + direction.description, direction.pinned(8), timeAtMost(1.15));
    }
    for (CopyDirection direction : CopyDirection.values()) {
      String work = direction.pinned(LARGE);
      table.compare(
          "Pinned, 256 MiB " + direction.description,
          ours(work).moving(LARGE),
          c(work).moving(LARGE),
          speedAtLeast(0.97));
    }
    table.compare(
        "Overlapping move, 1 MiB",
        ours("overlappingMove"),
        c("overlappingMove").labelled("C, new scratch,"),
        speedAtLeast(4));
    table.compare(
        "Overlapping move, 1 MiB",
        ours("overlappingMove"),
        c("overlappingMove/mapped").labelled("C, new scratch in a mapped block,"),
        RatioLimit.REPORTED);
    table.compare(
        "1,000 rows of 4 KiB",
        ours("rows"),
        c("rows").labelled("C, a call a row,"),
        speedAtLeast(20));
  }

  private void blocks() {
    for (CopyDirection direction : CopyDirection.values()) {
      String name = "4,096 blocks of 4 KiB " + direction.description;
      FigureRef blocks = ours("blocks" + direction.key);
      FigureRef whole = ours("contiguous" + direction.key).labelled("One contiguous copy,");
      table.compare(name, blocks, whole, timeAtMost(1.5));
      table.compare(name, blocks, batch(blocks.work()), RatioLimit.REPORTED);
    }
    table.compare(
        "4,096 blocks of 4 KiB within the device",
        ours("blocksWithin"),
        batch("blocksWithin"),
        speedAtLeast(150));
  }

  private static FigureRef batch(String work) {
    return c(work).labelled("`cuMemcpyBatchAsync`");
  }

  private void files() {
    String name = "A cached file of 4 GiB to the device";
    FigureRef ours = ours("fileUp").moving(Sizes.FILE);
    List<FigureRef> inC =
        Stream.of(8, 12, 16)
            .map(n -> c("fileUp/" + n).labelled("C, " + n + " threads,").moving(Sizes.FILE))
            .toList();
    table.compare(
        name,
        ours,
        new FigureRef("safetensors", "fileUp", "safetensors", Sizes.FILE),
        speedAtLeast(4));
    table.compare(name, ours, table.best(inC), speedAtLeast(0.85));
  }

  private void arrays() {
    for (CopyDirection direction : CopyDirection.values()) {
      for (String element : ELEMENTS) {
        String name = "`%s[]`, 256 MiB %s".formatted(element, direction.description);
        String work = direction.array(element, LARGE);
        FigureRef ours = ours(work).moving(LARGE);
        table.compare(
            name,
            ours,
            jcuda(work).moving(LARGE),
            speedAtLeast(direction == CopyDirection.UP ? 3 : 2));
        table.compare(
            name,
            ours,
            c(direction.pinned(LARGE)).labelled("C, pinned,").moving(LARGE),
            speedToward(0.8));
      }
    }
    for (CopyDirection direction : CopyDirection.values()) {
      table.worst(
          "Arrays of every size " + direction.description,
          arrayPairs(Sizes.ARRAYS, direction, direction.key, "JCuda"),
          speedAtLeast(0.9));
    }
    String up = CopyDirection.UP.description;
    String notWaiting = "JCuda, not waiting,";
    List<Long> from64KiB = Sizes.ARRAYS.stream().filter(size -> size >= 64 * Sizes.KIB).toList();
    table.worst(
        "Arrays from 64 KiB " + up,
        arrayPairs(from64KiB, CopyDirection.UP, "UpNoWait", notWaiting),
        speedAtLeast(0.9));
    table.worst(
        "Arrays of every size " + up,
        arrayPairs(Sizes.ARRAYS, CopyDirection.UP, "UpNoWait", notWaiting),
        RatioLimit.REPORTED);
  }

  private static List<Pair> arrayPairs(
      List<Long> sizes, CopyDirection direction, String peersKey, String peer) {
    List<Pair> pairs = new ArrayList<>();
    for (String element : ELEMENTS) {
      for (long size : sizes) {
        String work = direction.array(element, size);
        String name = "`%s[]`, %s".formatted(element, Sizes.text(size));
        pairs.add(
            new Pair(
                name, ours(work), jcuda(work.replace(direction.key, peersKey)).labelled(peer)));
      }
    }
    return pairs;
  }

  private void flatness() {
    withManyBuffers("`checkAddress`", ours("checkAny"), FLAT);
    withManyBuffers("The C call behind it", c("checkAny").labelled(""), RatioLimit.REPORTED);
    withManyBuffers("Stream-ordered allocate and close", ours("allocateInOrder"), FLAT);
    withManyBuffers("Pool allocate and close", ours("allocatePooled"), FLAT);
    withManyBuffers("The same, pinned", ours("allocatePooledPinned"), FLAT);
    withManyBuffers("Queued copy", ours("queueCopy"), FLAT);
    huge("Pinned, 2.5 GiB " + CopyDirection.UP.description, "pinnedUp/flat/");
    for (CopyDirection direction : CopyDirection.values()) {
      huge("`float[]`, 2.5 GiB " + direction.description, "array" + direction.key + "/flat/float/");
    }
  }

  private void withManyBuffers(String name, FigureRef ref, RatioLimit limit) {
    table.compare(
        name + ", 100,000 live buffers",
        new FigureRef(ref.who(), ref.work() + "/100000", ref.label(), 0),
        new FigureRef(ref.who(), ref.work() + "/1000", "With 1,000,", 0),
        limit);
  }

  private void huge(String name, String work) {
    table.compare(
        name,
        ours(work + HUGE).moving(HUGE),
        ours(work + LARGE).moving(LARGE).labelled("256 MiB,"),
        FLAT);
  }

  private void memory() {
    bytes("Heap a call, `checkAddress`", "checkDevice/heap", 0);
    bytes("Heap a call, queued copy", "queueCopy/heap", 0);
    bytes("Heap a call, event record", "recordEvent/heap", 0);
    bytes("Heap a call, event query", "queryEvent/heap", 0);
    bytes("Pinned memory before the first array copy", "pinnedBeforeCopy", 0);
    bytes("Pinned memory kept after 32 threads copied", "pinnedKept", 64 * MIB);
  }

  private void bytes(String name, String work, long limit) {
    table.atMost(name, work, (double) limit, Sizes::text);
  }

  /** Compares speed-ups: each side's throughput on 8 threads, over its own on one. */
  private void scaling(String name, String work) {
    RatioLimit limit = speedAtLeast(0.9);
    Optional<Double> ours = gainOnThreads(FigureRef::ours, work);
    Optional<Double> c = gainOnThreads(FigureRef::c, work);
    if (ours.isEmpty() || c.isEmpty()) {
      table.add(TargetResult.unmeasured(name, limit.text()));
      return;
    }
    double ratio = c.get() / ours.get();
    table.add(
        new TargetResult(
            name,
            Numbers.digits(ours.get()) + "× one thread",
            "C " + Numbers.digits(c.get()) + "× one thread",
            Numbers.digits(1 / ratio) + "× scaling",
            limit.text(),
            limit.verdict(ratio)));
  }

  private Optional<Double> gainOnThreads(Function<String, FigureRef> side, String work) {
    Optional<Figure> onEight = table.find(side.apply(work + "/threads"));
    return table
        .find(side.apply(work))
        .flatMap(one -> onEight.map(all -> 8 * one.median() / all.median()));
  }

  private void besideC(String name, String work, RatioLimit limit) {
    table.compare(name, ours(work), c(work), limit);
  }

  private static FigureRef jcuda(String work) {
    return new FigureRef("jcuda", work, "JCuda", 0);
  }

  private static FigureRef openMpi(String work, String label) {
    return new FigureRef("openmpi", work, label, 0);
  }
}
