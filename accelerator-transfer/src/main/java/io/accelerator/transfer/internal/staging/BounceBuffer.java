package io.accelerator.transfer.internal.staging;

import io.accelerator.Device;
import io.accelerator.HostBuffer;
import io.accelerator.transfer.internal.Closer;
import io.accelerator.transfer.internal.Pinner;
import io.accelerator.transfer.internal.staging.MessageLayout.Direction;
import java.nio.ByteBuffer;

/**
 * Host memory between the peer and a device, with a stream to copy on. One thread at a time uses
 * it. It is pinned when a device buffer first needs it.
 */
public final class BounceBuffer implements AutoCloseable {
  private final Device device;
  private final ByteBuffer bytes;
  private final HostBuffer wrapper;
  private final CopyStream copies;
  private HostBuffer memory;

  BounceBuffer(Device device, ByteBuffer bytes, Runnable onRelease) {
    this.device = device;
    this.bytes = bytes;
    copies = new CopyStream(device);
    wrapper = device.accelerator().wrapHost(bytes, onRelease);
    memory = wrapper;
  }

  /** Rounds a size up so that what follows it is aligned for a device's copies. */
  public static int aligned(int size) {
    return (size + 255) & ~255;
  }

  /** Returns a new big-endian view. Any thread may ask. */
  public ByteBuffer bytes(int at, int length) {
    return bytes.slice(at, length);
  }

  public HostBuffer memory() {
    return memory;
  }

  public CopyStream copies() {
    return copies;
  }

  /** Call this before a message's first copy. It pins the memory if the message is on a device. */
  public void prepareFor(MessageLayout message) {
    if (!message.isOnDevice()) {
      message.buffer().slice(0, 0).copyTo(memory); // Refuses another accelerator's buffer.
    } else if (!copies.hasUsedDevice()) {
      copies.stream();
      HostBuffer pinned = Pinner.tryPin(device, "a channel's staging memory", wrapper);
      memory = pinned == null ? wrapper : pinned;
    }
  }

  /** Starts a copy between a range of a message and the bytes at {@code at}. */
  public void copy(Direction direction, MessageLayout message, long offset, int length, int at) {
    copies.copy(direction, message, offset, memory.slice(at, length));
  }

  /** Copies between the start of a message and the bytes at {@code at}, and waits for that. */
  public void copyNow(Direction direction, MessageLayout message, int length, int at) {
    if (message.isOnDevice()) {
      prepareFor(message);
    }
    try {
      copy(direction, message, 0, length, at);
    } catch (RuntimeException | Error e) {
      copies.awaitAfter(e); // Rows and blocks may take several copies.
      throw e;
    }
    copies.awaitAll();
  }

  @Override
  public void close() {
    new Closer().then(copies::close).then(wrapper::close).finish();
  }
}
