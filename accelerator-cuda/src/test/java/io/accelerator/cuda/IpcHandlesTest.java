package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.cuda.fake.FakeCuda;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.IpcHandle;
import io.accelerator.model.MemoryKind;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Raw IPC within one process. The kit brings a second one. */
@Tag(GpuTests.PROVIDER)
class IpcHandlesTest extends CudaFixture {
  @ParameterizedTest
  @EnumSource(names = {"MANAGED", "POOL", "VMM"})
  void onlyPlainMemoryIsExported(MemoryKind kind) {
    DeviceBuffer buffer = keep(device.allocate(KIB, kind));
    assertThat(buffer.canExport()).isFalse();
    assertThat(fails(Kind.UNSUPPORTED, buffer::ipcHandle)).hasMessageContaining(kind.name());
  }

  @Test
  void slicesShareOneTokenAndOurOwnExportOpensAsAView() {
    DeviceBuffer buffer = patterned(keep(device.allocate(KIB)));
    IpcHandle front = buffer.slice(0, 100).ipcHandle();
    IpcHandle back = buffer.slice(1000, 24).ipcHandle();
    assertThat(front.nativeBytes()).hasSize(64).isEqualTo(back.nativeBytes());
    assertHolds(keep(device.openIpc(back)), Arrays.copyOfRange(pattern(KIB), 1000, KIB));
  }

  @Test
  void aReusedAddressHasAnotherTokenAndId() {
    IpcHandle handle;
    long id;
    try (DeviceBuffer first = device.allocate(KIB)) {
      handle = first.ipcHandle();
      id = accelerator.allocationAt(first.address()).orElseThrow().bufferId();
    }
    DeviceBuffer second = keep(device.allocate(KIB));
    assertThat(second.ipcHandle()).isNotEqualTo(handle);
    assertThat(accelerator.allocationAt(second.address()).orElseThrow().bufferId())
        .isNotEqualTo(id);
  }

  /** This is a limit of the driver, which the fake must have so that other tests meet it. */
  @Test
  void aStaleHandleIsRefusedOnlyUntilItsExporterAllocatesAgain() {
    assumeFalse(isReal(), "It needs a second fake driver, which stands for another process.");
    Device importer =
        keep(Accelerator.builder().provider(new FakeCudaProvider(new FakeCuda())).open()).device(0);
    IpcHandle stale;
    try (DeviceBuffer freed = device.allocate(KIB)) {
      stale = freed.ipcHandle();
    }
    fails(Kind.INVALID, () -> importer.openIpc(stale));
    patterned(keep(device.allocate(KIB)));
    try (DeviceBuffer opened = importer.openIpc(stale)) {
      assertHolds(opened, pattern(KIB));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {63, 65})
  void aTokenOfTheWrongLengthIsRefused(int length) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> device.openIpc(IpcHandle.of(new byte[length], 0, 1)))
        .withMessageContaining("64 bytes, not " + length);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> device.openIpcEvent(IpcHandle.of(new byte[length], 0, 0)))
        .withMessageContaining("64 bytes, not " + length);
  }
}
