package io.accelerator.sim.internal.queue;

import io.accelerator.model.AcceleratorException;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.SimErrors;
import io.accelerator.sim.internal.hazard.ChangedBytes;
import io.accelerator.sim.internal.hazard.HazardDetector;
import io.accelerator.sim.internal.hazard.PendingKernel;
import io.accelerator.sim.internal.hazard.Ranges;
import io.accelerator.sim.internal.memory.AddressSpace;
import io.accelerator.sim.internal.memory.CheckedRange;
import io.accelerator.sim.internal.memory.MemoryRegion;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One launch of Java code that stands in for a kernel. The code works on copies of its buffers, so
 * a view that it keeps can never reach freed memory. Only the bytes that it changed are written
 * back, so other streams can work on other bytes of the same buffers at the same time.
 */
public final class KernelLaunch {
  private static final int MAX_BYTES = Integer.MAX_VALUE - 8;

  /** The code to run, which gets a copy of each argument's bytes. */
  public interface Body {
    void run(List<ByteBuffer> buffers) throws Exception;
  }

  private record Argument(CheckedRange range, long address, int size) {}

  private final SimDeviceState device;
  private final Body kernel;
  private final List<Argument> arguments = new ArrayList<>();
  private final @Nullable HazardDetector hazards;
  private @Nullable PendingKernel tracked;

  public KernelLaunch(SimDeviceState device, Body kernel) {
    this.kernel = kernel;
    this.device = device;
    hazards = HazardDetector.of(device);
  }

  public void addArgument(long address, long size) {
    if (size > MAX_BYTES) {
      throw new IllegalArgumentException(
          "A kernel sees each buffer as a ByteBuffer, which cannot hold %s bytes. Pass slices."
              .formatted(size));
    }
    if (size == 0) {
      arguments.add(new Argument(CheckedRange.of(device, ByteBuffer.allocate(0)), address, 0));
      return;
    }
    MemoryRegion region = AddressSpace.at(address);
    if (region == null) {
      throw SimErrors.invalid(
          "The " + SimErrors.range(address, size) + " were freed by their owner.");
    }
    arguments.add(
        new Argument(
            CheckedRange.toWrite(device, address, region.info(), size), address, (int) size));
  }

  public void queueOn(SimStream stream) {
    StreamOperation operation = StreamOperation.kernel(this::runUnlessCancelled);
    if (hazards == null) {
      stream.add(operation);
      return;
    }
    Ranges memory = new Ranges();
    arguments.forEach(argument -> memory.add(argument.address(), argument.size()));
    PendingKernel pending = hazards.launch(stream.timeline(), memory);
    tracked = pending;
    var unused =
        operation.done().whenComplete((time, loss) -> hazards.kernelEnded(pending, new Ranges()));
    stream.add(operation);
    hazards.finishLaunch(pending);
  }

  /** A buffer's close that has thrown cancels the kernel, which would else lose the device. */
  private void runUnlessCancelled() {
    try {
      if (!isCancelled()) {
        run();
      }
    } catch (AcceleratorException freedMeanwhile) {
      if (!isCancelled()) {
        throw freedMeanwhile;
      }
    }
  }

  private boolean isCancelled() {
    return tracked != null && tracked.isCancelled();
  }

  private void run() {
    List<byte[]> before = arguments.stream().map(this::read).toList();
    List<byte[]> after = before.stream().map(byte[]::clone).toList();
    try {
      kernel.run(
          after.stream()
              .map(bytes -> ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()))
              .toList());
    } catch (Throwable fault) {
      device.lose("A kernel threw " + fault, fault);
      return;
    }
    if (hazards != null && tracked != null) {
      Ranges changed = new Ranges();
      for (int i = 0; i < arguments.size(); i++) {
        ChangedBytes.addTo(changed, arguments.get(i).address(), before.get(i), after.get(i));
      }
      hazards.kernelEnded(tracked, changed);
    }
    for (int i = 0; i < arguments.size() && !isCancelled(); i++) {
      writeChanges(before.get(i), after.get(i), arguments.get(i).range());
    }
  }

  private byte[] read(Argument argument) {
    byte[] bytes = new byte[argument.size()];
    argument.range().copyTo(CheckedRange.of(device, ByteBuffer.wrap(bytes)), bytes.length);
    return bytes;
  }

  private void writeChanges(byte[] before, byte[] after, CheckedRange target) {
    target.forEachView(
        after.length,
        (offset, view) -> {
          for (int i = 0, at = (int) offset; i < view.limit(); i++, at++) {
            if (before[at] != after[at]) {
              view.put(i, after[at]);
            }
          }
        });
  }
}
