package io.accelerator.internal.memory;

import io.accelerator.internal.stream.StreamState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The last submission of each stream that has work queued on some memory. The first few streams,
 * and default streams, are in a list. The rest are in a map, so that no call scans them all.
 */
public final class PendingWork {
  private static final int LISTED = 8;

  /** The work on a stream up to one submission. */
  public record Use(StreamState stream, long submission) {
    void awaitQuietly() {
      stream.awaitQuietly(submission);
    }
  }

  /** Changed in place, so that using a buffer again allocates nothing. */
  private static final class Slot {
    StreamState stream;
    long submission;

    Slot(StreamState stream, long submission) {
      this.stream = stream;
      this.submission = submission;
    }

    boolean hasEnded() {
      return stream.submissions().isComplete(submission);
    }
  }

  private final List<Slot> slots = new ArrayList<>(0);
  private @Nullable Map<StreamState, Slot> overflow;
  private int pruneAtSize = LISTED;

  /** Saves the close of an unused buffer the monitor. */
  private volatile boolean everUsed;

  synchronized void add(StreamState stream, long submission) {
    if (!everUsed) {
      everUsed = true;
    }
    Slot vacant = null;
    for (int i = 0; i < slots.size(); i++) {
      Slot slot = slots.get(i);
      if (slot.stream == stream) {
        slot.submission = Math.max(slot.submission, submission);
        return;
      }
      if (slot.hasEnded()) {
        vacant = slot;
      }
    }
    Slot known = overflow == null ? null : overflow.get(stream);
    if (known != null) {
      known.submission = Math.max(known.submission, submission);
    } else if (vacant != null) {
      vacant.stream = stream;
      vacant.submission = submission;
    } else if (slots.size() < LISTED || stream.isDefault()) {
      slots.add(new Slot(stream, submission));
    } else {
      addToOverflow(new Slot(stream, submission));
    }
  }

  private void addToOverflow(Slot slot) {
    if (overflow == null) {
      overflow = new LinkedHashMap<>();
    }
    if (overflow.size() >= pruneAtSize) {
      overflow.values().removeIf(Slot::hasEnded);
      pruneAtSize = 2 * overflow.size() + LISTED;
    }
    overflow.put(slot.stream, slot);
  }

  synchronized boolean includes(StreamState stream) {
    for (int i = 0; i < slots.size(); i++) {
      if (slots.get(i).stream == stream) {
        return true;
      }
    }
    return overflow != null && overflow.containsKey(stream);
  }

  List<Use> pending() {
    return everUsed ? pendingAnywhere() : Collections.emptyList();
  }

  private synchronized List<Use> pendingAnywhere() {
    List<Use> listed = pendingInList(stream -> true);
    if (overflow == null) {
      return listed;
    }
    overflow.values().removeIf(Slot::hasEnded);
    List<Use> all = new ArrayList<>(listed);
    overflow.values().forEach(slot -> all.add(new Use(slot.stream, slot.submission)));
    return all;
  }

  List<Use> pendingOnDefaultStreams() {
    return pendingInList(StreamState::isDefault);
  }

  private synchronized List<Use> pendingInList(Predicate<StreamState> wanted) {
    List<Use> pending = null;
    for (int i = 0; i < slots.size(); i++) {
      Slot slot = slots.get(i);
      if (wanted.test(slot.stream) && !slot.hasEnded()) {
        pending = pending == null ? new ArrayList<>(slots.size()) : pending;
        pending.add(new Use(slot.stream, slot.submission));
      }
    }
    return pending == null ? Collections.emptyList() : pending;
  }

  void awaitQuietly() {
    pending().forEach(Use::awaitQuietly);
  }
}
