package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.HostBuffer;
import io.accelerator.sim.SimulatedDevice;
import io.accelerator.transfer.internal.channel.PeerTimeouts;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.support.ConnectionKind;
import io.accelerator.transfer.support.Relay;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.EOFException;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ends lose touch, and must still agree on what was sent. */
class StalledPeerTest extends TransferTestBase {
  private static final PeerTimeouts BRIEF = new PeerTimeouts(Duration.ofMillis(5), TIMEOUT);

  enum Mishap {
    NONE,
    SENDER_CLOSES,
    RECEIVER_CLOSES,
    SENDER_IS_CUT_OFF,
    RECEIVER_IS_CUT_OFF
  }

  enum Fault {
    SENDERS_ACCELERATOR_CLOSES,
    SENDERS_DEVICE_IS_LOST,
    RECEIVERS_ACCELERATOR_CLOSES,
    RECEIVERS_DEVICE_IS_LOST
  }

  /** A test here watches a destination while a receive is still copying into it. */
  @Override
  protected String hazards() {
    return "ignore";
  }

  private Pair through(Relay relay, Device here, Device there) throws Exception {
    return through(relay, here, there, false);
  }

  /** A striped pair has opaque connections, as with TLS, and a second one that never stalls. */
  private Pair through(Relay relay, Device here, Device there, boolean striped) throws Exception {
    BufferChannel.Builder near = BufferChannel.builder(here).peerTimeouts(BRIEF);
    BufferChannel.Builder far = BufferChannel.builder(there).peerTimeouts(BRIEF);
    if (!striped) {
      return pair(here, there, near.connection(relay.near()), far.connection(relay.far()));
    }
    List<ByteChannel> second = ConnectionKind.BLOCKING.connect();
    near.connection(new ConnectionKind.Opaque(relay.near(), relay.near()));
    far.connection(new ConnectionKind.Opaque(relay.far(), relay.far()));
    return pair(here, there, near.connection(second.get(0)), far.connection(second.get(1)));
  }

  /** Eager, IPC, staged, and IPC that falls back to staging, with the frames that each takes. */
  @ParameterizedTest
  @CsvSource({
    "100, on, 1, false",
    "9000, on, 3, false",
    "9000, off, 5, false",
    "9000, open-fails, 5, false",
    "100, on, 1, true",
    "9000, on, 3, true",
    "9000, off, 4, true"
  })
  void aReceiveThatReturnsHasTheBytesThatWereSent(int size, String ipc, int frames, boolean striped)
      throws Exception {
    Device here = device();
    Device there = device("sim.ipc=" + ipc);
    for (Mishap mishap : Mishap.values()) {
      for (int step = 0; step < frames; step++) {
        try (Relay relay = new Relay()) {
          stall(relay, through(relay, here, there, striped), size, step, mishap);
        } catch (AssertionError e) {
          throw new AssertionError(mishap + " after " + step + " frames", e);
        }
      }
    }
  }

  @Test
  void aTimeOutAtAnyFrameOfAnIpcMessageDeceivesNobody() throws Exception {
    aTimeOutAtAnyFrameDeceivesNobody(9000, "on", 3, false, false);
  }

  /** The last two rows send a pool's buffer, which goes through the sender's device buffer. */
  @Tag("slow")
  @ParameterizedTest
  @CsvSource({
    "100, on, 1, false, false",
    "9000, off, 5, false, false",
    "9000, open-fails, 5, false, false",
    "100, on, 1, true, false",
    "9000, on, 3, true, false",
    "9000, off, 4, true, false",
    "9000, on, 6, false, true",
    "9000, open-fails, 5, false, true"
  })
  void aTimeOutAtAnyFrameDeceivesNobody(
      int size, String ipc, int frames, boolean striped, boolean pooled) throws Exception {
    Device here = device();
    Device there = device("sim.ipc=" + ipc);
    DeviceBuffer src =
        own(pooled ? own(here.createPool(1 << 20)).allocate(size) : here.allocate(size));
    if (pooled && ipc.equals("on")) {
      Pair pair = through(own(new Relay()), here, there);
      assertThat(exchange(pair, src, own(there.allocate(size))))
          .returns(TransferResult.Protocol.STAGED, TransferResult::protocol)
          .returns(TransferResult.Path.DEVICE, TransferResult::path);
    }
    for (boolean sender : new boolean[] {true, false}) {
      for (int step = 0; step < frames; step++) {
        try (Relay relay = new Relay()) {
          timeOut(relay, through(relay, here, there, striped), fill(src, 1), step, sender);
        } catch (AssertionError e) {
          throw new AssertionError((sender ? "send" : "receive") + ", " + step + " frames", e);
        }
      }
    }
  }

