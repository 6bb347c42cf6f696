package io.accelerator.stress.load;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.HOST;
import static io.accelerator.model.MemoryKind.PINNED;

import io.accelerator.Accelerator;
import io.accelerator.BufferPool;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.model.MemoryKind;
import io.accelerator.stress.load.ExpectedStatistics.Count;
import java.util.ArrayList;
import java.util.List;

/**
 * The resources that all threads share: streams, pools, and one allocation with a slice for each.
 */
final class SharedResources implements AutoCloseable {
  static final int SLICE_BYTES = 1001;

  /** Enough for every buffer that the threads can hold at once, however they split it up. */
  private static final long POOL_LIMIT = 64 << 20;

  /** A pool, with what its device's statistics count it as. */
  record Pool(BufferPool<?> buffers, Device device, MemoryKind kind) {}

  final Accelerator accelerator;
  final List<Device> devices;
  final List<DeviceStream> streams = new ArrayList<>();
  final List<Pool> pools = new ArrayList<>();
  final ExpectedStatistics traffic;
  private final DeviceBuffer allocation;

  SharedResources(Accelerator accelerator, int threads) {
    this.accelerator = accelerator;
    devices =
        accelerator.devices().isEmpty()
            ? List.of(accelerator.defaultDevice())
            : accelerator.devices().stream().limit(2).toList();
    traffic = new ExpectedStatistics(devices);
    boolean standIn = accelerator.devices().isEmpty();
    for (Device device : devices) {
      pools.add(new Pool(device.createPool(POOL_LIMIT), device, standIn ? HOST : DEVICE));
      pools.add(new Pool(device.createPinnedPool(POOL_LIMIT), device, standIn ? HOST : PINNED));
      streams.addAll(List.of(device.defaultStream(), device.createStream(), device.createStream()));
    }
    allocation = devices.get(0).allocate((long) threads * SLICE_BYTES);
  }

  DeviceBuffer slice(int thread) {
    return allocation.slice((long) thread * SLICE_BYTES, SLICE_BYTES);
  }

  /** Waits for the work, so that the pools get their closed buffers back, and counts all this. */
  void settleAndCount(ExpectedStatistics expected) {
    streams.forEach(DeviceStream::synchronize);
    for (Pool pool : pools) {
      pool.buffers.trim();
      expected.add(pool.device, pool.kind, pool.buffers.bytesReserved());
    }
    devices.forEach(device -> expected.add(device, Count.STREAMS, 2));
    expected.addBuffer(devices.get(0), allocation.kind(), allocation.size());
  }

  @Override
  public void close() {
    pools.forEach(pool -> pool.buffers.close());
    allocation.close();
    streams.forEach(DeviceStream::close);
  }
}
