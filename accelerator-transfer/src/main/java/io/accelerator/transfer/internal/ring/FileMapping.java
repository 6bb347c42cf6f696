package io.accelerator.transfer.internal.ring;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;

/**
 * A writable mapping of a file that can be unmapped without waiting for the collector. JDK 22 does
 * that with an arena, and earlier JDKs with {@code Unsafe}. Java 17 source can name neither.
 *
 * @param unmap must be closed once, when nothing will access the bytes again
 */
record FileMapping(ByteBuffer bytes, AutoCloseable unmap) {
  static FileMapping of(FileChannel file, long size) throws IOException {
    try {
      return Runtime.version().feature() >= 22 ? inArena(file, size) : withCleaner(file, size);
    } catch (InvocationTargetException e) {
      throw new IOException(e.getCause());
    } catch (ReflectiveOperationException e) {
      throw new IOException("this JVM cannot unmap a file", e);
    }
  }

  private static FileMapping inArena(FileChannel file, long size)
      throws ReflectiveOperationException {
    Class<?> arenaType = Class.forName("java.lang.foreign.Arena");
    Method map =
        FileChannel.class.getMethod("map", MapMode.class, long.class, long.class, arenaType);
    Object arena = arenaType.getMethod("ofShared").invoke(null);
    Object segment = map.invoke(file, MapMode.READ_WRITE, 0L, size, arena);
    Object bytes = map.getReturnType().getMethod("asByteBuffer").invoke(segment);
    return new FileMapping((ByteBuffer) bytes, (AutoCloseable) arena);
  }

  private static FileMapping withCleaner(FileChannel file, long size)
      throws IOException, ReflectiveOperationException {
    Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
    instance.setAccessible(true);
    Object unsafe = instance.get(null);
    Method invokeCleaner = unsafe.getClass().getMethod("invokeCleaner", ByteBuffer.class);
    ByteBuffer bytes = file.map(MapMode.READ_WRITE, 0, size);
    return new FileMapping(bytes, () -> invokeCleaner.invoke(unsafe, bytes));
  }
}
