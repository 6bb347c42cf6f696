package io.accelerator.transfer.internal.staging;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.MemoryKind;
import io.accelerator.transfer.internal.BufferChecks;
import org.jspecify.annotations.Nullable;

/** The bytes of a buffer that make up a message. Offsets count those bytes, not the gaps. */
public interface MessageLayout {
  /** Which way a copy goes. */
  enum Direction {
    /** From the message's own memory to contiguous memory. */
    PACK,
    UNPACK
  }

  MemoryBuffer buffer();

  long size();

  /** Returns false if the message is simply all of {@link #buffer()}. */
  boolean isScattered();

  /** Describes a scattered layout in a word or two, for a reason. */
  String shape();

  /**
   * Returns the same layout of a retained view, which keeps the memory alive until it is closed.
   */
  MessageLayout retain();

  /**
   * Copies between all of {@code packed} and as many bytes of the message, from {@code offset} on.
   *
   * @param stream queues the copy; null where both sides are host memory, which is copied at once
   */
  void copy(Direction direction, long offset, MemoryBuffer packed, @Nullable DeviceStream stream);

  default void requireWritable() {
    BufferChecks.requireWritable(buffer());
  }

  default boolean isOnDevice() {
    return buffer() instanceof DeviceBuffer;
  }

  /** Returns whether the message is in host memory that a device cannot reach by itself. */
  default boolean isPageable() {
    return buffer().kind() == MemoryKind.HOST && !isOnDevice();
  }

  /** Refuses a device buffer of another accelerator. A host buffer is checked by its first copy. */
  default void requireSameAccelerator(Device user) {
    if (buffer() instanceof DeviceBuffer own && own.device().accelerator() != user.accelerator()) {
      throw new IllegalArgumentException(
          "Cannot use %s on this channel: another Accelerator made it. Make both with one."
              .formatted(own));
    }
  }
}
