package io.accelerator.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.accelerator.Accelerator;
import io.accelerator.BufferPool;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.internal.util.MemoryObserver;
import io.accelerator.internal.util.Poll;
import io.accelerator.model.EventOption;
import io.accelerator.sim.SimulatedDevice.Hold;
import io.accelerator.sim.SimulatedDevice.Kernel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.logging.Logger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hazard detection as a user's test meets it. The page on the simulator quotes from here. */
class HazardsTest {
  private static final Kernel READER = buffers -> buffers.get(0).get(0);
  private static final Kernel WRITER =
      buffers -> buffers.get(0).put(0, (byte) (buffers.get(0).get(0) + 1));

  private final Logger logger = Logger.getLogger("io.accelerator");
  private final List<String> warnings = new CopyOnWriteArrayList<>();
  private final Accelerator accelerator = builder("fail").open();
  private final Device device = accelerator.defaultDevice();
  private final SimulatedDevice sim = SimulatedDevice.of(device);
  private final DeviceStream producer = device.createStream();
  private final DeviceStream consumer = device.createStream();
  private final DeviceBuffer data = device.allocate(64);
  private final DeviceBuffer result = device.allocate(64);

  private static Accelerator.Builder builder(String hazards) {
    return Accelerator.builder()
        .provider("sim")
        .set("accelerator.leaks", "fail")
        .set("accelerator.sim.hazards", hazards);
  }

  private static void assertHazard(ThrowingCallable call, String... words) {
    assertThatIllegalStateException()
        .isThrownBy(call)
        .withMessageStartingWith("Hazard")
        .withMessageContainingAll(words);
  }

  @BeforeEach
  void collectWarnings() {
    logger.setFilter(record -> !warnings.add(record.getMessage()));
  }

  @AfterEach
  void theDeviceStillWorksAndNothingIsLeft() {
    logger.setFilter(null);
    producer.synchronize();
    consumer.synchronize();
    producer.close();
    consumer.close();
    data.close();
    result.close();
    accelerator.close();
    assertThat(sim.bytesInUse() + sim.pinnedBytesInUse() + sim.streams() + sim.events()).isZero();
    assertThat(MemoryObserver.isOn()).isFalse();
    assertThat(warnings).isEmpty();
  }

  @Test
  void aMissingWaitForIsRefusedAndTheMendedCallWorks() {
    producer.fill(data, (byte) 1);
    assertThatIllegalStateException()
        .isThrownBy(() -> consumer.copy(data, result))
        .withMessageContainingAll("a copy on stream", "a fill on stream", "waitFor");

    try (DeviceEvent filled = device.createEvent()) {
      producer.record(filled);
      consumer.waitFor(filled);
      consumer.copy(data, result);
    }
  }

  @Test
  void workThatIsLongOverStillRacesAndTheCauseShowsItsCall() throws InterruptedException {
    CountDownLatch over = new CountDownLatch(1);
    producer.fill(data, (byte) 1);
    sim.launch(producer, buffers -> over.countDown());
    over.await();
    assertThatIllegalStateException()
        .isThrownBy(() -> data.copyTo(new byte[8]))
        .withMessageContaining("stream 0x" + Long.toHexString(producer.nativeHandle()))
        .havingCause()
        .withStackTraceContaining("DeviceStream.fill");
  }

  @Test
  void theCpuMayOnlyReadWhatAQueuedCopyReads() {
    try (HostBuffer pinned = device.allocatePinned(64)) {
      producer.copy(pinned, data);
      pinned.copyTo(new byte[64]);
      assertHazard(() -> pinned.fill((byte) 0), "CPU writes", "a copy", "Synchronize");
    }
  }

  @Test
  void kernelsMayShareWhatTheyOnlyReadEvenWhenHeld() {
    Hold hold = sim.hold(producer);
    try (hold) {
      sim.launch(producer, READER, data);
      sim.launch(consumer, READER, data);
      assertHazard(() -> sim.launch(consumer, WRITER, data), "writes", "which uses");
    }
    consumer.synchronize();
    byte[] first = new byte[1];
    data.copyTo(first);
    assertThat(first).containsExactly(0xA5);
  }

  @Test
  void threadsThatShareAStreamDoNotRace() throws Exception {
    CountDownLatch filled = new CountDownLatch(1);
    sim.launch(producer, buffers -> filled.await(), data);
    // The copy waits to learn what the kernel writes, and the fill overtakes it.
    FutureTask<Boolean> copy = new FutureTask<>(() -> consumer.copy(data, result), true);
    Thread copier = new Thread(copy);
    copier.start();
    Poll.until(() -> copier.getState() == Thread.State.TIMED_WAITING || copy.isDone());
    consumer.fill(result, (byte) 1);
    filled.countDown();
    assertThat(copy.get()).isTrue();
  }

