package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.binding.Structs;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.OrderedMemory;
import java.util.function.LongToIntFunction;

/** The provider's own stream-ordered memory pool, created on first use. */
public final class StreamOrderedPool implements OrderedMemory {
  private final DeviceContext context;
  private final HipDriver driver;
  private final CaptureGuard captures;
  private final PoolBlocks blocks;
  private final CrossStreamFrees crossStream;
  private final long cacheBytes;
  private volatile long pool;

  public StreamOrderedPool(
      DeviceContext context, PointerClassifier pointers, CaptureGuard captures, long cacheBytes) {
    this.context = context;
    this.driver = context.driver();
    this.captures = captures;
    this.blocks = new PoolBlocks(pointers::runtimeAllocationAt);
    this.crossStream = new CrossStreamFrees(new HipEvents(context, captures));
    this.cacheBytes = cacheBytes;
  }

  @Override
  public long memAllocStream(long stream, long size) {
    context.properties().requireCapacity(MemoryKind.POOL, size);
    captures.requireFree(context, stream, "hipMallocFromPoolAsync");
    long from = pool != 0 ? pool : create();
    long address =
        allocate(
            "hipMallocFromPoolAsync",
            out -> driver.hipMallocFromPoolAsync(out, size, from, stream));
    blocks.add(address, size);
    try {
      crossStream.afterAllocation(stream, address);
    } catch (RuntimeException | Error e) {
      releaseQuietly(address);
      throw e;
    }
    return address;
  }

  /** Makes any allocation. The runtime would rather fail than take memory back from a pool. */
  long allocate(String name, LongToIntFunction call) {
    try {
      return context.create(name, call);
    } catch (AcceleratorException e) {
      long made = pool;
      if (e.kind() != Kind.OUT_OF_MEMORY || made == 0) {
        throw e;
      }
      context.call("hipMemPoolTrimTo", () -> driver.hipMemPoolTrimTo(made, 0));
      return context.create(name, call);
    }
  }

  /** The guard matters: on the default stream, this call crashes during a capture. */
  @Override
  public void memReleaseStream(long stream, long address, long size) {
    captures.requireFree(context, stream, "hipFreeAsync");
    crossStream.beforeFree(stream, address);
    blocks.remove(
        address, () -> context.call("hipFreeAsync", () -> driver.hipFreeAsync(address, stream)));
  }

  /** After the wait, every stream can use the memory. */
  long allocateNow(long size) {
    long stream =
        context.create(
            "hipStreamCreate",
            out -> driver.hipStreamCreateWithFlags(out, Hip.STREAM_NON_BLOCKING));
    long address = 0;
    try {
      address = memAllocStream(stream, size);
      context.call("hipStreamSynchronize", () -> driver.hipStreamSynchronize(stream));
      return address;
    } catch (RuntimeException | Error e) {
      releaseQuietly(address);
      throw e;
    } finally {
      context.cleanUp("hipStreamDestroy", () -> driver.hipStreamDestroy(stream));
    }
  }

  void releaseNow(long address) {
    crossStream.forget(address);
    blocks.remove(address, () -> context.call("hipFree", () -> driver.hipFree(address)));
  }

  void releaseQuietly(long address) {
    if (address != 0) {
      crossStream.forget(address);
      blocks.remove(address, () -> context.cleanUp("hipFree", () -> driver.hipFree(address)));
    }
  }

  private synchronized long create() {
    if (pool != 0) {
      return pool;
    }
    long made =
        OutParams.with(
            properties -> {
              NativeScratch.putInt(
                  properties + Structs.POOL_ALLOC_TYPE, Hip.MEM_ALLOCATION_TYPE_PINNED);
              NativeScratch.putInt(
                  properties + Structs.POOL_LOCATION_TYPE, Hip.MEM_LOCATION_TYPE_DEVICE);
              NativeScratch.putInt(properties + Structs.POOL_LOCATION_ID, context.index());
              return context.create(
                  "hipMemPoolCreate", out -> driver.hipMemPoolCreate(out, properties));
            });
    try {
      set(made, Hip.MEM_POOL_ATTR_RELEASE_THRESHOLD, cacheBytes);
      // With this on, a wait for any event of a stream unlocks all that it has freed, even later.
      set(made, Hip.MEM_POOL_REUSE_FOLLOW_EVENT_DEPENDENCIES, 0);
    } catch (RuntimeException | Error e) {
      context.cleanUp("hipMemPoolDestroy", () -> driver.hipMemPoolDestroy(made));
      throw e;
    }
    pool = made;
    return made;
  }

  private void set(long made, int attribute, long value) {
    int status =
        OutParams.with(
            slot -> {
              NativeScratch.putLong(slot, value);
              return context.run(() -> driver.hipMemPoolSetAttribute(made, attribute, slot));
            });
    context.check(status, "hipMemPoolSetAttribute");
  }

  /** Trims first, because HIP 7 refuses to destroy a pool while a graph is being captured. */
  public synchronized void close() {
    long made = pool;
    pool = 0;
    if (made != 0) {
      context.cleanUp("hipMemPoolTrimTo", () -> driver.hipMemPoolTrimTo(made, 0));
      context.cleanUp("hipMemPoolDestroy", () -> driver.hipMemPoolDestroy(made));
    }
    crossStream.close();
    blocks.close();
  }
}
