package io.accelerator.cuda.fake;

import io.accelerator.spi.HostMemory;
import java.nio.ByteBuffer;

/** Follows the pointers that a caller passes, as C would. */
final class RawPointers {
  private RawPointers() {}

  static ByteBuffer at(long address, int size) {
    return HostMemory.asByteBuffer(address, size);
  }

  static int getInt(long address) {
    return at(address, 4).getInt();
  }

  static long getLong(long address) {
    return at(address, 8).getLong();
  }

  static String getString(long address) {
    StringBuilder text = new StringBuilder();
    for (byte next; (next = at(address + text.length(), 1).get()) != 0; ) {
      text.append((char) next);
    }
    return text.toString();
  }

  static void putInt(long address, int value) {
    at(address, 4).putInt(value);
  }

  static void putLong(long address, long value) {
    at(address, 8).putLong(value);
  }
}
