package io.accelerator.stress.load;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.stress.SharedFiles;
import io.accelerator.stress.Tasks;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Runs a {@link SoakWorkload}, and checks that it leaks no device memory, shared memory, thread or
 * file descriptor.
 */
final class Soak {
  private static final Duration WARM_UP = Duration.ofMillis(500);

  /** A driver keeps some memory for the most streams and events that it has seen at once. */
  private static final long DRIVERS_OWN_BYTES = 64 << 20;

  private static final Pattern RUNTIMES_OWN_THREAD =
      Pattern.compile("ForkJoinPool|VirtualThread|Poller|process reaper|JNA Cleaner");

  /** The one failure that another program on the same device can cause. It is checked last. */
  static final class FreeMemoryFell extends Exception {
    private static final long serialVersionUID = 1;

    FreeMemoryFell(long bytes) {
      super(
          "Every other check passed, but the device has %s bytes less free memory. That is a leak unless another program uses the device."
              .formatted(bytes));
    }
  }

  private Soak() {}

  /** Returns how often each operation was done. */
  static Map<String, ?> run(String provider, Duration duration, int virtualThreads)
      throws Exception {
    Set<Thread> threadsBefore = Thread.getAllStackTraces().keySet();
    Set<String> sharedBefore = SharedFiles.named();
    // This accelerator keeps the context alive, since destroying it would hide a leak.
    try (Accelerator watcher = CountingProvider.of(provider).accelerator()) {
      Device device = watcher.defaultDevice();
      device.freeMemory();
      System.out.printf(
          "Soaking %s for %s s, with %s virtual threads.%n",
          device, duration.toSeconds(), virtualThreads);
      // The runtime and the driver open some files on first use, and keep them.
      soak(provider, WARM_UP, Math.min(virtualThreads, 100));
      long freeBefore = device.freeMemory();
      int filesBefore = openFiles();

      Map<String, ?> done = soak(provider, duration, virtualThreads);

      requireNone(() -> leftovers(threadsBefore, filesBefore, sharedBefore));
      System.out.println("No thread, file descriptor, or file or mapping in /dev/shm is left.");
      long lost = watcher.devices().isEmpty() ? 0 : freeBefore - device.freeMemory();
      System.out.println("The device's free memory fell by " + lost + " bytes.");
      if (lost > DRIVERS_OWN_BYTES) {
        throw new FreeMemoryFell(lost);
      }
      return done;
    }
  }

  private static Map<String, ?> soak(String provider, Duration duration, int virtualThreads)
      throws Exception {
    CountingProvider counting = CountingProvider.of(provider);
    Accelerator accelerator =
        counting.accelerator(); // Closing it after a hang would hide the report.
    SoakWorkload workload = new SoakWorkload(accelerator, virtualThreads);
    workload.run(duration);
    Map<String, Long> kept = counting.outstanding();
    accelerator.close();
    System.out.printf(
        "Done: %s%n  kept for reuse: %s%n  after close: %s%n",
        workload.done, kept, counting.outstanding());
    counting.requireAllReleased();
    return workload.done;
  }

  private static List<String> leftovers(Set<Thread> threads, int files, Set<String> sharedFiles) {
    List<String> left = new ArrayList<>(newThreads(threads));
    int moreFiles = openFiles() - files;
    if (moreFiles > 0) {
      left.add(moreFiles + " file descriptors");
    }
    SharedFiles.mapped().forEach(name -> left.add("a mapping of " + name));
    SharedFiles.named().stream().filter(name -> !sharedFiles.contains(name)).forEach(left::add);
    return left;
  }

  private static List<String> newThreads(Set<Thread> before) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !before.contains(thread))
        .map(Thread::getName)
        .filter(name -> !RUNTIMES_OWN_THREAD.matcher(name).find())
        .toList();
  }

  private static int openFiles() {
    String[] files = new File("/dev/fd").list();
    if (files == null) {
      throw new IllegalStateException("The soak counts file descriptors, and needs /dev/fd.");
    }
    return files.length;
  }

  /** Idle threads take a few seconds to end, and any process's channel has files for a moment. */
  private static void requireNone(Supplier<List<String>> leftovers) throws InterruptedException {
    long start = System.nanoTime();
    for (List<String> left = leftovers.get(); !left.isEmpty(); left = leftovers.get()) {
      if (System.nanoTime() - start > Tasks.PATIENCE.toNanos() / 2) {
        throw new AssertionError("Left behind: " + left);
      }
      Thread.sleep(100);
    }
  }
}
