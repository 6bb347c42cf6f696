package io.accelerator.stress.fault;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a backend has handed out, and what its caller <em>knows</em> to be finished. Releasing
 * memory whose work was never waited for is a violation even if that work happened to be over, so
 * no check here depends on timing. Callers hold its monitor.
 */
final class SpiUsageTracker {
  /** A stream's vector clock: its own position, and those of the streams it has waited for. */
  static final class StreamClock {
    final Map<StreamClock, Long> clock = new HashMap<>();
    long finished;
    int handles;
    boolean permanent;

    long tick() {
      return clock.merge(this, 1L, Long::sum);
    }

    long issued() {
      return clock.getOrDefault(this, 0L);
    }
  }

  record StreamKey(int device, long handle) {}

  private record Access(StreamClock stream, long tick, long address, long size, boolean pageable) {
    boolean isFinished() {
      return stream.finished >= tick;
    }

    boolean precedes(StreamClock later) {
      return isFinished() || (later != null && later.clock.getOrDefault(stream, 0L) >= tick);
    }
  }

  /** An allocation, mapping or pinning. A stream-ordered one exists only after {@code creation}. */
  private record Range(String what, long address, long size, Access creation) {}

  final Map<StreamKey, StreamClock> streams = new HashMap<>();
  final List<AssertionError> violations = new ArrayList<>();
  private final Map<Long, Map<StreamClock, Long>> events = new HashMap<>();
  private final Map<Long, StreamClock> nativeStreams = new HashMap<>();
  private final List<Range> ranges = new ArrayList<>();
  private final List<Long> exports = new ArrayList<>();
  private final List<Access> accesses = new ArrayList<>();

  /** Checks a call that is about to be made. */
  void before(int device, String call, Object[] args) {
    switch (call) {
      case "memCopyAsync" -> {
        StreamClock stream = stream(device, args[0]);
        long tick = stream.tick();
        trackAccess(stream, tick, args[1], args[2], (long) args[5]);
        trackAccess(stream, tick, args[3], args[4], (long) args[5]);
      }
      case "recordEvent" -> {
        event(args[0]);
        events.put((long) args[0], Map.copyOf(stream(device, args[1]).clock));
      }
      case "waitEvent" -> {
        StreamClock stream = stream(device, args[1]);
        event(args[0]).forEach((other, tick) -> stream.clock.merge(other, tick, Math::max));
        stream.tick();
      }
      case "destroyEvent" ->
          require(events.remove((long) args[0]) != null, "a dead event was freed");
      case "destroyStream", "unwrapStream" -> {
        StreamClock stream = stream(device, args[0]);
        require(
            call.equals("unwrapStream") || stream.finished >= stream.issued(),
            "a stream was destroyed without a wait for its work");
        if (--stream.handles == 0 && !stream.permanent) {
          streams.remove(new StreamKey(device, (long) args[0]));
        }
      }
      case "memRelease" -> remove("memory", (long) args[1], null);
      case "memReleaseStream" -> {
        StreamClock stream = stream(device, args[0]);
        remove("memory", (long) args[1], stream);
        stream.tick();
      }
      case "hostUnregister" -> remove("pinning", (long) args[0], null);
      case "closeIpcHandle" -> remove("mapping", (long) args[0], null);
      case "releaseIpcHandle" -> require(exports.remove(args[0]), "a dead export was released");
      case "flush", "nativeStream", "memAllocStream", "tryFill", "tryCopyRows", "tryCopyBlocks" ->
          stream(device, args[0]);
      case "nativeEvent", "getIpcEventHandle", "elapsedNanos" -> event(args[0]);
      default -> {}
    }
  }

  /** Records what a call has created or queued. */
  void after(int device, String call, Object[] args, Object result) {
    switch (call) {
      case "createStream", "wrapStream" -> open(device, (long) result).handles++;
      case "createEvent", "openIpcEventHandle" -> events.put((long) result, Map.of());
      case "memAlloc" -> add("memory", (long) result, (long) args[1]);
      case "memAllocStream" -> {
        StreamClock stream = stream(device, args[0]);
        Access creation = new Access(stream, stream.tick(), (long) result, (long) args[1], false);
        accesses.add(creation);
        ranges.add(new Range("memory", creation.address, creation.size, creation));
      }
      case "nativeStream" -> nativeStreams.put((long) result, stream(device, args[0]));
      case "getIpcHandle" -> exports.add((Long) args[0]);
      case "openIpcHandle" ->
          add("mapping", ((Allocation) result).base(), ((Allocation) result).size());
      default -> {
        if (Boolean.TRUE.equals(result)) {
          afterAccepted(device, call, args);
        }
      }
    }
  }

