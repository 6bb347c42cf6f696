package io.accelerator.stress.fault;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.EventOption;
import io.accelerator.spi.HostMemory;
import io.accelerator.stress.Bytes;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/** The devices and resources of a scenario. No fault is injected into the helpers here. */
final class ScenarioContext {
  static final int SIZE = 3000;

  final Accelerator accelerator;
  final Device device;
  final Device other;
  final List<AutoCloseable> resources = new CopyOnWriteArrayList<>();
  volatile boolean faultsSuspended;

  /** Whether the fault has been injected. */
  volatile boolean disturbed;

  /** Whether the accelerator is to be closed with a time limit. */
  boolean closesInTime;

  private final SpiUsageTracker tracker;
  private final ProviderSetup setup;
  private Accelerator peer;

  ScenarioContext(ProviderSetup setup, Accelerator accelerator, SpiUsageTracker tracker) {
    this.setup = setup;
    this.accelerator = accelerator;
    this.tracker = tracker;
    device = accelerator.device(0);
    other = accelerator.device(1);
  }

  /** Registers an object to be closed after the scenario, or during it by a racing thread. */
  <T extends AutoCloseable> T keep(T object) {
    resources.add(object);
    return object;
  }

  /** Returns a device of an accelerator that stands for another process, and never fails. */
  Device peer() {
    if (peer == null) {
      peer =
          setup
              .builder(setup.provider(setup.newDriver()))
              .set("accelerator.leaks", "ignore")
              .open();
    }
    return peer.device(0);
  }

  void closePeer() {
    if (peer != null) {
      peer.close();
    }
  }

  DeviceBuffer buffer(Device on, int size) {
    return withoutFaults(() -> keep(on.allocate(size)));
  }

  DeviceBuffer buffer() {
    return buffer(device, SIZE);
  }

  HostBuffer pinned() {
    return withoutFaults(() -> keep(device.allocatePinned(SIZE)));
  }

  /** Returns pageable memory whose release is tracked. */
  HostBuffer host() {
    return withoutFaults(() -> keep(auditedHost()));
  }

  private HostBuffer auditedHost() {
    long address = HostMemory.allocate(SIZE);
    Runnable free =
        () -> {
          synchronized (tracker) {
            tracker.remove("host memory", address, null);
          }
          HostMemory.free(address);
        };
    synchronized (tracker) {
      tracker.add("host memory", address, SIZE);
    }
    try {
      return accelerator.wrapHost(address, SIZE, free);
    } catch (RuntimeException e) {
      free.run();
      throw e;
    }
  }

  DeviceStream stream(Device on) {
    return withoutFaults(() -> keep(on.createStream()));
  }

  DeviceStream stream() {
    return stream(device);
  }

  DeviceEvent event(EventOption... options) {
    return withoutFaults(() -> keep(device.createEvent(options)));
  }

  /** Returns another library's launch, which queues work that only the tracker knows of. */
  LongConsumer kernelOn(List<? extends MemoryBuffer> buffers) {
    long[] addresses = buffers.stream().mapToLong(MemoryBuffer::address).toArray();
    return nativeStream -> {
      synchronized (tracker) {
        tracker.launch(nativeStream, addresses);
      }
    };
  }

  /** Fills a buffer with bytes that no other has, and returns them. */
  byte[] write(MemoryBuffer buffer) {
    byte[] bytes = Bytes.random(System.identityHashCode(buffer), (int) buffer.size());
    return withoutFaults(
        () -> {
          buffer.copyFrom(bytes);
          return bytes;
        });
  }

  void expect(MemoryBuffer buffer, byte[] bytes) {
    Bytes.expect(buffer, withoutFaults(() -> Bytes.of(buffer)), bytes);
  }

  private <T> T withoutFaults(Supplier<T> step) {
    faultsSuspended = true;
    try {
      return step.get();
    } finally {
      faultsSuspended = false;
    }
  }
}
