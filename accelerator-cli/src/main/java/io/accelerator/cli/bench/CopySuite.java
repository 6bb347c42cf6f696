package io.accelerator.cli.bench;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;

/** Times blocking copies between a device and pinned memory, Java arrays and itself. */
final class CopySuite {
  private final BenchPlan plan;

  CopySuite(BenchPlan plan) {
    this.plan = plan;
  }

  void run(Device device) {
    try (DeviceBuffer onDevice = device.allocate(plan.largest());
        DeviceBuffer other = device.allocate(plan.largest());
        HostBuffer pinned = device.allocatePinned(plan.largest())) {
      plan.series("copy.pinned-to-device", data -> between(pinned, onDevice, data));
      plan.series("copy.device-to-pinned", data -> between(onDevice, pinned, data));
      plan.series("copy.array-to-device", data -> fromArray(onDevice, data));
      plan.series("copy.device-to-array", data -> toArray(onDevice, data));
      plan.series("copy.device-to-device", data -> between(onDevice, other, data));
    }
  }

  private double between(MemoryBuffer from, MemoryBuffer to, BenchData data) {
    MemoryBuffer source = from.slice(0, data.size());
    source.copyFrom(data.sent());
    return plan.timeInto(to, data, () -> source.copyTo(to));
  }

  private double fromArray(MemoryBuffer to, BenchData data) {
    return plan.timeInto(to, data, () -> to.copyFrom(data.sent()));
  }

  private double toArray(MemoryBuffer from, BenchData data) {
    from.copyFrom(data.sent());
    return plan.time(data, () -> from.copyTo(data.arrived()));
  }
}
