package io.accelerator.transfer.internal.channel;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.internal.util.DefaultStreamWork;
import io.accelerator.internal.util.Poll;
import io.accelerator.model.MemoryKind;
import io.accelerator.transfer.internal.DeferredReleases;
import io.accelerator.transfer.internal.staging.MessageLayout;
import java.io.IOException;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * Waits for the work on a device that a message's copies come after. That may be another library's
 * long kernel, so the deadline or a close ends the wait, which neither could do inside the driver.
 */
record DeviceWaiter(Accelerator accelerator, ChannelState state) {
  /** Waits for what a blocking copy of the message would wait for. */
  void awaitEarlierWork(MessageLayout message, Deadline deadline) throws IOException {
    if (message.buffer() instanceof DeviceBuffer buffer) {
      awaitDefaultStream(buffer.device(), deadline);
      if (deadline.isLimited() && buffer.kind() == MemoryKind.POOL) {
        awaitAllocation(buffer, deadline);
      }
    } else if (deadline.isLimited()) { // Otherwise the copy itself waits.
      List<Integer> busy = DefaultStreamWork.devicesUsing(message.buffer());
      for (Device device : accelerator.devices()) {
        if (busy.contains(device.index())) {
          awaitDefaultStream(device, deadline);
        }
      }
    }
  }

  /** A copy would wait for the allocating stream too, but a queued copy cannot be taken back. */
  private void awaitAllocation(DeviceBuffer buffer, Deadline deadline) throws IOException {
    DeviceStream probe = buffer.device().createStream();
    try {
      probe.keepAlive(buffer);
      awaitDevice(probe::isIdle, deadline, "the stream that allocates the buffer");
    } catch (IOException | RuntimeException | Error e) {
      DeferredReleases.submit(buffer.device(), probe::close);
      throw e;
    }
    probe.close();
  }

  void awaitDefaultStream(Device device, Deadline deadline) throws IOException {
    DeviceStream stream = device.defaultStream();
    if (stream.isIdle()) {
      return;
    }
    try (DeviceEvent reached = device.createEvent()) {
      stream.record(reached);
      awaitDevice(reached::isDone, deadline, "earlier work on the default stream");
    }
  }

  private void awaitDevice(BooleanSupplier done, Deadline deadline, String waitingFor)
      throws IOException {
    Poll.until(() -> state.isClosed() || done.getAsBoolean() || deadline.hasPassed());
    state.requireNotClosed();
    if (deadline.hasPassed() && !done.getAsBoolean()) {
      throw deadline.withdrawn(waitingFor);
    }
  }
}
