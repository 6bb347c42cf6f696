package io.accelerator.internal.pool;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The books of one pool: its slabs, the state of each block, and the queue of waiting threads. The
 * monitor is never held during a driver call or a wait.
 */
final class PoolLedger {
  /** A pool with at most this limit takes it in one slab. CUDA maps no less at a time. */
  private static final long SMALL_POOL = 2 << 20;

  /** So many slabs have just the size of a request, so that a few buffers can fill the limit. */
  private static final int EXACT_SLABS = 16;

  /** Each later slab adds this fraction, so that many buffers need few driver calls. */
  private static final int GROWTH_DIVISOR = 4;

  private record Reservation(Slab slab, Block first) {
    boolean isEmpty() {
      return first.free && first.above == null;
    }
  }

  private final long limit;
  private final FreeBlocks free = new FreeBlocks();
  private final List<Reservation> slabs = new ArrayList<>();

  /** The size that each waiting thread wants, in arrival order. */
  private final Map<Thread, Long> waiters = new LinkedHashMap<>();

  private @Nullable Block firstInUse;
  private long inUse;
  private long peak;
  private long reserved;
  private long wanted;
  private long changes;

  /** The bytes of closed buffers whose work may still run. */
  private long closing;

  /** The bytes of slabs on their way back to the driver. They still count as reserved. */
  private long freeing;

  /** Whether the first waiter has found that only closing another buffer can help it. */
  private boolean stalled;

  PoolLedger(long limit) {
    this.limit = limit;
  }

  /** Returns a free block, or null if none fits or it is another thread's turn. */
  synchronized @Nullable Block take(long size, boolean outOfTurn) {
    if (size == 0) {
      return use(new Block(0, 0));
    }
    Block block = outOfTurn || isCallersTurn() ? free.take(size) : null;
    return block == null ? null : use(block);
  }

  private Block use(Block block) {
    firstInUse = block.linkBefore(firstInUse);
    inUse += block.size;
    peak = Math.max(peak, inUse);
    return block;
  }

  /** Notes that a block's buffer is closed, unless the block has come back already. */
  synchronized void markClosed(Block block, @Nullable PooledOwner user) {
    if (block.user == user) {
      endUse(block);
      wakeFirst();
    }
  }

  /** Frees a block on which no work runs. */
  synchronized void giveBack(Block block, @Nullable PooledOwner user) {
    if (block.user == user) {
      endUse(block);
    }
    closing -= block.size;
    if (block.size > 0) {
      free.add(block);
    }
    wakeFirst();
  }

  private void endUse(Block block) {
    boolean wasFirst = block.previous == null;
    Block following = block.unlink();
    firstInUse = wasFirst ? following : firstInUse;
    block.user = null;
    inUse -= block.size;
    closing += block.size;
  }

  synchronized List<PooledOwner> users() {
    List<PooledOwner> users = new ArrayList<>();
    for (Block block = firstInUse; block != null; block = block.next) {
      if (block.user != null) {
        users.add(block.user);
      }
    }
    return users;
  }

  /**
   * Returns the size of the slab to reserve for a request, or 0 if the limit leaves no room.
   *
   * @param allRoom whether to take all that the limit leaves
   */
  synchronized long nextSlabSize(long size, boolean allRoom) {
    long room = limit - reserved;
    if (size > room) {
      return 0;
    }
    if (allRoom || limit <= SMALL_POOL) {
      return room;
    }
    long rounded = Slab.roundUp(size, room);
    long share = slabs.size() < EXACT_SLABS ? 0 : Math.min(reserved / GROWTH_DIVISOR, room);
    return Math.max(1, share / rounded) * rounded; // Equal buffers then leave nothing over.
  }

  /** Adds a slab, and returns a block from its start. Only one thread at a time grows the pool. */
  synchronized Block addSlab(Slab slab, long size) {
    Block first = new Block(slab.start(), slab.size());
    slabs.add(new Reservation(slab, first));
    reserved += slab.size();
    return use(free.cut(first, size));
  }

  /**
   * Takes the empty slabs out of use, if that makes room for a size. The caller frees each, and
   * reports it to {@link #slabFreed} or {@link #slabKept}.
   */
  synchronized List<Slab> removeEmptySlabs(long size) {
    List<Reservation> empty = slabs.stream().filter(Reservation::isEmpty).toList();
    List<Slab> removed = empty.stream().map(Reservation::slab).toList();
    long bytes = removed.stream().mapToLong(Slab::size).sum();
    if (size > limit - reserved + freeing + bytes) {
      return List.of();
    }
    slabs.removeIf(Reservation::isEmpty);
    empty.forEach(reservation -> free.remove(reservation.first));
    freeing += bytes;
    return removed;
  }

  synchronized void slabFreed(Slab slab) {
    freeing -= slab.size();
    reserved -= slab.size();
    wakeFirst();
  }

  /** Puts back a slab that the driver did not free. */
  synchronized void slabKept(Slab slab) {
    Block first = new Block(slab.start(), slab.size());
    slabs.add(new Reservation(slab, first));
    free.add(first);
    freeing -= slab.size();
    wakeFirst();
  }

  synchronized void joinQueue(long size) {
    waiters.put(Thread.currentThread(), size);
    wanted += size;
  }

  synchronized void leaveQueue(long size) {
    boolean wasFirst = isCallersTurn();
    waiters.remove(Thread.currentThread());
    wanted -= size;
    if (wasFirst) {
      wakeFirst();
    }
  }

  synchronized boolean isCallersTurn() {
    return waiters.isEmpty() || firstWaiter().equals(Thread.currentThread());
  }

  /** Returns a number that changes whenever memory comes back. */
  synchronized long changes() {
    return changes;
  }

  /**
   * Notes that the first waiter has found no memory, and returns true, unless some has come back
   * since it looked. Its try may have parked, and so used up the wake-up.
   */
  synchronized boolean tryStall(long changesSeen) {
    stalled = changes == changesSeen;
    return stalled;
  }

  synchronized void wakeAll() {
    waiters.keySet().forEach(LockSupport::unpark);
  }

  private void wakeFirst() {
    changes++;
    stalled = false;
    if (!waiters.isEmpty()) {
      LockSupport.unpark(firstWaiter());
    }
  }

  private Thread firstWaiter() {
    return waiters.keySet().iterator().next();
  }

  /** Returns whether a request whose turn it is may succeed with no more buffers being closed. */
  synchronized boolean mayFitSoon(long size) {
    return size <= limit - inUse && (closing > 0 || freeing > 0);
  }

  /** Returns whether the waiters, and then one more request, may succeed in the same way. */
  synchronized boolean mayFitAfterWaiters(long size) {
    return !stalled && size <= limit - inUse - wanted;
  }

  synchronized boolean hasClosingBlocks() {
    return closing > 0;
  }

  synchronized boolean isFreeingSlabs() {
    return freeing > 0;
  }

  long limit() {
    return limit;
  }

  synchronized long inUse() {
    return inUse;
  }

  synchronized long peak() {
    return peak;
  }

  synchronized long reserved() {
    return reserved;
  }

  synchronized int waiters() {
    return waiters.size();
  }

  /** Describes the use, for a request that has failed. */
  synchronized String describeUse() {
    return "%s of its limit of %s bytes are in use, %s wait for queued work, the largest free block has %s, and %s requests are waiting"
        .formatted(inUse, limit, closing, free.largest(), waiters.size());
  }
}
