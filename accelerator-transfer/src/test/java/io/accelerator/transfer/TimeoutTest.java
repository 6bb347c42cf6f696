package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.MemoryKind;
import io.accelerator.sim.SimulatedDevice;
import io.accelerator.transfer.TransferResult.Protocol;
import io.accelerator.transfer.internal.Timer;
import io.accelerator.transfer.support.Relay;
import io.accelerator.transfer.support.SimSpy;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that run out of time before their message begins, and {@code abort()}. */
class TimeoutTest extends TransferTestBase {
  /** With shared memory, a message of these tests' sizes would not go by IPC. */
  private static final String NO_RING = "transfer.shared-memory=off";

  private static final Duration BRIEF = Duration.ofMillis(2);

  private static void assertTimesOut(Callable<?> call) throws Exception {
    assertTimesOut(inBackground(call));
  }

  private static void assertTimesOut(CompletableFuture<?> call) throws Exception {
    assertThat(failureOf(call))
        .isInstanceOf(SocketTimeoutException.class)
        .hasMessageContaining("stays usable");
  }

  @Test
  void everyCallTimesOutOnASilentPeerAndTheChannelGoesOn() throws Exception {
    Pair pair = pair();
    DeviceBuffer buffer = filled(pair.here(), BULK, 1);
    for (Duration timeout : List.of(Duration.ZERO, BRIEF)) {
      BufferChannel timed = pair.near().withTimeout(timeout);
      long start = System.nanoTime();
      assertTimesOut(timed::nextSize);
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(timeout);
      assertTimesOut(timed::skip);
      assertTimesOut(() -> timed.receive(buffer));
      assertTimesOut(() -> timed.receiveRows(buffer, 1000, 500, 50));
      assertTimesOut(timed.receiveAsync(buffer));
      assertTimesOut(timed.receiveRowsAsync(buffer, 1000, 500, 50));
      assertTimesOut(() -> timed.send(buffer));
      assertTimesOut(() -> timed.sendRows(buffer, 1000, 500, 50));
      assertTimesOut(timed.sendAsync(buffer));
      assertTimesOut(timed.sendRowsAsync(buffer, 1000, 500, 50));
    }
    assertHolds(buffer, 1);
    buffer.close();
    exchange(pair, 8);
    exchange(pair, BULK);
  }

  @Test
  void aNegativeTimeoutIsRefusedAndAHugeOneIsNoLimit() throws Exception {
    Pair pair = pair(NO_RING);
    assertThatThrownBy(() -> pair.near().withTimeout(Duration.ofNanos(-1)))
        .isInstanceOf(IllegalArgumentException.class);
    for (Duration huge :
        List.of(ChronoUnit.FOREVER.getDuration(), Duration.ofNanos(Long.MAX_VALUE - 1))) {
      BufferChannel near = pair.near().withTimeout(Duration.ZERO).withTimeout(huge);
      Pair timed = new Pair(pair.here(), pair.there(), near, pair.far().withTimeout(huge));
      exchange(timed, 8);
      assertThat(exchange(timed, BULK).protocol()).isEqualTo(Protocol.IPC);
    }
    eventually(() -> Timer.pending() == 0);
  }

  @Test
  void aTimeoutOfZeroTakesWhatHasArrived() throws Exception {
    Pair pair = pair();
    DeviceBuffer dst = own(pair.there().allocate(8));
    pair.near().withTimeout(Duration.ZERO).send(filled(pair.here(), 8, 1));
    pair.far().nextSize();
    get(pair.far().withTimeout(Duration.ZERO).receiveAsync(dst));
    assertHolds(dst, 1);
  }

  @Test
  void aQueuedCallTimesOutByItselfAndLetsGoOfItsBuffer() throws Exception {
    Pair pair = pair();
    CompletableFuture<?> first = pair.near().sendAsync(filled(pair.here(), BULK, 1));
    DeviceBuffer late = filled(pair.here(), BULK, 2);
    assertTimesOut(pair.near().withTimeout(BRIEF).sendAsync(late));
    assertTimesOut(() -> pair.near().withTimeout(BRIEF).send(late.slice(0, 8)));
    late.close();
    CompletableFuture<?> last =
        pair.near().withTimeout(Duration.ofDays(1)).sendAsync(filled(pair.here(), BULK, 3));
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    for (int seed : new int[] {1, 3}) {
      pair.far().receive(dst);
      assertHolds(dst, seed);
    }
    get(CompletableFuture.allOf(first, last));
    eventually(() -> Timer.pending() == 0);
  }

  @Test
  void anEagerSendThatFindsNoRoomIsWithdrawn() throws Exception {
    Pair pair = pair();
    DeviceBuffer src = own(pair.here().allocate(EAGER));
    DeviceBuffer dst = own(pair.there().allocate(EAGER));
    int sent = 0;
    try {
      for (; ; sent++) {
        pair.near().withTimeout(BRIEF).send(fill(src, sent));
      }
    } catch (SocketTimeoutException full) {
      assertThat(sent).isGreaterThanOrEqualTo(2);
    }
    for (int seed = 0; seed < sent; seed++) {
      pair.far().receive(dst);
      assertHolds(dst, seed);
    }
    exchange(pair, 8);
  }

