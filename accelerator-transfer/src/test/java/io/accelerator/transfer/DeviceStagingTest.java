package io.accelerator.transfer;

import static io.accelerator.transfer.TransferResult.Path.DEVICE;
import static io.accelerator.transfer.TransferResult.Protocol.STAGED;
import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.MemoryKind;
import io.accelerator.sim.SimulatedDevice;
import io.accelerator.transfer.internal.TransferThreads;
import io.accelerator.transfer.support.SimSpy;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.EOFException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory with no IPC handle goes through a device buffer that has one. */
class DeviceStagingTest extends TransferTestBase {
  private static final int MIB = 1 << 20;

  private TransferResult exchangePool(Pair pair, int size) throws Exception {
    return exchange(
        pair, own(pair.here().allocate(size, MemoryKind.POOL)), own(pair.there().allocate(size)));
  }

  /** The tests' own sources are not plain memory, so this counts the staging buffer alone. */
  private static long stagingBytes(Pair pair) {
    return pair.here().statistics().bytesInUse(MemoryKind.DEVICE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "off"})
  void aMessageOfAnySizeGoesThroughTheLowerOfTheTwoLimits(String sharedMemory) throws Exception {
    Pair pair =
        pair(
            device("transfer.shared-memory=" + sharedMemory),
            device("transfer.device-staging=10000"));
    for (int size : new int[] {EAGER + 1, 9_999, 10_000, 10_001, 20_000, BULK}) {
      TransferResult result = exchangePool(pair, size);
      assertThat(result.protocol()).isEqualTo(STAGED);
      assertThat(result.path()).isEqualTo(DEVICE);
    }
    assertThat(pair.here().statistics().peakBytes(MemoryKind.DEVICE)).isEqualTo(10_000);
  }

  @Test
  void theBufferGrowsAndIsGivenBackAtBothEndsWhenIdle() throws Exception {
    Pair pair = pair();
    exchangePool(pair, BULK);
    exchangePool(pair, 3 * MIB);
    assertThat(pair.here().statistics().peakBytes(MemoryKind.DEVICE)).isBetween(4L * MIB, 6L * MIB);
    eventually(
        () -> stagingBytes(pair) == 0 && SimulatedDevice.of(pair.there()).ipcMappings() == 0);
    assertThat(exchangePool(pair, BULK).path()).isEqualTo(DEVICE);
  }

  @ParameterizedTest
  @CsvSource({
    "transfer.device-staging=0, transfer.ipc=auto, device-staging is 0",
    "transfer.ipc=auto, transfer.device-staging=0, device-staging is 0",
    "transfer.ipc=auto, transfer.device-staging=64, device-staging is below 1 KiB",
    "transfer.ipc=auto, transfer.ipc=off, ipc is off",
    "transfer.ipc=auto, sim.ipc=open-fails, could not open",
    "sim.memory=1m, transfer.ipc=auto, too full"
  })
  void eachFallBackSaysWhy(String sender, String receiver, String why) throws Exception {
    TransferResult result = exchangePool(pair(device(sender), device(receiver)), BULK);
    assertThat(result.path()).isNotEqualTo(DEVICE);
    assertThat(result.reason()).contains(why);
  }

  @Test
  void aBufferThatCannotGrowIsUsedAsItIs() throws Exception {
    Pair pair = pair(device("sim.memory=8m"), device());
    DeviceBuffer src = own(pair.here().allocate(5 * MIB, MemoryKind.VMM));
    DeviceBuffer dst = own(pair.there().allocate(5 * MIB));
    CompletableFuture<TransferResult> first = pair.near().sendAsync(fill(src, 1).slice(0, BULK));
    CompletableFuture<TransferResult> second = pair.near().sendAsync(src);
    pair.far().receive(dst);
    pair.far().receive(dst);
    assertThat(get(first).path()).isEqualTo(get(second).path()).isEqualTo(DEVICE);
    assertHolds(dst, 1);
  }

  @Test
  void closingASenderWaitsUntilTheReceiverHasStoppedCopyingFromItsBuffer() throws Exception {
    SimSpy spy = new SimSpy();
    Pair pair = pair(device(), device(spy));
    DeviceBuffer dst = own(pair.there().allocate(BULK));
    var unused = pair.near().sendAsync(own(pair.here().allocate(BULK, MemoryKind.POOL)));
    CompletableFuture<Boolean> closedDuringCopy = new CompletableFuture<>();
    spy.before(
        "memCopyAsync",
        () -> {
          CompletableFuture<?> closed = TransferThreads.start(pair.near()::close);
          eventually(() -> !pair.far().isOpen());
          closedDuringCopy.complete(TransferThreads.await(closed, Duration.ofMillis(50)));
        });
    assertThat(failureOf(pair.far().receiveAsync(dst))).isInstanceOf(EOFException.class);
    assertThat(closedDuringCopy).isCompletedWithValue(false);
  }

  @Test
  void aPoolsBufferIsStagedSoThatItsNeighboursStayPrivate() throws Exception {
    Pair pair = pair();
    DeviceBuffer src = own(own(pair.here().createPool(MIB)).allocate(BULK));
    TransferResult result = exchange(pair, src, own(pair.there().allocate(BULK)));
    assertThat(result.protocol()).isEqualTo(STAGED);
    assertThat(result.path()).isEqualTo(DEVICE);
  }

  @ParameterizedTest
  @EnabledOnOs(value = OS.LINUX, disabledReason = "Only Linux has shared memory.")
  @CsvSource({
    "auto, DEVICE, DEVICE, 262144, EAGER, SHARED_MEMORY",
    "auto, DEVICE, DEVICE, 1048576, STAGED, SHARED_MEMORY",
    "required, DEVICE, DEVICE, 1048576, IPC, DEVICE",
    "auto, DEVICE, PINNED, 1048576, IPC, DEVICE",
    "auto, DEVICE, DEVICE, 5000000, IPC, DEVICE",
    "auto, VMM, DEVICE, 1048576, STAGED, SHARED_MEMORY",
    "auto, MANAGED, PINNED, 5000000, STAGED, DEVICE",
    "auto, POOL, HOST, 5000000, STAGED, SHARED_MEMORY",
    "required, HOST, DEVICE, 5000000, STAGED, SHARED_MEMORY"
  })
  void theDefaultEagerLimitBringsTheCrossover(
      String ipc,
      MemoryKind from,
      MemoryKind to,
      int size,
      TransferResult.Protocol protocol,
      TransferResult.Path path)
      throws Exception {
    Pair pair =
        pair("transfer.ipc=" + ipc, "transfer.eager-limit=256k", "transfer.chunk-size=512k");
    TransferResult result =
        exchange(pair, allocate(pair.here(), from, size), allocate(pair.there(), to, size));
    assertThat(result.protocol()).isEqualTo(protocol);
    assertThat(result.path()).isEqualTo(path);
  }

  private MemoryBuffer allocate(Device device, MemoryKind kind, int size) {
    return own(
        switch (kind) {
          case HOST -> device.accelerator().allocateHost(size);
          case PINNED -> device.allocatePinned(size);
          default -> device.allocate(size, kind);
        });
  }
}
