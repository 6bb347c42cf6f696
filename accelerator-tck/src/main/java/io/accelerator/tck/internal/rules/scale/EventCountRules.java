package io.accelerator.tck.internal.rules.scale;

import static io.accelerator.tck.internal.harness.Expect.expectEqual;
import static io.accelerator.tck.internal.harness.Expect.expectNotYet;
import static io.accelerator.tck.internal.harness.Need.PROBES;
import static io.accelerator.tck.internal.harness.Need.TIMING;
import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;

import io.accelerator.model.EventOption;
import io.accelerator.model.StreamOption;
import io.accelerator.tck.internal.harness.HeldStream;
import io.accelerator.tck.internal.harness.PreparedCopy;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** How many waits and timestamps exist at once. */
public final class EventCountRules {
  private EventCountRules() {}

  public static List<Rule> all() {
    return Stream.of(
            rule(
                "COUNT-9",
                "A stream that waits for a hundred pending events waits for each.",
                needs(PROBES),
                on -> {
                  int count = Ladder.batch(on);
                  for (int position : List.of(0, count / 2, count - 1)) {
                    on.inCase("wait " + position, each -> waits(each, count, position));
                  }
                }),
            rule(
                "COUNT-10",
                "Each of a hundred streams that wait for one recording is held, and then goes on.",
                needs(PROBES),
                EventCountRules::waiters),
            rule(
                "COUNT-11",
                "The time between two events stays the same while hundreds of others are timed.",
                needs(TIMING),
                EventCountRules::timestamps))
        .map(each -> each.since("0.2"))
        .toList();
  }

  /** All the events end but the one at a position, which alone must hold the stream. */
  private static void waits(RuleContext on, int count, int position) {
    PreparedCopy work = PreparedCopy.onDevice(on);
    long first = on.newStream();
    long second = on.newStream();
    long waiting = on.newStream();
    long behind = on.newEvent();
    List<Long> events = LongStream.range(0, count).mapToObj(i -> on.newEvent()).toList();
    HeldStream sooner = HeldStream.of(on, work, first);
    HeldStream later = HeldStream.of(on, work, second);
    for (int i = 0; i < count; i++) {
      on.record(events.get(i), i == position ? second : first);
      on.events().waitEvent(events.get(i), waiting);
    }
    on.record(behind, waiting);
    sooner.open();
    on.sync(first);
    later.expectWait("the waiting stream", () -> on.events().syncEvent(behind));
  }

  private static void waiters(RuleContext on) {
    List<Long> streams =
        LongStream.range(0, Ladder.batch(on)).mapToObj(i -> on.newStream()).toList();
    HeldStream held = HeldStream.create(on);
    for (long stream : streams) {
      on.events().waitEvent(held.event(), stream);
      on.streams().flush(stream);
    }
    expectNotYet("a waiting stream to be idle", () -> streams.stream().anyMatch(on::isIdle));
    held.finish();
    streams.forEach(on::sync);
  }

  private static void timestamps(RuleContext on) {
    PreparedCopy work = PreparedCopy.onDevice(on);
    long stream = on.newStream(StreamOption.TIMING);
    long start = on.newEvent(EventOption.TIMING);
    long end = on.newEvent(EventOption.TIMING);
    on.record(start, stream);
    work.queue(stream);
    on.record(end, stream);
    on.sync(stream);
    long nanos = on.timing().elapsedNanos(start, end);
    List<Long> others = new ArrayList<>();
    on.releaseAtEnd("many events", () -> others.forEach(on.events()::destroyEvent));
    String what = "live TIMING events";
    Ladder.count(
        on,
        what,
        Simulation.affordsMore(on)
            ? Ladder.countGoal(on)
            : Ladder.costlyGoal(on, what, CountRules.HUNDREDS),
        1,
        done -> {
          long event = on.events().createEvent(Set.of(EventOption.TIMING));
          others.add(event);
          on.record(event, stream);
        });
    on.sync(stream);
    expectEqual(
        "the nanoseconds between two older events", nanos, on.timing().elapsedNanos(start, end));
  }
}