  @Test
  void aHeldKernelCountsAsWritingBesideACopy() {
    Hold hold = sim.hold(producer);
    try (hold) {
      sim.launch(producer, WRITER, data);
      assertHazard(() -> consumer.copy(data, result), "a copy", "a kernel", "is held");
    }
  }

  @Test
  void aWriteThatShowsOnlyLaterIsThrownByTheWaitForItsKernel() {
    Hold hold = sim.hold(producer);
    try (hold) {
      sim.launch(producer, WRITER, data);
      sim.launch(consumer, READER, data);
      consumer.synchronize();
    }
    assertHazard(producer::synchronize, "uses", "which writes");
    assertThat(warnings).singleElement().asString().startsWith("Hazard");
    warnings.clear();
  }

  @Test
  void aBufferThatIsClosedUnderAKernelIsFreedAndTheKernelIsCancelled() {
    DeviceBuffer buffer = device.allocate(1024);
    Hold hold = sim.hold(producer);
    try (hold) {
      sim.launch(producer.nativeHandle(), WRITER, buffer.slice(8, 8));
      assertHazard(buffer::close, "close", "a kernel", "keepAlive");
      assertThat(sim.allocations()).isEqualTo(2);
    }
  }

  @Test
  void aPooledBufferNeedsKeepAliveTooAndItsNextUserIsNotBlamed() {
    try (BufferPool<DeviceBuffer> pool = device.createPool(256)) {
      DeviceBuffer forgotten = pool.allocate(256);
      sim.launch(producer.nativeHandle(), WRITER, forgotten);
      assertThatIllegalStateException()
          .isThrownBy(forgotten::close)
          .withMessageContaining("keepAlive");

      for (DeviceStream stream : List.of(consumer, producer, consumer)) {
        try (DeviceBuffer buffer = pool.allocate(256)) {
          stream.submit(List.of(buffer), handle -> sim.launch(handle, WRITER, buffer));
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {256, 1 << 20})
  void reusingAPooledBufferHidesNoHazard(int limit) throws InterruptedException {
    try (BufferPool<DeviceBuffer> pool = device.createPool(limit)) {
      for (int i = 0; i < 40; i++) {
        CountDownLatch over = new CountDownLatch(1);
        try (DeviceBuffer input = pool.allocate(64)) {
          if (i > 0) {
            assertHazard(() -> consumer.copy(data, result), "waitFor");
          }
          producer.copy(input, data);
          sim.launch(producer, buffers -> over.countDown());
          over.await();
        }
        assertHazard(() -> consumer.copy(data, result), "waitFor");
      }
    }
  }

  @Test
  void closingTheAcceleratorUnderAKernelStillReleasesEverything() {
    Accelerator other = builder("fail").set("accelerator.leaks", "ignore").open();
    SimulatedDevice controls = SimulatedDevice.of(other.defaultDevice());
    DeviceBuffer buffer = other.defaultDevice().allocate(64);
    controls.launch(other.defaultDevice().defaultStream().nativeHandle(), WRITER, buffer);
    other.close();
    assertThat(controls.bytesInUse()).isZero();
    warnings.clear();
  }

  @Test
  void streamOrderedMemoryNeedsKeepAliveOnlyOnOtherStreams() {
    try (DeviceBuffer buffer = producer.allocate(64)) {
      sim.launch(producer.nativeHandle(), WRITER, buffer);
    }
    DeviceBuffer buffer = producer.allocate(64);
    assertHazard(() -> sim.launch(consumer.nativeHandle(), WRITER, buffer), "allocation");
    consumer.keepAlive(buffer);
    sim.launch(consumer.nativeHandle(), WRITER, buffer);
    assertHazard(buffer::close, "keepAlive");
  }

  @Test
  void anAddressThatIsUsedAgainHasNoPast() throws InterruptedException {
    CountDownLatch freed = new CountDownLatch(1);
    long address;
    try (DeviceBuffer buffer = producer.allocate(64)) {
      address = buffer.address();
      producer.fill(buffer, (byte) 1);
    }
    sim.launch(producer, buffers -> freed.countDown());
    freed.await();
    try (DeviceBuffer buffer = device.allocate(64)) {
      assertThat(buffer.address()).isEqualTo(address);
      consumer.fill(buffer, (byte) 2);
    }
  }

  @Test
  void importedMemoryAndEventsAreTheExportersOwn(@TempDir Path directory) {
    Accelerator.Builder builder =
        builder("fail").set("accelerator.sim.ipc-directory", "" + directory);
    try (Accelerator exporter = builder.open();
        Accelerator importer = builder.open();
        DeviceBuffer original = exporter.defaultDevice().allocate(64);
        DeviceEvent written = exporter.defaultDevice().createEvent(EventOption.INTERPROCESS);
        DeviceBuffer imported = importer.defaultDevice().openIpc(original.ipcHandle());
        DeviceEvent opened = importer.defaultDevice().openIpcEvent(written.ipcHandle());
        DeviceStream writer = exporter.defaultDevice().createStream();
        DeviceStream reader = importer.defaultDevice().createStream()) {
      writer.fill(original.slice(8, 8), (byte) 1);
      writer.record(written);
      reader.fill(imported.slice(0, 8), (byte) 2);
      assertHazard(() -> reader.fill(imported, (byte) 2), "8 bytes");
      reader.waitFor(opened);
      reader.fill(imported, (byte) 2);
    }
  }

  @Test
  void anImportedBufferNeedsAKeepAliveOfItsOwn(@TempDir Path directory) {
    Accelerator.Builder builder =
        builder("fail").set("accelerator.sim.ipc-directory", "" + directory);
    try (Accelerator exporter = builder.open();
        Accelerator importer = builder.open();
        DeviceBuffer original = exporter.defaultDevice().allocate(64);
        DeviceStream stream = importer.defaultDevice().createStream()) {
      SimulatedDevice controls = SimulatedDevice.of(stream.device());
      try (DeviceBuffer kept = stream.device().openIpc(original.ipcHandle())) {
        controls.launch(stream, WRITER, kept);
      }
      DeviceBuffer forgotten = stream.device().openIpc(original.ipcHandle());
      Hold hold = controls.hold(stream);
      try (hold) {
        controls.launch(stream.nativeHandle(), WRITER, forgotten);
        controls.launch(stream.nativeHandle(), WRITER, forgotten);
        assertHazard(forgotten::close, "keepAlive");
      }
      stream.synchronize();
      assertThat(controls.ipcMappings()).isZero();
    }
  }

  @Test
  void aReceiverMayReadWhatAnAbandonedSendOfferedUntilThatIsFreed() {
    long address;
    try (DeviceBuffer offered = device.allocate(64)) {
      address = offered.address();
      consumer.copy(offered, result);
      MemoryObserver.sendAbandoned(address, 64);
      producer.fill(offered, (byte) 1);
      consumer.copy(offered, result);
    }
    try (DeviceBuffer next = device.allocate(64)) {
      assertThat(next.address()).isEqualTo(address);
      producer.fill(next, (byte) 1);
      assertHazard(() -> consumer.copy(next, result), "waitFor");
    }
  }

  /** A simulator that ignores hazards is as opaque as another process. */
  @Test
  void orderThatPassesThroughAnotherProcessIsNoHazard(@TempDir Path directory) {
    String key = "accelerator.sim.ipc-directory";
    try (Accelerator here = builder("fail").set(key, "" + directory).open();
        Accelerator there = builder("ignore").set(key, "" + directory).open();
        DeviceBuffer buffer = here.defaultDevice().allocate(64);
        DeviceEvent out = here.defaultDevice().createEvent(EventOption.INTERPROCESS);
        DeviceEvent back = there.defaultDevice().createEvent(EventOption.INTERPROCESS);
        DeviceEvent outThere = there.defaultDevice().openIpcEvent(out.ipcHandle());
        DeviceEvent backHere = here.defaultDevice().openIpcEvent(back.ipcHandle());
        DeviceStream first = here.defaultDevice().createStream();
        DeviceStream relay = there.defaultDevice().createStream();
        DeviceStream second = here.defaultDevice().createStream()) {
      Hold hold = SimulatedDevice.of(here.defaultDevice()).hold(first);
      try (hold) {
        first.fill(buffer, (byte) 1);
        first.record(out);
        relay.waitFor(outThere);
        relay.record(back);
        assertHazard(() -> second.fill(buffer, (byte) 2), "a fill");
        second.waitFor(backHere);
        second.fill(buffer, (byte) 2);
      }
      second.record(out);
      outThere.synchronize();
      byte[] bytes = new byte[64];
      buffer.copyTo(bytes);
      assertThat(bytes).containsOnly(2);
    }
  }

  @Test
  void warnLogsAndGoesOnAndIgnoreSaysNothing() {
    for (String mode : List.of("ignore", "warn")) {
      assertThat(warnings).isEmpty();
      try (Accelerator other = builder(mode).open();
          DeviceBuffer buffer = other.defaultDevice().allocate(64);
          DeviceStream first = other.defaultDevice().createStream();
          DeviceStream second = other.defaultDevice().createStream()) {
        first.fill(buffer, (byte) 1);
        second.fill(buffer, (byte) 2);
      }
    }
    assertThat(warnings).singleElement().asString().contains("Hazard", "a fill");
    warnings.clear();
  }
}
