package io.accelerator.internal.pool;

import io.accelerator.internal.memory.AllocatedOwner;
import io.accelerator.internal.memory.PendingWork;
import io.accelerator.internal.util.MemoryObserver;
import java.util.List;

/** Owns a block of a pool. Closing it never waits: the block goes back behind its queued work. */
final class PooledOwner extends AllocatedOwner {
  private final Pool pool;
  private final Block block;

  PooledOwner(Pool pool, Block block, Extent extent) {
    super(pool.registry(), "pooled buffer", extent, NOTHING);
    this.pool = pool;
    this.block = block;
  }

  @Override
  public boolean isPooled() {
    return true;
  }

  @Override
  protected boolean closesWithoutWaiting() {
    return true;
  }

  @Override
  protected void prepareRelease() {
    announceClosing();
  }

  @Override
  protected void finishAfterWork() {
    super.finishAfterWork();
    pool.closed.collect();
  }

  @Override
  protected void release() {
    List<PendingWork.Use> uses = pendingUses();
    if (uses.isEmpty()) {
      giveBack();
    } else {
      pool.closed.add(uses, this::giveBackAfterWork);
      pool.ledger.markClosed(block, this);
    }
  }

  private void giveBackAfterWork() {
    MemoryObserver.recycled(extent().address(), extent().size());
    giveBack();
  }

  /** Finishes the release once the queued work has ended. If it throws, it can be repeated. */
  private void giveBack() {
    registry().awaitStrayWork();
    closeDependents();
    super.release();
    pool.ledger.giveBack(block, this);
  }
}
