package io.accelerator.cli.bench;

import io.accelerator.Blocks;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;

/** Times copies between one range and {@link ScatteredBlocks} on the device. */
final class BlocksSuite {
  private final BenchPlan plan;

  BlocksSuite(BenchPlan plan) {
    this.plan = plan;
  }

  void run(Device device) {
    try (DeviceBuffer scattered = device.allocate(ScatteredBlocks.bufferSize(plan.largest()));
        DeviceBuffer onDevice = device.allocate(plan.largest());
        HostBuffer pinned = device.allocatePinned(plan.largest());
        DeviceStream stream = device.createStream()) {
      plan.series("blocks.pinned-to-device", data -> scatter(stream, pinned, scattered, data));
      plan.series("blocks.device-to-pinned", data -> gather(stream, scattered, pinned, data));
      plan.series("blocks.device-to-device", data -> gather(stream, scattered, onDevice, data));
    }
  }

  private double scatter(DeviceStream stream, MemoryBuffer from, MemoryBuffer to, BenchData data) {
    Blocks range = Blocks.of(from.slice(0, data.size()));
    Blocks blocks = ScatteredBlocks.in(to, data.size());
    to.fill((byte) 0);
    from.copyFrom(data.sent());
    double seconds = plan.time(data, () -> copy(stream, range, blocks));
    from.copyFrom(data.arrived());
    copy(stream, blocks, range);
    from.copyTo(data.arrived());
    return seconds;
  }

  private double gather(DeviceStream stream, MemoryBuffer from, MemoryBuffer to, BenchData data) {
    Blocks blocks = ScatteredBlocks.in(from, data.size());
    Blocks range = Blocks.of(to.slice(0, data.size()));
    to.copyFrom(data.sent());
    copy(stream, range, blocks);
    return plan.timeInto(to, data, () -> copy(stream, blocks, range));
  }

  private static void copy(DeviceStream stream, Blocks from, Blocks to) {
    stream.copyBlocks(from, to);
    stream.synchronize();
  }
}