  @Test
  void skippingAMessageThatWasSeenAndThenWithdrawnLosesNoOther() throws Exception {
    Relay relay = own(new Relay());
    Pair pair = through(relay);
    CompletableFuture<?> unused = relay.stallAfter(1);
    assertTimesOut(pair.near().withTimeout(BRIEF).sendAsync(filled(pair.here(), BULK, 1)));
    pair.near().send(filled(pair.here(), 8, 2));
    assertThat(pair.far().nextSize()).isEqualTo(BULK);
    relay.resume();
    pair.near().close(); // It returns when the peer has read everything.
    assertThat(pair.far().skip()).isEqualTo(BULK);
    assertThat(pair.far().skip()).isEqualTo(8);
  }

  @ParameterizedTest
  @CsvSource({"8, on", "9000, on", "9000, off"})
  void aHungDefaultStreamTimesBothDirectionsOut(int size, String ipc) throws Exception {
    Pair pair = pair("sim.ipc=" + ipc);
    DeviceBuffer buffer = filled(pair.here(), size, 1);
    CompletableFuture<?> incoming = pair.far().sendAsync(filled(pair.there(), size, 2));
    pair.near().nextSize();
    SimulatedDevice.Hold hung = own(hold(pair.here().defaultStream()));
    assertTimesOut(pair.near().withTimeout(BRIEF).sendAsync(buffer));
    assertTimesOut(pair.near().withTimeout(BRIEF).receiveAsync(buffer));
    hung.close();
    assertHolds(buffer, 1);
    pair.near().receive(buffer);
    assertHolds(buffer, 2);
    get(incoming);
    exchange(pair, size + 1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anIpcReceiveOffTheChannelsDeviceTimesOutOnItsDefaultStream(boolean toHost) throws Exception {
    Pair pair = pair();
    Device other = pair.there().accelerator().devices().get(1);
    MemoryBuffer dst = own(toHost ? other.allocatePinned(BULK) : other.allocate(BULK));
    CompletableFuture<?> sent = pair.near().sendAsync(filled(pair.here(), BULK, 1));
    pair.far().nextSize();
    SimulatedDevice.Hold hung = own(hold(pair.there().defaultStream()));
    assertTimesOut(pair.far().withTimeout(BRIEF).receiveAsync(dst));
    hung.close();
    pair.far().receive(dst);
    assertHolds(dst, 1);
    get(sent);
  }

  @ParameterizedTest
  @ValueSource(ints = {8, BULK})
  void hostMemoryPassesAHungDefaultStream(int size) throws Exception {
    Pair pair = pair("sim.ipc=off");
    exchange(pair, size); // This pins the bounce buffers.
    MemoryBuffer src = own(pair.here().allocatePinned(size));
    MemoryBuffer dst = own(pair.there().allocatePinned(size));
    own(hold(pair.here().defaultStream()));
    own(hold(pair.there().defaultStream()));
    CompletableFuture<?> sent = pair.near().withTimeout(TIMEOUT).sendAsync(src);
    get(pair.far().withTimeout(TIMEOUT).receiveAsync(dst));
    get(sent);
  }

  @ParameterizedTest
  @ValueSource(ints = {8, BULK})
  void hostMemoryThatAHungDefaultStreamUsesTimesOut(int size) throws Exception {
    Pair pair = pair();
    MemoryBuffer buffer = own(pair.here().allocatePinned(size));
    DeviceBuffer download = filled(pair.here(), size, 1);
    CompletableFuture<?> incoming = pair.far().sendAsync(filled(pair.there(), size, 2));
    pair.near().nextSize();
    SimulatedDevice.Hold hung = hold(pair.here().defaultStream());
    try (hung) {
      pair.here().defaultStream().copy(download, buffer);
      assertTimesOut(pair.near().withTimeout(BRIEF).sendAsync(buffer));
      assertTimesOut(pair.near().withTimeout(BRIEF).receiveAsync(buffer));
    }
    pair.near().withTimeout(TIMEOUT).receive(buffer);
    assertHolds(buffer, 2);
    get(incoming);
  }

  @Test
  void memoryThatAHungStreamAllocatesTimesOut() throws Exception {
    Pair pair = pair();
    DeviceStream stream = own(pair.here().createStream());
    SimulatedDevice.Hold hung = own(hold(stream));
    DeviceBuffer buffer = own(stream.allocate(8));
    pair.far().send(filled(pair.there(), 8, 1));
    assertTimesOut(pair.near().withTimeout(BRIEF).sendAsync(buffer));
    assertTimesOut(pair.near().withTimeout(BRIEF).receiveAsync(buffer));
    hung.close();
    pair.near().withTimeout(TIMEOUT).receive(buffer);
    assertHolds(buffer, 1);
  }

  @Test
  void aReceiveThatMustDropAMappingOnABusyDeviceTimesOut() throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair = pair(device(NO_RING), device(spy, "transfer.cache-entries=1"));
    exchange(pair, BULK);
    DeviceBuffer dst = filled(pair.there(), BULK, 1);
    CompletableFuture<?> sent = pair.near().sendAsync(filled(pair.here(), BULK, 2));
    pair.far().nextSize();
    CompletableFuture<Boolean> idle = new CompletableFuture<>();
    spy.before("closeIpcHandle", idle::join); // A real driver waits here for the whole device.
    try {
      assertTimesOut(pair.far().withTimeout(BRIEF).receiveAsync(dst));
    } finally {
      idle.complete(true);
    }
    assertHolds(dst, 1);
    pair.far().receive(dst);
    assertHolds(dst, 2);
    get(sent);
  }

  @Test
  void aStagingBufferThatIsMappedTooLateIsUnmappedAgain() throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair = pair(device(), device(spy));
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    var unused = pair.near().sendAsync(own(pair.here().allocate(BULK, MemoryKind.VMM)));
    pair.far().nextSize();
    CompletableFuture<Boolean> opens = new CompletableFuture<>();
    spy.before("openIpcHandle", opens::join);
    try {
      assertTimesOut(pair.far().withTimeout(BRIEF).receiveAsync(dst));
    } finally {
      opens.complete(true);
    }
    eventually(() -> pair.far().statistics().closes() == 1);
  }

