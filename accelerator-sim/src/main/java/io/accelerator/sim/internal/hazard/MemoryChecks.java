package io.accelerator.sim.internal.hazard;

import io.accelerator.sim.internal.hazard.Access.Kind;
import io.accelerator.sim.internal.hazard.AccessHistory.Entry;
import io.accelerator.sim.internal.hazard.Hazard.Use;
import io.accelerator.sim.internal.hazard.Timeline.Point;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Checks each access against the earlier ones, and records it unless it is refused. */
final class MemoryChecks {
  final PendingKernels pending = new PendingKernels();

  private final AccessHistory history = new AccessHistory();

  /**
   * The kernels that closing their buffers would not wait for, as reads of their arguments. An IPC
   * mapping has a lifetime of its own, so here it keeps its own addresses.
   */
  private final AccessHistory notKeptAlive = new AccessHistory();

  /** For each stream, a hazard of one of its kernels that came out after both calls returned. */
  private final Map<Timeline, PendingKernel> unreported = new LinkedHashMap<>();

  /** The start and end of each live range that a failed send has offered to its receiver. */
  private final NavigableMap<Long, Long> abandoned = new TreeMap<>();

  /** Adds an access. If that is a hazard and hazards fail, it throws and adds nothing. */
  void add(Access access, Ranges read, Ranges written) {
    add(access, read, written, null);
  }

  void addCopy(Access copy, Ranges read, Ranges written) {
    long from = read.firstAddress();
    boolean mayBeDiscarded =
        abandoned.headMap(from, true).values().stream().anyMatch(end -> from < end);
    add(copy, mayBeDiscarded ? new Ranges() : read, written);
  }

  /** The receiver's copy may come at any time, and cannot be told from the program's own. */
  void stopCheckingCopiesFrom(Ranges source) {
    history.remove(source, access -> access.kind == Kind.COPY);
    source.forEach((start, end) -> abandoned.merge(start, end, Math::max));
  }

  /** Checks the CPU's access of host memory, which is over at once and so needs no record. */
  void checkCpu(Ranges bytes, boolean write) {
    Access cpu = new Access(Kind.CPU, null);
    Hazard hazard = first(history.unordered(cpu, bytes, write), cpu, Use.of(cpu, write));
    if (hazard != null) {
      hazard.raise();
    }
  }

  void addKernel(PendingKernel kernel, Ranges buffers) {
    add(kernel.access, kernel.arguments, new Ranges(), kernel);
    notKeptAlive.addRead(kernel.access, buffers);
    pending.add(kernel);
  }

  private void add(Access access, Ranges read, Ranges written, @Nullable PendingKernel kernel) {
    List<PendingKernel> mayWrite = pending.unordered(access.point, read);
    List<Entry> beforeRead = history.unordered(access, read, kernel != null);
    Hazard hazard = first(history.unordered(access, written, true), access, Use.WRITE);
    if (hazard == null) {
      boolean held = kernel != null && pending.isHeld(kernel.point);
      List<Entry> conflicts =
          beforeRead.stream()
              .filter(entry -> entry.write() || (held && entry.access().kind != Kind.KERNEL))
              .toList();
      hazard = first(conflicts, access, Use.of(access, false));
    }
    if (hazard == null && kernel == null) {
      hazard = withHeldKernel(mayWrite, access, read);
    }
    if (hazard != null) {
      hazard.raise();
    } else {
      mayWrite.forEach(other -> other.addLaterRead(access, other.arguments.intersection(read)));
      if (kernel != null) {
        beforeRead.forEach(entry -> kernel.addEarlierRead(entry.access(), entry.bytes()));
      }
    }
    history.addRead(access, read);
    history.addWrite(access, written);
  }

  /** A held kernel cannot show what it writes, so beside a copy it counts as writing everything. */
  private @Nullable Hazard withHeldKernel(List<PendingKernel> kernels, Access copy, Ranges read) {
    for (PendingKernel kernel : kernels) {
      if (pending.isHeld(kernel.point)) {
        Ranges common = kernel.arguments.intersection(read);
        return new Hazard(kernel.access, Use.ARGUMENT, copy, Use.READ, common);
      }
    }
    return null;
  }

  private static @Nullable Hazard first(List<Entry> conflicts, Access later, Use use) {
    if (conflicts.isEmpty()) {
      return null;
    }
    Entry entry = conflicts.get(0);
    Access earlier = entry.access();
    return new Hazard(earlier, Use.of(earlier, entry.write()), later, use, entry.bytes());
  }

  /** Takes note of what a kernel is about to write back. */
  void kernelRan(PendingKernel kernel, Ranges written) {
    Hazard hazard = kernel.isCancelled() ? null : kernel.hazardOf(written);
    if (hazard != null && hazard.fails() && kernel.launching) {
      kernel.found = hazard;
      kernel.access.withdrawn = true;
    } else if (hazard != null) {
      // Logged even if it is to be thrown, since the API's closes do not pass on a failed wait.
      hazard.log();
      if (hazard.fails()) {
        kernel.found = hazard;
        unreported.putIfAbsent(kernel.point.timeline, kernel);
      }
    }
    if (!kernel.access.withdrawn && !kernel.access.orphaned) {
      history.addLateWrite(kernel.access, written);
    }
    pending.remove(kernel);
  }

  /** Throws the hazard of a kernel that a wait has just covered, if no call has thrown it. */
  void raiseUnreported(Point awaited) {
    for (Iterator<PendingKernel> kernels = unreported.values().iterator(); kernels.hasNext(); ) {
      PendingKernel kernel = kernels.next();
      if (awaited.isBehind(kernel.point) && kernel.found != null) {
        kernels.remove();
        throw kernel.found.toException();
      }
    }
  }

  void keptAlive(Point until, Ranges buffer) {
    notKeptAlive.remove(buffer, kernel -> kernel.precedes(until));
  }

  /** Checks that no kernel is left which the close of a buffer does not wait for. */
  @Nullable IllegalStateException close(Ranges buffer, Ranges memory) {
    Access close = new Access(Kind.FREE, null);
    List<Entry> users = notKeptAlive.unordered(close, buffer, true);
    notKeptAlive.remove(buffer, any -> true);
    return release(close, memory, users);
  }

  /** Checks a free, which takes place whatever the result. */
  @Nullable IllegalStateException free(@Nullable Point point, Ranges memory) {
    forgetAbandoned(memory);
    Access free = new Access(Kind.FREE, point);
    return release(free, memory, history.unordered(free, memory, true));
  }

  private @Nullable IllegalStateException release(Access free, Ranges memory, List<Entry> users) {
    Hazard hazard = first(users, free, Use.WRITE);
    if (hazard == null) {
      return null;
    }
    users.forEach(user -> user.access().orphaned = true);
    pending.unordered(free.point, memory).forEach(kernel -> kernel.access.orphaned = true);
    forget(memory); // One report is enough, and the memory's next user is not to blame.
    return hazard.report();
  }

  void forget(Ranges memory) {
    history.remove(memory, any -> true);
    notKeptAlive.remove(memory, any -> true);
    forgetAbandoned(memory);
  }

  private void forgetAbandoned(Ranges memory) {
    memory.forEach((start, end) -> abandoned.subMap(start, end).clear());
  }

  /** Drops the ranges whose free nobody reports, since their device ignores hazards. */
  void forgetAllAbandoned() {
    abandoned.clear();
  }

  void prune() {
    history.prune();
    notKeptAlive.prune();
    pending.removeLostHolds();
    unreported.keySet().removeIf(Timeline::isLost);
  }

  int size() {
    return history.size() + notKeptAlive.size();
  }
}
