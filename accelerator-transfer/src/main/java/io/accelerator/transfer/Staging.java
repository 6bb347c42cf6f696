package io.accelerator.transfer;

import io.accelerator.Device;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Host memory between a connection and a device, with a stream to copy on. One thread at a time
 * uses it. It is pinned, and gets its stream, when a device buffer first needs it.
 *
 * <p>The collector owns the memory, so a connection's read that outlives the channel, or the
 * accelerator, still has somewhere to land.
 */
final class Staging implements AutoCloseable {
  private static final int PAGE = 4096;

  private final Device device;
  private final ByteBuffer bytes;
  private final HostBuffer wrapper;
  private final List<DeviceEvent> events = new ArrayList<>();
  private HostBuffer memory;
  private @Nullable DeviceStream stream;

  Staging(Device device, int size) {
    this.device = device;
    bytes = ByteBuffer.allocateDirect(size + 2 * PAGE).alignedSlice(PAGE);
    wrapper = device.accelerator().wrapHost(bytes);
    memory = wrapper;
  }

  /** Rounds a size up so that what follows it is aligned for a device's copies. */
  static int aligned(int size) {
    return (size + 255) & ~255;
  }

  /** Returns a new big-endian view. Any thread may ask. */
  ByteBuffer bytes(int at, int length) {
    return bytes.slice(at, length);
  }

  HostBuffer memory(int at, int length) {
    return memory.slice(at, length);
  }

  /** Comes before the first copy of a message, so that it finds the memory pinned. */
  void prepareFor(Rows rows) {
    if (rows.isOnDevice()) {
      stream();
    } else {
      rows.buffer().slice(0, 0).copyTo(memory); // Refuses another accelerator's buffer.
    }
  }

  DeviceStream stream() {
    if (stream == null) {
      stream = device.createStream();
      HostBuffer pinned = Pinner.tryPin(device, "a channel's staging memory", wrapper);
      memory = pinned == null ? wrapper : pinned;
    }
    return stream;
  }

  /** Notes that a slot of the memory is in use until the copies queued so far are done. */
  void mark(Rows rows, int slot) {
    if (rows.isOnDevice()) {
      while (events.size() <= slot) {
        events.add(device.createEvent());
      }
      stream().record(events.get(slot));
    }
  }

  void await(Rows rows, int slot) {
    if (rows.isOnDevice() && slot < events.size()) {
      events.get(slot).synchronize();
    }
  }

  /** Waits for the copies of some rows. */
  void finish(Rows rows) {
    if (rows.isOnDevice()) {
      stream().synchronize();
    }
  }

  @Override
  public void close() {
    Closer closer = new Closer();
    if (stream != null) {
      closer.then(stream::close);
    }
    closer.each(events, DeviceEvent::close).then(wrapper::close).finish();
  }
}