  private void afterAccepted(int device, String call, Object[] args) {
    switch (call) {
      case "hostRegister" -> add("pinning", (long) args[0], (long) args[1]);
      case "tryFill" -> {
        StreamClock stream = stream(device, args[0]);
        trackAccess(stream, stream.tick(), args[1], args[2], (long) args[3]);
      }
      case "tryCopyRows" -> {
        StreamClock stream = stream(device, args[0]);
        long tick = stream.tick();
        trackAccess(
            stream, tick, args[1], args[2], ((long) args[8] - 1) * (long) args[3] + (long) args[7]);
        trackAccess(
            stream, tick, args[4], args[5], ((long) args[8] - 1) * (long) args[6] + (long) args[7]);
      }
      case "tryCopyBlocks" -> {
        StreamClock stream = stream(device, args[0]);
        long tick = stream.tick();
        long[] pieces = (long[]) args[5];
        for (int at = 0; at < 3 * (int) args[6]; at += 3) {
          trackAccess(stream, tick, (long) args[1] + pieces[at], args[2], pieces[at + 2]);
          trackAccess(stream, tick, (long) args[3] + pieces[at + 1], args[4], pieces[at + 2]);
        }
      }
      default -> {}
    }
  }

  /** Records a kernel that was queued without an SPI call, and uses the byte at each address. */
  void launch(long nativeStream, long[] addresses) {
    StreamClock stream = nativeStreams.get(nativeStream);
    long tick = stream.tick();
    for (long address : addresses) {
      accesses.add(new Access(stream, tick, address, 1, /* pageable= */ true));
    }
  }

  /** Returns what a wait or query that starts now will have proved if it succeeds. */
  Map<StreamClock, Long> finishedAfter(int device, String call, Object handle) {
    return call.endsWith("Stream") ? Map.copyOf(stream(device, handle).clock) : event(handle);
  }

  void markFinished(Map<StreamClock, Long> proved) {
    proved.forEach((stream, tick) -> stream.finished = Math.max(stream.finished, tick));
    accesses.removeIf(Access::isFinished);
  }

  StreamClock open(int device, long handle) {
    return streams.computeIfAbsent(new StreamKey(device, handle), key -> new StreamClock());
  }

  void add(String what, long address, long size) {
    ranges.add(new Range(what, address, size, null));
  }

  /** Releases a range: at once if {@code behind} is null, or else after that stream's work. */
  void remove(String what, long address, StreamClock behind) {
    Range range =
        ranges.stream()
            .filter(r -> r.address == address && r.what.equals(what))
            .findFirst()
            .orElse(null);
    require(range != null, "dead " + what + " was released");
    if (range != null && ranges.remove(range) && !ranges.contains(range)) {
      for (Access access : accesses) {
        boolean overlaps =
            access.address < address + range.size && address < access.address + access.size;
        boolean relies = overlaps && !(access.pageable && what.equals("pinning"));
        require(!relies || access.precedes(behind), what + " was released under queued work");
      }
      accesses.removeIf(
          access ->
              behind != null
                  && access.address - address >= 0
                  && access.address - address < range.size);
    }
  }

  /** Lists what was made and not released. */
  List<String> leaks() {
    List<String> leaks = new ArrayList<>();
    ranges.forEach(range -> leaks.add(range.what + " of " + range.size + " bytes"));
    streams.values().stream().filter(q -> q.handles > 0).forEach(q -> leaks.add("stream"));
    events.keySet().forEach(event -> leaks.add("event"));
    exports.forEach(export -> leaks.add("export"));
    return leaks;
  }

  void require(boolean holds, String otherwise) {
    if (!holds) {
      violations.add(new AssertionError(otherwise));
    }
  }

  private void trackAccess(StreamClock stream, long tick, Object at, Object described, long size) {
    long address = (long) at;
    boolean pageable = described == AddressInfo.HOST;
    accesses.add(new Access(stream, tick, address, size, pageable));
    if (!pageable) {
      require(
          ranges.stream()
              .filter(r -> !r.what.equals("host memory"))
              .filter(r -> address >= r.address && address - r.address < r.size)
              .anyMatch(r -> r.creation == null || r.creation.precedes(stream)),
          "work was queued on " + described + " memory that does not exist");
    }
  }

  private StreamClock stream(int device, Object handle) {
    StreamClock stream = streams.get(new StreamKey(device, (long) handle));
    require(stream != null, "a dead stream was used");
    return stream == null ? new StreamClock() : stream;
  }

  private Map<StreamClock, Long> event(Object handle) {
    require(events.containsKey((long) handle), "a dead event was used");
    return events.getOrDefault((long) handle, Map.of());
  }
}
