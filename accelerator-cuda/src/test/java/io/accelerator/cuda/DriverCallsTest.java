package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.accelerator.Accelerator;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.cuda.fake.FakeCuda;
import io.accelerator.fakegpu.FakeDriver.Call;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.IpcHandle;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.OrderedMemory;
import io.accelerator.spi.Probes.Placement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which calls reach the driver, and under which context. */
class DriverCallsTest extends CudaFixture {
  private List<String> callsOf(Runnable action) {
    fake.takeCalls();
    action.run();
    return fake.takeCallNames();
  }

  @Test
  void anAddressCostsOneCall() {
    DeviceBuffer closed = device.allocate(4 * MIB);
    long freed = closed.address();
    long pastTheEnd = keep(device.allocate(1000)).address() + 1000;
    long unmapped = foreign(Placement.VMM_CHUNKS, 6 * MIB).address() + 6 * MIB;
    closed.close();
    for (long unknown : new long[] {freed, pastTheEnd, unmapped}) {
      assertThat(callsOf(() -> accelerator.checkAddress(unknown)))
          .containsExactly("cuPointerGetAttributes");
    }
    for (long address :
        new long[] {
          0,
          -1,
          keep(accelerator.allocateHost(8)).address(),
          keep(device.allocatePinned(8)).address(),
          keep(device.allocate(8)).address(),
          keep(device.allocate(8, MemoryKind.POOL)).address(),
          keep(secondDevice().allocate(8, MemoryKind.VMM)).address()
        }) {
      assertThat(callsOf(() -> accelerator.checkAddress(address)))
          .containsExactly("cuPointerGetAttributes");
    }
  }

  @Test
  void hotOperationsPushNoContextAndRelaxOnlyWhereACaptureForbidsThem() {
    DeviceBackend bare = other.devices().get(0);
    long stream = keep(device.createStream()).nativeHandle();
    String exchange = "cuThreadExchangeStreamCaptureMode";
    long event = keep(device.createEvent()).nativeHandle();
    long src = keep(device.allocatePinned(8)).address();
    long dst = keep(device.allocate(8)).address();
    OrderedMemory pool = bare.orderedMemory().orElseThrow();
    pool.memReleaseStream(stream, pool.memAllocStream(stream, 8), 8);
    AddressInfo onDevice = AddressInfo.onDevice(MemoryKind.DEVICE, 0);
    assertThat(
            callsOf(
                () -> {
                  bare.streams().memCopyAsync(stream, src, AddressInfo.PINNED, dst, onDevice, 8);
                  pool.memReleaseStream(stream, pool.memAllocStream(stream, 8), 8);
                  bare.events().recordEvent(event, stream);
                  bare.events().queryEvent(event);
                }))
        .containsExactly(
            "cuPointerGetAttributes",
            "cuMemcpy2DAsync_v2",
            exchange,
            "cuMemAllocFromPoolAsync",
            exchange,
            "cuCtxGetId",
            exchange,
            "cuMemFreeAsync",
            exchange,
            "cuEventRecord",
            exchange,
            "cuEventQuery",
            exchange);
  }

  @Test
  void twoRowsFromPinnedMemoryAreOneTwoDimensionalCopy() {
    HostBuffer src = patterned(keep(device.allocatePinned(9)));
    DeviceBuffer dst = keep(device.allocate(8));
    DeviceStream stream = keep(device.createStream());
    assertThat(callsOf(() -> stream.copyRows(src, 5, dst, 4, 4, 2)))
        .filteredOn(name -> name.startsWith("cuMemcpy") || name.endsWith("Synchronize"))
        .containsExactly("cuMemcpy2DAsync_v2");
    stream.synchronize();
    byte[] expected = Arrays.copyOf(pattern(9), 8);
    System.arraycopy(pattern(9), 5, expected, 4, 4);
    assertHolds(dst, expected);
  }

  @ParameterizedTest
  @CsvSource({
    "1, cuMemcpyAsync, 1",
    "2, cuMemcpy2DAsync_v2, 1",
    "3, cuMemcpy2DAsync_v2, 2",
    "32767, cuMemcpy2DAsync_v2, 2",
    "32768, cuMemcpyAsync, 1"
  })
  void aSmallQueuedUploadIsMadeOfRows(int size, String function, int times) {
    HostBuffer src = patterned(keep(device.allocatePinned(size)));
    DeviceBuffer dst = keep(device.allocate(size));
    DeviceStream stream = keep(device.createStream());
    assertThat(callsOf(() -> stream.copy(src, dst)))
        .filteredOn(name -> name.startsWith("cuMemcpy"))
        .containsOnly(function)
        .hasSize(times);
    stream.synchronize();
    assertHolds(dst, pattern(size));
  }

