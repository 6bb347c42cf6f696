package io.accelerator.internal.pool;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.lifetime.CloseGuard;
import io.accelerator.internal.lifetime.Resource;
import io.accelerator.internal.memory.BufferAllocator;
import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.util.Poll;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.MemoryKind;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The state behind a public pool. A request enters the pool and the accelerator only while it takes
 * memory, so neither a waiter nor a spill hook delays their closing.
 */
public final class Pool extends Resource {
  final PoolLedger ledger;
  final ClosedBuffers closed = new ClosedBuffers();
  final SlabSource source;
  final CheckedDevice device;

  /** Held by the one thread that is reserving a slab. */
  final ReentrantLock growth = new ReentrantLock();

  /** The threads that are running the spill hook. */
  final Set<Thread> spilling = ConcurrentHashMap.newKeySet();

  volatile @Nullable LongConsumer spillHook;

  private final CloseGuard accelerator;
  private final Executor freeThread;
  private final CompletableFuture<AcceleratorException> loss;

  private Pool(
      CloseGuard accelerator,
      BufferAllocator allocator,
      DeviceState device,
      MemoryKind kind,
      long limit) {
    super(allocator.registry());
    this.accelerator = accelerator;
    this.device = device.checked();
    ledger = new PoolLedger(limit);
    source = new SlabSource(device, kind);
    freeThread = allocator.freeThread(device);
    loss = this.device.health().loss().newFuture();
    var unused = loss.thenRun(ledger::wakeAll);
  }

  /** Makes a pool of {@code DEVICE}, {@code PINNED} or {@code HOST} memory. */
  public static Pool open(
      CloseGuard accelerator,
      BufferAllocator allocator,
      DeviceState device,
      MemoryKind kind,
      long limit) {
    if (limit < 0) {
      throw new IllegalArgumentException(
          "A pool cannot have a limit of %s bytes. If that came from multiplying ints, make one a long."
              .formatted(limit));
    }
    return accelerator.use(
        () -> {
          device.checked().health().requireAlive();
          return allocator.registry().add(new Pool(accelerator, allocator, device, kind, limit));
        });
  }

  public BufferView allocate(long size) {
    BufferView view = tryAllocate(size);
    return view != null ? view : new PoolRequest(this, size).withoutQueuing();
  }

  public BufferView allocate(long size, Duration timeout) throws InterruptedException {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException(
          "Cannot wait for " + timeout + ", which is negative. Pass zero not to wait.");
    }
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    BufferView view = tryAllocate(size);
    return view != null ? view : new PoolRequest(this, size).within(timeout);
  }

  /** The fast path, which calls no driver. */
  private @Nullable BufferView tryAllocate(long size) {
    BufferAllocator.requireSize(size);
    int slot = accelerator.enter();
    try {
      enter();
      try {
        device.health().requireAlive();
        return bufferOf(ledger.take(size, /* outOfTurn= */ false), size);
      } finally {
        leave();
      }
    } finally {
      accelerator.leave(slot);
    }
  }

  /** Makes the buffer for a block that the ledger has given, if it has. */
  @Nullable BufferView bufferOf(@Nullable Block block, long size) {
    if (block == null) {
      return null;
    }
    try {
      block.user = new PooledOwner(this, block, source.extent(block.address, size));
      return BufferView.open(block.user);
    } catch (OutOfMemoryError heapIsFull) {
      ledger.giveBack(block, block.user);
      throw heapIsFull;
    }
  }

  /** Runs a step that closing must wait for. */
  <T> T guarded(Supplier<T> step) {
    return accelerator.use(() -> use(step));
  }

  void requireUsable() {
    accelerator.requireOpen();
    requireOpen();
    device.health().requireAlive();
  }

  public void onExhausted(LongConsumer hook) {
    accelerator.requireOpen();
    requireOpen();
    spillHook = hook;
  }

  public void trim() {
    guarded(
        () -> {
          closed.collect();
          free(ledger.removeEmptySlabs(0));
          Poll.until(() -> !ledger.isFreeingSlabs());
          return true;
        });
  }

  /**
   * Frees the empty slabs if that makes room for a size, and returns whether there were any. A free
   * waits for the whole device, so another thread does it and the request can time out.
   */
  boolean startFreeingEmptySlabs(long size) {
    List<Slab> empty = ledger.removeEmptySlabs(size);
    try {
      if (!empty.isEmpty()) {
        freeThread.execute(() -> Cleanup.releaseOrWarn(this, () -> free(empty)));
      }
    } catch (OutOfMemoryError noThreadLeft) {
      free(empty);
    }
    return !empty.isEmpty();
  }

  /** Frees slabs. Those that the driver refuses to free stay in the pool. */
  private void free(List<Slab> slabs) {
    int done = 0;
    try {
      for (; done < slabs.size(); done++) {
        source.free(slabs.get(done));
        ledger.slabFreed(slabs.get(done));
      }
    } finally {
      slabs.subList(done, slabs.size()).forEach(ledger::slabKept);
    }
  }

  @Override
  protected void prepareRelease() {
    ledger.wakeAll();
    loss.cancel(false);
    List<PooledOwner> open = ledger.users();
    open.forEach(Resource::close); // So that all refuse use while the first is waited for.
    open.forEach(Resource::closeOrKeep);
    Poll.until(
        () -> {
          closed.awaitAll();
          return !ledger.hasClosingBlocks() && !ledger.isFreeingSlabs();
        });
    free(ledger.removeEmptySlabs(0));
  }

  @Override
  protected void release() {
    spillHook = null;
  }

  public long limit() {
    return ledger.limit();
  }

  public long bytesInUse() {
    return ledger.inUse();
  }

  public long peakBytes() {
    return ledger.peak();
  }

  public long bytesReserved() {
    return ledger.reserved();
  }

  public int waiters() {
    return ledger.waiters();
  }

  @Override
  public String toString() {
    return "pool #" + id() + ", up to " + limit() + " bytes of " + source;
  }
}
