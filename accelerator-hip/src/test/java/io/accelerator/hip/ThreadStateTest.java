package io.accelerator.hip;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Accelerator;
import io.accelerator.DeviceBuffer;
import io.accelerator.fixtures.Interceptor;
import io.accelerator.hip.fake.FakeHip;
import io.accelerator.hip.fake.FakeHip.ThreadState;
import io.accelerator.hip.fake.HipRelease;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.IpcHandle;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Backend;
import io.accelerator.spi.Events;
import io.accelerator.spi.Interop;
import io.accelerator.spi.IpcMemory;
import io.accelerator.spi.Memory;
import io.accelerator.spi.OrderedMemory;
import io.accelerator.spi.Pinning;
import io.accelerator.spi.Streams;
import io.accelerator.spi.Timing;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every SPI call leaves a thread's current device, capture mode and last error as they were. */
class ThreadStateTest extends HipFixture {
  @ParameterizedTest
  @CsvSource({
    "0, 0, 0, 0",
    "0, 1, 1, 0",
    "1, 0, 2, 0",
    "1, 1, 0, 0",
    "0, 1, 0, 101",
    "1, 0, 1, 101"
  })
  void everySpiCallLeavesThemAlone(int ours, int theirDevice, int captureMode, int lastError) {
    Accelerator peer =
        keep(
            Accelerator.builder()
                .provider(new FakeHipProvider(new FakeHip(release)))
                .set("accelerator.leaks", "ignore")
                .open());
    IpcHandle exported = Tour.export(peer.device(0));
    Bystander bystander = new Bystander(fake, new ThreadState(theirDevice, captureMode, lastError));
    onNewThread(
        () -> {
          try (Accelerator watched =
              open(
                  Interceptor.aroundSpi(
                      AcceleratorProvider.class, new FakeHipProvider(fake), bystander))) {
            Tour.run(watched.device(ours), exported);
            try (DeviceBuffer one = watched.device(ours).allocate(1)) {
              fails(Kind.OUT_OF_MEMORY, () -> one.device().allocate(1L << 30));
            }
            fails(
                Kind.INVALID, () -> watched.device(ours).openIpc(IpcHandle.of(new byte[64], 0, 1)));
          }
        });
    assertThat(bystander.callsSeen).containsAll(spiMethods());
    if (release == HipRelease.HIP_6 && lastError != 0) {
      // Only the thread itself can ask for its device, and in 6 that overwrites the error.
      ThreadState cleared = new ThreadState(theirDevice, captureMode, 0);
      bystander.disturbances.removeAll(
          List.of("getDevice left " + cleared, "callCurrent left " + cleared));
    }
    assertThat(bystander.disturbances).isEmpty();
  }

  private static List<String> spiMethods() {
    return Stream.of(
            Backend.class,
            Memory.class,
            OrderedMemory.class,
            Pinning.class,
            Streams.class,
            Events.class,
            Timing.class,
            IpcMemory.class,
            Interop.class)
        .flatMap(facet -> Stream.of(facet.getDeclaredMethods()))
        .filter(method -> !method.isSynthetic())
        .map(Method::getName)
        .toList();
  }

  @Test
  void callCurrentRestoresTheDeviceWhenItsActionThrowsOrChangesIt() {
    Supplier<Object> throwing =
        () -> {
          throw new IllegalStateException("on device " + fake.threadState().device());
        };
    assertThatThrownBy(() -> accelerator.device(1).callCurrent(throwing)).hasMessage("on device 1");
    assertThat(fake.threadState().device()).isZero();
    assertThat(device.callCurrent(() -> theirs.hipSetDevice(1))).isZero();
    assertThat(fake.threadState().device()).isZero();
  }

  /** Shows that the fake keeps the error as each release does. */
  @Test
  void aSuccessOverwritesTheLastErrorOnlyIn6() {
    assertThat(theirs.hipSetDevice(99)).isEqualTo(Bystander.UNREAD);
    assertThat(theirs.hipPeekAtLastError()).isEqualTo(Bystander.UNREAD);
    assertThat(theirs.hipSetDevice(0)).isZero();
    assertThat(theirs.hipGetLastError())
        .isEqualTo(release == HipRelease.HIP_6 ? 0 : Bystander.UNREAD);
    assertThat(theirs.hipGetLastError()).isZero();
  }
}
