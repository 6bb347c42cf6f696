package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.device.Machine;
import io.accelerator.cuda.fake.FakeCuda;
import io.accelerator.jna.LibrarySearch;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.Capability;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Backend;
import io.accelerator.spi.Settings;
import io.accelerator.spi.Streams;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sick GPUs, containers, and systems other than Linux on a server. */
class DeploymentsTest {
  private static final Settings DEFAULTS = Settings.of(Map.of());

  private final FakeCuda fake = new FakeCuda();

  @TempDir Path nodes;

  private static Accelerator open(FakeCuda driver) {
    return Accelerator.builder().provider(new FakeCudaProvider(driver)).open();
  }

  private Backend openOn(String system) {
    return CudaBackend.open(fake.driver(), "a fake", DEFAULTS, new Machine(system, nodes));
  }

  @ParameterizedTest
  @CsvSource({
    "999, 41, 1, CUDA_ERROR_UNKNOWN",
    "214, 41, 1, CUDA_ERROR_ECC_UNCORRECTABLE",
    "0, 41, 0, unified addressing",
    "0, 20, 2, Prohibited"
  })
  void aGpuThatCannotBeUsedKeepsItsPlace(int fault, int attribute, int value, String reason) {
    fake.gpu(0).fault = fault;
    fake.gpu(0).attributes.put(attribute, value);
    try (Accelerator accelerator = open(fake);
        DeviceBuffer buffer = accelerator.defaultDevice().allocate(8, MemoryKind.VMM)) {
      assertThat(accelerator.checkAddress(buffer.address()).deviceIndex()).isEqualTo(1);
      assertThat(fake.usedBytes(1)).isPositive();
      assertThat(CudaFixture.fails(Kind.DEVICE_LOST, () -> accelerator.device(0).allocate(8)))
          .hasMessageContaining(reason);
    }
    assertThat(fake.gpu(0).everHadAContext()).isFalse();
    fake.gpu(1).fault = 999;
    assertThat(CudaFixture.fails(Kind.UNAVAILABLE, () -> openOn("Linux")))
        .hasMessageContaining(reason);
  }

  @Test
  void theDriverDecidesWhetherManagedMemoryMayExceedTheDevice() {
    try (Accelerator accelerator = open(fake)) {
      Device device = accelerator.device(0);
      device.allocate(device.totalMemory() + 1, MemoryKind.MANAGED).close();
      assertThat(
              CudaFixture.fails(
                  Kind.OUT_OF_MEMORY, () -> device.allocate(1L << 40, MemoryKind.MANAGED)))
          .hasMessageContaining("cuMemAllocManaged");
    }
  }

  @Test
  void aHandleOfAGpuThatThisProcessDoesNotSeeOpensOnItsOwn() {
    FakeCuda elsewhere = new FakeCuda();
    elsewhere.gpu(0).serial = 7;
    try (Accelerator exporter = open(elsewhere);
        Accelerator importer = open(fake);
        DeviceBuffer theirs = CudaFixture.patterned(exporter.device(0).allocate(100));
        DeviceBuffer mapped = importer.device(1).openIpc(theirs.ipcHandle())) {
      assertThat(importer.devices())
          .extracting(Device::uuid)
          .doesNotContain(theirs.device().uuid());
      assertThat(importer.checkAddress(mapped.address()).deviceIndex()).isEqualTo(1);
      CudaFixture.assertHolds(mapped, CudaFixture.pattern(100));
    }
  }

  @Test
  void anIntegratedGpuSharesEventsButNoMemory() {
    fake.gpu(0).attributes.put(Cu.DEVICE_ATTRIBUTE_INTEGRATED, 1);
    try (Accelerator accelerator = open(fake)) {
      assertThat(accelerator.device(0).capabilities())
          .contains(Capability.IPC_EVENTS)
          .doesNotContain(Capability.IPC_MEMORY);
    }
  }

  @ParameterizedTest
  @CsvSource({"Windows 11, null, true", "Linux, dxg, true", "Linux, null, false"})
  void flushQueriesOnlyWhereWorkIsBatched(String system, String node, boolean queries)
      throws IOException {
    Files.createFile(nodes.resolve(node));
    try (Backend backend = openOn(system)) {
      Streams streams = backend.devices().get(0).streams();
      long stream = streams.createStream(Set.of());
      streams.flush(stream);
      streams.destroyStream(stream);
    }
    assertThat(fake.takeCallNames().contains("cuStreamQuery")).isEqualTo(queries);
  }

  @Test
  void aMissingUvmNodeIsNamed() throws IOException {
    fake.inject("cuInit", 999, 999);
    Files.createFile(nodes.resolve("nvidiactl"));
    assertThat(CudaFixture.fails(Kind.UNAVAILABLE, () -> openOn("Linux")))
        .hasMessageContaining("/dev/nvidia-uvm");
    Files.createFile(nodes.resolve("nvidia-uvm"));
    assertThat(CudaFixture.fails(Kind.UNAVAILABLE, () -> openOn("Linux")))
        .hasMessageNotContaining("uvm");
  }

  @Test
  void deviceNodesWithoutTheLibraryPointAtTheComputeCapability() throws IOException {
    assumeTrue(
        LibrarySearch.find(CudaProvider.library(DEFAULTS)).isEmpty(),
        "It needs a machine without the driver.");
    Files.createFile(nodes.resolve("nvidiactl"));
    assertThat(
            CudaFixture.fails(
                Kind.UNAVAILABLE, () -> CudaProvider.load(DEFAULTS, new Machine("Linux", nodes))))
        .hasMessageContaining("NVIDIA_DRIVER_CAPABILITIES=compute");
  }
}
