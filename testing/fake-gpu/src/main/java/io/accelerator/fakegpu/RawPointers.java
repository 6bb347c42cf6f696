package io.accelerator.fakegpu;

import io.accelerator.spi.HostMemory;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** Follows the pointers that a caller passes, as C would. */
public final class RawPointers {
  private RawPointers() {}

  public static ByteBuffer at(long address, int size) {
    return HostMemory.asByteBuffer(address, size);
  }

  public static int getInt(long address) {
    return at(address, 4).getInt();
  }

  public static long getLong(long address) {
    return at(address, 8).getLong();
  }

  public static String getString(long address) {
    StringBuilder text = new StringBuilder();
    for (byte next; (next = at(address + text.length(), 1).get()) != 0; ) {
      text.append((char) next);
    }
    return text.toString();
  }

  /** Writes as much of a text as fits in {@code length} bytes with its terminator. */
  public static boolean putString(long address, int length, String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    at(address, length).put(bytes, 0, Math.min(bytes.length, length - 1)).put((byte) 0);
    return bytes.length < length;
  }

  public static void putInt(long address, int value) {
    at(address, 4).putInt(value);
  }

  public static void putLong(long address, long value) {
    at(address, 8).putLong(value);
  }
}
