package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.model.AcceleratorException.Kind;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Stream-ordered memory that was closed counts for the next allocation. */
@Tag(GpuTests.PROVIDER)
class PoolReclaimTest extends CudaFixture {
  /** A real GPU is full for the few milliseconds between the last allocation and the test's end. */
  @ParameterizedTest
  @CsvSource({"1, false", "1, true", "768, false"})
  void closedMemoryFitsALaterAllocationOnAFullDevice(int pieces, boolean closeStream) {
    long unit = isReal() ? 1L << 30 : FakeMemory.TOTAL_MEMORY / 8;
    DeviceStream stream = keep(device.createStream());
    List<DeviceBuffer> ordered = new ArrayList<>();
    for (int i = 0; i < pieces; i++) {
      ordered.add(keep(stream.allocate(3 * unit / pieces)));
    }
    keep(device.allocate(device.freeMemory() - unit));
    fails(Kind.OUT_OF_MEMORY, () -> device.allocate(2 * unit));
    ordered.forEach(DeviceBuffer::close);
    if (closeStream) {
      stream.close();
    }
    assertThat(keep(device.allocate(2 * unit)).size()).isEqualTo(2 * unit);
  }

  @Test
  void anAllocationThatFailsWaitsForNoWorkQueuedAfterAFree() {
    DeviceStream stream = keep(device.createStream());
    keep(device.allocate(MIB));
    stream.allocate(64 * MIB).close();
    stream.allocate(KIB).close();
    keep(probes(0).hold(stream.nativeHandle()));
    fails(Kind.OUT_OF_MEMORY, () -> device.allocate(device.totalMemory()));
    assertThat(stream.isIdle()).isFalse();
  }
}
