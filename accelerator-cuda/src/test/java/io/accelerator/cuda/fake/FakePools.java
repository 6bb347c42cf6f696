package io.accelerator.cuda.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.RawPointers;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Stream-ordered pools, which keep freed memory up to their release threshold, and until a wait has
 * seen its free.
 */
final class FakePools {
  static final class Pool {
    final FakeLocation place;
    final Set<Integer> users = new HashSet<>();
    long threshold;
    long cached;
    long unseen;
    boolean destroyed;

    Pool(FakeLocation place) {
      this.place = place;
    }
  }

  final Map<Long, Pool> pools = new HashMap<>();
  private final Map<FakeAllocation, Pool> live = new HashMap<>();
  private final FakeAddressSpace space;
  private final FakeStreams streams;
  private long nextHandle = 0x9000_0000_0000L;

  FakePools(FakeAddressSpace space, FakeStreams streams) {
    this.space = space;
    this.streams = streams;
  }

  private Pool pool(long handle) {
    return FakeDriverError.ifNull(pools.get(handle), FakeDriverError.INVALID_VALUE);
  }

  private void charge(Pool pool, long bytes) {
    space.charge(pool.place.ordinal(), pool.place.onHost() ? 0 : bytes);
  }

  void cuMemPoolCreate(long out, long properties) {
    Pool pool = new Pool(FakeLocation.ofProperties(properties, 88));
    pool.place.addTo(pool.users);
    pools.put(++nextHandle, pool);
    RawPointers.putLong(out, nextHandle);
  }

  void cuMemPoolDestroy(long handle) {
    pool(handle).threshold = 0;
    pool(handle).destroyed = true;
    trim(pools.remove(handle), 0);
  }

  void cuMemPoolSetAttribute(long handle, int attribute, long value) {
    FakeDriverError.unlessValid(attribute == 4);
    pool(handle).threshold = RawPointers.getLong(value);
  }

  void cuMemPoolTrimTo(long handle, long keep) {
    trim(pool(handle), keep);
  }

  private void trim(Pool pool, long keep) {
    long excess = Math.max(0, pool.cached - (pool.destroyed ? 0 : Math.max(keep, pool.unseen)));
    pool.cached -= excess;
    charge(pool, -excess);
  }

  void cuMemPoolSetAccess(long handle, long descriptors, long count) {
    FakeLocation.ofAccess(descriptors, count).addTo(pool(handle).users);
  }

  void cuMemPoolGetAccess(long out, long handle, long location) {
    RawPointers.putInt(out, FakeLocation.at(location).accessIn(pool(handle).users));
  }

  void cuMemAllocFromPoolAsync(long out, long size, long handle, long stream) {
    Pool pool = pool(handle);
    FakeStreams.Stream queue = streams.queue(stream);
    long reused = Math.min(size, pool.cached);
    charge(pool, size - reused);
    pool.cached -= reused;
    FakeAllocation region =
        space.allocate(Kind.POOL, size, pool.place.ordinal(), pool.place.onHost());
    region.pool = handle;
    region.users = pool.users;
    live.put(region, pool);
    queue.add(() -> {});
    RawPointers.putLong(out, region.base);
  }

  void cuMemFreeAsync(long address, long stream) {
    FakeStreams.Stream queue = streams.queue(stream);
    FakeAllocation region = space.startingAt(address, Kind.POOL);
    Pool pool = FakeDriverError.ifNull(live.remove(region), FakeDriverError.INVALID_VALUE);
    queue.add(
        () -> {
          space.free(region);
          pool.cached += region.size;
          pool.unseen += region.size;
          trim(pool, pool.threshold);
        });
    queue.unseen =
        queue.unseen.plus(
            () -> {
              pool.unseen -= region.size;
              trim(pool, pool.threshold);
            });
  }
}
