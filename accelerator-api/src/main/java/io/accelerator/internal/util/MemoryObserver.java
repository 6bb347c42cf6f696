package io.accelerator.internal.util;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells the simulator's hazard detection of the uses of memory that make no SPI call. While no
 * simulator looks for hazards, each call costs one read of a field.
 */
public final class MemoryObserver {
  /** Receives the calls of the same names. */
  public interface Listener {
    void cpuAccess(long address, long size, boolean write);

    void keptAlive(long stream, long address, long size);

    @Nullable RuntimeException closing(long address, long size);

    boolean queryUnobserved(BooleanSupplier query);

    void recycled(long address, long size);

    void sendAbandoned(long address, long size);
  }

  private static volatile @Nullable Listener listener;

  private MemoryObserver() {}

  /** Sets the process's one listener, or removes it. */
  public static void set(@Nullable Listener newListener) {
    listener = newListener;
  }

  /**
   * Returns whether hazards are looked for. Any successful query then counts as the program's wait,
   * so a query that the library could do without would hide a hazard.
   */
  public static boolean isOn() {
    return listener != null;
  }

  /** Announces that the CPU is about to read or write host memory. It throws if that is a race. */
  public static void cpuAccess(long address, long size, boolean write) {
    Listener current = listener;
    if (current != null) {
      current.cpuAccess(address, size, write);
    }
  }

  /** Announces that a whole buffer will outlive the work queued so far on an SPI stream. */
  public static void keptAlive(long stream, long address, long size) {
    Listener current = listener;
    if (current != null) {
      current.keptAlive(stream, address, size);
    }
  }

  /**
   * Announces that a buffer's memory is about to be given up, before any wait for its work.
   *
   * @return what to throw once the buffer is closed, if a kernel may still be using it
   */
  public static @Nullable RuntimeException closing(long address, long size) {
    Listener current = listener;
    return current == null ? null : current.closing(address, size);
  }

  /**
   * Runs a query of the library's own, which does not count as the program's wait. Its answer may
   * justify {@link #recycled}, but no later wait may be skipped because of it.
   */
  public static boolean queryUnobserved(BooleanSupplier query) {
    Listener current = listener;
    return current == null ? query.getAsBoolean() : current.queryUnobserved(query);
  }

  /** Announces that all work on a closed buffer has ended, and that its memory will be reused. */
  public static void recycled(long address, long size) {
    Listener current = listener;
    if (current != null) {
      current.recycled(address, size);
    }
  }

  /** Announces that a receiver may still copy from some memory, but will discard what it reads. */
  public static void sendAbandoned(long address, long size) {
    Listener current = listener;
    if (current != null) {
      current.sendAbandoned(address, size);
    }
  }
}
