package io.accelerator.benchmarks.measure;

import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.benchmarks.results.Figure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Times an upload with each way to wait for it. The ways alternate from sample to sample, since
 * they differ by less than the machine's speed drifts.
 */
final class WaitLatency {
  private static final Duration WARM_UP = Duration.ofMillis(400);

  private record Way(String name, Executor thread, Runnable waitForStream) {}

  private WaitLatency() {}

  static boolean hasVirtualThreads() {
    return Runtime.version().feature() >= 21;
  }

  static List<Figure> measure(String who, List<Long> sizes) {
    List<Figure> figures = new ArrayList<>();
    try (DeviceStream stream = SharedAccelerator.DEVICE.createStream()) {
      List<Way> ways = new ArrayList<>();
      ways.add(new Way("synchronize", Runnable::run, stream::synchronize));
      ways.add(new Way("join", Runnable::run, () -> stream.whenDone().join()));
      if (hasVirtualThreads()) {
        ways.add(new Way("virtual", WaitLatency::startVirtualThread, stream::synchronize));
      }
      for (long size : sizes) {
        Duration warmUp = size == sizes.get(0) ? WARM_UP : TimedLoop.SAMPLE;
        figures.addAll(measure(who, stream, ways, size, warmUp));
      }
      figures.add(IdleCpu.measure(who, "idle/futures"));
    }
    return figures;
  }

  private static List<Figure> measure(
      String who, DeviceStream stream, List<Way> ways, long size, Duration warmUp) {
    List<Figure> figures = new ArrayList<>();
    PatternArray data = PatternArray.of("byte", size);
    try (HostBuffer pinned = SharedAccelerator.DEVICE.allocatePinned(size);
        DeviceBuffer device = SharedAccelerator.DEVICE.allocate(size)) {
      data.copyTo(pinned);
      Runnable upload = () -> stream.copy(pinned, device);
      ways.forEach(way -> time(upload, way, warmUp));
      List<List<Double>> samples = new ArrayList<>();
      while (samples.size() < JmhRun.SAMPLES) {
        samples.add(ways.stream().map(way -> time(upload, way, TimedLoop.SAMPLE)).toList());
      }
      for (Way way : ways) {
        int column = ways.indexOf(way);
        List<Double> nanos = samples.stream().map(row -> row.get(column)).toList();
        figures.add(new Figure(who, way.name + "/" + size, "ns", nanos));
      }
      data.requireRestoredBy(() -> data.copyFrom(device));
    }
    return figures;
  }

  private static double time(Runnable upload, Way way, Duration atLeast) {
    Runnable action =
        () -> {
          upload.run();
          way.waitForStream.run();
        };
    return CompletableFuture.supplyAsync(() -> TimedLoop.nanosPerCall(action, atLeast), way.thread)
        .join();
  }

  private static void startVirtualThread(Runnable task) {
    try {
      Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot start a virtual thread.", e);
    }
  }
}
