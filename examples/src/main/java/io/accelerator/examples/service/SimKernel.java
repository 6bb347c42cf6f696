package io.accelerator.examples.service;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.sim.SimulatedDevice;
import java.nio.IntBuffer;

/** The kernel in Java, for the simulator. */
final class SimKernel implements Kernel {
  private final SimulatedDevice sim;

  SimKernel(Device device) {
    sim = SimulatedDevice.of(device);
  }

  @Override
  public void launch(long nativeStream, DeviceBuffer state, int token) {
    sim.launch(nativeStream, buffers -> step(buffers.get(0).asIntBuffer(), token), state);
  }

  private static void step(IntBuffer state, int token) {
    for (int i = 0; i < state.limit(); i++) {
      state.put(i, 31 * state.get(i) + token + i);
    }
  }
}
