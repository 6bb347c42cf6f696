package io.accelerator.tck.internal.rules.scale;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.tck.internal.harness.Expect.expect;
import static io.accelerator.tck.internal.harness.Expect.expectEqual;
import static io.accelerator.tck.internal.harness.Need.A_DEVICE;
import static io.accelerator.tck.internal.harness.Need.IPC_MEMORY;
import static io.accelerator.tck.internal.harness.Need.PROBES;
import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.EventOption;
import io.accelerator.tck.internal.harness.AddressChecks;
import io.accelerator.tck.internal.harness.HeldStream;
import io.accelerator.tck.internal.harness.MemorySource;
import io.accelerator.tck.internal.harness.PreparedCopy;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.Shape;
import io.accelerator.tck.internal.harness.Simulation;
import io.accelerator.tck.internal.harness.TestRegion;
import io.accelerator.tck.internal.harness.Violation;
import io.accelerator.tck.internal.harness.Work;
import io.accelerator.tck.internal.harness.WorkChecker;
import io.accelerator.tck.internal.rules.memory.AllocationRules;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** How many objects are live at once, and how often one is used or replaced. */
public final class CountRules {
  /** For objects that take megabytes or a thread each on a real driver. */
  private static final int DOZENS = 40;

  static final int HUNDREDS = 300;

  private CountRules() {}

  public static List<Rule> all() {
    return Stream.of(
            rule(
                "COUNT-1",
                "Each of more than 65,536 live allocations, and of dozens from every other source,"
                    + " keeps its own addresses and id.",
                needs(A_DEVICE),
                CountRules::liveMemory),
            rule(
                "COUNT-2",
                "Each of more than 65,536 live events has a recording of its own.",
                needs(PROBES),
                CountRules::liveEvents),
            rule(
                "COUNT-3",
                "Each of hundreds of live streams has work of its own.",
                needs(PROBES),
                CountRules::liveStreams),
            rule(
                "COUNT-4",
                "An event is pending, and then done, at each of more than 65,536 recordings.",
                needs(PROBES),
                CountRules::recordings),
            rule(
                "COUNT-5",
                "A stream is busy with, and then runs, each of more than 65,536 copies.",
                needs(PROBES),
                CountRules::copies),
            rule(
                "COUNT-6",
                "More than 65,536 allocations come and go with no id used twice, and leave an older"
                    + " one alone.",
                needs(A_DEVICE),
                CountRules::replacedMemory),
            rule(
                "COUNT-7",
                "More than 65,536 events and streams come and go, and leave older ones alone.",
                needs(A_DEVICE),
                CountRules::replacedHandles),
            rule(
                "COUNT-8",
                "A token may be opened hundreds of times, and its last mapping outlives the"
                    + " others.",
                needs(IPC_MEMORY),
                CountRules::mappings))
        .map(each -> each.since("0.2"))
        .toList();
  }

  private static void liveMemory(RuleContext on) {
    on.inCase("DEVICE memory", CountRules::liveDeviceMemory);
    int goal = Ladder.costlyGoal(on, "live allocations other than DEVICE memory", DOZENS);
    for (MemorySource source : MemorySource.all(on)) {
      boolean local =
          source.origin() != MemorySource.Origin.IMPORTED
              && source.origin() != MemorySource.Origin.PEER;
      if (local && source.isKnown(on)) {
        on.inCase(source.name(), each -> liveMemoryOf(each, source, goal));
      }
    }
  }

  private static void liveMemoryOf(RuleContext on, MemorySource source, int goal) {
    AddressChecks addresses = new AddressChecks(on);
    List<TestRegion> live = new ArrayList<>();
    Ladder.count(
        on,
        "live allocations of " + source,
        goal,
        1,
        done -> live.add(source.allocate(on, RuleContext.SIZE)));
    AllocationRules.expectDisjoint(live);
    live.forEach(on::expectClassified);
    // A table that is full drops the oldest, or refuses the newest.
    for (int i = 0; i < live.size(); i++) {
      if (i < DOZENS / 2 || i >= live.size() - DOZENS / 2) {
        addresses.expectLive(source, live.get(i));
      }
    }
  }

