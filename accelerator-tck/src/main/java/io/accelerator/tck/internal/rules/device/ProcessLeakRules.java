package io.accelerator.tck.internal.rules.device;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.HOST;
import static io.accelerator.tck.internal.harness.Expect.expect;
import static io.accelerator.tck.internal.harness.Need.A_DEVICE;
import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.EventOption;
import io.accelerator.tck.internal.harness.BlockCopies;
import io.accelerator.tck.internal.harness.MemorySource;
import io.accelerator.tck.internal.harness.MemorySource.Origin;
import io.accelerator.tck.internal.harness.Need;
import io.accelerator.tck.internal.harness.PreparedCopy;
import io.accelerator.tck.internal.harness.ProcessUsage;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.StreamSource;
import io.accelerator.tck.internal.harness.TestRegion;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Leaks that the operating system sees, whatever the provider and its driver count. The JVM and a
 * driver's caches grow too, so only growth in most rounds is a leak.
 */
public final class ProcessLeakRules {
  private static final Need LINUX =
      Need.withoutRefusal(
          "Linux's /proc",
          on -> ProcessUsage.residentBytes().isPresent() && ProcessUsage.openFiles().isPresent());

  private static final int SIZE = 4 << 20;
  private static final int GROWING_ROUNDS = 32;

  /**
   * A leak can look level for many rounds: while it takes the 64 MiB that glibc's malloc may keep
   * resident in an arena, and when the Java heap shrinks by as much as a round leaks.
   */
  private static final int LEVEL_ROUNDS_OF_MEMORY = 20;

  private ProcessLeakRules() {}

  public static List<Rule> all() {
    return List.of(
        rule(
                "LEAK-4",
                "Released memory of every kind takes none of the host's memory.",
                needs(A_DEVICE, LINUX),
                ProcessLeakRules::hostMemory)
            .since("0.2"),
        rule(
                "LEAK-5",
                "A backend that was used in every way, and closed, leaves no file open.",
                needs(A_DEVICE, LINUX),
                ProcessLeakRules::openFiles)
            .since("0.2"));
  }

  private static void hostMemory(RuleContext on) {
    TestRegion bytes = on.write(on.allocate(HOST, SIZE), 1);
    for (MemorySource source : MemorySource.copyable(on)) {
      boolean own = source.origin() == Origin.OWN && source.info() != AddressInfo.HOST;
      if (own || source.origin() == Origin.STREAM_ORDERED) {
        expectNoGrowth(
            "bytes of the host's memory after " + SIZE + " bytes of " + source + " are released",
            SIZE / 2,
            LEVEL_ROUNDS_OF_MEMORY,
            () ->
                on.inCase(source.name(), each -> each.copyNow(bytes, source.allocate(each, SIZE))),
            () -> ProcessUsage.residentBytes().orElseThrow(),
            // A provider may keep its memory in objects, which only the collector frees.
            System::gc);
      }
    }
  }

  private static void openFiles(RuleContext on) {
    expectNoGrowth(
        "open files after a backend is closed",
        1,
        on.triesEveryCase() ? 3 : 1,
        () -> on.withAnotherBackend(ProcessLeakRules::useEverything),
        () -> ProcessUsage.openFiles().orElseThrow(),
        () -> {});
  }

  private static void useEverything(RuleContext on) {
    BlockCopies.warmUp(on);
    MemorySource.all(on).forEach(source -> source.allocate(on, RuleContext.SIZE));
    PreparedCopy work = PreparedCopy.onDevice(on);
    StreamSource.all(on).forEach(source -> work.complete(source.open(on).stream()));
    for (List<EventOption> options : on.eventOptions()) {
      long event = on.newEvent(options.toArray(EventOption[]::new));
      on.record(event, on.newStream());
      if (options.contains(EventOption.INTERPROCESS)) {
        on.ipcEvents().getIpcEventHandle(event);
        on.ownEvent(on.ipcEvents().openIpcEventHandle(on.exporter().exportEvent().token()));
      }
    }
    on.device().ipcMemory().ifPresent(facet -> on.export(on.allocate(DEVICE)));
  }

  /**
   * Repeats a round until the usage has stayed level often enough, and fails if it grows too often
   * before that. A fall counts as neither, since the collector may have tidied up after a leak.
   *
   * @param step the least change that counts as growth
   * @param reclaim runs before a change is believed
   */
  private static void expectNoGrowth(
      String what,
      long step,
      int levelRounds,
      Runnable round,
      LongSupplier usage,
      Runnable reclaim) {
    long first = usage.getAsLong();
    long latest = first;
    int grown = 0;
    int level = 0;
    for (int rounds = 1; level < levelRounds; rounds++) {
      long before = latest;
      round.run();
      latest = usage.getAsLong();
      if (latest - before >= step) {
        reclaim.run();
        latest = usage.getAsLong();
      }
      grown += latest - before >= step ? 1 : 0;
      level += Math.abs(latest - before) < step ? 1 : 0;
      expect(
          grown < GROWING_ROUNDS,
          "no more " + what,
          "growth in %s of %s rounds, from %s at first to %s"
              .formatted(grown, rounds, first, latest));
    }
  }
}
