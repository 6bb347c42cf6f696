package io.accelerator.sim.internal.hazard;

import io.accelerator.internal.util.Log;
import io.accelerator.sim.internal.SimErrors;
import io.accelerator.sim.internal.hazard.Access.Kind;
import org.jspecify.annotations.Nullable;

/** Two accesses to the same bytes with no order between them, in the order of their calls. */
record Hazard(Access earlier, Use earlierUse, Access later, Use laterUse, Ranges bytes) {
  enum Use {
    READ("reads"),
    WRITE("writes"),
    /** What a kernel does, when it is not known to write. */
    ARGUMENT("uses");

    private final String verb;

    Use(String verb) {
      this.verb = verb;
    }

    static Use of(Access access, boolean write) {
      if (write) {
        return WRITE;
      }
      return access.kind == Kind.KERNEL ? ARGUMENT : READ;
    }
  }

  boolean fails() {
    return (later.point == null ? earlier : later).failsOnHazard();
  }

  /** Returns the exception to throw, or logs it and returns null where hazards only warn. */
  @Nullable IllegalStateException report() {
    if (fails()) {
      return toException();
    }
    log();
    return null;
  }

  void raise() {
    IllegalStateException failure = report();
    if (failure != null) {
      throw failure;
    }
  }

  void log() {
    Log.warnIfPossible(toString(), toException());
  }

  IllegalStateException toException() {
    return new IllegalStateException(toString(), earlier.origin);
  }

  @Override
  public String toString() {
    return "Hazard on the %s: %s %s them, with no order after %s, which %s them. %s"
        .formatted(
            SimErrors.range(bytes.firstAddress(), bytes.firstSize()),
            later,
            verb(later, laterUse),
            earlier,
            verb(earlier, earlierUse),
            remedy());
  }

  private static String verb(Access access, Use use) {
    return switch (access.kind) {
      case ALLOCATION -> "allocates";
      case FREE -> "frees";
      default -> use.verb;
    };
  }

  private String remedy() {
    if (later.kind == Kind.FREE) {
      return earlier.kind == Kind.KERNEL
          ? "Launch the kernel inside DeviceStream.submit, or call keepAlive after the launch."
          : "Wait for that stream first, or call its keepAlive with the buffer that owns the"
              + " memory.";
    }
    if (earlier.kind == Kind.ALLOCATION) {
      return "Launch inside DeviceStream.submit, or call keepAlive before the launch too.";
    }
    if (later.kind == Kind.CPU) {
      return "Synchronize that stream first.";
    }
    String order =
        "Record an event behind the earlier work and make the later stream waitFor it. Before a"
            + " blocking copy or fill, synchronize the earlier stream.";
    return earlierUse == Use.WRITE || laterUse == Use.WRITE
        ? order
        : order + " The kernel is held, so it counts as writing all its arguments.";
  }
}