  /** One end times out while the connection is stalled, and at once reuses its buffer. */
  private void timeOut(Relay relay, Pair pair, DeviceBuffer src, int step, boolean sender)
      throws Exception {
    int size = (int) src.size();
    DeviceBuffer dst = filled(pair.there(), size, 2);
    CompletableFuture<?> unused = relay.stallAfter(step);
    BufferChannel timed = (sender ? pair.near() : pair.far()).withTimeout(Duration.ofMillis(40));
    CompletableFuture<TransferResult> received = (sender ? pair.far() : timed).receiveAsync(dst);
    CompletableFuture<?> sent = (sender ? timed : pair.near()).sendAsync(src);
    Throwable failure = get((sender ? sent : received).handle((result, thrown) -> thrown));
    if (failure != null) {
      assertThat(failure)
          .isInstanceOf(SocketTimeoutException.class)
          .hasMessageContaining(timed.isOpen() ? "stays usable" : "has ended");
    }
    boolean withdrawn = failure != null && timed.isOpen();
    assertThat(withdrawn || step > 0 || (sender && size <= EAGER)).isTrue();
    if (sender) {
      fill(src, 3);
      relay.resume();
      if (withdrawn) {
        pair.near().send(src.slice(0, 8));
        assertThat(get(received).size()).isEqualTo(8);
        assertHolds(dst.slice(0, 8), 3);
      } else if (succeeds(received) || failure == null) {
        assertHolds(dst, 1);
      }
    } else {
      if (failure == null) {
        assertHolds(dst, 1);
      }
      fill(dst, 3);
      relay.resume();
      if (withdrawn) {
        DeviceBuffer other = own(pair.there().allocate(size));
        pair.far().receive(other);
        assertHolds(other, 1);
      }
      assertThat(succeeds(sent) || !withdrawn).isTrue();
      assertHolds(dst, 3);
    }
    pair.near().close();
    pair.far().close();
  }

  @ParameterizedTest
  @CsvSource({"100, on, 1", "9000, on, 3", "9000, off, 5"})
  void aFaultOfEitherEndAtAnyStepLeavesNobodyWaitingOrDeceived(int size, String ipc, int frames)
      throws Exception {
    for (Fault fault : Fault.values()) {
      for (int step = 0; step < frames; step++) {
        Relay relay = own(new Relay());
        Pair pair =
            through(relay, device("leaks=ignore"), device("leaks=ignore", "sim.ipc=" + ipc));
        exchange(pair, size); // The receiver keeps its mapping, whatever becomes of the memory.
        DeviceBuffer src = filled(pair.here(), size, 1);
        HostBuffer dst = own(pair.there().accelerator().allocateHost(size));
        CompletableFuture<?> stalled = relay.stallAfter(step);
        CompletableFuture<?> received = pair.far().receiveAsync(dst);
        CompletableFuture<?> sent = pair.near().sendAsync(src);
        get(stalled);
        inflict(fault, pair);
        relay.resume();
        get(sent.exceptionally(failure -> null));
        boolean returned = get(received.handle((result, failure) -> failure == null));
        if (returned && dst.isOpen()) {
          assertHolds(dst, 1);
        }
        pair.near().close();
        pair.far().close();
      }
    }
  }

  private static void inflict(Fault fault, Pair pair) {
    switch (fault) {
      case SENDERS_ACCELERATOR_CLOSES -> pair.here().accelerator().close();
      case SENDERS_DEVICE_IS_LOST -> lose(pair.here());
      case RECEIVERS_ACCELERATOR_CLOSES -> pair.there().accelerator().close();
      case RECEIVERS_DEVICE_IS_LOST -> lose(pair.there());
    }
  }

  private static void lose(Device device) {
    SimulatedDevice.of(device).lose();
    assertThatThrownBy(device::freeMemory).hasMessageContaining("lost");
  }

