package io.accelerator.transfer.internal.staging;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.internal.DeferredReleases;
import io.accelerator.transfer.internal.DeviceFailures;
import io.accelerator.transfer.internal.segment.DescriptorCodec;
import io.accelerator.transfer.internal.segment.SegmentExporter;
import java.time.Duration;

/**
 * The device buffer into which a sender packs memory that has no IPC handle, for the receiver to
 * copy from. It grows with the messages, and is freed when the channel is idle.
 */
public final class DeviceStaging {
  /** How long each end keeps the buffer, or its mapping, after a message. */
  public static final Duration IDLE_TIME = Duration.ofSeconds(1);

  /** CUDA puts smaller allocations in one block, all of which a handle would expose. */
  private static final long SMALLEST = 2 << 20;

  /** The memory, with the descriptor that lets the peer map it. */
  public static final class Buffer {
    public final DeviceBuffer memory;
    public final byte[] descriptor;

    private Buffer(DeviceBuffer memory) {
      this.memory = memory;
      descriptor = DescriptorCodec.encode(SegmentExporter.describe(memory));
    }
  }

  private final Device device;
  private final long limit;
  private final CopyStream copies;
  private final IdleSlot<Buffer> idle = new IdleSlot<>(IDLE_TIME, this::free);

  public DeviceStaging(Device device, long limit, CopyStream copies) {
    this.copies = copies;
    this.device = device;
    this.limit = limit;
  }

  /**
   * Lends the buffer until {@link #giveBack}. Each refill makes a shared GPU switch between the two
   * processes and back, so the buffer holds the whole message if the limit and the device allow.
   *
   * @throws AcceleratorException if there is no buffer, and none can be made
   */
  public Buffer borrow(long messageSize) {
    long needed = Math.max(SMALLEST, Math.min(limit, messageSize));
    long wanted = Math.min(limit, Long.highestOneBit(needed - 1) << 1);
    Buffer old = idle.take();
    if (old == null) {
      return allocate(wanted);
    }
    if (old.memory.size() >= wanted) {
      return old;
    }
    try {
      Buffer larger = allocate(wanted);
      free(old);
      return larger;
    } catch (RuntimeException | Error e) {
      if (e instanceof AcceleratorException refusal && !DeviceFailures.isDeviceLost(refusal)) {
        return old;
      }
      free(old);
      throw e;
    }
  }

  /** Returns the stream on which to fill the buffer. */
  public CopyStream copies() {
    return copies;
  }

  public void giveBack(Buffer buffer) {
    idle.put(buffer);
  }

  /** Has the buffer freed in the background, unless a message is using it. */
  public void trim() {
    idle.clear();
  }

  private Buffer allocate(long size) {
    // An allocation that does not fit may wait for seconds, and the host is quicker than that.
    if (device.freeMemory() < size) {
      throw new AcceleratorException(
          AcceleratorException.Kind.OUT_OF_MEMORY,
          "the device is too full for %s more bytes of memory".formatted(size));
    }
    DeviceBuffer memory = device.allocate(size);
    try {
      // The peer can read all of it, and it may hold what this process had there before.
      copies.stream().fill(memory, (byte) 0);
      copies.stream().synchronize();
      return new Buffer(memory);
    } catch (RuntimeException | Error e) {
      DeferredReleases.submit(device, memory::close);
      throw e;
    }
  }

  private void free(Buffer buffer) {
    DeferredReleases.submit(device, buffer.memory::close);
  }
}
