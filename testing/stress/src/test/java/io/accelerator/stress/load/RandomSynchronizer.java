package io.accelerator.stress.load;

import io.accelerator.Device;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.stress.Tasks;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** Makes a stream or a thread wait for a stream, by a random one of the API's ways to do so. */
final class RandomSynchronizer implements AutoCloseable {
  private final SplittableRandom random;
  private final Map<Device, DeviceEvent> events = new HashMap<>();

  RandomSynchronizer(SplittableRandom random) {
    this.random = random;
  }

  void makeStreamWait(DeviceStream later, DeviceStream earlier) throws InterruptedException {
    switch (random.nextInt(4)) {
      case 0 -> awaitStream(earlier);
      case 1 -> {
        try (DeviceEvent once = earlier.device().createEvent()) {
          earlier.record(once);
          later.waitFor(once);
        }
      }
      default -> later.waitFor(recordEvent(earlier));
    }
  }

  void awaitStream(DeviceStream stream) throws InterruptedException {
    switch (random.nextInt(7)) {
      case 0 -> stream.synchronize();
      case 1 -> requireInTime(stream.await(Tasks.PATIENCE));
      case 2 -> stream.whenDone().join();
      case 3 -> recordEvent(stream).synchronize();
      case 4 -> requireInTime(recordEvent(stream).await(Tasks.PATIENCE));
      case 5 -> {
        CompletableFuture<Void> done = recordEvent(stream).whenDone();
        recordEvent(
            stream.device().defaultStream()); // The future must keep the recording that it saw.
        done.join();
      }
      default -> {
        if (!stream.isIdle() && !recordEvent(stream).isDone()) {
          stream.synchronize();
        }
      }
    }
  }

  private DeviceEvent recordEvent(DeviceStream stream) {
    DeviceEvent event = events.computeIfAbsent(stream.device(), Device::createEvent);
    stream.record(event);
    return event;
  }

  void count(ExpectedStatistics expected) {
    events.keySet().forEach(device -> expected.add(device, ExpectedStatistics.Count.EVENTS, 1));
  }

  private static void requireInTime(boolean done) {
    if (!done) {
      throw new AssertionError("A wait ran out of time.");
    }
  }

  @Override
  public void close() {
    events.values().forEach(DeviceEvent::close);
  }
}
