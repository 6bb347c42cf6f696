package io.accelerator.benchmarks.measure;

import io.accelerator.Accelerator;
import io.accelerator.BufferPool;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * The calls that take about a microsecond or less. Each thread has memory, a stream and an event of
 * its own.
 */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init")
public class ShortCalls {
  private static final long POOL_LIMIT = 64 << 20;

  private final Accelerator accelerator = SharedAccelerator.ACCELERATOR;
  BufferPool<DeviceBuffer> pool;
  BufferPool<HostBuffer> pinnedPool;
  private DeviceBuffer device;
  private HostBuffer host;
  private HostBuffer pinned;
  private DeviceStream stream;
  private DeviceEvent event;
  private long deviceAddress;
  private long hostAddress;

  public ShortCalls() {}

  /** Runs on the measuring thread, so that no two threads' objects share a cache line. */
  @Setup
  public void open() {
    pool = SharedAccelerator.DEVICE.createPool(POOL_LIMIT);
    pinnedPool = SharedAccelerator.DEVICE.createPinnedPool(POOL_LIMIT);
    device = SharedAccelerator.DEVICE.allocate(8);
    host = accelerator.allocateHost(64);
    pinned = SharedAccelerator.DEVICE.allocatePinned(8);
    stream = SharedAccelerator.DEVICE.createStream();
    event = SharedAccelerator.DEVICE.createEvent();
    deviceAddress = device.address();
    hostAddress = host.address();
    stream.record(event);
    stream.synchronize();
  }

  @Benchmark
  public void checkDevice() {
    Verify.require(accelerator.checkAddress(deviceAddress).isDevice(), "Wrong memory type.");
  }

  @Benchmark
  public void checkHost() {
    Verify.require(!accelerator.checkAddress(hostAddress).isDevice(), "Wrong memory type.");
  }

  @Benchmark
  public void queryEvent() {
    Verify.require(event.isDone(), "A finished event is not done.");
  }

  @Benchmark
  public void recordEvent() {
    stream.record(event);
  }

  @Benchmark
  public void allocateInOrder() {
    stream.allocate(1 << 20).close();
  }

  @Benchmark
  public void allocatePooled() {
    pool.allocate(1 << 20).close();
  }

  @Benchmark
  public void allocatePooledPinned() {
    pinnedPool.allocate(1 << 20).close();
  }

  @Benchmark
  public void queueCopy() {
    stream.copy(pinned, device);
  }

  @TearDown
  public void close() {
    event.close();
    stream.close();
    pinned.close();
    host.close();
    device.close();
    pinnedPool.close();
    pool.close();
  }
}
