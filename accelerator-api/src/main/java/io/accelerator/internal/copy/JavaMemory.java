package io.accelerator.internal.copy;

import io.accelerator.internal.host.NativeMemory;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;

/** Part of a primitive array, or a ByteBuffer. */
public sealed interface JavaMemory extends HostData {
  /** Returns a range of an array, counted in elements. */
  static JavaMemory of(Object array, int elementBytes, int offset, int length) {
    int elements = Array.getLength(array);
    if (offset < 0 || length < 0 || length > elements - offset) {
      throw new IndexOutOfBoundsException(
          "Cannot copy %s elements at offset %s: the array has %s."
              .formatted(length, offset, elements));
    }
    return new OfArray(array, (long) offset * elementBytes, (long) length * elementBytes);
  }

  /** Returns a buffer's remaining bytes. */
  static JavaMemory source(ByteBuffer buffer) {
    return new OfBuffer(buffer.slice());
  }

  /** Returns the first {@code size} of a buffer's remaining bytes. */
  static JavaMemory destination(ByteBuffer buffer, long size) {
    if (buffer.isReadOnly()) {
      throw new IllegalArgumentException(
          "Cannot write to a read-only ByteBuffer. Pass a writable one.");
    }
    CopyBounds.requireRoom(size, buffer.remaining());
    return new OfBuffer(buffer.slice(buffer.position(), (int) size));
  }

  /** Part of a primitive array, counted in bytes. */
  record OfArray(Object array, long start, long size) implements JavaMemory {
    @Override
    public void read(long offset, long dst, long length) {
      NativeMemory.fromArray(array, start + offset, dst, length);
    }

    @Override
    public void write(long src, long offset, long length) {
      NativeMemory.toArray(src, array, start + offset, length);
    }

    @Override
    public String toString() {
      return "an array";
    }
  }

  /**
   * A {@code ByteBuffer}. It is accessed only through its own methods, since they check that its
   * arena is open.
   */
  record OfBuffer(ByteBuffer buffer) implements JavaMemory {
    @Override
    public long size() {
      return buffer.capacity();
    }

    @Override
    public void read(long offset, long dst, long length) {
      NativeMemory.view(dst, (int) length).put(0, buffer, (int) offset, (int) length);
    }

    @Override
    public void write(long src, long offset, long length) {
      buffer.put((int) offset, NativeMemory.view(src, (int) length), 0, (int) length);
    }

    @Override
    public boolean admitsHelper() {
      try {
        buffer.get(0);
        return true;
      } catch (RuntimeException confinedToAnotherThread) {
        return false;
      }
    }

    @Override
    public String toString() {
      return "a ByteBuffer";
    }
  }
}
