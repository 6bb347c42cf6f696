package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.device.DeviceContext;
import io.accelerator.cuda.device.DeviceProperties;
import io.accelerator.cuda.probe.StreamWaitGates;
import io.accelerator.jna.CounterGates;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Probes.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Done means done, and nothing is done early. */
@Tag(GpuTests.PROVIDER)
class CopyCompletionTest extends CudaFixture {
  @ParameterizedTest
  @EnumSource(names = {"DEVICE", "MANAGED", "POOL", "VMM"})
  void aBlockingCopyHasArrivedWhenItReturns(MemoryKind kind) {
    DeviceBuffer first = patterned(keep(device.allocate(MIB + 1, kind)));
    DeviceBuffer second = keep(device.allocate(MIB + 1, kind));
    HostBuffer result = keep(device.allocatePinned(MIB + 1));
    DeviceStream unrelated = keep(device.createStream());
    second.copyFrom(first);
    unrelated.copy(second, result);
    unrelated.synchronize();
    assertHolds(result, pattern(MIB + 1));
  }

  @ParameterizedTest
  @CsvSource({"false, true", "true, false", "true, true"})
  void aHeldCopyCompletesOnlyAfterItsGateOpens(boolean fromDevice, boolean toDevice) {
    MemoryBuffer src = patterned(buffer(fromDevice));
    MemoryBuffer dst = buffer(toDevice);
    DeviceStream stream = keep(device.createStream());
    CompletableFuture<Void> done;
    Gate gate = probes(0).hold(stream.nativeHandle());
    try (gate) {
      stream.copy(src, dst);
      done = stream.whenDone();
      assertThat(stream.isIdle()).isFalse();
      assertThat(done).isNotDone();
    }
    done.join();
    assertHolds(dst, pattern(MIB));
  }

  private MemoryBuffer buffer(boolean onDevice) {
    return keep(onDevice ? device.allocate(MIB) : device.allocatePinned(MIB));
  }

  @Test
  void aBlockingCopyComesAfterWorkOnTheLegacyStream() {
    DeviceBuffer buffer = patterned(keep(device.allocate(64 * MIB)));
    int status =
        device.callCurrent(
            () -> driver.cuMemsetD8Async(buffer.address(), (byte) 7, buffer.size(), 0));
    assertThat(status).isZero();
    assertThat(read(buffer.slice(buffer.size() - KIB, KIB))).containsOnly(7);
  }

  /** Shows that the fake answers as the real driver does. */
  @Test
  void aStreamThatHoldsOnlyARecordingDoesNotWaitForTheLegacyStream() {
    long follower = device.callCurrent(() -> rawStream(Cu.STREAM_DEFAULT));
    long event = keep(device.createEvent()).nativeHandle();
    keep(probes(0).hold(Cu.STREAM_LEGACY));
    assertThat(driver.cuEventRecord(event, follower)).isZero();
    assertThat(driver.cuStreamSynchronize(follower)).isZero();
    assertThat(driver.cuEventQuery(event)).isEqualTo(Cu.ERROR_NOT_READY);
  }

  @Test
  void aGateThatIsForgottenOpensByItself() {
    DeviceContext context =
        new DeviceContext(DeviceProperties.describe(driver, 0, new ArrayList<>()));
    keep(context::close);
    CounterGates gates =
        StreamWaitGates.create(context, driver.waits().orElseThrow(), Duration.ofMillis(50));
    keep(gates::close);
    DeviceStream stream = keep(device.createStream());
    gates.hold(stream.nativeHandle());
    assertThat(stream.whenDone()).succeedsWithin(Duration.ofSeconds(50));
  }
}
