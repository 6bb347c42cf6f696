package io.accelerator.internal.pool;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.metrics.FlightEvents;
import io.accelerator.internal.metrics.TimedEvent;
import io.accelerator.internal.util.Poll;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * An allocation that found no free block. Whenever no earlier request is waiting, it tries these in
 * order:
 *
 * <ol>
 *   <li>Collect the blocks of closed buffers whose work has ended.
 *   <li>Reserve another slab, within the limit.
 *   <li>Exchange the empty slabs for one large one.
 * </ol>
 *
 * <p>If none gives a block, it runs the spill hook, and then waits or fails. Only the first waiter
 * tries again and watches the device; the others sleep until it leaves.
 */
final class PoolRequest {
  /** How long a request with no timeout waits for memory that is on its way back. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** How long even the shortest timeout lets the driver take to free the empty slabs. */
  private static final long FREE_GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /** How often the first waiter looks for a closing accelerator, a lost device or driver memory. */
  private static final long WATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  /** How often it runs the hook again, since buffers may have become spillable meanwhile. */
  private static final long RESPILL_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private static final long LONGEST_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private final Pool pool;
  private final PoolLedger ledger;
  private final long size;

  /** A request from the spill hook must not run it again, or queue behind the one that ran it. */
  private final boolean fromHook;

  private long start = System.nanoTime();
  private long lastProbe = start;
  private long lastSpill = start;
  private long turnSince = start;
  private boolean queued;
  private boolean hasTurn = true;
  private boolean hookHasRun;

  /** Whether the hook's last run closed something, or what it closed went to other requests. */
  private boolean hookMayHelp;

  private boolean freedSlabs;

  /** Whether memory was on its way back when the last try began. */
  private boolean mayFitSoon;

  private boolean wasFreeingSlabs;
  private long changesSeen;
  private @Nullable AcceleratorException refusal;
  private @Nullable TimedEvent wait;

  PoolRequest(Pool pool, long size) {
    this.pool = pool;
    this.ledger = pool.ledger;
    this.size = size;
    this.fromHook = pool.spilling.contains(Thread.currentThread());
    if (size > ledger.limit()) {
      throw exhausted("Ask for no more than the limit, or make a larger pool");
    }
    if (size > pool.source.capacity()) {
      throw exhausted("The device has only " + pool.source.capacity() + " bytes, so ask for less");
    }
  }

