package io.accelerator.sim;

import static io.accelerator.model.AcceleratorException.Kind.DEVICE_LOST;
import static io.accelerator.model.AcceleratorException.Kind.DRIVER;
import static io.accelerator.model.AcceleratorException.Kind.OUT_OF_MEMORY;
import static io.accelerator.sim.internal.device.SimFixture.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Accelerator;
import io.accelerator.Blocks;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.model.AcceleratorException;
import java.io.IOException;
import java.nio.FloatBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The simulator as a user's test meets it. The page on the simulator quotes from here. */
class SimulatedDeviceTest {
  private final Accelerator accelerator = Accelerator.open("sim");
  private final Device device = accelerator.defaultDevice();
  private final SimulatedDevice sim = SimulatedDevice.of(device);

  @AfterEach
  void closingLeavesNothing() {
    accelerator.close();
    assertThat(sim)
        .hasToString(
            "simulated device 0: 0 bytes in 0 allocations, 0 bytes pinned, 0 streams, 0 events,"
                + " 0 IPC mappings");
  }

  @Test
  void aHeldStreamFinishesOnlyOnceItIsLetGo() {
    try (DeviceBuffer buffer = device.allocate(1024);
        DeviceStream stream = device.createStream()) {
      SimulatedDevice.Hold hold = sim.hold(stream);
      CompletableFuture<Void> filled;
      try (hold) {
        stream.fill(buffer, (byte) 1);
        filled = stream.whenDone();
        assertThat(filled).isNotDone();
      }
      filled.join();
    }
  }

  @Test
  void aKernelRunsInStreamOrderOnTheBuffersBytes() {
    float[] values = {1, 2, 3};
    try (DeviceBuffer buffer = device.allocate(4L * values.length);
        DeviceStream stream = device.createStream()) {
      buffer.copyFrom(values);
      SimulatedDevice.Kernel doubler =
          buffers -> {
            FloatBuffer floats = buffers.get(0).asFloatBuffer();
            for (int i = 0; i < floats.limit(); i++) {
              floats.put(i, 2 * floats.get(i));
            }
          };
      sim.launch(stream, doubler, buffer);
      stream.synchronize();
      buffer.copyTo(values);
    }
    assertThat(values).containsExactly(2, 4, 6);
  }

  @Test
  void anAllocationFailsOnRequest() {
    sim.failNextAllocations(1);
    assertThatThrownBy(() -> device.allocate(1024)).isInstanceOf(AcceleratorException.class);
    assertThat(sim.bytesInUse()).isZero();
  }

  @Test
  void failuresAreCountedAndSpareOtherDevices() {
    sim.failNextAllocations(2);
    accelerator.device(1).allocate(8).close();
    assertFails(OUT_OF_MEMORY, "a test asked", () -> device.allocate(8));
    assertFails(OUT_OF_MEMORY, "a test asked", () -> device.allocate(8));
    try (DeviceBuffer buffer = device.allocate(8)) {
      assertThat(sim.bytesInUse()).isEqualTo(buffer.size());
      assertThat(sim.allocations()).isOne();
    }
    assertThatIllegalArgumentException().isThrownBy(() -> sim.failNextAllocations(-1));
  }

  @Test
  void copiesFailOnRequestAndChangeNothing() {
    try (DeviceBuffer src = device.allocate(8);
        DeviceBuffer dst = device.allocate(8);
        DeviceStream stream = device.createStream()) {
      Blocks from = Blocks.of(src, 2, new int[] {3, 0});
      Blocks to = Blocks.of(dst, 2, new int[] {0, 2});
      src.copyFrom(new byte[] {1, 2, 3, 4, 5, 6, 7, 8});
      sim.failNextCopies(4);
      dst.fill((byte) 0);
      assertFails(DRIVER, "a test asked", () -> stream.copy(src, dst));
      assertFails(DRIVER, "a test asked", () -> stream.copyRows(src, 4, dst, 4, 2, 2));
      assertFails(DRIVER, "a test asked", () -> stream.copyBlocks(from, to));
      assertFails(DRIVER, "a test asked", () -> dst.copyFrom(new byte[] {9, 9, 9}));
      stream.copyBlocks(from, to);
      stream.synchronize();
      byte[] bytes = new byte[8];
      dst.copyTo(bytes);
      assertThat(bytes).containsExactly(7, 8, 0, 0, 1, 2, 0, 0);
    }
    assertThatIllegalArgumentException().isThrownBy(() -> sim.failNextCopies(-1));
  }

