package io.accelerator.transfer;

import static io.accelerator.transfer.TransferResult.Protocol.IPC;
import static io.accelerator.transfer.TransferResult.Protocol.STAGED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.MemoryKind;
import io.accelerator.sim.SimulatedDevice;
import io.accelerator.transfer.support.ConnectionKind;
import io.accelerator.transfer.support.SimSpy;
import io.accelerator.transfer.support.TransferTestBase;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.channels.ByteChannel;
import java.nio.channels.Pipe;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The handshake, and which way a message goes. */
class ChannelRoutesTest extends TransferTestBase {
  @ParameterizedTest
  @EnumSource(names = {"POOL", "VMM", "MANAGED"})
  void memoryWithoutAHandleIsStagedOrIsAnErrorWhereIpcIsRequired(MemoryKind kind) throws Exception {
    Pair auto = pair();
    TransferResult result =
        exchange(auto, own(auto.here().allocate(BULK, kind)), own(auto.there().allocate(BULK)));
    assertThat(result.protocol()).isEqualTo(STAGED);
    assertThat(result.reason()).contains(kind.name());

    Pair strict = pair(device(), device("transfer.ipc=required"));
    DeviceBuffer src = own(strict.here().allocate(BULK, kind));
    Throwable refusal = catchThrowable(() -> strict.near().send(src));
    assertThat(kindOf(refusal)).isEqualTo(Kind.UNSUPPORTED);
    assertThat(refusal).hasMessageContainingAll(kind.name(), "accelerator.transfer.ipc");
    assertThat(exchange(strict, BULK).protocol()).isEqualTo(IPC);
  }

  @ParameterizedTest
  @CsvSource({
    "transfer.ipc=off, accelerator.transfer.ipc is off",
    "sim.ipc=off, no device with IPC",
    "provider=null, different providers"
  })
  void theHandshakeRulesIpcOut(String setting, String why) throws Exception {
    Pair pair = pair(device(), device(setting));
    assertThat(pair.near().whyNoIpc().orElseThrow()).contains(why);
    assertThat(pair.far().whyNoIpc().orElseThrow()).contains(why);
    assertThat(exchange(pair, BULK).reason()).contains(why);

    List<ByteChannel> ends = ConnectionKind.UNIX.connect();
    Device strict = device("transfer.ipc=required");
    Device other = device(setting);
    CompletableFuture<?> far = inBackground(() -> BufferChannel.open(other, ends.get(1)));
    assertThatThrownBy(() -> BufferChannel.open(strict, ends.get(0))).hasMessageContaining(why);
    assertThat(kindOf(failureOf(far))).isEqualTo(Kind.UNSUPPORTED);
    assertThat(ends).noneMatch(ByteChannel::isOpen);
  }

  @Test
  void memoryOfADeviceThatTheReceiverLacksIsTriedOnItsOwnAndElseStaged() throws Exception {
    assumeTrue(OS.LINUX.isCurrentOs(), "Only Linux tells the ends that they share a machine.");
    Pair pair = pair(device("device=1"), device("sim.devices=1"));
    assertThat(exchange(pair, BULK).protocol()).isEqualTo(IPC);
    Pair apart = pair(device("device=1"), device("sim.devices=1", "sim.ipc=open-fails"));
    assertThat(exchange(apart, BULK).reason()).contains("could not open");
  }

