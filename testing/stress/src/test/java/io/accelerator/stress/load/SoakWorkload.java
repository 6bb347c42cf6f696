package io.accelerator.stress.load;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.Capability;
import io.accelerator.stress.Bytes;
import io.accelerator.stress.Tasks;
import io.accelerator.transfer.CopyQueue;
import io.accelerator.transfer.HostRegistry;
import io.accelerator.transfer.Segment;
import io.accelerator.transfer.SegmentDescriptor;
import io.accelerator.transfer.SegmentImporter;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** The threads of the soak test, and their work. Every operation checks the bytes it moved. */
final class SoakWorkload {
  private static final int PLATFORM_THREADS = 32;
  private static final int STEPS_PER_ROUND = 20;
  private static final int LARGEST_COPY_BITS = 22;

  final Map<String, LongAdder> done = new ConcurrentSkipListMap<>();

  private final SharedResources shared;
  private final Device device;
  private final HostRegistry registry;
  private final CopyQueue<CompletableFuture<Void>> queue;
  private final SegmentImporter importer;
  private final SoakMessages messages;
  private final int virtualThreads;
  private long deadline;

  SoakWorkload(Accelerator accelerator, int virtualThreads) throws IOException {
    this.virtualThreads = virtualThreads;
    shared = new SharedResources(accelerator, PLATFORM_THREADS + virtualThreads);
    device = shared.devices.get(0);
    registry = HostRegistry.create(accelerator);
    queue = CopyQueue.create(device, registry);
    importer = SegmentImporter.create(accelerator);
    messages = new SoakMessages(device, this::count);
  }

  void run(Duration duration) throws Exception {
    messages.sendOneOfEach(new SplittableRandom(0));
    deadline = System.nanoTime() + duration.toNanos();
    List<CompletableFuture<Void>> threads = new ArrayList<>();
    ThreadFactory virtual = virtualThreads == 0 ? null : virtualThreadFactory();
    for (int i = 0; i < PLATFORM_THREADS + virtualThreads; i++) {
      int thread = i;
      threads.add(
          thread < PLATFORM_THREADS
              ? Tasks.start(Tasks.PLATFORM, () -> workContinuously(thread))
              : Tasks.start(virtual, () -> workOccasionally(thread, duration)));
    }
    Tasks.finish(threads, duration.plus(Tasks.PATIENCE));
    messages.finish();
    importer.close();
    queue.close();
    registry.close();
    shared.close();
    List<String> missing = messages.required().stream().filter(n -> !done.containsKey(n)).toList();
    if (!missing.isEmpty()) {
      throw new AssertionError("There were no " + missing + " among " + done);
    }
  }

  private static ThreadFactory virtualThreadFactory() throws ReflectiveOperationException {
    Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
    return (ThreadFactory)
        Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
  }

  private void workContinuously(int thread) throws InterruptedException, IOException {
    SplittableRandom random = new SplittableRandom(thread);
    try (RandomProgram program = new RandomProgram(shared, thread, thread)) {
      int round = thread;
      do {
        for (int step = 0; step < STEPS_PER_ROUND; step++) {
          program.step();
          count("model steps");
        }
        transfer(round++, random);
      } while (System.nanoTime() - deadline < 0);
      program.checkAll();
    }
  }

  /** A virtual thread's work. Each makes at least one round trip, and all are alive at once. */
  private void workOccasionally(int thread, Duration duration)
      throws InterruptedException, IOException {
    SplittableRandom random = new SplittableRandom(thread);
    long longestPause = Math.min(duration.toMillis(), 10_000);
    long pause = random.nextLong(longestPause);
    do {
      Thread.sleep(pause);
      if (random.nextInt(100) == 0) {
        transfer(random.nextInt(3), random);
      }
      smallRoundTrip(shared.slice(thread), random);
      count("turns of virtual threads");
      pause = random.nextLong(longestPause);
    } while (System.nanoTime() + pause * 1_000_000 - deadline < 0);
  }

  private void smallRoundTrip(DeviceBuffer slice, SplittableRandom random)
      throws InterruptedException {
    byte[] bytes = Bytes.random(random.nextLong(), SharedResources.SLICE_BYTES);
    DeviceStream stream = shared.streams.get(random.nextInt(shared.streams.size()));
    boolean ordered = stream.device().supports(Capability.ORDERED_MEMORY);
    try (RandomSynchronizer synchronizer = new RandomSynchronizer(random);
        DeviceBuffer copy =
            ordered ? stream.allocate(bytes.length) : device.allocate(bytes.length)) {
      slice.copyFrom(bytes);
      stream.copy(slice, copy);
      synchronizer.awaitStream(stream);
      Bytes.expect(copy, bytes);
    }
  }

  private void transfer(int round, SplittableRandom random)
      throws InterruptedException, IOException {
    if (round % 3 == 0) {
      messages.sendAny(random);
      return;
    }
    int size = 1 + random.nextInt(1 << random.nextInt(12, LARGEST_COPY_BITS + 1));
    byte[] bytes = Bytes.random(random.nextLong(), size);
    try (DeviceBuffer onDevice = device.allocate(size);
        HostBuffer onHost = shared.accelerator.allocateHost(size)) {
      boolean up = random.nextBoolean();
      MemoryBuffer src = up ? onHost : onDevice;
      MemoryBuffer dst = up ? onDevice : onHost;
      src.copyFrom(bytes);
      if (round % 3 == 1 || !device.supports(Capability.IPC_MEMORY)) {
        HostRegistry.Registration pinned = registry.register("soak", onHost);
        throughQueue(src, dst);
        pinned.close();
      } else {
        throughSegment(src, dst);
      }
      Bytes.expect(dst, bytes);
    }
  }

  /** Whoever polls completes the tag, which may be another thread's. */
  private void throughQueue(MemoryBuffer src, MemoryBuffer dst) {
    CompletableFuture<Void> mine = new CompletableFuture<>();
    for (boolean offered = false; !mine.isDone(); ) {
      offered = offered || queue.offer(src, dst, mine);
      CompletableFuture<Void> tag = queue.poll();
      if (tag == null) {
        LockSupport.parkNanos(200_000);
      } else if (!tag.complete(null)) {
        throw new AssertionError("A tag came back twice.");
      }
    }
    count("queued copies");
  }

  private void throughSegment(MemoryBuffer src, MemoryBuffer dst) {
    try (Segment segment = Segment.allocate(device, src.size());
        DeviceStream stream = device.createStream()) {
      stream.copy(src, segment.buffer());
      byte[] wire = segment.descriptor(stream).toBytes();
      try (DeviceBuffer view = importer.open(SegmentDescriptor.fromBytes(wire))) {
        view.copyTo(dst);
      }
    }
    count("segments");
  }

  private void count(String what) {
    done.computeIfAbsent(what, unused -> new LongAdder()).increment();
  }
}
