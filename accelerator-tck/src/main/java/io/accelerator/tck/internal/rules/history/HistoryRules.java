package io.accelerator.tck.internal.rules.history;

import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;

import io.accelerator.tck.internal.harness.BlockCopies;
import io.accelerator.tck.internal.harness.Need;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.RuleContext;
import java.util.List;

/** The rules that run generated sequences of calls, and check them against a model. */
public final class HistoryRules {
  private static final String SINCE = "0.2";

  private HistoryRules() {}

  public static List<Rule> all() {
    return List.of(
        inOneProcess(
            "After any sequence of allocations, pins and releases, every thread gets the right"
                + " kind, range and bytes for every address.",
            needs(Need.A_DEVICE),
            new Sequences<>("HISTORY-1", 60, AddressSteps::inOneProcess, AddressHistory::new)),
        rule(
                "HISTORY-2",
                "After any sequence of work, recordings and waits, streams and events are done when"
                    + " all that precedes them is, and no sooner.",
                needs(Need.A_DEVICE),
                HistoryRules::order)
            .since(SINCE),
        inTwoProcesses(
            "After any sequence of exports, opens, closes and frees, each mapping shows its own"
                + " allocation, and a stale token is refused.",
            needs(Need.IPC_MEMORY),
            new Sequences<>("HISTORY-3", 8, AddressSteps::withMappings, AddressHistory::new)),
        inTwoProcesses(
            "After any sequence of recordings by either process, each handle of a shared event"
                + " follows the latest.",
            needs(Need.IPC_EVENTS, Need.PROBES),
            new Sequences<>(
                "HISTORY-4", 6, SharedEventHistory::generate, SharedEventHistory::new)));
  }

  private static void order(RuleContext on) {
    BlockCopies.warmUp(on);
    on.otherUsableDevices().mapToObj(on::onDevice).forEach(BlockCopies::warmUp);
    new Sequences<>("HISTORY-2", 120, OrderSteps::generate, OrderHistory::new)
        .checkInOneProcess(on);
  }

  private static Rule inOneProcess(String sentence, List<Need> needs, Sequences<?> sequences) {
    return rule(sequences.ruleId(), sentence, needs, sequences::checkInOneProcess).since(SINCE);
  }

  private static Rule inTwoProcesses(String sentence, List<Need> needs, Sequences<?> sequences) {
    return rule(sequences.ruleId(), sentence, needs, sequences::checkInTwoProcesses).since(SINCE);
  }
}
