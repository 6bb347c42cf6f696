package io.accelerator.transfer.internal.segment;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.transfer.internal.TransferSettings;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Other processes' allocations that are mapped here. A mapping is closed once, and never while it
 * is leased.
 *
 * <p>The monitor guards the entries and counters. Mapping and unmapping happen outside it, so a hit
 * waits for no driver call. They hold the {@code driver} lock, so an allocation is never mapped
 * while its old mapping is being closed.
 *
 * @param <M> a mapping
 */
public final class MappingCache<M> {
  /**
   * An allocation of another process.
   *
   * @param exporter the process and device that own it, compared by {@code equals}
   * @param base its address in the exporter, used only to detect that it has replaced a freed
   *     allocation
   */
  public record Key(Object exporter, long bufferId, long base, long size) {
    boolean overlaps(Key other) {
      return Long.compareUnsigned(other.base - base, size) < 0
          || Long.compareUnsigned(base - other.base, other.size) < 0;
    }

    boolean isSameAllocation(Key other) {
      return bufferId == other.bufferId && size == other.size;
    }
  }

  /** The counters at one moment. Misses are opens that succeeded. */
  public record Counts(long hits, long misses, long closes, long stale, int entries, long bytes) {}

  /** A mapping with its count of leases. */
  public static final class Entry<M> {
    private final Key key;
    private final M mapping;
    private final long bytes;
    private int leases = 1;

    /** Whether the mapping stays in the cache when its last lease ends. */
    private boolean cached;

    private Entry(Key key, M mapping, long bytes) {
      this.key = key;
      this.mapping = mapping;
      this.bytes = bytes;
    }

    public M mapping() {
      return mapping;
    }
  }

  private final int maxEntries;
  private final long maxBytes;
  private final ToLongFunction<M> measure;
  private final Consumer<M> unmap;
  private final ReentrantLock driver = new ReentrantLock();

  /** Each exporter's entries by their base. They never overlap, since a new one drops the old. */
  private final Map<Object, NavigableMap<Long, Entry<M>>> entries = new HashMap<>();

  /** The entries with no lease, least recently used first. */
  private final Set<Entry<M>> idle = new LinkedHashSet<>();

  private final Queue<M> pendingUnmaps = new ArrayDeque<>();
  private boolean closed;
  private long bytes;

  /** The part of {@code bytes} that goes with its last lease, and so evicts nothing. */
  private long uncachedBytes;

  private long hits;
  private long misses;
  private long closes;
  private long stale;

  public MappingCache(int maxEntries, long maxBytes, ToLongFunction<M> measure, Consumer<M> unmap) {
    this.maxEntries = maxEntries;
    this.maxBytes = maxBytes;
    this.measure = measure;
    this.unmap = unmap;
  }

  /** Takes a lease, to be given to {@link #release} once. */
  public Entry<M> acquire(Key key, Supplier<M> map) {
    Entry<M> entry = leaseIfMapped(key);
    if (entry != null) {
      return entry;
    }
    driver.lock();
    try {
      entry = leaseIfMapped(key);
      if (entry != null) {
        return entry;
      }
      makeRoomFor(key);
      unmapPending();
      M mapping = mapOrEvictAndRetry(map);
      try {
        return add(new Entry<>(key, mapping, measure.applyAsLong(mapping)));
      } catch (RuntimeException | Error e) {
        unmap.accept(mapping);
        throw e;
      }
    } finally {
      driver.unlock();
      unmapPending();
    }
  }

  public void release(Entry<M> entry) {
    synchronized (this) {
      if (--entry.leases == 0) {
        if (entry.cached) {
          idle.add(entry);
        } else {
          drop(entry);
        }
      }
      evictDownTo(Integer.MAX_VALUE, maxBytes);
    }
    unmapPending();
  }

  /** Closes one allocation's mapping, unless it is leased. */
  public void evict(Key key) {
    synchronized (this) {
      Entry<M> entry = entriesOf(key).get(key.base);
      if (entry != null && entry.key.isSameAllocation(key) && entry.leases == 0) {
        drop(entry);
      }
    }
    unmapPending();
  }

  /** Closes the idle mappings. */
  public void trim() {
    evictIdle();
    unmapPending();
  }

  /** Refuses new leases, and closes each mapping now or when its last lease ends. */
  public void close() {
    synchronized (this) {
      closed = true;
      entries.values().stream()
          .flatMap(each -> each.values().stream())
          .toList()
          .forEach(this::drop);
    }
    unmapPending();
  }

  public synchronized void requireOpen() {
    if (closed) {
      throw new IllegalStateException("Cannot open a segment: the importer is closed.");
    }
  }

