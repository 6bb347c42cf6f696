package io.accelerator.cli.bench;

import io.accelerator.BufferPool;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import java.util.function.LongFunction;

/** Times allocating and closing a buffer, from a {@link BufferPool} and from the driver. */
final class PoolSuite {
  private final BenchPlan plan;

  PoolSuite(BenchPlan plan) {
    this.plan = plan;
  }

  void run(Device device) {
    // A pool rounds each size up, so its limit leaves room for that.
    long limit = plan.largest() + 4096L;
    try (BufferPool<DeviceBuffer> pool = device.createPool(limit)) {
      series("pool.device", pool::allocate);
    }
    series("pool.device-without", device::allocate);
    try (BufferPool<HostBuffer> pool = device.createPinnedPool(limit)) {
      series("pool.pinned", pool::allocate);
    }
    series("pool.pinned-without", device::allocatePinned);
  }

  private void series(String name, LongFunction<MemoryBuffer> allocator) {
    plan.series(
        name,
        data -> {
          double seconds = plan.time(data, () -> allocator.apply(data.size()).close());
          try (MemoryBuffer buffer = allocator.apply(data.size())) {
            buffer.copyFrom(data.sent());
            buffer.copyTo(data.arrived());
          }
          return seconds;
        });
  }
}
