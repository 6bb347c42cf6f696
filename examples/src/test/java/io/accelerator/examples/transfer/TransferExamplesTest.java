package io.accelerator.examples.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.HostBuffer;
import io.accelerator.examples.GpuFreeProvider;
import io.accelerator.fixtures.Jvm;
import io.accelerator.transfer.CopyQueue;
import io.accelerator.transfer.HostRegistry;
import io.accelerator.transfer.Segment;
import io.accelerator.transfer.SegmentDescriptor;
import io.accelerator.transfer.SegmentImporter;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each of these starts a second process. */
class TransferExamplesTest {
  @ParameterizedTest
  @EnumSource
  void twoJvmsExchangeBuffers(GpuFreeProvider provider) throws Exception {
    List<String> lines = provider.run(TwoJvms::main);
    assertThat(lines).hasSize(4);
    assertThat(lines.get(0)).startsWith("16 bytes by EAGER");
    assertThat(lines.get(2))
        .startsWith("8388608 bytes by " + (provider == GpuFreeProvider.SIM ? "IPC" : "STAGED"));
    assertThat(List.of(lines.get(1), lines.get(3))).containsOnly("came back the same");
  }

  @Test
  void aKvCacheIsHandedOverOnTheDevice() throws Exception {
    assertThat(GpuFreeProvider.SIM.run(KvCacheHandOver::main))
        .satisfiesExactly(
            sent -> assertThat(sent).startsWith("16777216 bytes by STAGED through DEVICE"),
            intact -> assertThat(intact).isEqualTo("4096 of 4096 blocks arrived intact"));
  }

  @Test
  void theChecksForARealDevicePassOnTheSimulator() throws Exception {
    assertThat(GpuFreeProvider.SIM.run(ChannelCheck::main, "digests", "300000", "2"))
        .hasSize(9)
        .allMatch(line -> line.contains("matches"));
    assertThat(GpuFreeProvider.SIM.run(ChannelCheck::main, "kinds", "300000"))
        .hasSize(3)
        .allMatch(line -> line.endsWith("memory has no IPC handle"));
    assertThat(GpuFreeProvider.SIM.run(ChannelCheck::main, "rounds", "2").get(0))
        .startsWith("2 rounds");
    assertThatThrownBy(() -> GpuFreeProvider.SIM.run(ChannelCheck::main, "digests", "lots"))
        .hasMessageStartingWith("Usage");
  }

  @Test
  void theTimingGivesALineForEachSize() throws Exception {
    assertThat(GpuFreeProvider.SIM.run(ChannelCheck::main, "timing", "8", "2"))
        .singleElement()
        .asString()
        .matches(" +8 bytes +\\S+ us +\\S+ GB/s  EAGER");
  }

  @Test
  void aQueueTakesMoreCopiesThanItHolds() {
    try (Accelerator accelerator = GpuFreeProvider.SIM.open();
        HostBuffer pool = accelerator.allocateHost(1000);
        DeviceBuffer table = accelerator.defaultDevice().allocate(1000)) {
      Device device = accelerator.defaultDevice();
      List<Integer> uploaded = new ArrayList<>();
      try (HostRegistry registry = HostRegistry.create(accelerator);
          CopyQueue<Integer> queue = CopyQueue.create(device, registry)) {
        registry.register("upload pool", pool); // pinned by the first offer
        for (int next = 0; uploaded.size() < 1000; ) {
          if (next < 1000 && queue.offer(pool.slice(next, 1), table.slice(next, 1), next)) {
            next++; // a full lane takes it on a later turn
          }
          Integer done = queue.poll();
          if (done != null) {
            uploaded.add(done);
          }
        }
      }
      assertThat(uploaded).isSorted().doesNotHaveDuplicates().endsWith(999);
    }
  }

  /** Stands in for the Python script, which needs a GPU. */
  public static final class Doubler {
    private Doubler() {}

    public static void main(String[] arguments) throws IOException {
      byte[] bytes = System.in.readAllBytes();
      float[] values = new float[4];
      try (Accelerator accelerator = Accelerator.open("sim");
          SegmentImporter importer = SegmentImporter.create(accelerator);
          DeviceBuffer shared = importer.open(SegmentDescriptor.fromBytes(bytes))) {
        shared.copyTo(values);
        for (int i = 0; i < values.length; i++) {
          values[i] *= 2;
        }
        shared.copyFrom(values);
      }
    }
  }

  @Test
  void anotherProcessChangesASegmentInPlace() throws Exception {
    String[] worker = Jvm.running(Doubler.class).command().toArray(String[]::new);
    assertThat(GpuFreeProvider.SIM.run(ShareWithPython::main, worker))
        .endsWith("after: [2.0, 4.0, 6.0, 8.0]");
  }

  @Test
  void thePythonScriptReadsADescriptor() throws Exception {
    try (Accelerator accelerator = GpuFreeProvider.SIM.open();
        DeviceBuffer whole = accelerator.defaultDevice().allocate(4096);
        Segment segment = Segment.of(whole.slice(100, 48))) {
      Process python =
          Python.start(
              "-c",
              "import sys; from double_in_place import parse;"
                  + " d = parse(sys.stdin.buffer.read());"
                  + " print(d.provider, d.device, d.offset, d.length, d.handle.hex(), d.event)");
      try (OutputStream in = python.getOutputStream()) {
        in.write(segment.descriptor().toBytes());
      }
      assertThat(new String(python.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
          .isEqualToIgnoringNewLines(
              "sim %s 100 48 %s b''"
                  .formatted(
                      accelerator.defaultDevice().uuid().orElseThrow(),
                      HexFormat.of().formatHex(whole.ipcHandle().nativeBytes())));
    }
  }
}