  public synchronized Counts counts() {
    return new Counts(hits, misses, closes, stale, (int) (misses - closes), bytes);
  }

  private synchronized @Nullable Entry<M> leaseIfMapped(Key key) {
    requireOpen();
    Entry<M> entry = entriesOf(key).get(key.base);
    if (entry == null || !entry.key.isSameAllocation(key)) {
      return null;
    }
    idle.remove(entry);
    entry.leases++;
    hits++;
    return entry;
  }

  private synchronized void makeRoomFor(Key key) {
    for (Entry<M> old = findOverlap(key); old != null; old = findOverlap(key)) {
      drop(old);
      stale++;
    }
    // An allocation that is too large to cache must not evict the others.
    evictDownTo(maxEntries - 1, key.size > maxBytes ? maxBytes : maxBytes - key.size);
    if (maxEntries > 0 && misses - closes >= maxEntries) {
      throw new AcceleratorException(
          Kind.BUSY,
          "Cannot map another allocation: all %s that the cache holds are in use. Close an imported buffer, or raise %s."
              .formatted(maxEntries, TransferSettings.CACHE_ENTRIES));
    }
  }

  private M mapOrEvictAndRetry(Supplier<M> map) {
    try {
      return map.get();
    } catch (AcceleratorException e) {
      if (e.kind() != Kind.BUSY && e.kind() != Kind.OUT_OF_MEMORY) {
        throw e;
      }
      evictIdle();
      if (!unmapPending()) {
        throw e;
      }
      return map.get();
    }
  }

  private synchronized Entry<M> add(Entry<M> entry) {
    misses++;
    bytes += entry.bytes;
    entry.cached = !closed && maxEntries > 0 && entry.bytes <= maxBytes;
    uncachedBytes += entry.cached ? 0 : entry.bytes;
    entries
        .computeIfAbsent(entry.key.exporter, unused -> new TreeMap<>(Long::compareUnsigned))
        .put(entry.key.base, entry);
    evictDownTo(Integer.MAX_VALUE, maxBytes); // The key may have understated its size.
    return entry;
  }

  private synchronized void evictIdle() {
    evictDownTo(0, 0);
  }

  private void evictDownTo(int entryLimit, long byteLimit) {
    while (!idle.isEmpty() && (misses - closes > entryLimit || bytes - uncachedBytes > byteLimit)) {
      drop(idle.iterator().next());
    }
  }

  private NavigableMap<Long, Entry<M>> entriesOf(Key key) {
    return entries.getOrDefault(key.exporter, Collections.emptyNavigableMap());
  }

  /** Entries do not overlap each other, so only the two neighbours of a key need checking. */
  private @Nullable Entry<M> findOverlap(Key key) {
    Map.Entry<Long, Entry<M>> below = entriesOf(key).floorEntry(key.base);
    if (below != null && key.overlaps(below.getValue().key)) {
      return below.getValue();
    }
    Map.Entry<Long, Entry<M>> above = entriesOf(key).higherEntry(key.base);
    return above != null && key.overlaps(above.getValue().key) ? above.getValue() : null;
  }

  /** Hides an entry from later leases, and unmaps it now or when its last lease ends. */
  private void drop(Entry<M> entry) {
    NavigableMap<Long, Entry<M>> siblings = entries.get(entry.key.exporter);
    if (siblings != null && siblings.remove(entry.key.base, entry) && siblings.isEmpty()) {
      entries.remove(entry.key.exporter);
    }
    uncachedBytes += entry.cached ? entry.bytes : 0;
    entry.cached = false;
    if (entry.leases == 0) {
      idle.remove(entry);
      scheduleUnmap(entry);
    }
  }

  private void scheduleUnmap(Entry<M> entry) {
    closes++;
    bytes -= entry.bytes;
    uncachedBytes -= entry.bytes;
    pendingUnmaps.add(entry.mapping);
  }

  /**
   * Closes the evicted mappings, and returns whether there were any. Each stays queued until it is
   * closed, so that other threads wait for it.
   */
  private boolean unmapPending() {
    if (nextPendingUnmap() == null) {
      return false;
    }
    driver.lock();
    try {
      for (M mapping = nextPendingUnmap(); mapping != null; mapping = nextPendingUnmap()) {
        try {
          unmap.accept(mapping);
        } finally {
          synchronized (this) {
            pendingUnmaps.remove();
          }
        }
      }
      return true;
    } finally {
      driver.unlock();
    }
  }

  private synchronized @Nullable M nextPendingUnmap() {
    return pendingUnmaps.peek();
  }
}