  @ParameterizedTest
  @EnumSource(names = {"SENDERS_ACCELERATOR_CLOSES", "SENDERS_DEVICE_IS_LOST"})
  void anOfferOfMemoryThatIsGoneIsNotReceivedThroughACachedMapping(Fault fault) throws Exception {
    Relay relay = own(new Relay());
    Pair pair = through(relay, device("leaks=ignore"), device());
    DeviceBuffer src = own(pair.here().allocate(BULK));
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    exchange(pair, src, dst);
    CompletableFuture<?> sent = pair.near().sendAsync(fill(src, 1));
    pair.far().nextSize();
    CompletableFuture<?> unused = relay.stallAfter(0);
    inflict(fault, pair);
    CompletableFuture<?> received = pair.far().receiveAsync(dst);
    eventually(() -> received.isDone() || relay.framesHeld() == 2); // CLOSE, and the answer.
    relay.resume();
    assertThat(failureOf(received)).isInstanceOf(IOException.class);
    assertThat(failureOf(sent)).isInstanceOf(RuntimeException.class);
  }

  @Test
  void nothingCompletesAMessageWhoseWriteLostBytes() throws Exception {
    List<ByteChannel> ends = ConnectionKind.UNIX.connect();
    WritableByteChannel losesATail =
        Channels.newChannel(
            new FilterOutputStream(Channels.newOutputStream(ends.get(0))) {
              @Override
              public void write(byte[] bytes, int offset, int length) throws IOException {
                if (length == Frame.BYTES + 1000) {
                  ends.get(0).write(ByteBuffer.wrap(bytes, offset, length - 8));
                  throw new SocketTimeoutException("The write timed out.");
                }
                ends.get(0).write(ByteBuffer.wrap(bytes, offset, length));
              }
            });
    Device device = device("transfer.shared-memory=off");
    Pair pair =
        pair(
            device,
            device,
            BufferChannel.builder(device).connection(ends.get(0), losesATail, 1),
            BufferChannel.builder(device).connection(ends.get(1)));
    DeviceBuffer buffer = filled(device, 1000, 1);
    assertThat(succeeds(pair.near().sendAsync(buffer))).isFalse();
    assertThat(succeeds(pair.far().receiveAsync(buffer))).isFalse();
  }

  private void stall(Relay relay, Pair pair, int size, int step, Mishap mishap) throws Exception {
    DeviceBuffer src = filled(pair.here(), size, 1);
    DeviceBuffer dst = filled(pair.there(), size, 2);
    CompletableFuture<?> stalled = relay.stallAfter(step);
    CompletableFuture<?> received = pair.far().receiveAsync(dst);
    CompletableFuture<?> sent =
        pair.near().sendAsync(src).whenComplete((result, failure) -> fill(src, 3));
    CompletableFuture<?> bothEnded = CompletableFuture.allOf(sent, received);
    succeeds(CompletableFuture.anyOf(stalled, bothEnded));
    switch (mishap) {
      case NONE -> {}
      case SENDER_CLOSES -> pair.near().close();
      case RECEIVER_CLOSES -> pair.far().close();
      case SENDER_IS_CUT_OFF -> relay.cut(true);
      case RECEIVER_IS_CUT_OFF -> relay.cut(false);
    }
    if (mishap == Mishap.SENDER_CLOSES || mishap == Mishap.SENDER_IS_CUT_OFF) {
      succeeds(sent); // From here on the source holds other bytes.
    }
    relay.resume();
    boolean promised = succeeds(sent) && mishap == Mishap.SENDER_CLOSES;
    if (succeeds(received)) {
      assertHolds(dst, 1);
    } else {
      assertThat(promised || mishap == Mishap.NONE).as("the message had to arrive").isFalse();
    }
    pair.near().close();
    pair.far().close();
  }

