package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.HostBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.sim.SimulatedDevice;
import io.accelerator.transfer.support.ConnectionKind;
import io.accelerator.transfer.support.SimSpy;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Mistakes, interrupts, closing and failing devices, between two honest ends. */
class ChannelFaultsTest extends TransferTestBase {
  @ParameterizedTest
  @CsvSource({"100, auto", "100003, auto", "100003, off"})
  void aBufferThatIsTooSmallLeavesTheMessageAndTheChannel(int size, String ipc) throws Exception {
    Pair pair = pair("transfer.ipc=" + ipc);
    CompletableFuture<?> sent = pair.near().sendAsync(filled(pair.here(), size, 1));
    DeviceBuffer dst = filled(pair.there(), size, 2);
    assertThatThrownBy(() -> pair.far().receive(dst.slice(0, size - 1L)))
        .isInstanceOf(IndexOutOfBoundsException.class)
        .hasMessageContaining(size + " bytes");
    assertHolds(dst, 2);
    assertThat(pair.far().nextSize()).isEqualTo(size);
    pair.far().receive(dst);
    get(sent);
    assertHolds(dst, 1);
  }

  @Test
  void aSkippedMessageFailsASenderThatStillWaits() throws Exception {
    Pair pair = pair();
    pair.near().send(filled(pair.here(), 5, 1));
    CompletableFuture<?> bulk = pair.near().sendAsync(filled(pair.here(), BULK, 1));
    assertThat(pair.far().skip()).isEqualTo(5);
    assertThat(pair.far().skip()).isEqualTo(BULK);
    assertThat(kindOf(failureOf(bulk))).isEqualTo(Kind.UNAVAILABLE);
    exchange(pair, BULK);
  }

