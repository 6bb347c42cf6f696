package io.accelerator.tck.internal.rules;

import static io.accelerator.tck.internal.rules.Verdict.failure;

import io.accelerator.tck.internal.rig.Ledger;
import io.accelerator.tck.internal.rig.Rig;
import io.accelerator.tck.internal.rig.Subject;
import io.accelerator.tck.internal.rig.Task;
import io.accelerator.tck.internal.rig.Violation;
import io.accelerator.tck.internal.rules.Verdict.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;

/** Judges a provider by a rule: on each device, under a deadline, with a leak check. */
public final class Examiner {
  /** Neighbours allocate in the driver's steps too, so a few equal losses can be chance. */
  private static final int MAX_RUNS = 12;

  private record Run(Verdict verdict, long bytesLost) {}

  private final Subject subject;
  private final int devices;

  public Examiner(Subject subject) {
    this.subject = subject;
    this.devices = subject.backend().devices().size();
  }

  /** After a failure the provider's state is unknown, and it should be judged no further. */
  public Verdict examine(Rule rule) {
    int rounds = rule.needs().isEmpty() ? 1 : Math.max(1, devices);
    List<Verdict> verdicts = new ArrayList<>();
    for (int device = 0; device < rounds; device++) {
      Verdict verdict = examine(rule, device);
      if (verdict.isFailure()) {
        String where = rounds > 1 ? "On device " + device + ":\n" : "";
        return new Verdict(verdict.kind(), where + verdict.detail());
      }
      verdicts.add(verdict);
    }
    return verdicts.stream()
        .filter(v -> v.kind() == Kind.PASSED)
        .findFirst()
        .orElse(verdicts.get(0));
  }

  /**
   * Free memory also falls when a driver warms up, or another process allocates. Only a leak takes
   * the same amount on every run.
   */
  private Verdict examine(Rule rule, int device) {
    Run run = runInTime(rule, device);
    long lost = run.bytesLost();
    for (int count = 2; count <= MAX_RUNS && lost > 0; count++) {
      run = runInTime(rule, device);
      lost = count == 2 || run.bytesLost() == lost ? run.bytesLost() : 0;
    }
    return lost <= 0
        ? run.verdict()
        : failure(
            Kind.LEAKED,
            new Violation(
                "free memory to come back once everything is released",
                lost + " bytes fewer after every run of the rule"));
  }

  private Run runInTime(Rule rule, int device) {
    Ledger ledger = new Ledger();
    AtomicReference<Run> result = new AtomicReference<>();
    Task task = Task.start(() -> result.set(run(rule, new Rig(subject, ledger, device), ledger)));
    try {
      if (task.join(subject.deadline())) {
        return Objects.requireNonNull(result.get());
      }
    } catch (Violation e) {
      return new Run(failure(Kind.VIOLATED, e), 0);
    }
    String expected = "the rule to end within " + subject.deadline().toMillis() + " ms";
    Violation hang = new Violation(expected, "it hangs" + task.where());
    Task.start(ledger::openGates);
    return new Run(failure(Kind.LOST, hang), 0);
  }

  private Run run(Rule rule, Rig on, Ledger ledger) {
    boolean usesDevice = devices > 0 && !rule.needs().isEmpty();
    long freeBefore = usesDevice ? on.memory().freeMemory() : 0;
    Verdict verdict;
    try {
      verdict = check(rule, on);
    } catch (RuntimeException | LinkageError | AssertionError e) {
      verdict = failure(Kind.VIOLATED, Violation.of(e));
    }
    // A gate that the watchdog had to open explains whatever else the rule saw.
    List<Violation> waits = ledger.openGates();
    if (!waits.isEmpty()) {
      verdict = failure(Kind.VIOLATED, waits.get(0));
    }
    if (verdict.isFailure()) {
      // The fault may hang the clean-up too, which must not hide what the rule saw.
      Task.start(ledger::settleAll).join(subject.patience().dividedBy(4));
      return new Run(verdict, 0);
    }
    List<Violation> leaks = ledger.settleAll();
    if (!leaks.isEmpty()) {
      return new Run(failure(Kind.LEAKED, leaks.get(0)), 0);
    }
    return new Run(verdict, usesDevice ? freeBefore - on.memory().freeMemory() : 0);
  }

  private Verdict check(Rule rule, Rig on) {
    boolean lacksDevice = devices == 0 && !rule.needs().isEmpty();
    for (Need need : lacksDevice ? List.of(Need.A_DEVICE) : rule.needs()) {
      if (!need.isClaimed().test(on)) {
        need.refusal().accept(on);
        return new Verdict(Kind.NOT_CLAIMED, "It needs " + need.name() + ".");
      }
    }
    rule.check().accept(on);
    return new Verdict(Kind.PASSED, "");
  }
}
