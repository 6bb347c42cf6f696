package io.accelerator.tck.internal.rules.table;

import static io.accelerator.tck.internal.harness.Need.A_DEVICE;
import static io.accelerator.tck.internal.harness.Need.FOREIGN_ADDRESSES;
import static io.accelerator.tck.internal.harness.Need.PROBES;
import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;

import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.Work;
import java.util.List;
import java.util.stream.Stream;

/**
 * The SPI's sentences that say "every" or "any", as generated tables. A test fails the build if a
 * method of the SPI is in none of them.
 */
public final class TableRules {
  private TableRules() {}

  public static List<Rule> all() {
    return Stream.of(
            rule(
                "TABLE-1",
                "Memory of every source and size is made, classified, exported and released alike"
                    + " in every calling context.",
                needs(A_DEVICE),
                AllocationTable::check),
            rule(
                "TABLE-2",
                "A copy to or from memory of every source is exact at every size, on every kind of"
                    + " stream and in every calling context.",
                needs(A_DEVICE),
                on -> WorkTable.checkBytes(on, Work.COPY)),
            rule(
                "TABLE-3",
                "A fill of device memory of every source is exact at every size, on every kind of"
                    + " stream and in every calling context.",
                needs(A_DEVICE),
                on -> WorkTable.checkBytes(on, Work.FILL)),
            rule(
                "TABLE-4",
                "Rows to or from memory of every source are exact at every size, on every kind of"
                    + " stream and in every calling context.",
                needs(A_DEVICE),
                on -> WorkTable.checkBytes(on, Work.ROWS)),
            rule(
                "TABLE-5",
                "Memory of all sources is told apart while all of it is live, and each can be"
                    + " copied to each.",
                needs(A_DEVICE),
                WorkTable::checkPairs),
            rule(
                "TABLE-6",
                "Copies, fills, rows and blocks on device and pinned memory of every source and"
                    + " size keep their place on every kind of stream, and the caller does not"
                    + " wait.",
                needs(PROBES),
                OrderTable::check),
            rule(
                "TABLE-7",
                "Every kind of event, on every kind of stream and in every calling context, is"
                    + " pending and holds its waiters until its work has ended.",
                needs(PROBES),
                EventTable::check),
            rule(
                "TABLE-8",
                "Every other call gives the same answer in every calling context.",
                needs(A_DEVICE),
                QueryTable::check),
            rule(
                "TABLE-9",
                "Memory of every source is known to a new backend from its first call, and stays"
                    + " known when that backend closes.",
                needs(A_DEVICE, FOREIGN_ADDRESSES),
                AllocationTable::checkInNewBackends),
            rule(
                "TABLE-10",
                "Blocks to or from memory of every source are exact at every size, on every kind of"
                    + " stream and in every calling context.",
                needs(A_DEVICE),
                on -> WorkTable.checkBytes(on, Work.BLOCKS)))
        .map(each -> each.since("0.2"))
        .toList();
  }
}