  @Test
  void aSmallBlockingUploadIsPlainAndMakesNoEvent() {
    HostBuffer src = keep(device.allocatePinned(8));
    DeviceBuffer dst = keep(device.allocate(8));
    dst.copyFrom(src);
    assertThat(callsOf(() -> dst.copyFrom(src)))
        .contains("cuMemcpyAsync")
        .doesNotContain("cuEventCreate");
  }

  @Test
  void rowsAcrossVmmChunksAreStillOneCopy() {
    DeviceBuffer chunks =
        keep(device.wrap(foreign(Placement.VMM_CHUNKS, 6 * MIB).address(), 6 * MIB));
    DeviceBuffer dst = keep(device.allocate(6 * KIB));
    DeviceStream stream = keep(device.createStream());
    assertThat(callsOf(() -> stream.copyRows(chunks, MIB, dst, KIB, KIB, 6)))
        .filteredOn(name -> name.startsWith("cuMemcpy"))
        .containsExactly("cuMemcpy2DAsync_v2");
  }

  @Test
  void lookingMakesNoContextAndUsingMakesOnlyThatDevices() {
    accelerator.devices().forEach(each -> assertThat(each.pciAddress()).isPresent());
    assertThat(accelerator.checkAddress(4096)).isSameAs(AddressInfo.HOST);
    assertThat(device.canAccessPeer(secondDevice())).isTrue();
    assertThat(accelerator.currentDevice()).isEmpty();
    assertThat(fake.takeCallNames()).doesNotContain("cuDevicePrimaryCtxRetain");

    HostBuffer pinned = keep(secondDevice().register(keep(accelerator.allocateHost(KIB))));
    DeviceBuffer buffer = patterned(secondDevice().allocate(KIB));
    pinned.copyFrom(buffer);
    onNewThread(buffer::close);
    assertThat(fake.takeCalls())
        .filteredOn(call -> call.name().equals("cuMemFree_v2"))
        .extracting(Call::device)
        .containsExactly(1);
    assertThat(fake.gpu(0).everHadAContext()).isFalse();
  }

  @Test
  void mistakesNeverReachTheDriver() {
    DeviceEvent event = keep(device.createEvent());
    DeviceStream elsewhere = keep(secondDevice().createStream());
    DeviceBuffer buffer = keep(device.allocate(8));
    fake.takeCalls();
    assertThatIllegalArgumentException().isThrownBy(() -> elsewhere.record(event));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> device.openIpc(IpcHandle.of(new byte[63], 0, 1)));
    assertThatIndexOutOfBoundsException().isThrownBy(() -> buffer.slice(Long.MAX_VALUE, 2));
    assertThat(fake.takeCalls()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"HOST_VMM_DEVICE_ACCESS", "HOST_POOL_DEVICE_ACCESS"})
  void hostMemoryOfADeviceIsCopiedByTheDriver(Placement placement) {
    DeviceBuffer numa = keep(device.wrap(foreign(placement, KIB).address(), KIB));
    HostBuffer pinned = keep(device.allocatePinned(KIB));
    assertThat(callsOf(() -> numa.copyFrom(pinned))).contains("cuMemcpyAsync");
    assertThat(callsOf(() -> numa.copyTo(pinned))).contains("cuMemcpyAsync");
  }

  @Test
  void ourOwnExportOpensWithoutTheDriver() {
    IpcHandle handle = keep(device.allocate(KIB)).ipcHandle();
    assertThat(callsOf(() -> device.openIpc(handle).close())).isEmpty();
  }

  @Test
  void anExportFromAProcessWithOurPidIsForeign() {
    FakeCuda twin = new FakeCuda();
    Accelerator importer = keep(Accelerator.builder().provider(new FakeCudaProvider(twin)).open());
    IpcHandle handle = patterned(keep(device.allocate(KIB))).ipcHandle();
    assertHolds(keep(importer.device(0).openIpc(handle)), pattern(KIB));
    assertThat(twin.takeCallNames()).containsOnlyOnce("cuIpcOpenMemHandle_v2");
  }

  @ParameterizedTest
  @CsvSource({"true, 2", "false, 0"})
  void peerAccessIsTurnedOnOnceEachWayUnlessForbidden(String allowed, int times) {
    Accelerator both = open(Map.of("accelerator.cuda.peer-access", allowed));
    DeviceBuffer src = patterned(keep(both.device(0).allocate(KIB)));
    DeviceBuffer dst = keep(both.device(1).allocate(KIB));
    src.copyTo(dst);
    dst.copyTo(src);
    assertThat(fake.takeCallNames()).filteredOn("cuCtxEnablePeerAccess"::equals).hasSize(times);
    assertHolds(dst, pattern(KIB));
  }

  @ParameterizedTest
  @CsvSource({"0, 0", "1048576, 1048576"})
  void thePoolKeepsWhatItsSettingAllows(String cache, long kept) {
    open(Map.of("accelerator.cuda.pool-cache", cache))
        .device(0)
        .allocate(4 * MIB, MemoryKind.POOL)
        .close();
    assertThat(fake.usedBytes(0)).isEqualTo(kept);
  }
}