  private static void liveDeviceMemory(RuleContext on) {
    List<Long> live = new ArrayList<>();
    on.releaseAtEnd(
        "many allocations",
        () -> live.forEach(address -> on.memory().memRelease(DEVICE, address, 1)));
    Ladder.count(
        on,
        "live allocations",
        Ladder.countGoal(on),
        1,
        done -> live.add(on.memory().memAlloc(DEVICE, 1)));
    expectEqual("the number of different addresses", live.size(), new HashSet<>(live).size());
    Set<Long> ids = new HashSet<>();
    live.forEach(address -> expectNewAllocation(on, address, ids));
  }

  private static void expectNewAllocation(RuleContext on, long address, Set<Long> ids) {
    expectEqual("a live allocation", on.infoOf(DEVICE), on.backend().checkAddr(address));
    on.backend()
        .getAddressRange(address)
        .ifPresent(
            range -> {
              expectEqual("the start of its range", address, range.base());
              expect(ids.add(range.bufferId()), "an id that no earlier allocation had", range);
            });
  }

  private static void liveEvents(RuleContext on) {
    for (List<EventOption> options : on.eventOptions()) {
      String what = "live events with " + options;
      int goal = options.isEmpty() ? Ladder.countGoal(on) : Ladder.costlyGoal(on, what, DOZENS);
      on.inCase(what, each -> liveEventsWith(each, Set.copyOf(options), what, goal));
    }
  }

  private static void liveEventsWith(
      RuleContext on, Set<EventOption> options, String what, int goal) {
    List<Long> events = new ArrayList<>();
    on.releaseAtEnd("many events", () -> events.forEach(on.events()::destroyEvent));
    Ladder.count(on, what, goal, 1, done -> events.add(on.events().createEvent(options)));
    expectOnlyOneBusy(
        on, events, (held, event) -> on.record(event, held.stream()), on::isDone, "event");
  }

  private static void liveStreams(RuleContext on) {
    List<Long> streams = new ArrayList<>();
    int goal = Ladder.costlyGoal(on, "live streams", HUNDREDS);
    Ladder.count(on, "live streams", goal, 1, done -> streams.add(on.newStream()));
    expectOnlyOneBusy(
        on,
        streams,
        (held, stream) -> {
          on.events().waitEvent(held.event(), stream);
          held.copy().queue(stream);
          on.streams().flush(stream);
        },
        on::isIdle,
        "stream");
  }

  /** Makes the oldest handle busy, and then the newest, and expects the rest to stay done. */
  private static void expectOnlyOneBusy(
      RuleContext on,
      List<Long> handles,
      BiConsumer<HeldStream, Long> occupy,
      Predicate<Long> isDone,
      String noun) {
    for (int busy : List.of(0, handles.size() - 1)) {
      HeldStream held = HeldStream.create(on);
      occupy.accept(held, handles.get(busy));
      for (int i = 0; i < handles.size(); i++) {
        if (isDone.test(handles.get(i)) == (i == busy)) {
          throw new Violation(
              "only %s %s of %s to be busy".formatted(noun, busy, handles.size()),
              noun + " " + i + (i == busy ? " is done" : " is busy"));
        }
      }
      held.finish();
      on.eventually("the " + noun + " to be done", () -> isDone.test(handles.get(busy)));
    }
  }

