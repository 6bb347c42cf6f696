package io.accelerator.transfer;

import static io.accelerator.transfer.TransferResult.Protocol.IPC;
import static io.accelerator.transfer.TransferResult.Protocol.STAGED;
import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.sim.SimulatedDevice;
import io.accelerator.transfer.TransferResult.Protocol;
import io.accelerator.transfer.support.ConnectionKind;
import io.accelerator.transfer.support.SimSpy;
import io.accelerator.transfer.support.TransferTestBase;
import java.nio.channels.ByteChannel;
import java.nio.channels.Pipe;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages arrive whole and in order, whatever their size, layout and way. */
class ChannelTest extends TransferTestBase {
  private static final int[] SIZES = {0, 1, 2, 3, 8, 4095, EAGER, EAGER + 1, 4 * CHUNK, BULK};

  private MemoryBuffer buffer(Device device, boolean onDevice, int size) {
    return own(onDevice ? device.allocate(size) : device.accelerator().allocateHost(size));
  }

  @ParameterizedTest
  @ValueSource(strings = {"sim", "null", "opencl"})
  void everySizeArrivesBetweenHostAndDeviceMemory(String provider) throws Exception {
    Pair pair = pair("provider=" + provider);
    assertThat(pair.near().whyNoIpc().isEmpty()).isEqualTo(provider.equals("sim"));
    for (int size : SIZES) {
      for (int sides = 0; sides < 4; sides++) {
        boolean fromDevice = sides % 2 == 0;
        MemoryBuffer dst = buffer(pair.there(), sides < 2, size + 5);
        dst.fill((byte) 7);
        Protocol bulk = fromDevice && provider.equals("sim") ? IPC : STAGED;
        assertThat(exchange(pair, buffer(pair.here(), fromDevice, size), dst).protocol())
            .isEqualTo(size <= EAGER ? Protocol.EAGER : bulk);
        assertThat(contents(dst.slice(size, 5))).containsOnly(7);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void bothEndsSendAtOnceAndOrderHoldsAcrossProtocols(ConnectionKind wire) throws Exception {
    Pair pair = pair(device(), device(), wire, 2);
    List<CompletableFuture<TransferResult>> sends = new ArrayList<>();
    for (int i = 0; i < 60; i++) {
      sends.add(pair.near().sendAsync(message(pair.here(), i)));
      sends.add(pair.far().sendAsync(message(pair.there(), i)));
    }
    DeviceBuffer here = own(pair.here().allocate(4L * BULK));
    DeviceBuffer there = own(pair.there().allocate(4L * BULK));
    CompletableFuture<?> far = inBackground(() -> receiveInOrder(pair.far(), there));
    assertThat(receiveInOrder(pair.near(), here)).containsAll(List.of(Protocol.values()));
    get(far);
    for (CompletableFuture<TransferResult> send : sends) {
      get(send);
    }
  }

  private MemoryBuffer message(Device device, int number) {
    int size = number % 3 == 0 ? 4 * BULK - number : EAGER - number;
    return fill(buffer(device, number % 2 == 0, size), number);
  }

  private static List<Protocol> receiveInOrder(BufferChannel channel, DeviceBuffer dst)
      throws Exception {
    List<Protocol> ways = new ArrayList<>();
    for (int i = 0; i < 60; i++) {
      TransferResult result = channel.receive(dst);
      assertHolds(dst.slice(0, result.size()), i);
      ways.add(result.protocol());
    }
    return ways;
  }

  @ParameterizedTest
  @EnumSource(names = {"UNIX", "BLOCKING"})
  void bothEndsSendMoreThanASocketHoldsBeforeEitherReceives(ConnectionKind wire) throws Exception {
    String defaultLimit = "transfer.eager-limit=";
    Pair pair = pair(device(defaultLimit), device(defaultLimit), wire, 1);
    DeviceBuffer here = filled(pair.here(), 256 << 10, 1);
    DeviceBuffer there = filled(pair.there(), 256 << 10, 2);
    CompletableFuture<?> far = inBackground(() -> pair.far().send(there));
    pair.near().send(here);
    get(far);
    pair.near().receive(here);
    pair.far().receive(there);
    assertHolds(here, 2);
    assertHolds(there, 1);
  }

  @Test
  void aSenderThatRunsAheadWaitsForCreditsAndNothingIsOverwritten() throws Exception {
    Pair pair = pair("provider=null");
    SplittableRandom random = new SplittableRandom(5);
    List<CompletableFuture<TransferResult>> sends = new ArrayList<>();
    for (int i = 0; i < 400; i++) {
      sends.add(pair.near().sendAsync(filled(pair.here(), random.nextInt(EAGER + 1), i)));
    }
    get(sends.get(10));
    assertThat(sends.get(100)).isNotDone();
    DeviceBuffer dst = own(pair.there().allocate(EAGER));
    for (int i = 0; i < 400; i++) {
      assertHolds(dst.slice(0, pair.far().receive(dst).size()), i);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"transfer.spin-micros=0", "transfer.spin-micros=1000"})
  void aLongPingPongNeverMissesAWakeUp(String spin) throws Exception {
    Pair pair = pair("provider=null", spin);
    DeviceBuffer here = filled(pair.here(), 999, 1);
    DeviceBuffer there = own(pair.there().allocate(999));
    CompletableFuture<?> echo =
        inBackground(
            () -> {
              for (int i = 0; i < 1000; i++) {
                pair.far().receive(there);
                pair.far().send(there);
              }
              return null;
            });
    for (int i = 0; i < 1000; i++) {
      pair.near().send(here);
      here.fill((byte) 0);
      pair.near().receive(here);
    }
    get(echo);
    assertHolds(here, 1);
  }

  @ParameterizedTest
  @CsvSource({
    "sim, 7, 11, 100, 25, 40", // Eager.
    "sim, 1000, 1001, 90, 30000, 30001", // MessageRows that span chunks, and chunks that span rows.
    "sim, 30000, 30064, 3, 9, 16",
    "sim, 90000, 90000, 1, 900, 1024", // Only the destination is strided.
    "null, 1000, 1001, 90, 30000, 30001",
    "opencl, 1000, 1001, 90, 30000, 30001"
  })
  void rowsArriveInAnyLayoutAndTheGapsAreLeftAlone(
      String provider, int width, int pitch, int rows, int dstWidth, int dstPitch)
      throws Exception {
    Pair pair =
        pair(
            device("provider=" + provider), device("provider=" + provider), ConnectionKind.UNIX, 3);
    int size = width * rows;
    int dstRows = size / dstWidth;
    for (int sides = 0; sides < 4; sides++) {
      MemoryBuffer src = fill(buffer(pair.here(), sides % 2 == 0, pitch * rows), 1);
      MemoryBuffer dst = fill(buffer(pair.there(), sides < 2, dstPitch * dstRows), 2);
      byte[] from = contents(src);
      byte[] expected = contents(dst);
      for (int i = 0; i < size; i++) {
        expected[i / dstWidth * dstPitch + i % dstWidth] = from[i / width * pitch + i % width];
      }
      CompletableFuture<TransferResult> received =
          pair.far().receiveRowsAsync(dst, dstPitch, dstWidth, dstRows);
      TransferResult sent = pair.near().sendRows(src, pitch, width, rows);
      assertThat(get(received)).hasToString(sent.toString());
      assertThat(sent.protocol()).isEqualTo(size <= EAGER ? Protocol.EAGER : STAGED);
      assertThat(sent.reason()).containsAnyOf("eager", "strided", "host memory");
      assertThat(Arrays.mismatch(contents(dst), expected)).isEqualTo(-1);
    }
  }

  @Test
  void stripesFollowTheWeightsWhateverOrderTheEndsListTheirConnectionsIn() throws Exception {
    Device here = device("transfer.ipc=off", "transfer.shared-memory=off");
    Device there = device();
    BufferChannel.Builder near = BufferChannel.builder(here);
    BufferChannel.Builder far = BufferChannel.builder(there);
    List<List<ByteChannel>> wires = new ArrayList<>();
    for (int weight = 1; weight <= 3; weight++) {
      wires.add(ConnectionKind.BLOCKING.connect());
      near.connection(wires.get(weight - 1).get(0), weight);
    }
    for (int i : new int[] {2, 0, 1}) {
      far.connection(wires.get(i).get(1));
    }
    assertThat(exchange(pair(here, there, near, far), 600_000).protocol()).isEqualTo(STAGED);
    for (int weight = 1; weight <= 3; weight++) {
      assertThat(((ConnectionKind.Opaque) wires.get(weight - 1).get(0)).written.get())
          .isBetween(99_000L * weight, 102_000L * weight);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "off"})
  void stagingMemoryDoesNotGrowWithTheMessage(String sharedMemory) throws Exception {
    Pair pair = pair("transfer.ipc=off", "transfer.shared-memory=" + sharedMemory);
    SimulatedDevice receiving = SimulatedDevice.of(pair.there());
    DeviceBuffer src = own(pair.here().allocate(8 << 20));
    CompletableFuture<TransferResult> sent = pair.near().sendAsync(src);
    assertThat(pair.far().receive(own(pair.there().allocate(8 << 20))).size()).isEqualTo(8 << 20);
    get(sent);
    assertThat(receiving.pinnedBytesInUse()).isBetween(1L, 9L * CHUNK);
    assertThat(SimulatedDevice.of(pair.here()).pinnedBytesInUse()).isBetween(1L, 9L * CHUNK);
  }

  @Test
  void aChannelOfHostMemoryNeverUsesItsDevice() throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair = pair(device(spy), device(spy));
    for (int size : SIZES) {
      exchange(pair, buffer(pair.here(), false, size), buffer(pair.there(), false, size));
    }
    assertThat(spy.calls).doesNotContain("createStream", "createEvent", "hostRegister", "memAlloc");
  }

  @ParameterizedTest
  @ValueSource(strings = {"sim.shared-context=true", "sim.shared-context=false"})
  void messagesMayBeOnAnotherDevice(String context) throws Exception {
    for (String ipc : List.of("transfer.ipc=auto", "transfer.ipc=off")) {
      Pair pair = pair(context, ipc);
      for (int size : new int[] {9, BULK}) {
        DeviceBuffer second = own(pair.here().accelerator().device(1).allocate(size));
        exchange(pair, second, own(pair.there().allocate(size)));
        exchange(pair, second, own(pair.there().accelerator().device(1).allocate(size)));
      }
    }
  }

  @Test
  void bothEndsMayShareAnAccelerator() throws Exception {
    Device device = device();
    assertThat(exchange(pair(device, device), BULK).protocol()).isEqualTo(IPC);
  }

  @Test
  void twoPipesMakeAConnection() throws Exception {
    Device here = device("provider=null");
    Pipe forth = Pipe.open();
    Pipe back = Pipe.open();
    Pair pair =
        pair(
            here,
            here,
            BufferChannel.builder(here).connection(back.source(), forth.sink(), 1),
            BufferChannel.builder(here).connection(forth.source(), back.sink(), 1));
    assertThat(exchange(pair, 3 * BULK).protocol()).isEqualTo(STAGED);
  }

  @ParameterizedTest
  @CsvSource({"9, auto", "100003, auto", "100003, off"})
  void aMessageComesAfterTheDefaultStreamsWorkAtBothEnds(int size, String ipc) throws Exception {
    Pair pair = pair("transfer.ipc=" + ipc);
    DeviceBuffer src = filled(pair.here(), size, 1);
    DeviceBuffer dst = own(pair.there().allocate(size));
    SimulatedDevice.Hold here =
        own(SimulatedDevice.of(pair.here()).hold(pair.here().defaultStream()));
    SimulatedDevice.Hold there =
        own(SimulatedDevice.of(pair.there()).hold(pair.there().defaultStream()));
    pair.here().defaultStream().fill(src, (byte) 5);
    pair.there().defaultStream().fill(dst, (byte) 6);
    CompletableFuture<?> sent = startUntilWaiting(() -> pair.near().send(src));
    CompletableFuture<?> received = startUntilWaiting(() -> pair.far().receive(dst));
    here.close();
    there.close();
    get(sent);
    get(received);
    assertThat(contents(dst)).containsOnly(5);
  }
}