  @Test
  void aLaunchOnANativeStreamKeepsNothingAlive() {
    try (DeviceStream stream = device.createStream()) {
      SimulatedDevice.Hold hold = sim.hold(stream);
      try (hold;
          DeviceBuffer buffer = device.allocate(8)) {
        sim.launch(stream.nativeHandle(), buffers -> {}, buffer);
      }
      assertFails(DEVICE_LOST, "after they were freed", stream::synchronize);
    }
  }

  @Test
  void kernelsRunSideBySideAndWriteBackOnlyWhatTheyChanged() {
    int count = 12;
    CyclicBarrier allRunning = new CyclicBarrier(count);
    List<DeviceStream> streams = new ArrayList<>();
    try (DeviceBuffer buffer = device.allocate(count);
        DeviceBuffer empty = device.allocate(0)) {
      for (int i = 0; i < count; i++) {
        int mine = i;
        streams.add(device.createStream());
        SimulatedDevice.Kernel kernel =
            buffers -> {
              allRunning.await();
              buffers.get(1).put(mine, (byte) 7);
            };
        sim.launch(streams.get(i), kernel, empty, buffer);
      }
      streams.forEach(DeviceStream::close);
      byte[] bytes = new byte[count];
      buffer.copyTo(bytes);
      assertThat(bytes).containsOnly(7);
    }
  }

  @Test
  void aKernelKeepsItsStreamOrderedBufferAlive() {
    CompletableFuture<Byte> seen = new CompletableFuture<>();
    try (DeviceStream owner = device.createStream();
        DeviceStream user = device.createStream()) {
      SimulatedDevice.Hold hold = sim.hold(owner);
      try (hold;
          DeviceBuffer buffer = owner.allocate(8)) {
        sim.launch(user, buffers -> seen.complete(buffers.get(0).get(7)), buffer);
      }
      user.synchronize();
    }
    assertThat(seen).isCompletedWithValue((byte) 0xA5);
  }

  @Test
  void aKernelThatThrowsLosesTheDevice() {
    IOException fault = new IOException("Out of bounds.");
    try (DeviceStream stream = device.createStream()) {
      SimulatedDevice.Hold hold = sim.hold(stream);
      try (hold) {
        sim.launch(
            stream,
            buffers -> {
              throw fault;
            });
      }
      assertThatThrownBy(stream::synchronize).hasRootCause(fault);
      assertFails(DEVICE_LOST, "Out of bounds", () -> device.allocate(1));
    }
  }

  @Test
  void aLossEndsTheWaitsThoughAKernelIsStuck() throws InterruptedException {
    CountDownLatch running = new CountDownLatch(1);
    CountDownLatch stuck = new CountDownLatch(1);
    try (DeviceBuffer buffer = device.allocate(8);
        DeviceStream stream = device.createStream()) {
      SimulatedDevice.Kernel kernel =
          buffers -> {
            running.countDown();
            stuck.await();
          };
      sim.launch(stream, kernel, buffer);
      CompletableFuture<Void> done = stream.whenDone();
      running.await();
      sim.lose();
      assertThatThrownBy(done::join).hasMessageContaining("A test asked for this");
      assertFails(DEVICE_LOST, "A test asked for this", stream::synchronize);
    } finally {
      stuck.countDown();
    }
  }

  @Test
  void mappingsAreCountedUntilTheyAreClosed(@TempDir Path directory) {
    Accelerator.Builder builder =
        Accelerator.builder()
            .set("accelerator.provider", "sim")
            .set("accelerator.sim.ipc-directory", directory.toString());
    try (Accelerator exporter = builder.open();
        Accelerator importer = builder.open();
        DeviceBuffer buffer = exporter.defaultDevice().allocate(100)) {
      SimulatedDevice importing = SimulatedDevice.of(importer.defaultDevice());
      try (DeviceBuffer opened = importer.defaultDevice().openIpc(buffer.ipcHandle())) {
        assertThat(opened.size()).isEqualTo(100);
        assertThat(importing.ipcMappings()).isOne();
      }
      assertThat(importing.ipcMappings()).isZero();
    }
  }

  @Test
  void misuseIsRefused() {
    DeviceBuffer closed = device.allocate(8);
    closed.close();
    try (DeviceStream far = accelerator.device(1).createStream();
        DeviceBuffer huge = device.allocate(1L << 31);
        Accelerator none = Accelerator.open("null")) {
      DeviceStream own = device.defaultStream();
      assertThatIllegalArgumentException().isThrownBy(() -> sim.hold(far));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> sim.launch(far.nativeHandle(), buffers -> {}));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> sim.launch(own, buffers -> {}, huge))
          .withMessageContaining("slices");
      assertThatIllegalStateException().isThrownBy(() -> sim.launch(own, buffers -> {}, closed));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> device.callCurrent(() -> SimulatedDevice.of(none.defaultDevice())))
          .withMessageContaining("Set accelerator.provider to sim");
    }
  }
}
