package io.accelerator.tck;

import io.accelerator.tck.Opening.State;
import io.accelerator.tck.RuleResult.Outcome;
import io.accelerator.tck.internal.process.ChildJvm;
import io.accelerator.tck.internal.process.Link.LostException;
import io.accelerator.tck.internal.rig.Violation;
import io.accelerator.tck.internal.rules.Rule;
import io.accelerator.tck.internal.rules.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Runs rules in a child JVM, and starts a new one after a failure so that none spreads. */
final class Supervisor implements AutoCloseable {
  /** After so many failures that ran out of time, a provider no longer gets the whole deadline. */
  private static final int SLOW_FAILURES = 2;

  private final UnaryOperator<String> commandForRule;
  private Recipe recipe;
  private int slowFailures;
  private String haste = "";
  private @Nullable ChildJvm child;
  private int devices;

  /** The command is what a user types to run the rule with a given id alone. */
  Supervisor(Recipe recipe, UnaryOperator<String> commandForRule) {
    this.recipe = recipe;
    this.commandForRule = commandForRule;
  }

  /** Starts a child and opens the provider in it. */
  synchronized Opening open() {
    ChildJvm started = recipe.start(Path.of(System.getProperty("java.io.tmpdir")));
    child = started;
    Opening opening;
    try {
      opening = Opening.in(started.call(recipe.request(Recipe.Role.EXAMINER)));
    } catch (LostException e) {
      opening = Opening.failed(State.BROKEN, Printable.of(String.valueOf(e.getMessage())));
    }
    devices = opening.devices();
    if (opening.state() != State.OPEN) {
      close();
    }
    return opening;
  }

  synchronized RuleResult run(Rule rule) {
    long start = System.nanoTime();
    Verdict verdict = verdictOn(rule);
    Duration duration = Duration.ofNanos(System.nanoTime() - start);
    TckRule described = new TckRule(rule);
    if (!verdict.isFailure()) {
      Outcome outcome = verdict.kind() == Verdict.Kind.PASSED ? Outcome.PASS : Outcome.NOT_CLAIMED;
      return new RuleResult(described, outcome, verdict.detail(), duration);
    }
    close();
    String message =
        described
            + "\n"
            + verdict.detail()
            + haste
            + "\nRun it alone: "
            + commandForRule.apply(rule.id());
    if (duration.compareTo(recipe.deadline().dividedBy(5)) > 0 && ++slowFailures == SLOW_FAILURES) {
      recipe = recipe.hurried();
      haste =
          "\nSince earlier rules ran out of time, this one had only %s s."
              .formatted(recipe.deadline().toSeconds());
    }
    return new RuleResult(described, Outcome.FAIL, Printable.of(message), duration);
  }

  private Verdict verdictOn(Rule rule) {
    String whyClosed = child == null ? open().reason() : "";
    ChildJvm running = child;
    if (running == null) {
      return lost("the provider to open again after an earlier rule failed", whyClosed);
    }
    // The child keeps the deadline itself. This limit is for a JVM that is frozen as a whole.
    Duration limit = recipe.deadline().multipliedBy(3L * devices + 1);
    try {
      List<String> reply = running.call(List.of(rule.id()), limit.plusSeconds(10));
      return new Verdict(Verdict.Kind.valueOf(reply.get(0)), reply.get(1));
    } catch (LostException e) {
      return lost("the rule to run to its end", String.valueOf(e.getMessage()));
    }
  }

  private static Verdict lost(String expected, String seen) {
    return Verdict.failure(Verdict.Kind.LOST, new Violation(expected, seen));
  }

  @Override
  public synchronized void close() {
    ChildJvm running = child;
    child = null;
    if (running != null) {
      running.close();
    }
  }
}
