package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Accelerator;
import io.accelerator.Blocks;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.MemoryKind;
import io.accelerator.sim.SimulatedDevice;
import io.accelerator.transfer.support.SimSpy;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A call that fails leaves no copy queued on its buffer. If it did, the simulator would report the
 * buffer's next use as a race.
 */
class FailedCallTest extends TransferTestBase {
  private static final String NO_BLOCK_COPIES = "sim.fill-and-rows=false";

  private static void beforeSecondCopy(SimSpy spy, Runnable action) {
    AtomicInteger copies = new AtomicInteger();
    spy.before(
        "memCopyAsync",
        () -> {
          if (copies.incrementAndGet() == 2) {
            action.run();
          }
        });
  }

  @ParameterizedTest
  @CsvSource({"1000, auto", "1000, off", "20000, auto", "20000, off"})
  void aCopyThatFailsHalfWayLeavesNoneQueued(int blockBytes, String sharedMemory) throws Exception {
    for (boolean atSender : new boolean[] {true, false}) {
      SimSpy spy = new SimSpy();
      Pair pair =
          pair(
              device(spy, NO_BLOCK_COPIES),
              device("transfer.shared-memory=" + sharedMemory, "transfer.ipc=off"));
      DeviceBuffer buffer = filled(pair.here(), BULK, 1);
      Blocks blocks = Blocks.of(buffer, blockBytes, new int[] {4, 2, 0});
      DeviceBuffer other = filled(pair.there(), (int) blocks.size(), 2);
      beforeSecondCopy(spy, () -> SimulatedDevice.of(pair.here()).failNextCopies(1));
      var unused = atSender ? pair.far().receiveAsync(other) : pair.far().sendAsync(other);
      CompletableFuture<?> call =
          atSender ? pair.near().sendBlocksAsync(blocks) : pair.near().receiveBlocksAsync(blocks);
      assertThat(failureOf(call)).isInstanceOf(AcceleratorException.class);
      assertHolds(fill(buffer, 3), 3);
    }
  }

  @Test
  void aSendWhosePeerLeavesHasFinishedTheDownloadsThatRanAhead() throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair = pair(device(spy), device("transfer.shared-memory=off", "transfer.ipc=off"));
    DeviceBuffer src = filled(pair.here(), BULK, 1);
    beforeSecondCopy(
        spy,
        () -> {
          pair.far().abort();
          eventually(() -> !pair.near().isOpen());
        });
    var unused = pair.far().receiveAsync(own(pair.there().allocate(BULK)));
    assertThatThrownBy(() -> pair.near().send(src)).isInstanceOf(IOException.class);
    assertHolds(fill(src, 2), 2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"DEVICE", "POOL"})
  void aSenderThatAbortsAndFreesItsMemoryLeavesTheReceiversDeviceUsable(MemoryKind kind)
      throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair = pair(device(), device(spy));
    DeviceStream allocating = own(pair.there().createStream());
    SimulatedDevice.Hold hung = own(SimulatedDevice.of(pair.there()).hold(allocating));
    DeviceBuffer dst = own(allocating.allocate(BULK)); // The receiver's copy is queued behind this.
    DeviceBuffer src = pair.here().allocate(BULK, kind);
    CompletableFuture<?> sent = pair.near().sendAsync(src);
    CompletableFuture<?> received = pair.far().receiveAsync(dst);
    try (hung) {
      // A later call shows that the copy has been queued.
      eventually(
          () -> spy.calls.stream().dropWhile(call -> !call.equals("memCopyAsync")).count() > 1);
      pair.near().abort();
      src.close();
    }
    assertThat(failureOf(sent)).isInstanceOf(IOException.class);
    assertThat(failureOf(received)).isInstanceOf(IOException.class);
    assertHolds(fill(dst, 1), 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"DEVICE", "POOL"})
  void anAcceleratorThatCannotCloseInTimeStillEndsItsChannel(MemoryKind kind) throws Exception {
    Device here = device("leaks=ignore", "sim.blocking=true");
    Accelerator accelerator = here.accelerator();
    SimulatedDevice simulated = SimulatedDevice.of(here);
    Pair pair = pair(here, device());
    exchange(pair, 8); // This pins memory, which cannot be unpinned while the device is busy.
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    CompletableFuture<?> sent = pair.near().sendAsync(here.allocate(BULK, kind));
    CompletableFuture<?> received = pair.near().receiveAsync(here.allocate(8));
    pair.far().nextSize();
    DeviceStream stream = here.createStream();
    SimulatedDevice.Hold hung = simulated.hold(stream);
    try (hung) {
      stream.fill(here.allocate(8), (byte) 1);
      assertThat(accelerator.close(Duration.ofMillis(20))).isFalse();

      assertThat(failureOf(sent)).isInstanceOf(IllegalStateException.class);
      assertThat(failureOf(received)).isInstanceOf(IllegalStateException.class);
      assertThat(failureOf(pair.far().receiveAsync(dst))).isInstanceOf(IOException.class);
      pair.near().close();
    }
    assertThat(accelerator.close(TIMEOUT)).isTrue();
    assertThat(simulated.bytesInUse()).isZero();
  }
}
