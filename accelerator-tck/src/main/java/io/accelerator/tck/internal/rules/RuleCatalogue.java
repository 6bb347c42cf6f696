package io.accelerator.tck.internal.rules;

import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.rules.device.DeviceRules;
import io.accelerator.tck.internal.rules.device.InteropRules;
import io.accelerator.tck.internal.rules.device.LeakRules;
import io.accelerator.tck.internal.rules.device.LifecycleRules;
import io.accelerator.tck.internal.rules.device.LossRules;
import io.accelerator.tck.internal.rules.device.MultiDeviceRules;
import io.accelerator.tck.internal.rules.device.PciRules;
import io.accelerator.tck.internal.rules.device.ProcessLeakRules;
import io.accelerator.tck.internal.rules.device.ThreadRules;
import io.accelerator.tck.internal.rules.history.HistoryRules;
import io.accelerator.tck.internal.rules.ipc.IpcEventRules;
import io.accelerator.tck.internal.rules.ipc.IpcMemoryRules;
import io.accelerator.tck.internal.rules.memory.AddressRules;
import io.accelerator.tck.internal.rules.memory.AllocationRules;
import io.accelerator.tck.internal.rules.memory.ErrorRules;
import io.accelerator.tck.internal.rules.memory.ForeignRules;
import io.accelerator.tck.internal.rules.memory.OrderedMemoryRules;
import io.accelerator.tck.internal.rules.memory.PinningRules;
import io.accelerator.tck.internal.rules.memory.PoolAndVmmRules;
import io.accelerator.tck.internal.rules.memory.RangeRules;
import io.accelerator.tck.internal.rules.scale.CountRules;
import io.accelerator.tck.internal.rules.scale.DurationRules;
import io.accelerator.tck.internal.rules.scale.EventCountRules;
import io.accelerator.tck.internal.rules.scale.SizeRules;
import io.accelerator.tck.internal.rules.stream.BlockRules;
import io.accelerator.tck.internal.rules.stream.CopyRules;
import io.accelerator.tck.internal.rules.stream.EventRules;
import io.accelerator.tck.internal.rules.stream.FillAndRowRules;
import io.accelerator.tck.internal.rules.stream.GateRules;
import io.accelerator.tck.internal.rules.stream.PendingEventRules;
import io.accelerator.tck.internal.rules.stream.StreamRules;
import io.accelerator.tck.internal.rules.stream.TimingRules;
import io.accelerator.tck.internal.rules.stream.WaitRules;
import io.accelerator.tck.internal.rules.table.TableRules;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/** Every rule, in the order in which they run. */
public final class RuleCatalogue {
  /** The rules on one topic. */
  public record Section(String title, List<Rule> rules) {}

  public static final List<Section> SECTIONS =
      List.of(
          new Section("Discovery and life cycle", LifecycleRules.all()),
          new Section("Devices", DeviceRules.all()),
          new Section("PCI addresses", PciRules.all()),
          new Section("Allocation", AllocationRules.all()),
          new Section("Errors", ErrorRules.all()),
          new Section("Classifying addresses", AddressRules.all()),
          new Section("Other libraries' memory", ForeignRules.all()),
          new Section("Pool and VMM memory", PoolAndVmmRules.all()),
          new Section("Ranges and buffer ids", RangeRules.all()),
          new Section("Copies", CopyRules.all()),
          new Section("Fills and rows", FillAndRowRules.all()),
          new Section("Blocks", BlockRules.all()),
          new Section("Streams", StreamRules.all()),
          new Section("Gates", GateRules.all()),
          new Section("Events", EventRules.all()),
          new Section("Waiting for events", WaitRules.all()),
          new Section("Pending events", PendingEventRules.all()),
          new Section("Timing", TimingRules.all()),
          new Section("Stream-ordered memory", OrderedMemoryRules.all()),
          new Section("Pinning", PinningRules.all()),
          new Section("Several devices", MultiDeviceRules.all()),
          new Section("Other libraries' streams and contexts", InteropRules.all()),
          new Section("Threads", ThreadRules.all()),
          new Section("Events between processes", IpcEventRules.all()),
          new Section("Memory between processes", IpcMemoryRules.all()),
          new Section("Every operation, on all memory, in every context", TableRules.all()),
          new Section("Sizes and offsets", SizeRules.all()),
          new Section("Counts", CountRules.all()),
          new Section("Counts of waits and timestamps", EventCountRules.all()),
          new Section("Long times", DurationRules.all()),
          new Section("Leaks in the driver", LeakRules.all()),
          new Section("Leaks in the process", ProcessLeakRules.all()),
          new Section("A lost device", LossRules.all()),
          new Section("Histories", HistoryRules.all()));

  public static final List<Rule> RULES =
      SECTIONS.stream().flatMap(section -> section.rules().stream()).toList();

  private RuleCatalogue() {}

  /**
   * Returns the rules with these ids, in the catalogue's order. Letter case and surrounding spaces
   * make no difference.
   *
   * @throws IllegalArgumentException if there is no id, or one is unknown
   */
  public static List<Rule> select(Collection<String> ids) {
    Set<String> unmatched = new TreeSet<>();
    ids.forEach(id -> unmatched.add(id.strip().toUpperCase(Locale.ROOT)));
    unmatched.remove("");
    List<Rule> selected = RULES.stream().filter(rule -> unmatched.contains(rule.id())).toList();
    selected.forEach(rule -> unmatched.remove(rule.id()));
    if (selected.isEmpty() || !unmatched.isEmpty()) {
      throw new IllegalArgumentException(
          (unmatched.isEmpty()
                  ? "No rule is named"
                  : "There is no rule " + String.join(", ", unmatched))
              + ". Name rules like ADDR-3; 'accelerator tck --list' shows them all.");
    }
    return selected;
  }
}
