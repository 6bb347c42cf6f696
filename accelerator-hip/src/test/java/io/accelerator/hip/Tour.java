package io.accelerator.hip;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.accelerator.Accelerator;
import io.accelerator.Blocks;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.EventOption;
import io.accelerator.model.IpcHandle;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.StreamOption;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** A short program that leads to every SPI call on a device, and checks its own bytes. */
final class Tour {
  private static final int SIZE = 256;
  private static final int[] SCATTERED = {7, 0, 3};
  private static final byte[] PATTERN = new byte[SIZE];

  static {
    new Random(1).nextBytes(PATTERN);
  }

  private Tour() {}

  /** Returns the handle of memory that {@code exporter}, which is another process, keeps open. */
  static IpcHandle export(Device exporter) {
    DeviceBuffer buffer = exporter.allocate(SIZE);
    buffer.copyFrom(PATTERN);
    return buffer.ipcHandle();
  }

  static void run(Device device, IpcHandle exported) {
    for (MemoryKind kind : List.of(MemoryKind.DEVICE, MemoryKind.MANAGED, MemoryKind.POOL)) {
      try (DeviceBuffer buffer = device.allocate(SIZE, kind)) {
        buffer.copyFrom(PATTERN);
        assertThat(device.accelerator().checkAddress(buffer.address()).deviceIndex())
            .isEqualTo(device.index());
        try (HostBuffer pinned = device.allocatePinned(SIZE)) {
          buffer.copyTo(pinned);
          assertHolds(pinned, PATTERN);
        }
      }
    }
    queueWork(device);
    share(device, exported);
    askAboutHostMemory(device.accelerator());
    assertThat(device.callCurrent(device.accelerator()::currentDevice)).contains(device);
    assertThat(device.freeMemory()).isPositive();
  }

  private static void queueWork(Device device) {
    Accelerator accelerator = device.accelerator();
    Device neighbour = accelerator.device(1 - device.index());
    assertThat(device.canAccessPeer(neighbour)).isTrue();
    try (HostBuffer pinned = device.allocatePinned(SIZE);
        HostBuffer plain = accelerator.allocateHost(SIZE);
        HostBuffer registered = device.register(plain);
        DeviceBuffer across = neighbour.allocate(SIZE);
        DeviceStream first = device.createStream(StreamOption.ORDER_AFTER_DEFAULT);
        DeviceStream owner = device.createStream();
        DeviceStream second = device.wrapStream(owner.nativeHandle());
        DeviceEvent start = device.createEvent(EventOption.TIMING);
        DeviceEvent end = device.createEvent(EventOption.TIMING);
        DeviceBuffer ordered = first.allocate(SIZE)) {
      pinned.copyFrom(PATTERN);
      first.record(start);
      first.copy(pinned, ordered);
      first.copy(ordered, across);
      first.record(end);
      second.waitFor(end);
      second.copy(across, registered);
      second.copyRows(ordered, 16, registered, 16, 8, SIZE / 16);
      second.copyBlocks(Blocks.of(ordered, 8, SCATTERED), Blocks.of(registered, 8, SCATTERED));
      second.whenDone().join();
      end.synchronize();
      assertThat(end.elapsedSince(start).isNegative()).isFalse();
      assertThat(end.nativeHandle()).isNotZero();
      assertHolds(plain, PATTERN);

      DeviceStream legacy = device.defaultStream();
      legacy.fill(ordered, (byte) 7);
      legacy.record(end);
      legacy.synchronize();
      assertThat(legacy.isIdle()).isTrue();
      byte[] sevens = new byte[SIZE];
      Arrays.fill(sevens, (byte) 7);
      assertHolds(ordered, sevens);
    }
  }

  private static void share(Device device, IpcHandle exported) {
    try (DeviceBuffer opened = device.openIpc(exported);
        DeviceBuffer own = device.allocate(SIZE)) {
      assertHolds(opened, PATTERN);
      assertThat(own.enableSyncMemops()).isTrue();
      assertThat(own.canExport()).isTrue();
      assertThat(own.ipcHandle().size()).isEqualTo(SIZE);
    }
  }

  /** The runtime answers some of these questions with an error. */
  private static void askAboutHostMemory(Accelerator accelerator) {
    try (HostBuffer plain = accelerator.allocateHost(SIZE)) {
      assertThat(accelerator.checkAddress(plain.address()).kind()).isEqualTo(MemoryKind.HOST);
      assertThat(accelerator.allocationAt(plain.address())).isEmpty();
    }
    assertThat(accelerator.checkAddress(0).kind()).isEqualTo(MemoryKind.HOST);
    assertThat(accelerator.allocationAt(0)).isEmpty();
  }

  private static void assertHolds(MemoryBuffer buffer, byte[] expected) {
    byte[] bytes = new byte[SIZE];
    buffer.copyTo(bytes);
    assertArrayEquals(expected, bytes);
  }
}
