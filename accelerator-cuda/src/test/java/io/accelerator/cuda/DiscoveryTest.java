package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.cuda.fake.FakeCuda;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.Capability;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Backend;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.ProviderAbsentException;
import io.accelerator.spi.Settings;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the provider makes of a driver's devices and symbols. */
class DiscoveryTest {
  private final FakeCuda fake = new FakeCuda();

  private Accelerator open() {
    return Accelerator.builder().provider(new FakeCudaProvider(fake)).open();
  }

  private Backend openBackend() {
    return new FakeCudaProvider(fake).open(Settings.of(Map.of()));
  }

  @Test
  void aDeviceIsDescribedAsNvidiaSmiWould() {
    fake.gpu(1).name = "NVIDIA A30 MIG 1g.6gb";
    fake.gpu(1).pciText = fake.gpu(0).pciText;
    try (Accelerator accelerator = open()) {
      Device first = accelerator.device(0);
      assertThat(first.uuid()).contains("GPU-00f1e2d3-c4b5-a697-8879-6a5b4c3d2e00");
      assertThat(first.memoryBandwidth()).hasValue(3_352_320_000_000L);
      assertThat(first.totalMemory()).isEqualTo(FakeMemory.TOTAL_MEMORY);
      assertThat(first.numaNode()).hasValue(0);
      assertThat(first.capabilities()).containsExactlyInAnyOrder(Capability.values());
      assertThat(accelerator.device(1).uuid()).contains("MIG-00f1e2d3-c4b5-a697-8879-6a5b4c3d2e01");
      assertThat(accelerator.device(1).pciAddress()).isEqualTo(first.pciAddress());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "0000:00:06.0, 0000:00:06.0",
    "00000000:00:06.0, 0000:00:06.0",
    "00000000:10:1C.0, 0000:10:1c.0",
    "03f8cfdd:00:00.0, 3f8cfdd:00:00.0",
    "10001:80:05.0, 10001:80:05.0",
    "0000:00:00.0, 0000:00:00.0",
    "b3:00.1, 0000:b3:00.1"
  })
  void theDriversPciTextArrivesWhole(String text, String printed) {
    fake.gpu(0).pciText = text;
    try (Accelerator accelerator = open()) {
      assertThat(accelerator.device(0).pciAddress().orElseThrow()).hasToString(printed);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {":07:00.0", "zzzz:zz:zz.z", "e2000", "0000:00:20.0", "0000:00:00.8"})
  void badPciTextCostsOnlyTheAddress(String text) {
    fake.gpu(0).pciText = text;
    try (Backend backend = openBackend()) {
      assertThat(backend.devices().get(0).info().pciAddress()).isEmpty();
      assertThat(backend.notes()).anyMatch(note -> note.contains(text));
    }
  }

  @ParameterizedTest
  @CsvSource({"34, true, stub", "100, true, sees no GPU", "803, false, Reboot"})
  void aFailedStartIsAbsenceOrBreakage(int status, boolean absent, String advice) {
    fake.inject("cuInit", status);
    AcceleratorException failure = CudaFixture.fails(Kind.UNAVAILABLE, this::openBackend);
    assertThat(failure instanceof ProviderAbsentException).isEqualTo(absent);
    assertThat(failure).hasMessageContaining(advice);
  }

  @ParameterizedTest
  @CsvSource({
    "pools, POOL_MEMORY ORDERED_MEMORY",
    "vmm, VMM_MEMORY",
    "ipc, IPC_MEMORY",
    "eventIpc, IPC_EVENTS",
    "timer, TIMING",
    "waits, PROBES",
    "cuMemAllocManaged, MANAGED_MEMORY",
    "cuMemHostRegister_v2, PINNING",
    "cuMemHostUnregister, PINNING",
    "cuDeviceGetUuid_v2, ''",
    "cuDeviceGetPCIBusId, ''",
    "cuDeviceCanAccessPeer, ''",
    "cuCtxEnablePeerAccess, ''",
    "cuMemcpyPeerAsync, ''",
    "cuMemsetD8Async, ''",
    "cuMemPoolSetAttribute, ''",
    "cuMemPoolTrimTo, ''",
    "cuCtxGetId, ''",
    "cuThreadExchangeStreamCaptureMode, ''",
    "cuStreamIsCapturing, ''"
  })
  void aMissingSymbolCostsOnlyWhatNeedsIt(String missing, String lost) {
    fake.remove(missing);
    try (Accelerator accelerator = open();
        DeviceBuffer first = accelerator.device(0).allocate(100);
        DeviceBuffer second = accelerator.device(1).allocate(100)) {
      assertThat(
              Stream.of(Capability.values())
                  .filter(c -> !first.device().supports(c))
                  .map(Capability::name))
          .containsExactlyInAnyOrder(lost.isEmpty() ? new String[0] : lost.split(" ", -1));
      first.fill((byte) 9);
      first.copyTo(second);
      assertThat(CudaFixture.read(second)).containsOnly(9);
      if (first.device().supports(Capability.POOL_MEMORY)) {
        first.device().allocate(100, MemoryKind.POOL).close();
      }
    }
    assertThat(fake.leftovers()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"cuDeviceGetUuid_v2, UUID", "cuDeviceGetPCIBusId, PCI address"})
  void aFactThatFailsCostsOnlyItself(String function, String fact) {
    fake.inject(function, 999);
    try (Backend backend = openBackend()) {
      assertThat(backend.devices()).hasSize(2);
      assertThat(backend.notes()).anyMatch(note -> note.startsWith("Device 0 has no " + fact));
    }
    fake.inject(function, 214);
    try (Backend backend = openBackend()) {
      assertThat(backend.devices().get(0).whyUnusable().orElseThrow()).contains("ECC");
      assertThat(backend.devices().get(1).whyUnusable()).isEmpty();
    }
  }

  @Test
  void attributesThatFailCostOnlyWhatNeedsThem() {
    fake.inject("cuDeviceGetAttribute", 0, 999, 999, 999);
    try (Accelerator accelerator = open()) {
      assertThat(accelerator.devices()).hasSize(2);
      assertThat(accelerator.device(0).memoryBandwidth()).isEmpty();
    }
  }

  @Test
  void aStreamWhoseContextCannotBeAskedIsWrappedOnTrust() {
    fake.remove("cuStreamGetCtx");
    try (Accelerator accelerator = open();
        DeviceStream stream = accelerator.device(0).createStream();
        DeviceStream wrapper = stream.device().wrapStream(stream.nativeHandle())) {
      assertThat(wrapper.nativeHandle()).isEqualTo(stream.nativeHandle());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cuMemcpyAsync",
        "cuMemcpy2DAsync_v2",
        "cuMemsetD8Async",
        "cuMemAllocFromPoolAsync",
        "cuMemFreeAsync",
        "cuStreamQuery",
        "cuStreamSynchronize",
        "cuStreamWaitEvent",
        "cuEventRecord",
        "cuEventQuery",
        "cuEventSynchronize",
        "cuEventDestroy_v2",
        "cuPointerSetAttribute"
      })
  void aDriverThatDemandsAContextGetsOne(String function) {
    fake.demandContext(function);
    try (Accelerator accelerator = open();
        DeviceBuffer pooled = accelerator.device(0).allocate(6, MemoryKind.POOL);
        DeviceBuffer plain = accelerator.device(0).allocate(6);
        DeviceStream stream = accelerator.device(0).createStream()) {
      assertThat(plain.enableSyncMemops()).isTrue();
      pooled.copyFrom(new byte[] {1, 2, 3, 4, 5, 6});
      stream.fill(plain, (byte) 9);
      stream.copyRows(pooled, 3, plain, 3, 2, 2);
      stream.synchronize();
      assertThat(CudaFixture.read(plain)).containsExactly(1, 2, 9, 4, 5, 9);
      assertThat(accelerator.currentDevice()).isEmpty();
    }
    // The API may answer these without asking the driver.
    try (Backend backend = openBackend()) {
      DeviceBackend device = backend.devices().get(0);
      long stream = device.streams().createStream(Set.of());
      long event = device.events().createEvent(Set.of());
      device.events().recordEvent(event, stream);
      device.events().waitEvent(event, stream);
      device.events().syncEvent(event);
      device.streams().syncStream(stream);
      assertThat(device.events().queryEvent(event)).isTrue();
      assertThat(device.streams().queryStream(stream)).isTrue();
      device.events().destroyEvent(event);
      device.streams().destroyStream(stream);
    }
    assertThat(fake.takeCalls())
        .anyMatch(call -> call.name().equals(function) && call.device() == 0);
    assertThat(fake.leftovers()).isEmpty();
  }
}
