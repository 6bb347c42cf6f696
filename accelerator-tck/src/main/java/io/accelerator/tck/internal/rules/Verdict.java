package io.accelerator.tck.internal.rules;

import io.accelerator.tck.internal.rig.Violation;

/**
 * What became of one rule.
 *
 * @param detail what was expected and seen, or what is not claimed
 */
public record Verdict(Kind kind, String detail) {
  /** How the rule ended. */
  public enum Kind {
    PASSED,
    NOT_CLAIMED,
    /** The rule's own check failed, or the check of a refusal. */
    VIOLATED,
    /** The check passed, but not everything could be given back. */
    LEAKED,
    /** The deadline passed, or the JVM ended. */
    LOST
  }

  public static Verdict failure(Kind kind, Violation violation) {
    return new Verdict(kind, String.valueOf(violation.getMessage()));
  }

  public boolean isFailure() {
    return kind != Kind.PASSED && kind != Kind.NOT_CLAIMED;
  }
}