  /** Every recording is made behind a gate, so a counter is seen wherever it wraps. */
  private static void recordings(RuleContext on) {
    PreparedCopy work = PreparedCopy.onDevice(on);
    for (List<EventOption> options : on.eventOptions()) {
      long stream = on.newStream();
      long event = on.newEvent(options.toArray(EventOption[]::new));
      // A driver may allow only a few pending recordings of an event that processes share.
      boolean shared = options.contains(EventOption.INTERPROCESS);
      boolean costly = shared && !Simulation.affordsMore(on);
      int batch = costly ? 1 : Ladder.batch(on);
      String what = "recordings of an event with " + options;
      if (shared) {
        on.ipcEvents().getIpcEventHandle(event);
      }
      Ladder.count(
          on,
          what,
          costly ? Ladder.costlyGoal(on, what, HUNDREDS) : Ladder.countGoal(on),
          batch,
          done -> {
            Runnable open = on.hold(stream);
            work.queue(stream);
            for (int i = 0; i < batch; i++) {
              on.record(event, stream);
              expect(
                  !on.isDone(event),
                  "the event to be done only after the gate opens",
                  "it came before");
            }
            open.run();
            on.events().syncEvent(event);
            expectEqual("queryEvent after syncEvent", true, on.isDone(event));
          });
    }
  }

  private static void copies(RuleContext on) {
    WorkChecker checker = new WorkChecker(on);
    int batch = Ladder.batch(on);
    TestRegion src = on.allocate(DEVICE, batch);
    TestRegion dst = on.allocate(DEVICE, batch);
    long stream = on.newStream();
    Ladder.count(
        on,
        "copies on one stream",
        Ladder.countGoal(on),
        batch,
        done -> {
          WorkChecker.Prepared bytes =
              checker.prepare(Work.COPY, src, dst, Shape.contiguous(0, 0, batch));
          Runnable open = on.hold(stream);
          bytes.queueByteByByte(
              stream,
              () ->
                  expect(
                      !on.isIdle(stream),
                      "the stream to be idle only after the gate opens",
                      "it came before"));
          open.run();
          on.sync(stream);
          bytes.verify();
        });
  }

  private static void replacedMemory(RuleContext on) {
    TestRegion older = on.filled(DEVICE, 1);
    Set<Long> ids = new HashSet<>();
    expectNewAllocation(on, older.address(), ids);
    Ladder.count(
        on,
        "allocations in turn",
        Ladder.countGoal(on),
        1,
        done -> {
          long address = on.memory().memAlloc(DEVICE, RuleContext.SIZE);
          try {
            expectNewAllocation(on, address, ids);
          } finally {
            on.memory().memRelease(DEVICE, address, RuleContext.SIZE);
          }
          expectEqual("released memory", AddressInfo.HOST, on.backend().checkAddr(address));
        });
    on.expectClassified(older);
    on.expectPattern("the older allocation", older, 1);
  }

  private static void replacedHandles(RuleContext on) {
    long stream = on.newStream();
    long event = on.newEvent();
    int goal = Ladder.countGoal(on);
    Ladder.count(
        on,
        "events in turn",
        goal,
        1,
        done -> on.events().destroyEvent(on.events().createEvent(Set.of())));
    Ladder.count(
        on,
        "streams in turn",
        goal,
        1,
        done -> on.streams().destroyStream(on.streams().createStream(Set.of())));
    HeldStream held = HeldStream.of(on, PreparedCopy.onDevice(on), stream);
    on.record(event, stream);
    held.expectWait("syncEvent", () -> on.events().syncEvent(event));
  }

  private static void mappings(RuleContext on) {
    byte[] token = on.exporter().export(RuleContext.SIZE, 1).token();
    List<TestRegion> open = new ArrayList<>();
    Ladder.count(
        on,
        "mappings of one token",
        Ladder.costlyGoal(on, "mappings of one token", HUNDREDS),
        1,
        done -> open.add(MemorySource.map(on, token)));
    TestRegion last = open.remove(open.size() - 1);
    for (TestRegion mapping : open) {
      on.release(mapping);
      on.expectClassified(last);
    }
    on.expectPattern("the last mapping", last, 1);
    on.release(last);
    on.expectClassified(last.as(AddressInfo.HOST));
  }
}
