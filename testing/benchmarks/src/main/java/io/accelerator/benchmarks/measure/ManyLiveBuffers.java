package io.accelerator.benchmarks.measure;

import io.accelerator.MemoryBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;

/** {@link ShortCalls} among many live buffers, of the device and of each pool. */
@SuppressWarnings("NullAway.Init")
public class ManyLiveBuffers extends ShortCalls {
  /** How many addresses are queried in rotation, since the driver finds some faster than others. */
  private static final int QUERIED = 64;

  @Param({"1000", "100000"})
  public int count;

  private final List<MemoryBuffer> buffers = new ArrayList<>();
  private long[] addresses;
  private int next;

  public ManyLiveBuffers() {}

  @Override
  public void open() {
    super.open();
    allocateFrom(SharedAccelerator.DEVICE::allocate);
    allocateFrom(pool::allocate);
    allocateFrom(pinnedPool::allocate);
    addresses =
        IntStream.range(0, QUERIED)
            .mapToLong(i -> buffers.get(count / QUERIED * i).address())
            .toArray();
  }

  private void allocateFrom(LongFunction<MemoryBuffer> allocator) {
    for (int i = 0; i < count; i++) {
      buffers.add(allocator.apply(256));
    }
  }

  @Benchmark
  public void checkAny() {
    long address = addresses[next++ & (QUERIED - 1)];
    Verify.require(
        SharedAccelerator.ACCELERATOR.checkAddress(address).isDevice(), "Wrong memory type.");
  }

  @Override
  public void close() {
    buffers.forEach(MemoryBuffer::close);
    super.close();
  }
}