  /** Waits only for memory that is already closed. An interrupt is kept for the caller. */
  BufferView withoutQueuing() {
    boolean interrupted = false;
    BufferView view = null;
    try {
      while (true) {
        view = tryOnce();
        if (view != null) {
          return view;
        }
        if (trySpill()) {
          start = System.nanoTime();
          continue;
        }
        boolean hopeful = hasTurn ? mayFitSoon : ledger.mayFitAfterWaiters(size);
        if (!hopeful || waited() > PATIENCE_NANOS) {
          throw exhausted("Close some of its buffers, or pass a timeout to wait for them");
        }
        beginWait();
        interrupted |= Thread.interrupted();
        Poll.pause(waited(), LONGEST_POLL_NANOS);
      }
    } finally {
      endWait(view != null);
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  BufferView within(Duration timeout) throws InterruptedException {
    long limit = TimeUnit.NANOSECONDS.convert(timeout);
    BufferView view = null;
    try {
      while (true) {
        view = tryOnce();
        if (view != null) {
          return view;
        }
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        long left = (wasFreeingSlabs ? Math.max(limit, FREE_GRACE_NANOS) : limit) - waited();
        // The hook runs again only from the queue, where no other request can take what it frees.
        if ((!hookHasRun || (queued && left > 0)) && trySpill()) {
          continue;
        }
        if (left <= 0) {
          leaveQueue();
          throw exhausted("It waited " + timeout + ". Close buffers sooner, or raise the limit");
        }
        beginWait();
        if (!queued && !fromHook) {
          ledger.joinQueue(size);
          queued = true;
        } else {
          pause(left);
        }
      }
    } finally {
      leaveQueue();
      endWait(view != null);
    }
  }

  private void beginWait() {
    if (wait == null) {
      wait =
          FlightEvents.beginPoolWait(pool.device.index(), pool.source.kind(), size, ledger.limit());
    }
  }

  private void endWait(boolean succeeded) {
    if (wait != null) {
      wait.finish(succeeded);
    }
  }

  private void leaveQueue() {
    if (queued) {
      queued = false;
      ledger.leaveQueue(size);
    }
  }

  private @Nullable BufferView tryOnce() {
    pool.requireUsable();
    boolean hadTurn = hasTurn;
    hasTurn = fromHook || ledger.isCallersTurn();
    if (!hasTurn) {
      return null;
    }
    if (!hadTurn) {
      hookMayHelp = true;
      turnSince = System.nanoTime();
    }
    return pool.guarded(() -> pool.bufferOf(findBlock(), size));
  }

  private @Nullable Block findBlock() {
    pool.closed.collect();
    // Read before the try, or memory that arrives just after it would make the request give up.
    changesSeen = ledger.changes();
    wasFreeingSlabs = ledger.isFreeingSlabs();
    // If the free ends between the two reads, grow() still holds back, so another try is due.
    mayFitSoon = ledger.mayFitSoon(size) || (freedSlabs && wasFreeingSlabs);
    pool.growth.lock();
    try {
      Block block = ledger.take(size, /* outOfTurn= */ true);
      block = block == null ? grow() : block;
      if (block == null && !wasFreeingSlabs && pool.startFreeingEmptySlabs(size)) {
        freedSlabs = true;
        wasFreeingSlabs = true;
        mayFitSoon = true;
      }
      return block;
    } finally {
      pool.growth.unlock();
    }
  }

  /**
   * Reserves a slab. If the driver refuses, it asks for half as much, in multiples of the request,
   * so that equal buffers can use all that the device has left.
   */
  private @Nullable Block grow() {
    if (freedSlabs && wasFreeingSlabs) {
      return null; // One slab for all the room is better than one for the part freed so far.
    }
    long slabSize = ledger.nextSlabSize(size, /* allRoom= */ freedSlabs && refusal == null);
    while (slabSize > 0) {
      try {
        return ledger.addSlab(pool.source.allocate(slabSize), size);
      } catch (AcceleratorException e) {
        if (e.kind() != Kind.OUT_OF_MEMORY) {
          throw e;
        }
        refusal = e;
        long least = Slab.roundUp(size, slabSize);
        slabSize = slabSize == least ? 0 : Math.max(1, slabSize / least / 2) * least;
      }
    }
    return null;
  }

  /** Runs the spill hook if it is due, and returns whether it did. */
  private boolean trySpill() {
    LongConsumer hook = pool.spillHook;
    boolean due =
        hookHasRun
            ? hasTurn
                && !mayFitSoon
                && (hookMayHelp || System.nanoTime() - lastSpill > RESPILL_NANOS)
            : !(hasTurn && wasFreeingSlabs && mayFitSoon);
    if (hook == null || fromHook || !due) {
      return false;
    }
    boolean isFirstRun = !hookHasRun;
    hookHasRun = true;
    long before = ledger.inUse();
    long changesBefore = ledger.changes();
    pool.spilling.add(Thread.currentThread());
    try {
      hook.accept(size);
    } finally {
      pool.spilling.remove(Thread.currentThread());
    }
    // Until this request is queued, another can take what the hook closes before it returns.
    hookMayHelp = ledger.inUse() < before || (isFirstRun && ledger.changes() != changesBefore);
    lastSpill = System.nanoTime();
    return true;
  }

  private void pause(long left) {
    if (!hasTurn) {
      LockSupport.parkNanos(pool, left);
      return;
    }
    probeDevice();
    if (fromHook || mayFitSoon || ledger.hasClosingBlocks()) {
      Poll.pause(System.nanoTime() - turnSince, Math.min(left, LONGEST_POLL_NANOS));
    } else if (ledger.tryStall(changesSeen)) {
      LockSupport.parkNanos(pool, Math.min(left, WATCH_NANOS));
      turnSince = System.nanoTime();
    }
  }

  /** Calls the driver now and then, since a loss is known only once some call has met it. */
  private void probeDevice() {
    CheckedDevice device = pool.device;
    if (System.nanoTime() - lastProbe < WATCH_NANOS || device.index() == CheckedDevice.STAND_IN) {
      return;
    }
    lastProbe = System.nanoTime();
    try {
      pool.guarded(() -> device.callBlocking(device.facets().memory()::freeMemory));
    } catch (AcceleratorException e) {
      device.health().requireAlive();
    }
  }

  private long waited() {
    return System.nanoTime() - start;
  }

  private AcceleratorException exhausted(String advice) {
    String driver = refusal == null ? "" : " The driver refused more: " + refusal.getMessage();
    AcceleratorException failure =
        new AcceleratorException(
            Kind.OUT_OF_MEMORY,
            "Cannot allocate %s bytes from %s: %s. %s.%s"
                .formatted(size, pool, ledger.describeUse(), advice, driver),
            refusal);
    return FlightEvents.allocationFailed(pool.device.index(), pool.source.kind(), size, failure);
  }
}