  @Test
  void trimFindsTheMappingOfATimedReceiveThatHasJustReturned() throws Exception {
    Pair pair = pair(NO_RING);
    DeviceBuffer src = own(pair.here().allocate(BULK));
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    for (int round = 0; round < 50; round++) {
      CompletableFuture<?> sent = pair.near().sendAsync(src);
      pair.far().withTimeout(TIMEOUT).receive(dst);
      pair.far().trim();
      assertThat(pair.far().statistics().entries()).isZero();
      get(sent);
    }
  }

  @Test
  void trimClosesTheMappingsThatStatisticsCounts() throws Exception {
    Pair pair = pair(NO_RING);
    DeviceBuffer src = own(pair.here().allocate(BULK));
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    exchange(pair, src, dst);
    exchange(pair, src, dst);
    assertThat(pair.far().statistics().hits()).isEqualTo(1);
    assertThat(pair.far().statistics().entries()).isEqualTo(1);
    pair.far().trim();
    assertThat(SimulatedDevice.of(pair.there()).ipcMappings()).isZero();
    exchange(pair, src, dst);
    pair.far().close();
    assertThat(pair.far().statistics().opens()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void abortEndsEveryCallAndSendsNoFarewell(boolean closing) throws Exception {
    Relay relay = own(new Relay());
    Pair pair = through(relay);
    CompletableFuture<?> stalled = relay.stallAfter(0);
    DeviceBuffer src = filled(pair.here(), BULK, 1);
    CompletableFuture<?> sent = pair.near().sendAsync(src);
    CompletableFuture<?> received = pair.near().receiveAsync(own(pair.here().allocate(8)));
    get(stalled);
    CompletableFuture<?> closed = startUntilWaiting(closing ? pair.near()::close : () -> {});
    pair.near().withTimeout(BRIEF).abort();
    get(closed);
    assertThat(relay.near().isOpen()).isFalse();
    assertThat(failureOf(sent)).isInstanceOf(ClosedChannelException.class);
    assertThat(failureOf(received)).isInstanceOf(ClosedChannelException.class);
    relay.resume();
    Throwable atPeer = failureOf(pair.far().receiveAsync(own(pair.there().allocate(BULK))));
    assertThat(atPeer).isInstanceOf(IOException.class);
    assertThat(closing || !(atPeer instanceof EOFException)).isTrue();
  }

  @Test
  void futuresCompleteOnTheAcceleratorsExecutor() throws Exception {
    CompletableFuture<Runnable> handed = new CompletableFuture<>();
    Device here =
        own(configured()
                .callbackExecutor(
                    task -> {
                      if (!handed.complete(task)) {
                        task.run();
                      }
                    })
                .open())
            .defaultDevice();
    CompletableFuture<?> sent = pair(here, device()).near().sendAsync(filled(here, 8, 1));
    Runnable completion = get(handed);
    assertThat(sent).isNotDone();
    completion.run();
    assertThat(sent).isCompleted();
  }

  private Pair through(Relay relay) throws Exception {
    Device here = device();
    Device there = device();
    return pair(
        here,
        there,
        BufferChannel.builder(here).connection(relay.near()),
        BufferChannel.builder(there).connection(relay.far()));
  }

  private static SimulatedDevice.Hold hold(DeviceStream stream) {
    return SimulatedDevice.of(stream.device()).hold(stream);
  }
}