  private static boolean succeeds(CompletableFuture<?> call) throws Exception {
    try {
      get(call);
      return true;
    } catch (ExecutionException e) {
      assertThat(e).hasCauseInstanceOf(IOException.class);
      return false;
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anOfferIsNotReceivedAfterItsSenderGaveUpUnheard(boolean closes) throws Exception {
    Relay relay = own(new Relay());
    Pair pair = through(relay, device(), device());
    exchange(pair, BULK); // So that the offer comes right behind an answer.
    DeviceBuffer src = filled(pair.here(), BULK, 1);
    CompletableFuture<?> sent = pair.near().sendAsync(src);
    pair.far().nextSize();
    CompletableFuture<?> unused = relay.stallAfter(0);
    if (closes) {
      pair.near().close();
    } else {
      relay.cut(true);
    }
    assertThat(failureOf(sent)).isInstanceOf(IOException.class);
    fill(src, 2);
    DeviceBuffer dst = filled(pair.there(), BULK, 3);
    byte[] changed = contents(src);
    CompletableFuture<?> received = pair.far().receiveAsync(dst);
    eventually(() -> Arrays.equals(contents(dst), changed));
    relay.resume();
    assertThat(failureOf(received)).isInstanceOf(IOException.class);
  }

  @ParameterizedTest
  @EnumSource(names = {"UNIX", "BLOCKING"})
  void whatWasSentArrivesAtAPeerThatWasStalledThroughoutTheClose(ConnectionKind kind)
      throws Exception {
    Relay relay = own(new Relay());
    Device here = device("transfer.eager-limit=1m");
    Device there = device("transfer.eager-limit=1m");
    ByteChannel near =
        kind == ConnectionKind.UNIX
            ? relay.near()
            : new ConnectionKind.Opaque(relay.near(), relay.near());
    Pair pair =
        pair(
            here,
            there,
            BufferChannel.builder(here).connection(near).peerTimeouts(BRIEF),
            BufferChannel.builder(there).connection(relay.far()));
    CompletableFuture<?> stalled = relay.stallAfter(0);
    pair.near().send(filled(here, 100, 1));
    get(stalled);
    pair.near().send(filled(here, 100, 2));
    DeviceBuffer large = filled(here, 1 << 20, 3);
    CompletableFuture<?> stuck = startUntilWaiting(() -> pair.near().send(large));
    pair.near().close();
    assertThat(succeeds(stuck)).as("a send of more than the socket holds").isFalse();
    assertThat(near.isOpen()).isTrue();
    pair.far().send(filled(there, 8, 4)); // It would make a closed socket drop its unsent bytes.
    relay.resume();
    DeviceBuffer dst = own(there.allocate(1 << 20));
    for (int seed = 1; seed <= 2; seed++) {
      assertHolds(dst.slice(0, pair.far().receive(dst).size()), seed);
    }
    if (succeeds(pair.far().receiveAsync(dst))) {
      assertHolds(dst, 3);
    }
    assertThat(failureOf(pair.far().receiveAsync(dst))).isInstanceOf(EOFException.class);
    eventually(() -> !near.isOpen());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anIdleEndTellsItsPeerOfALostDeviceOrAClosedAccelerator(boolean lose) throws Exception {
    Pair pair = pair(device("leaks=ignore"), device());
    exchange(pair, 8);
    CompletableFuture<?> received = pair.far().receiveAsync(own(pair.there().allocate(8)));
    if (lose) {
      SimulatedDevice.of(pair.here()).lose();
      assertThat(failureOf(inBackground(pair.here()::freeMemory))).hasMessageContaining("lost");
    } else {
      pair.here().accelerator().close();
    }
    assertThat(failureOf(received)).hasMessageContaining(lose ? "lost" : "closed");
  }

  @ParameterizedTest
  @ValueSource(strings = {"on", "open-fails"})
  void aReceiveFailsIfTheStallNeverEnds(String ipc) throws Exception {
    Relay relay = own(new Relay());
    Device here = device();
    Device there = device("sim.ipc=" + ipc);
    Pair pair =
        pair(
            here,
            there,
            BufferChannel.builder(here).connection(relay.near()).peerTimeouts(BRIEF),
            BufferChannel.builder(there)
                .connection(relay.far())
                .peerTimeouts(new PeerTimeouts(BRIEF.close(), BRIEF.close())));
    CompletableFuture<?> unused = relay.stallAfter(1);
    CompletableFuture<?> sent = pair.near().sendAsync(filled(here, BULK, 1));
    pair.far().nextSize();
    pair.near().close();
    assertThat(succeeds(sent)).isFalse();
    assertThat(failureOf(pair.far().receiveAsync(own(there.allocate(BULK)))))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("did not confirm");
    relay.resume();
  }
}