  @Test
  void aCallersMistakeHarmsNothing() throws Exception {
    Pair pair = pair();
    BufferChannel near = pair.near();
    DeviceBuffer good = filled(pair.here(), 100, 1);
    DeviceBuffer closed = pair.here().allocate(BULK);
    closed.close();
    HostBuffer readOnly =
        own(pair.here().accelerator().wrapHost(ByteBuffer.allocateDirect(8).asReadOnlyBuffer()));
    assertThatThrownBy(() -> near.send(closed)).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> near.receive(closed)).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> near.receive(readOnly)).hasMessageContaining("read-only");
    assertThatThrownBy(() -> near.sendRows(good, 5, 6, 2)).hasMessageContaining("pitch");
    assertThatThrownBy(() -> near.sendRows(good, 5, 5, -1)).hasMessageContaining("negative");
    assertThatThrownBy(() -> near.sendRows(good, Long.MAX_VALUE, 2, 3))
        .isInstanceOf(IndexOutOfBoundsException.class);
    for (int size : new int[] {8, BULK}) {
      assertThatThrownBy(() -> near.send(own(pair.there().allocate(size))))
          .hasMessageContaining("another Accelerator");
      assertThatThrownBy(() -> near.send(own(pair.there().accelerator().allocateHost(size))))
          .hasMessageContaining("another Accelerator");
    }
    exchange(pair, BULK);
  }

  @Test
  void aDestinationThatIsClosedWhileItWaitsLosesNoMessage() throws Exception {
    Pair pair = pair();
    DeviceBuffer dst = pair.there().allocate(8);
    CompletableFuture<?> received = pair.far().receiveAsync(dst);
    dst.close();
    pair.near().send(filled(pair.here(), 8, 3));
    assertThat(failureOf(received)).isInstanceOf(IllegalStateException.class);
    DeviceBuffer again = own(pair.there().allocate(8));
    pair.far().receive(again);
    assertHolds(again, 3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"transfer.ipc=auto", "transfer.ipc=off"})
  void closingASourceWaitsForItsMessage(String ipc) throws Exception {
    Pair pair = pair(ipc);
    DeviceBuffer src = fill(pair.here().allocate(BULK), 4);
    CompletableFuture<?> sent = pair.near().sendAsync(src);
    CompletableFuture<?> closed = startUntilWaiting(src::close);
    assertThat(closed).isNotDone();
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    pair.far().receive(dst);
    assertHolds(dst, 4);
    get(sent);
    get(closed);
  }

  @ParameterizedTest
  @EnumSource(names = {"UNIX", "TCP", "BLOCKING"})
  void anInterruptEndsNoCallAndClosesNoConnection(ConnectionKind wire) throws Exception {
    String[] settings = {"transfer.ipc=off", "transfer.chunk-size=1m"};
    Thread.currentThread().interrupt();
    try {
      Device here = device(settings);
      Thread.interrupted();
      Pair pair = pair(here, device(settings), wire, 1);
      for (int size : new int[] {8, 3 << 20}) {
        DeviceBuffer src = filled(pair.here(), size, size);
        DeviceBuffer there = own(pair.there().allocate(size));
        DeviceBuffer back = own(pair.here().allocate(size));
        CompletableFuture<?> echoed =
            pair.far().receiveAsync(there).thenCompose(unused -> pair.far().sendAsync(there));
        Thread.currentThread().interrupt();
        pair.near().send(src);
        pair.near().receive(back);
        assertThat(Thread.interrupted()).isTrue();
        get(echoed);
        assertHolds(back, size);
      }
    } finally {
      Thread.interrupted();
    }
  }

  @ParameterizedTest
  @EnumSource
  void closingFailsThePendingCallsOfBothEnds(ConnectionKind wire) throws Exception {
    Pair pair = pair(device(), device(), wire, 2);
    DeviceBuffer here = filled(pair.here(), BULK, 1);
    CompletableFuture<?> offered = pair.near().sendAsync(here);
    assertThat(pair.far().nextSize()).isEqualTo(BULK);
    List<CompletableFuture<?>> pending =
        List.of(
            offered,
            pair.near().sendAsync(here.slice(0, 1)),
            startUntilWaiting(() -> pair.near().receive(here)),
            pair.near().receiveAsync(here));
    pair.near().close();
    for (CompletableFuture<?> call : pending) {
      assertThat(failureOf(call)).isInstanceOf(ClosedChannelException.class);
    }
    assertThatThrownBy(() -> pair.near().send(here)).isInstanceOf(ClosedChannelException.class);
    eventually(() -> !pair.far().isOpen());
    DeviceBuffer there = own(pair.there().allocate(BULK));
    assertThatThrownBy(() -> pair.far().receive(there)).isInstanceOf(EOFException.class);
    assertThatThrownBy(() -> pair.far().send(there)).isInstanceOf(EOFException.class);
  }

  @ParameterizedTest
  @EnumSource
  void whatWasSentBeforeClosingStillArrives(ConnectionKind wire) throws Exception {
    Pair pair = pair(device(), device(), wire, 2);
    pair.far().send(filled(pair.there(), 9, 9)); // Never received.
    for (int i = 0; i < 16; i++) {
      pair.near().send(filled(pair.here(), EAGER, i));
    }
    pair.near().close();
    DeviceBuffer dst = own(pair.there().allocate(EAGER));
    for (int i = 0; i < 16; i++) {
      pair.far().receive(dst);
      assertHolds(dst, i);
    }
    assertThatThrownBy(pair.far()::nextSize).isInstanceOf(EOFException.class);
  }

  @Test
  void aReceiveFailsIfItsSenderLeavesDuringTheCopy() throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair = pair(device(), device(spy));
    CompletableFuture<Boolean> copying = new CompletableFuture<>();
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    spy.before(
        "memCopyAsync",
        () -> {
          copying.complete(true);
          eventually(() -> !pair.far().isOpen());
        });
    CompletableFuture<?> sent = pair.near().sendAsync(filled(pair.here(), BULK, 1));
    CompletableFuture<?> received = pair.far().receiveAsync(dst);
    get(copying);
    pair.near().close();
    assertThat(failureOf(sent)).isInstanceOf(ClosedChannelException.class);
    assertThat(failureOf(received)).isInstanceOf(EOFException.class);
  }

  @Test
  void aCallbackMayBlockOrCloseTheChannel() throws Exception {
    Pair pair = pair();
    CompletableFuture<Boolean> gate = new CompletableFuture<>();
    CompletableFuture<?> callback =
        pair.far()
            .receiveAsync(own(pair.there().allocate(8)))
            .thenRun(
                () -> {
                  gate.join();
                  pair.far().close();
                });
    pair.near().send(filled(pair.here(), 8, 1));
    exchange(pair, BULK);
    gate.complete(true);
    get(callback);
    assertThat(pair.far().isOpen()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCopyThatFailsInTheMiddleOfAMessageEndsBothEnds(boolean atSender) throws Exception {
    SimSpy spy = new SimSpy();
    Device failing = device(spy, "transfer.ipc=off");
    Pair pair =
        pair(atSender ? failing : device(), atSender ? device() : failing, ConnectionKind.UNIX, 2);
    DeviceBuffer src = filled(pair.here(), BULK, 1);
    spy.calls.clear();
    spy.before(
        "memCopyAsync",
        () -> {
          if (spy.count("memCopyAsync") > 6) {
            throw new AcceleratorException(Kind.DRIVER, "broken");
          }
        });
    Throwable[] failures = outcomes(pair, src);
    assertThat(kindOf(failures[atSender ? 0 : 1])).isEqualTo(Kind.DRIVER);
    assertThat(failures[atSender ? 1 : 0])
        .isInstanceOf(IOException.class)
        .hasMessageContaining("could not");
  }

  @ParameterizedTest
  @ValueSource(strings = {"transfer.ipc=auto", "transfer.ipc=off"})
  void aLostDeviceLeavesNobodyWaiting(String ipc) throws Exception {
    Pair pair = pair(ipc);
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    CompletableFuture<?> received = startUntilWaiting(() -> pair.far().receive(dst));
    SimulatedDevice.of(pair.there()).lose();
    CompletableFuture<?> sent = pair.near().sendAsync(filled(pair.here(), BULK, 1));
    assertThat(kindOf(failureOf(received))).isEqualTo(Kind.DEVICE_LOST);
    assertThat(failureOf(sent)).isInstanceOf(IOException.class);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void callsThatWaitForAQuietPeerFailWithTheirDeviceOrAccelerator(boolean lose) throws Exception {
    Pair pair = pair(device("leaks=ignore"), device());
    DeviceBuffer buffer = filled(pair.here(), BULK, 1);
    List<CompletableFuture<?>> pending =
        List.of(
            startUntilWaiting(() -> pair.near().receive(buffer)),
            startUntilWaiting(pair.near()::nextSize),
            pair.near().sendAsync(buffer),
            pair.near().sendAsync(buffer.slice(0, 1)));
    assertThat(pair.far().nextSize()).isEqualTo(BULK);
    if (lose) {
      loseAndDetect(pair.here());
    } else {
      pair.here().accelerator().close();
    }
    for (CompletableFuture<?> call : pending) {
      if (lose) {
        assertThat(kindOf(failureOf(call))).isEqualTo(Kind.DEVICE_LOST);
      } else {
        assertThat(failureOf(call)).isInstanceOf(IllegalStateException.class);
      }
    }
    eventually(() -> !pair.far().isOpen());
    assertThatThrownBy(pair.far()::nextSize).hasMessageContaining(lose ? "lost" : "closed");
  }

  @ParameterizedTest
  @ValueSource(strings = {"transfer.ipc=auto", "transfer.ipc=off"})
  void aSendThatALostDeviceRefusesAtOnceTellsThePeer(String ipc) throws Exception {
    Pair pair = pair(ipc);
    DeviceBuffer src = filled(pair.here(), BULK, 1);
    CompletableFuture<?> received = pair.far().receiveAsync(own(pair.there().allocate(BULK)));
    loseAndDetect(pair.here());
    assertThatThrownBy(() -> pair.near().send(src)).isInstanceOf(AcceleratorException.class);
    assertThat(pair.near().isOpen()).isFalse();
    assertThat(failureOf(received)).isInstanceOf(IOException.class);
  }

  private static void loseAndDetect(Device device) {
    SimulatedDevice.of(device).lose();
    assertThatThrownBy(device::freeMemory).isInstanceOf(AcceleratorException.class);
  }

  @Test
  void aSourceThatIsBeingClosedStillReachesAnEndOnTheSameAccelerator() throws Exception {
    Device device = device();
    Pair pair = pair(device, device);
    DeviceBuffer src = fill(device.allocate(BULK), 4);
    CompletableFuture<?> sent = pair.near().sendAsync(src);
    CompletableFuture<?> closed = startUntilWaiting(src::close);
    DeviceBuffer dst = own(device.allocate(BULK));
    pair.far().receive(dst);
    assertHolds(dst, 4);
    get(sent);
    get(closed);
  }

  @Test
  void aSendReportsTheDevicesFailureWhicheverStripeMeetsIt() throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair =
        pair(
            device(spy, "transfer.ipc=off"),
            device("transfer.shared-memory=off"),
            ConnectionKind.UNIX,
            2);
    DeviceBuffer src = filled(pair.here(), BULK, 1);
    CompletableFuture<?> received = pair.far().receiveAsync(own(pair.there().allocate(BULK)));
    Thread caller = Thread.currentThread();
    spy.before(
        "memCopyAsync",
        () -> {
          if (!Thread.currentThread().equals(caller)) {
            throw new AcceleratorException(Kind.DRIVER, "broken");
          }
          eventually(() -> !pair.near().isOpen());
        });
    assertThatThrownBy(() -> pair.near().send(src)).isInstanceOf(AcceleratorException.class);
    assertThat(failureOf(received)).isInstanceOf(IOException.class);
  }

  private Throwable[] outcomes(Pair pair, DeviceBuffer src) throws Exception {
    CompletableFuture<?> received = pair.far().receiveAsync(own(pair.there().allocate(BULK)));
    return new Throwable[] {failureOf(pair.near().sendAsync(src)), failureOf(received)};
  }

  @Test
  void closingTheAcceleratorFirstIsAnErrorAndNoCrash() throws Exception {
    Pair pair = pair(device(), device("leaks=ignore"));
    exchange(pair, 8);
    DeviceBuffer dst = pair.there().allocate(EAGER);
    DeviceBuffer src = filled(pair.here(), EAGER, 1);
    pair.near().send(src);
    pair.there().accelerator().close();
    assertThatThrownBy(() -> pair.far().receive(dst)).isInstanceOf(IllegalStateException.class);
    assertThat(failureOf(pair.near().receiveAsync(src)))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("accelerator was closed");
  }

  @Test
  void anIdleChannelsThreadsAllWaitWithoutATimeout() throws Exception {
    Pair pair = pair();
    exchange(pair, 8);
    eventually(
        () -> readers().size() == 2 && readers().stream().allMatch(t -> t.contains("select")));
    pair.near().close();
    eventually(() -> readers().isEmpty());
  }

  private static List<String> readers() {
    return Thread.getAllStackTraces().values().stream()
        .map(stack -> List.of(stack).toString())
        .filter(stack -> stack.contains("ConnectionReader.run"))
        .toList();
  }
}
