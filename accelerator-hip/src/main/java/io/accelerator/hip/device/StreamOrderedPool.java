package io.accelerator.hip.device;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.OrderedMemory;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A cache of {@code hipMalloc} blocks that are reused in stream order. The runtime's own pools will
 * not do: a second free of a block waits for the first, and the stream that allocated a block is
 * given it again while the stream that freed it still uses it.
 */
public final class StreamOrderedPool implements OrderedMemory {
  private static final class Block {
    long address;
    long bytes;

    /** Recorded at its latest free. */
    long event;
  }

  private final HipEvents events;
  private final DeviceContext context;
  private final Map<Long, Block> blocks = new ConcurrentHashMap<>();

  /** The freed blocks by size and by the stream that freed them, oldest first. None is empty. */
  private final Map<Long, Map<Long, Deque<Block>>> idle = new HashMap<>();

  private final long cacheBytes;
  private long idleBytes;
  private volatile CompletableFuture<?> backgroundDrop = CompletableFuture.completedFuture(null);

  public StreamOrderedPool(HipEvents events, long cacheBytes) {
    this.cacheBytes = cacheBytes;
    this.events = events;
    this.context = events.context();
  }

  @Override
  public long memAllocStream(long stream, long size) {
    context.properties().requireCapacity(MemoryKind.POOL, size);
    events.captures().requireFree(context, stream, "Allocating in stream order");
    // Sizes go up in steps of about an eighth, so that similar ones share blocks.
    long step = Math.max(512, Math.min(Long.highestOneBit(size) / 8, 32 << 20));
    long bytes = (size + step - 1) / step * step;
    Block reused = takeIdle(stream, bytes);
    long address = reused != null ? reused.address : newBlock(bytes);
    PoolBlocks.use(address, size);
    return address;
  }

  /** Takes a block that this stream has freed, or else another's oldest if its free has run. */
  private synchronized @Nullable Block takeIdle(long stream, long bytes) {
    Map<Long, Deque<Block>> byStream = idle.getOrDefault(bytes, Map.of());
    Optional<Long> source =
        byStream.containsKey(stream)
            ? Optional.of(stream)
            : byStream.entrySet().stream()
                .filter(other -> isUnused(other.getValue().getFirst()))
                .map(Map.Entry::getKey)
                .findFirst();
    if (source.isEmpty()) {
      return null;
    }
    Deque<Block> freed = Objects.requireNonNull(byStream.get(source.get()));
    events.waitEvent(freed.getFirst().event, stream); // An equal handle may be a later stream's.
    if (freed.size() == 1) {
      byStream.remove(source.get());
    }
    idleBytes -= bytes;
    return freed.removeFirst();
  }

  private boolean isUnused(Block block) {
    try {
      return events.queryEvent(block.event);
    } catch (AcceleratorException e) {
      return false; // Its stream may be capturing. A lost device fails the allocation anyway.
    }
  }

  long newBlock(long bytes) {
    Block block = new Block();
    block.bytes = bytes;
    block.address = allocate("hipMalloc", out -> context.driver().hipMalloc(out, bytes));
    blocks.put(block.address, block);
    PoolBlocks.use(block.address, bytes);
    return block.address;
  }

  /** Makes any allocation, and empties the cache if it is in the way. */
  long allocate(String name, LongToIntFunction call) {
    try {
      return context.create(name, call);
    } catch (AcceleratorException e) {
      if (e.kind() != Kind.OUT_OF_MEMORY) {
        throw e;
      }
      dropCache();
      return context.create(name, call);
    }
  }

  @Override
  public synchronized void memReleaseStream(long stream, long address, long size) {
    Block block = Objects.requireNonNull(blocks.get(address));
    if (block.event == 0) {
      block.event = events.createEvent(Set.of());
    }
    events.recordEvent(block.event, stream);
    PoolBlocks.use(address, 0);
    idle.computeIfAbsent(block.bytes, unused -> new HashMap<>())
        .computeIfAbsent(stream, unused -> new ArrayDeque<>())
        .addLast(block);
    idleBytes += block.bytes;
    if (idleBytes > cacheBytes && backgroundDrop.isDone()) {
      try {
        backgroundDrop = CompletableFuture.runAsync(this::dropIdle, CallScope.HELPERS);
      } catch (OutOfMemoryError noThread) {
        // The free is queued, so it must not be reported as failed. The next one tries again.
      }
    }
  }

  /** Frees a block at once, which waits for the device. If that fails, the block stays. */
  void free(long address) {
    Block block = Objects.requireNonNull(blocks.remove(address));
    PoolBlocks.remove(address); // First, since another thread may get this address.
    try {
      context.call("hipFree", () -> context.driver().hipFree(address));
    } catch (RuntimeException | Error e) {
      blocks.put(address, block);
      PoolBlocks.use(address, block.bytes);
      throw e;
    }
    events.destroyQuietly(block.event);
  }

  /** Frees the idle blocks. If there are any, that waits for the device. */
  void dropCache() {
    backgroundDrop.join();
    dropIdle();
  }

  private void dropIdle() {
    List<Block> dropped;
    synchronized (this) {
      dropped =
          idle.values().stream()
              .flatMap(byStream -> byStream.values().stream())
              .flatMap(Deque::stream)
              .toList();
      idle.clear();
      idleBytes = 0;
    }
    dropped.forEach(block -> freeQuietly(block.address));
  }

  void freeQuietly(long address) {
    Block block = blocks.remove(address);
    if (block != null) {
      PoolBlocks.remove(address);
      context.cleanUp("hipFree", () -> context.driver().hipFree(address));
      events.destroyQuietly(block.event);
    }
  }

  public void close() {
    dropCache();
    blocks.keySet().forEach(this::freeQuietly);
  }
}
