package io.accelerator.tck.internal.rules.device;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.HOST;
import static io.accelerator.tck.internal.harness.Need.PROBES;
import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;

import io.accelerator.model.EventOption;
import io.accelerator.spi.Probes.Resource;
import io.accelerator.tck.internal.harness.BlockCopies;
import io.accelerator.tck.internal.harness.Declined;
import io.accelerator.tck.internal.harness.HeldStream;
import io.accelerator.tck.internal.harness.MemorySource;
import io.accelerator.tck.internal.harness.MemorySource.Origin;
import io.accelerator.tck.internal.harness.PreparedCopy;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.Shape;
import io.accelerator.tck.internal.harness.StreamSource;
import io.accelerator.tck.internal.harness.TestRegion;
import io.accelerator.tck.internal.harness.Violation;
import io.accelerator.tck.internal.harness.Work;
import io.accelerator.tck.internal.harness.WorkChecker;
import io.accelerator.tck.internal.rules.memory.ErrorRules;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Objects that stay in the driver after everything was released. A provider may keep a bounded pool
 * of them, so only a count that never stops growing is a leak.
 */
public final class LeakRules {
  private static final int ROUNDS_IN_BATCH = 3;
  private static final int MAX_BATCHES = 100;
  private static final long LARGE = 1 << 26;

  private LeakRules() {}

  public static List<Rule> all() {
    return List.of(
        leakRule(
            "LEAK-1",
            "Streams of every kind, and the work on them, leave nothing in the driver.",
            LeakRules::streams),
        leakRule(
            "LEAK-2",
            "Events of every kind leave nothing in the driver, whether new, done, pending or opened"
                + " from a token.",
            LeakRules::events),
        leakRule(
            "LEAK-3",
            "Small and large memory of every source, copies of it and failed allocations leave"
                + " nothing in the driver.",
            LeakRules::memory));
  }

  private static Rule leakRule(String id, String sentence, Consumer<RuleContext> check) {
    return rule(
            id,
            sentence,
            needs(PROBES),
            on -> {
              if (counts(on).isEmpty()) {
                on.noteUnchecked(
                    "Leaks of streams, events and handles are unchecked, since the probes cannot"
                        + " count them.");
                throw new Declined("Probes.countLive");
              }
              check.accept(on);
            })
        .since("0.2");
  }

  private static void streams(RuleContext on) {
    PreparedCopy work = PreparedCopy.onDevice(on);
    for (StreamSource source : StreamSource.all(on)) {
      expectNoGrowth(on, source + " that is never used", source::open);
      expectNoGrowth(
          on,
          source + " with work",
          each -> {
            long stream = source.open(each).stream();
            work.queue(stream);
            each.record(each.newEvent(), stream);
            each.eventually("the stream to be idle", () -> each.isIdle(stream));
          });
    }
  }

  private static void events(RuleContext on) {
    PreparedCopy work = PreparedCopy.onDevice(on);
    for (List<EventOption> options : on.eventOptions()) {
      EventOption[] array = options.toArray(EventOption[]::new);
      expectNoGrowth(on, "a new event with " + options, each -> each.newEvent(array));
      expectNoGrowth(
          on,
          "an event with " + options + " that is done",
          each -> {
            long event = each.newEvent(array);
            each.record(event, each.newStream());
            each.events().syncEvent(event);
          });
      expectNoGrowth(
          on,
          "a pending event with " + options,
          each -> {
            long event = each.newEvent(array);
            long waiting = each.newStream();
            HeldStream held = HeldStream.of(each, work, each.newStream());
            each.record(event, held.stream());
            each.events().waitEvent(event, waiting);
            each.record(event, held.stream());
            each.destroyEvent(event);
          });
    }
    if (on.device().ipcEvents().isPresent()) {
      byte[] token = on.exporter().exportEvent().token();
      expectNoGrowth(
          on, "an opened event", each -> each.ownEvent(each.ipcEvents().openIpcEventHandle(token)));
      expectNoGrowth(
          on,
          "an exported event",
          each -> each.ipcEvents().getIpcEventHandle(each.newEvent(EventOption.INTERPROCESS)));
    }
  }

  private static void memory(RuleContext on) {
    BlockCopies.warmUp(on);
    WorkChecker checker = new WorkChecker(on);
    List<TestRegion> others = List.of(on.allocate(DEVICE), on.allocate(HOST));
    Shape rows = new Shape(0, 0, 4, 2, 5, 6);
    Shape whole = Shape.contiguous(0, 0, RuleContext.SIZE);
    for (MemorySource source : MemorySource.all(on)) {
      expectNoGrowth(
          on,
          source.name(),
          each -> {
            TestRegion region = source.allocate(each, RuleContext.SIZE);
            if (source.isCopyable()) {
              for (TestRegion other : others) {
                checker.check(Work.COPY, region, other, whole);
                checker.check(Work.COPY, other, region, whole);
                checker.check(Work.ROWS, other, region, rows);
                checker.check(Work.BLOCKS, other, region, rows);
              }
            }
            if (source.isOnThisDevice(on)) {
              checker.check(Work.FILL, region, region, whole);
            }
          });
      // A provider may keep other books for large allocations.
      if (source.isOnThisDevice(on)
          && source.origin() != Origin.IMPORTED
          && on.memory().freeMemory() > 4 * LARGE) {
        expectNoGrowth(on, LARGE + " bytes of " + source, each -> source.allocate(each, LARGE));
      }
    }
    expectNoGrowth(on, "a failed allocation", ErrorRules::failToAllocate);
  }

  private static void expectNoGrowth(RuleContext on, String what, Consumer<RuleContext> use) {
    Map<Resource, Long> first = counts(on);
    Map<Resource, Long> latest = first;
    for (int batch = 0; batch < MAX_BATCHES; batch++) {
      for (int round = 0; round < ROUNDS_IN_BATCH; round++) {
        on.inCase(what, use);
      }
      Map<Resource, Long> before = latest;
      latest = counts(on);
      if (latest.entrySet().stream()
          .allMatch(count -> count.getValue() <= before.getOrDefault(count.getKey(), 0L))) {
        return;
      }
    }
    throw new Violation(
        "the driver's objects to stay near " + first + " when the kit releases " + what,
        latest + " after " + MAX_BATCHES * ROUNDS_IN_BATCH + " times");
  }

  private static Map<Resource, Long> counts(RuleContext on) {
    Map<Resource, Long> counts = new EnumMap<>(Resource.class);
    for (Resource type : Resource.values()) {
      on.probes().countLive(type).ifPresent(count -> counts.put(type, count));
    }
    return counts;
  }
}
