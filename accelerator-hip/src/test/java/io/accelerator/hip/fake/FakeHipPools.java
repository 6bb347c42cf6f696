package io.accelerator.hip.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.FakeScheduler.Queue;
import io.accelerator.fakegpu.RawPointers;
import io.accelerator.hip.fake.FakeHipHeaps.Heap;
import java.util.HashMap;
import java.util.Map;

/** The calls on stream-ordered pools. */
final class FakeHipPools {
  private static final int PROPERTIES_SIZE = 88;
  private static final int FOLLOW_EVENTS = 1;
  private static final int RELEASE_THRESHOLD = 4;

  final Map<Long, Heap> created = new HashMap<>();
  private final HipRelease release;
  private final FakeHipCaptures captures;
  private final FakeHipStreams streams;
  private final FakeHipHeaps heaps;
  private final FakeHipAllocator allocator;
  private final FakeMemory memory;
  private long nextHandle = 0x9000_0000_0000L;

  FakeHipPools(
      HipRelease release,
      FakeHipCaptures captures,
      FakeHipStreams streams,
      FakeHipHeaps heaps,
      FakeHipAllocator allocator,
      FakeMemory memory) {
    this.release = release;
    this.captures = captures;
    this.streams = streams;
    this.heaps = heaps;
    this.allocator = allocator;
    this.memory = memory;
  }

  private Heap pool(long handle) {
    FakeDriverError.unlessValid(handle != 0);
    RuntimeCrash.unless(created.containsKey(handle), "a destroyed pool");
    return created.get(handle);
  }

  private void unsafeCallIn7() {
    if (release == HipRelease.HIP_7) {
      captures.unsafeCall();
    }
  }

  /** A relaxed mode saves the capture, but does not let the call through. */
  private void refuseDuringCaptureIn7() {
    unsafeCallIn7();
    FakeDriverError.unless(
        release == HipRelease.HIP_6 || !captures.any(), FakeHipCaptures.UNSUPPORTED);
  }

  void hipMemPoolCreate(long out, long properties) {
    int device = RawPointers.getInt(properties + 12);
    FakeDriverError.unlessValid(
        RawPointers.getLong(properties) == 1
            && RawPointers.getInt(properties + 8) == 1
            && (device == 0 || device == 1));
    for (int rest = 16; rest < PROPERTIES_SIZE; rest += 8) {
      RuntimeCrash.unless(RawPointers.getLong(properties + rest) == 0, "a pool's stray properties");
    }
    refuseDuringCaptureIn7();
    created.put(++nextHandle, heaps.create(device));
    RawPointers.putLong(out, nextHandle);
  }

  void hipMemPoolDestroy(long handle) {
    refuseDuringCaptureIn7();
    heaps.destroy(FakeDriverError.ifNull(created.remove(handle), FakeDriverError.INVALID_VALUE));
  }

  void hipMemPoolSetAttribute(long handle, int attribute, long value) {
    unsafeCallIn7();
    switch (attribute) {
      case FOLLOW_EVENTS -> pool(handle).followsEvents = RawPointers.getInt(value) != 0;
      case RELEASE_THRESHOLD ->
          pool(handle).threshold = RawPointers.getLong(value) & Long.MAX_VALUE;
      default -> throw new FakeDriverError(FakeDriverError.INVALID_VALUE);
    }
  }

  void hipMemPoolTrimTo(long handle, long keep) {
    unsafeCallIn7();
    heaps.trim(pool(handle), keep);
  }

  void hipMallocFromPoolAsync(long out, long size, long handle, long streamHandle) {
    Heap pool = pool(handle);
    Queue stream = streams.checkedIn6(streamHandle, FakeDriverError.INVALID_HANDLE);
    boolean none = size == 0 || captures.takes(stream);
    RawPointers.putLong(out, none ? 0 : heaps.allocate(pool, size, stream).base);
  }

  void hipFreeAsync(long address, long streamHandle) {
    Queue stream = streams.checkedIn6(streamHandle, FakeDriverError.INVALID_HANDLE);
    if (captures.anyOnABlockingStream(device -> device == stream.device)) {
      RuntimeCrash.unless(!stream.legacy, "a free on the default stream during a capture");
      FakeDriverError.unless(captures.isActive(stream), FakeHipCaptures.UNSUPPORTED);
    }
    if ((address == 0 && release == HipRelease.HIP_7) || captures.takes(stream)) {
      return;
    }
    FakeAllocation region =
        FakeDriverError.ifNull(memory.at(address), FakeDriverError.INVALID_VALUE);
    if (region.kind == Kind.POOL) {
      heaps.free(region, stream);
    } else {
      allocator.free(address);
    }
  }
}
