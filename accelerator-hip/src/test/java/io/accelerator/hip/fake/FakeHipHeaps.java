package io.accelerator.hip.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.FakeScheduler;
import io.accelerator.fakegpu.FakeScheduler.Mark;
import io.accelerator.fakegpu.FakeScheduler.Queue;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The memory of stream-ordered pools. A pool keeps a freed allocation whole, so its address stays
 * known, and whoever reuses it gets its old size and buffer id.
 */
final class FakeHipHeaps {
  static final class Heap {
    final int device;
    long threshold;
    boolean followsEvents = true;
    private final Map<FakeAllocation, Free> freed = new LinkedHashMap<>();
    private long busyBytes;
    private boolean destroyed;

    Heap(int device) {
      this.device = device;
    }
  }

  /** It is {@code done} only once its stream got there, since asking its mark would run work. */
  private static final class Free {
    final Set<Queue> safeStreams = new HashSet<>();
    Mark mark = Mark.REACHED;
    boolean done;
  }

  private record Use(Heap heap, Queue stream) {}

  private final List<Heap> heaps = new ArrayList<>();
  private final Map<FakeAllocation, Use> busy = new HashMap<>();
  private final FakeMemory memory;
  private final FakeScheduler work;

  FakeHipHeaps(FakeMemory memory, FakeScheduler work) {
    this.memory = memory;
    this.work = work;
  }

  Heap create(int device) {
    Heap heap = new Heap(device);
    heaps.add(heap);
    return heap;
  }

  boolean isCached(FakeAllocation region) {
    return region.kind == Kind.POOL && !busy.containsKey(region);
  }

  /** It reuses any block that its stream freed or allocated, and a snug one that is free by now. */
  FakeAllocation allocate(Heap heap, long size, Queue stream) {
    FakeAllocation region =
        heap.freed.keySet().stream()
            .filter(old -> old.size >= size)
            .filter(
                old -> {
                  Free free = heap.freed.get(old);
                  return free.safeStreams.isEmpty()
                      || free.safeStreams.contains(stream)
                      || (free.done && old.size <= size / 8.0 * 9);
                })
            .min(Comparator.comparingLong(old -> old.size))
            .orElse(null);
    if (region == null) {
      memory.charge(heap.device, size);
      region = memory.allocate(Kind.POOL, size, heap.device, false);
    }
    heap.freed.remove(region);
    heap.busyBytes += region.size;
    busy.put(region, new Use(heap, stream));
    return region;
  }

  /** Frees behind a stream's work, or at once if the stream is null. */
  void free(FakeAllocation region, Queue stream) {
    Use use = busy.remove(region);
    RuntimeCrash.unless(use != null, "pool memory that is freed twice");
    Heap heap = use.heap();
    if (bytes(heap.freed.keySet()) > heap.busyBytes) {
      trim(heap, 0);
    }
    Free free = new Free();
    free.done = stream == null;
    if (stream != null) {
      free.safeStreams.addAll(List.of(stream, use.stream()));
      free.mark = stream.add(() -> free.done = true);
    }
    heap.freed.put(region, free);
    heap.busyBytes -= region.size;
    endIfUnused(heap);
  }

  /** A wait for any event of a stream unlocks all that it has freed, even after that event. */
  void follow(Queue waiter, Queue recorder) {
    heaps.stream()
        .filter(heap -> heap.followsEvents && heap.device == waiter.device)
        .flatMap(heap -> heap.freed.values().stream())
        .filter(free -> free.safeStreams.contains(recorder))
        .forEach(free -> free.safeStreams.add(waiter));
  }

  void trim(Heap heap, long keep) {
    for (FakeAllocation region : List.copyOf(heap.freed.keySet())) {
      if (heap.freed.get(region).done && bytes(heap.freed.keySet()) > keep) {
        heap.freed.remove(region);
        memory.charge(heap.device, -region.size);
        memory.free(region);
      }
    }
  }

  /** Trims a device's pools to their thresholds, as each wait does. */
  void releaseFreed(int device) {
    heaps.stream()
        .filter(heap -> heap.device == device)
        .forEach(heap -> trim(heap, heap.threshold));
  }

  void destroy(Heap heap) {
    heap.destroyed = true;
    endIfUnused(heap);
  }

  /** A pool lives as long as its allocations, and then waits for their frees. */
  private void endIfUnused(Heap heap) {
    if (heap.destroyed && heap.busyBytes == 0) {
      heaps.remove(heap);
      List.copyOf(heap.freed.values()).forEach(free -> work.await(free.mark));
      trim(heap, 0);
    }
  }

  private static long bytes(Collection<FakeAllocation> regions) {
    return regions.stream().mapToLong(region -> region.size).sum();
  }
}
