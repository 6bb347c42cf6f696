package io.accelerator.hip;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.hip.fake.FakeHip;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.Capability;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.PciAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the provider makes of the runtime that it finds. */
class HipDiscoveryTest extends HipFixture {
  @Test
  void eachDeviceIsDescribedAndTheSelectionSaysThatItIsExperimental() {
    Device second = accelerator.device(1);
    assertThat(accelerator.devices()).hasSize(2);
    assertThat(second.name()).isEqualTo("AMD Fake 1GB");
    assertThat(second.totalMemory()).isEqualTo(FakeMemory.TOTAL_MEMORY);
    assertThat(second.uuid()).contains("GPU-5f1e2d3c4b5a6971");
    assertThat(second.pciAddress()).contains(PciAddress.parse("fa4e:c1:00.0"));
    assertThat(accelerator.selection().get(0).reason()).contains("never run on an AMD GPU");
  }

  @Test
  void devicesWithNoUniqueIdDoNotShareOne() {
    fake.removeUuids();
    assertThat(keep(open(new FakeHipProvider(fake))).devices())
        .hasSize(2)
        .allMatch(each -> each.uuid().isEmpty());
  }

  @ParameterizedTest
  @CsvSource({"24, MANAGED_MEMORY", "10013, PROBES"})
  void aDeviceOffersOnlyWhatItsAttributesAllow(int attribute, Capability capability) {
    assertThat(device.supports(capability)).isTrue();
    fake.setAttribute(attribute, 0);
    Device limited = keep(open(new FakeHipProvider(fake))).device(0);
    assertThat(limited.supports(capability)).isFalse();
    DeviceBuffer buffer = keep(limited.allocate(KIB));
    assertThat(buffer.kind()).isEqualTo(MemoryKind.DEVICE);
  }

  @Test
  void noDeviceNamesTheRuntimeAndWhatToCheck() {
    FakeHip empty = new FakeHip(release);
    empty.removeDevices();
    assertThat(fails(Kind.UNAVAILABLE, () -> open(new FakeHipProvider(empty))))
        .hasMessageContainingAll("hipErrorNoDevice", "/dev/kfd", "HIP_VISIBLE_DEVICES")
        .hasMessageFindingMatch("HIP (6\\.4|7\\.2)");
  }

  @ParameterizedTest
  @CsvSource({"50221153, true, HIP 5.2", "50731921, false, HIP 5.7"})
  void hip5IsRefusedByItsVersionWithOrWithoutADevice(int version, boolean devices, String name) {
    FakeHip old = new FakeHip(release);
    old.reportVersion(version);
    if (!devices) {
      old.removeDevices();
    }
    assertThat(fails(Kind.UNAVAILABLE, () -> open(new FakeHipProvider(old))))
        .hasMessageContainingAll(name, "ROCm 6.0", "accelerator.provider=opencl");
  }

  @Test
  void theFirstReleaseOf6IsAccepted() {
    fake.reportVersion(60_000_000);
    Accelerator oldest = keep(open(new FakeHipProvider(fake)));
    assertThat(oldest.selection().get(0).reason()).contains("HIP 6.0");
  }
}
