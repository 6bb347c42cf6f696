package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.accelerator.Accelerator;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.cuda.fake.FakeCuda;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fixtures.Jvm;
import io.accelerator.fixtures.ProcessResult;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.IpcHandle;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Streams;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Errors that the fake driver is told to give. */
class FaultsTest extends CudaFixture {
  @Test
  void aStickyErrorFromAPollFailsEveryPendingCopy() {
    DeviceStream stream = keep(device.createStream());
    HostBuffer src = keep(device.allocatePinned(KIB));
    DeviceBuffer dst = keep(device.allocate(KIB));
    keep(probes(0).hold(stream.nativeHandle()));
    List<CompletableFuture<Void>> pending = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      stream.copy(src, dst);
      pending.add(stream.whenDone());
    }
    lose(700);
    for (CompletableFuture<Void> future : pending) {
      Throwable cause = catchThrowable(future::join).getCause();
      assertThat(
              fails(
                      Kind.DEVICE_LOST,
                      () -> {
                        throw cause;
                      })
                  .nativeCode())
          .isEqualTo(700);
    }
    fake.takeCalls();
    assertThat(fails(Kind.DEVICE_LOST, () -> device.allocate(8)))
        .hasMessageContaining("ILLEGAL_ADDRESS");
    assertThat(fake.takeCallNames()).doesNotContain("cuMemAlloc_v2");
  }

  @Test
  void whenEveryCallFailsWaitersWakeAndCloseReturns() {
    Accelerator doomed =
        Accelerator.builder()
            .provider(new FakeCudaProvider(fake))
            .set("accelerator.leaks", "ignore")
            .open();
    DeviceStream stream = doomed.device(0).createStream();
    keep(probes(0).hold(stream.nativeHandle()));
    stream.fill(doomed.device(0).allocate(KIB, MemoryKind.VMM), (byte) 1);
    stream.fill(stream.allocate(KIB), (byte) 1);
    CompletableFuture<Void> waiter =
        CompletableFuture.runAsync(stream::synchronize, task -> new Thread(task).start());
    lose(719);
    assertThat(catchThrowable(waiter::join)).hasMessageContaining("LAUNCH_FAILED");
    doomed.close();
    assertThat(fake.takeCallNames()).contains("cuDevicePrimaryCtxRelease_v2");
  }

  @Test
  void aJvmWhoseDeviceWasLostEndsByItself() throws IOException {
    assertThat(ProcessResult.outputOf(Jvm.running(LosesItsDevice.class)))
        .endsWith("closed after DEVICE_LOST");
  }

  /** Returns from main, so that any thread but a daemon would keep its JVM. */
  static final class LosesItsDevice {
    public static void main(String[] arguments) {
      FakeCuda fake = new FakeCuda();
      FakeCudaProvider provider = new FakeCudaProvider(fake);
      Accelerator doomed =
          Accelerator.builder().provider(provider).set("accelerator.leaks", "ignore").open();
      DeviceStream stream = doomed.device(0).createStream();
      Probes probes = provider.open(doomed.settings()).devices().get(0).probes().orElseThrow();
      probes.hold(stream.nativeHandle());
      stream.fill(doomed.device(0).allocate(KIB), (byte) 1);
      CompletableFuture<Void> pending = stream.whenDone();
      fake.lose(719);
      doomed.close();
      Throwable failure = catchThrowable(pending::join).getCause();
      System.out.print("closed after " + ((AcceleratorException) failure).kind());
    }
  }

  @Test
  void aStreamOutlivesAHundredFailedCopiesAndRecordings() {
    DeviceStream stream = keep(device.createStream());
    DeviceEvent event = keep(device.createEvent());
    HostBuffer src = patterned(keep(device.allocatePinned(KIB)));
    DeviceBuffer dst = keep(device.allocate(KIB));
    for (int i = 0; i < 100; i++) {
      fake.inject("cuMemcpy2DAsync_v2", 999);
      fails(Kind.DRIVER, () -> stream.copy(src, dst));
      fake.inject("cuEventRecord", 999);
      fails(Kind.DRIVER, () -> stream.record(event));
    }
    stream.copy(src, dst);
    stream.record(event);
    event.synchronize();
    assertHolds(dst, pattern(KIB));
  }

  /** The check for leaks follows every test. */
  @ParameterizedTest
  @CsvSource({
    "DEVICE, cuDevicePrimaryCtxRetain",
    "DEVICE, cuCtxPushCurrent_v2",
    "DEVICE, cuMemAlloc_v2",
    "MANAGED, cuMemAllocManaged",
    "POOL, cuMemPoolCreate",
    "POOL, cuMemPoolSetAttribute",
    "POOL, cuStreamCreate",
    "POOL, cuMemAllocFromPoolAsync",
    "POOL, cuStreamSynchronize",
    "VMM, cuMemGetAllocationGranularity",
    "VMM, cuMemAddressReserve",
    "VMM, cuMemCreate",
    "VMM, cuMemMap",
    "VMM, cuMemSetAccess"
  })
  void anAllocationThatFailsAtAnyStepLeavesNothingAndCanBeRepeated(MemoryKind kind, String step) {
    fake.inject(step, 999);
    assertThat(fails(Kind.DRIVER, () -> device.allocate(KIB, kind)))
        .hasMessageContaining("CUDA_ERROR_UNKNOWN (999)");
    assertThat(currentContext()).isZero();
    assertHolds(patterned(keep(device.allocate(KIB, kind))), pattern(KIB));
  }

  @Test
  void thePoolsCacheGivesWayToOtherAllocations() {
    long most = FakeMemory.TOTAL_MEMORY / 4 * 3;
    device.allocate(most, MemoryKind.POOL).close();
    assertThat(keep(device.allocate(most)).size()).isEqualTo(most);
    assertThat(fails(Kind.OUT_OF_MEMORY, () -> device.allocate(most)).nativeCode()).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({
    "208, BUSY",
    "400, INVALID",
    "205, INVALID",
    "2, OUT_OF_MEMORY",
    "101, UNSUPPORTED",
    "217, UNSUPPORTED"
  })
  void aRefusedTokenSaysWhetherToTryAgain(int status, Kind kind) {
    fake.inject("cuIpcOpenMemHandle_v2", status);
    assertThat(fails(kind, () -> device.openIpc(IpcHandle.of(new byte[64], 0, 1))).nativeCode())
        .isEqualTo(status);
  }

  @ParameterizedTest
  @ValueSource(ints = {806, 807, 808, 809, 900, 901, 902, 903, 904, 905, 906, 907, 908})
  void anErrorOfMpsOrOfACaptureIsNamedAndLosesNothing(int status) {
    fake.inject("cuMemAlloc_v2", status);
    assertThat(catchThrowable(() -> device.allocate(8)))
        .hasMessageMatching(".*CUDA_ERROR_\\w+ \\(" + status + "\\)\\. .*(MPS|captur).*");
    assertThat(device.isLost()).isFalse();
  }

  @Test
  void theRemedyForOutOfMemoryFitsTheCall() {
    fake.inject("cuDevicePrimaryCtxRetain", 2);
    assertThat(fails(Kind.OUT_OF_MEMORY, () -> device.allocate(8)))
        .hasMessageContaining("which processes");
    fake.inject("cuMemAlloc_v2", 2);
    assertThat(fails(Kind.OUT_OF_MEMORY, () -> device.allocate(8)))
        .hasMessageContaining("ask for less");
    fake.inject("cuMemHostAlloc", 2);
    assertThat(fails(Kind.OUT_OF_MEMORY, () -> device.allocatePinned(8)))
        .hasMessageContaining("locked memory");
    fake.inject("cuEventCreate", 2);
    assertThat(fails(Kind.OUT_OF_MEMORY, device::createEvent))
        .hasMessageContaining("Close streams and events");
  }

  @Test
  void aStatusFromANewerDriverKeepsItsNumber() {
    fake.inject("cuEventCreate", 12_345);
    assertThat(fails(Kind.DRIVER, device::createEvent))
        .hasMessageContainingAll("cuEventCreate on device 0", "12345");
  }

  @Test
  void aCopyInPiecesThatFailsHalfwayLeavesNoWorkBehind() {
    HostBuffer host = keep(accelerator.allocateHost(2 * KIB));
    keep(device.register(host.slice(0, KIB)));
    DeviceBuffer src = keep(device.allocate(2 * KIB));
    DeviceStream stream = keep(device.createStream());
    // The driver itself refuses the whole range, and takes the first piece.
    fake.inject("cuMemcpyAsync", 0, 0, 999);
    Streams streams = other.devices().get(0).streams();
    AddressInfo from = accelerator.checkAddress(src.address());
    fails(
        Kind.DRIVER,
        () ->
            streams.memCopyAsync(
                stream.nativeHandle(),
                src.address(),
                from,
                host.address(),
                AddressInfo.HOST,
                2 * KIB));
    assertThat(fake.takeCallNames())
        .filteredOn(name -> name.matches("cuMemcpy.*|cuStream.*"))
        .endsWith("cuMemcpyAsync", "cuStreamSynchronize");
  }
}
