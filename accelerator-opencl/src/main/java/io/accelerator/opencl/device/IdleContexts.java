package io.accelerator.opencl.device;

import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The contexts of closed backends, kept for the next ones. NVIDIA's driver never destroys a context
 * in which a fill has run, so a new one for each backend would leak its threads and open files.
 */
final class IdleContexts {
  private static final Map<Long, Queue<Long>> BY_DEVICE = new ConcurrentHashMap<>();

  private IdleContexts() {}

  /** Keeps a context if its driver would leak it. Otherwise the caller must release it. */
  static boolean offer(DeviceProperties device, long context) {
    return device.isNvidia() && of(device).offer(context);
  }

  /** Returns a context that is now the caller's alone, or null if there is none. */
  static @Nullable Long poll(DeviceProperties device) {
    return device.isNvidia() ? of(device).poll() : null;
  }

  private static Queue<Long> of(DeviceProperties device) {
    return BY_DEVICE.computeIfAbsent(device.id(), id -> new ConcurrentLinkedQueue<>());
  }
}