  @Test
  void aHandleThatDoesNotOpenIsStagedForThatMessageAlone() throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair = pair(device(), device(spy));
    spy.fail("openIpcHandle", new AcceleratorException(Kind.INVALID, "no\nway"));
    TransferResult result = exchange(pair, BULK);
    assertThat(result.protocol()).isEqualTo(STAGED);
    assertThat(result.reason()).contains("could not open", "no?way");
    spy.removeHooks();
    assertThat(exchange(pair, BULK).protocol()).isEqualTo(IPC);
  }

  @Test
  void aHandleThatDoesNotOpenFailsBothCallsWhereIpcIsRequired() throws Exception {
    Pair pair = pair(device("transfer.ipc=required"), device("sim.ipc=open-fails"));
    CompletableFuture<?> sent = pair.near().sendAsync(filled(pair.here(), BULK, 1));
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    assertThatThrownBy(() -> pair.far().receiveRows(dst, 2, 1, BULK / 2 + 1))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThat(kindOf(catchThrowable(() -> pair.far().receive(dst)))).isEqualTo(Kind.UNSUPPORTED);
    assertThat(failureOf(sent)).hasMessageContainingAll("refused", "open-fails");
    exchange(pair, 8);
  }

  @Test
  void stagingWorksWhenPinningFails() throws Exception {
    SimSpy spy = new SimSpy();
    spy.fail("hostRegister", new AcceleratorException(Kind.OUT_OF_MEMORY, "no pages"));
    String[] settings = {"transfer.ipc=off", "transfer.register-warning=false"};
    Pair pair = pair(device(spy, settings), device(spy, settings));
    exchange(pair, 9);
    exchange(pair, BULK);
    assertThat(spy.count("hostRegister")).as("one try at each end").isEqualTo(2);
  }

  @Test
  void aThousandRoundsOfAllocateSendFreeStayWithinTheCache() throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair =
        pair(device(), device(spy, "transfer.cache-entries=8", "transfer.cache-bytes=256m"));
    SimulatedDevice receiver = SimulatedDevice.of(pair.there());
    DeviceBuffer dst = own(pair.there().allocate(EAGER + 1));
    for (int round = 0; round < 1000; round++) {
      try (DeviceBuffer src = pair.here().allocate(8192L + round % 7 * 4096L)) {
        assertThat(exchange(pair, src.slice(0, EAGER + 1), dst).protocol()).isEqualTo(IPC);
      }
      assertThat(receiver.ipcMappings()).isBetween(1, 8);
    }
    pair.far().close();
    eventually(() -> receiver.ipcMappings() == 0);
    assertThat(spy.count("openIpcHandle")).isEqualTo(1000).isEqualTo(spy.count("closeIpcHandle"));
  }

  @Test
  void aBufferThatIsSentAgainIsMappedOnce() throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair = pair(device(), device(spy));
    DeviceBuffer src = own(pair.here().allocate(2L * BULK));
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    for (int offset : new int[] {0, 1, BULK}) {
      exchange(pair, src.slice(offset, BULK), dst);
    }
    assertThat(spy.count("openIpcHandle")).isEqualTo(1);
  }

  @Test
  void theLowerOfEachLimitHoldsAndRaisingTheNamedSettingHelps() throws Exception {
    Pair pair = pair(device(), device("transfer.max-message=1000", "transfer.eager-limit=10"));
    assertThat(exchange(pair, 11).protocol()).isEqualTo(IPC);
    exchange(pair, 1000);
    assertThatThrownBy(() -> exchange(pair, 1001))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("raise accelerator.transfer.max-message");
    exchange(pair(device(), device("transfer.max-message=1001")), 1001);
  }

  @Test
  void aSilentPeerTimesOutAndTheConnectionIsClosed() throws Exception {
    List<ByteChannel> ends = ConnectionKind.BLOCKING.connect();
    own(ends.get(1));
    BufferChannel.Builder builder =
        BufferChannel.builder(device())
            .connection(ends.get(0))
            .handshakeTimeout(Duration.ofMillis(20));
    assertThatThrownBy(builder::open).isInstanceOf(SocketTimeoutException.class);
    eventually(() -> !ends.get(0).isOpen());
    assertThatThrownBy(builder::open).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void endsWithDifferentConnectionsAreRefused() throws Exception {
    Device device = device();
    List<ByteChannel> first = ConnectionKind.UNIX.connect();
    List<ByteChannel> second = ConnectionKind.UNIX.connect();
    own(second.get(1));
    CompletableFuture<?> far = inBackground(() -> BufferChannel.open(device, first.get(1)));
    assertThatThrownBy(
            BufferChannel.builder(device).connection(second.get(0)).connection(first.get(0))::open)
        .isInstanceOf(ProtocolException.class)
        .hasMessageContaining("2 connections and the peer has 1");
    assertThat(failureOf(far)).isInstanceOf(ProtocolException.class);

    Pipe loop = Pipe.open();
    assertThatThrownBy(
            BufferChannel.builder(device).connection(loop.source(), loop.sink(), 1)::open)
        .hasMessageContaining("connected to itself");
  }

  @Test
  void theBuilderRefusesMistakes() throws Exception {
    List<ByteChannel> ends = ConnectionKind.UNIX.connect();
    ends.forEach(this::own);
    BufferChannel.Builder builder = BufferChannel.builder(device());
    assertThatThrownBy(builder::open).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> builder.connection(ends.get(0), 0)).hasMessageContaining("weight");
    assertThatThrownBy(() -> builder.connection(ends.get(0)).connection(ends.get(0)))
        .hasMessageContaining("once");
    assertThatThrownBy(() -> builder.handshakeTimeout(Duration.ZERO)).hasMessageContaining("above");
    assertThatThrownBy(() -> builder.hostRegistry(HostRegistry.create(device().accelerator())))
        .hasMessageContaining("another Accelerator");
  }
}
