package io.accelerator.internal.pool;

import static io.accelerator.stress.interleave.Mechanism.require;
import static io.accelerator.stress.interleave.Mechanism.together;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/**
 * Races on the ledger of a pool with two blocks, for Lincheck. No block may have two users or be
 * freed under one, and a waiter may neither be passed nor sleep through a close.
 */
public final class PoolRaces {
  private static final int BLOCK = 256;
  private static final int LIMIT = 2 * BLOCK;

  private final PoolLedger ledger = new PoolLedger(LIMIT);
  private final Block first = ledger.addSlab(new Slab(0, LIMIT, 0), BLOCK);

  private PoolRaces() {}

  public static void requestsAgainstTrim() {
    PoolRaces p = new PoolRaces();
    p.ledger.giveBack(p.first, null);
    Block[] taken = new Block[2];
    together(
        () -> taken[0] = p.ledger.take(1, false),
        () -> {
          p.trim();
          taken[1] = p.ledger.take(1, false);
        });
    List<Block> blocks = Stream.of(taken).filter(Objects::nonNull).toList();
    long distinct = blocks.stream().map(block -> block.address).distinct().count();
    require(distinct == blocks.size(), "a block has two users");
    require(p.ledger.reserved() == distinct * BLOCK, "a slab was freed under a buffer");
    blocks.forEach(block -> p.ledger.giveBack(block, null));
    p.trim();
    require(p.ledger.inUse() == 0 && p.ledger.reserved() == 0, "memory leaked, or did not merge");
  }

  public static void waiterAgainstCloserAndNewcomer() {
    PoolRaces p = new PoolRaces();
    AtomicBoolean queued = new AtomicBoolean();
    AtomicBoolean closed = new AtomicBoolean();
    together(
        () -> {
          p.ledger.joinQueue(LIMIT);
          queued.set(true);
          long seen = p.ledger.changes();
          if (p.ledger.take(LIMIT, false) == null && closed.get() && p.ledger.inUse() == 0) {
            require(!p.ledger.tryStall(seen), "a waiter sleeps although its memory is back");
          }
        },
        () -> {
          p.ledger.giveBack(p.first, null);
          closed.set(true);
          require(!queued.get() || p.ledger.take(1, false) == null, "a waiter was passed");
        });
  }

  private void trim() {
    ledger.removeEmptySlabs(0).forEach(ledger::slabFreed);
  }
}
