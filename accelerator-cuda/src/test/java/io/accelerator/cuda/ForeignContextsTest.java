package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.Status;
import io.accelerator.cuda.fake.FakeCuda;
import io.accelerator.jna.OutParams;
import io.accelerator.model.EventOption;
import io.accelerator.spi.HostMemory;
import io.accelerator.spi.Probes;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongToIntFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Streams that another library made in a green or a private context. */
@Tag(GpuTests.PROVIDER)
class ForeignContextsTest extends CudaFixture {
  private static final int RESOURCE_TYPE_SM = 1;
  private static final int GREEN_DEFAULT_STREAM = 1;

  private static long made(LongToIntFunction call) {
    return OutParams.readLong(Status.TABLE, "The test's own call", call);
  }

  private long privateContext() {
    if (!isReal()) {
      return FakeCuda.FOREIGN_CONTEXT;
    }
    long context = createContext();
    keep(() -> callReal("cuCtxDestroy_v2", context));
    return context;
  }

  private long greenContext() {
    if (!isReal()) {
      return FakeCuda.GREEN_CONTEXT;
    }
    long resource = keep(accelerator.allocateHost(4 * KIB)).address();
    HostMemory.fill(resource, 4 * KIB, (byte) 0);
    assertThat(callReal("cuDeviceGetDevResource", 0, resource, RESOURCE_TYPE_SM)).isZero();
    long description = made(out -> callReal("cuDevResourceGenerateDesc", out, resource, 1));
    long green =
        made(out -> callReal("cuGreenCtxCreate", out, description, 0, GREEN_DEFAULT_STREAM));
    keep(() -> callReal("cuGreenCtxDestroy", green));
    return made(out -> callReal("cuCtxFromGreenCtx", out, green));
  }

  private long streamIn(long context) {
    assertThat(driver.cuCtxPushCurrent_v2(context)).isZero();
    try {
      return rawStream(Cu.STREAM_NON_BLOCKING);
    } finally {
      made(driver::cuCtxPopCurrent_v2);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aWrappedStreamDoesAllThatOursDo(boolean green) {
    long theirs = streamIn(green ? greenContext() : privateContext());
    DeviceBuffer src = patterned(keep(device.allocate(KIB)));
    HostBuffer dst = keep(device.allocatePinned(KIB));
    DeviceEvent held = keep(device.createEvent());
    DeviceEvent start = keep(device.createEvent(EventOption.TIMING));
    DeviceEvent end = keep(device.createEvent(EventOption.TIMING));
    DeviceStream ours = keep(device.createStream());
    DeviceStream stream = keep(device.wrapStream(theirs));
    assertThat(stream.nativeHandle()).isEqualTo(theirs);
    DeviceBuffer ordered = keep(stream.allocate(KIB));
    stream.record(start);
    Probes.Gate gate = keep(probes(0).hold(ours.nativeHandle()));
    ours.record(held);
    stream.waitFor(held);
    stream.copy(src, ordered);
    stream.copy(ordered, dst);
    stream.record(end);
    CompletableFuture<Void> done = stream.whenDone();
    assertThat(end.isDone()).isFalse();
    assertThat(done).isNotDone();
    gate.close();
    done.join();
    end.synchronize();
    assertThat(end.elapsedSince(start)).isPositive();
    assertHolds(dst, pattern(KIB));
    assertThat(currentContext()).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theKernelRunsOnAGreenContextsStreamButNotOnAPrivateOnes(boolean green) {
    DeviceStream stream =
        keep(device.wrapStream(streamIn(green ? greenContext() : privateContext())));
    DeviceBuffer src = patterned(keep(device.allocate(KIB)));
    DeviceBuffer dst = keep(device.allocate(KIB));
    dst.fill((byte) 0);
    loadKernel();
    assertThat(
            tryCopyBlocks(
                stream.nativeHandle(), src.address(), dst.address(), 0, 0, 24, 24, 24, 1000))
        .isEqualTo(green);
    stream.synchronize();
    assertHolds(dst, green ? pattern(KIB) : new byte[KIB]);
  }

  @Test
  void aPrivateContextsMemoryIsOutOfTheKernelsReach() {
    assumeTrue(isReal(), "The fake driver does not keep its contexts' memory apart.");
    assertThat(driver.cuCtxPushCurrent_v2(privateContext())).isZero();
    long theirs = made(out -> driver.cuMemAlloc_v2(out, KIB));
    made(driver::cuCtxPopCurrent_v2);
    DeviceBuffer ours = keep(device.allocate(KIB));
    long stream = keep(device.createStream()).nativeHandle();
    loadKernel();
    assertThat(tryCopyBlocks(stream, theirs, ours.address(), 0, 0, 1, 2, 2, 1)).isFalse();
  }

  @Test
  void nothingIsKeptForAClosedStream() {
    assumeFalse(isReal(), "Only the fake driver counts its objects.");
    long theirs = streamIn(privateContext());
    assertThat(objectsAfter(3, theirs)).isEqualTo(objectsAfter(30, theirs));
  }

  private long objectsAfter(int rounds, long theirs) {
    for (int round = 0; round < rounds; round++) {
      try (DeviceStream wrapped = device.wrapStream(theirs);
          DeviceStream created = device.createStream()) {
        wrapped.allocate(64 * MIB).close();
        created.allocate(64 * MIB).close();
      }
    }
    // Their stream, the pool's, and the one on which the API frees when it has no other.
    assertThat(fake.countLive(0, Probes.Resource.STREAM)).hasValue(3);
    return fake.countLive(0, Probes.Resource.EVENT).orElseThrow();
  }

  @Test
  void aStreamOfAnotherDeviceIsRefused() {
    long theirs = keep(secondDevice().createStream()).nativeHandle();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> device.wrapStream(theirs))
        .withMessageContaining("another device");
  }
}
