package io.accelerator.hip.device;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.MemoryKind;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The blocks of one pool. The runtime cannot tell them from other device memory, still knows one
 * that was freed, and reuses it under its old id and size.
 */
final class PoolBlocks {
  /** The pools of every backend in the process, since each backend knows the others' memory. */
  private static final Set<PoolBlocks> OPEN = new CopyOnWriteArraySet<>();

  /** The runtime's own ids have 32 bits. */
  private static final AtomicLong IDS = new AtomicLong(1L << 32);

  private static final int FIRST_PRUNING = 1024;

  private final PointerClassifier pointers;
  private final NavigableMap<Long, Allocation> live = new ConcurrentSkipListMap<>();

  /** The runtime's id for each block that was ever freed, by its address. */
  private final Map<Long, Long> freed = new ConcurrentHashMap<>();

  private volatile int nextPruning = FIRST_PRUNING;

  PoolBlocks(PointerClassifier pointers) {
    this.pointers = pointers;
  }

  /** Corrects what the runtime says about an address. */
  static Optional<PointerClassifier.Found> correct(long address, PointerClassifier.Found found) {
    if (found.info().kind() != MemoryKind.DEVICE) {
      return Optional.of(found);
    }
    boolean isFreed = false;
    for (PoolBlocks pool : OPEN) {
      Map.Entry<Long, Allocation> block = pool.live.floorEntry(address);
      if (block != null && address - block.getKey() < block.getValue().size()) {
        AddressInfo info = AddressInfo.onDevice(MemoryKind.POOL, found.info().deviceIndex());
        return Optional.of(new PointerClassifier.Found(info, block.getValue()));
      }
      isFreed |=
          pool.freed.getOrDefault(found.allocation().base(), 0L) == found.allocation().bufferId();
    }
    return isFreed ? Optional.empty() : Optional.of(found);
  }

  void add(long address, long size) {
    OPEN.add(this);
    live.put(address, Allocation.of(address, size, IDS.incrementAndGet()));
  }

  /** Notes a free before making it, since another thread may be given the block at once. */
  void remove(long address, Runnable free) {
    if (freed.size() >= nextPruning) {
      freed.entrySet().removeIf(block -> block.getValue() != runtimeId(block.getKey()));
      nextPruning = FIRST_PRUNING + 2 * freed.size();
    }
    freed.put(address, runtimeId(address));
    Allocation block = live.remove(address);
    try {
      free.run();
    } catch (RuntimeException | Error e) {
      if (block != null) {
        live.put(address, block);
      }
      throw e;
    }
  }

  private long runtimeId(long address) {
    return pointers.askRuntime(address).map(found -> found.allocation().bufferId()).orElse(-1L);
  }

  void close() {
    OPEN.remove(this);
  }
}
