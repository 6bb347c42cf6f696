package io.accelerator.hip;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.accelerator.Accelerator;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.fixtures.DriverFunctions;
import io.accelerator.fixtures.Interceptor;
import io.accelerator.fixtures.Invocation;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.fake.FakeHip;
import io.accelerator.hip.fake.FakeHip.ThreadState;
import io.accelerator.hip.fake.HipRelease;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.IpcHandle;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Backend;
import io.accelerator.spi.IpcMemory;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Errors that the fake runtime is told to give, and calls that AMD's does not check. */
class HipFaultsTest extends HipFixture {
  /** In AMD's source these fail only when the device is lost, and then so does everything. */
  private static final Set<String> ON_THE_THREAD =
      Set.of(
          "hipGetDevice",
          "hipSetDevice",
          "hipPeekAtLastError",
          "hipGetLastError",
          "hipThreadExchangeStreamCaptureMode");

  private static final Logger WARNINGS = Logger.getLogger("io.accelerator");

  @BeforeAll
  static void hideTheExpectedWarnings() {
    WARNINGS.setLevel(Level.OFF);
  }

  @AfterAll
  static void showWarningsAgain() {
    WARNINGS.setLevel(null);
  }

  /** Fails the {@code nth} call of a function. A blocking release still happens. */
  private static final class Fault implements Interceptor {
    final Map<String, Integer> calls = new ConcurrentHashMap<>();
    final FakeHip fake;
    final String function;
    final int nth;
    final int status;

    Fault(FakeHip fake, String function, int nth, int status) {
      this.fake = fake;
      this.function = function;
      this.nth = nth;
      this.status = status;
    }

    @Override
    public Object intercept(Invocation call) throws Throwable {
      if (calls.merge(call.name(), 1, Integer::sum) == nth && call.name().equals(function)) {
        if (function.matches(".*(Free|Destroy|Unregister|Close).*")) {
          call.proceed();
        }
        fake.inject(function, status);
      }
      return call.proceed();
    }
  }

  /** The statuses are those for a lack of memory, and for an unknown error. */
  @ParameterizedTest
  @ValueSource(ints = {2, 999})
  void everyCallFailsInTurnAndLeavesNothingBehind(int status) {
    Accelerator peer =
        keep(
            Accelerator.builder()
                .provider(new FakeHipProvider(fake))
                .set("accelerator.leaks", "ignore")
                .open());
    IpcHandle exported = Tour.export(peer.device(0));
    Fault none = new Fault(new FakeHip(release), "none", 0, 0);
    runTour(none, exported);
    Map<String, Integer> calls = new TreeMap<>(none.calls);
    calls.keySet().removeAll(ON_THE_THREAD);
    assertThat(DriverFunctions.of(HipDriver.class))
        .map(Method::getName)
        .filteredOn(name -> !calls.containsKey(name) && !ON_THE_THREAD.contains(name))
        .as("The functions that the tour does not reach")
        .containsExactly("hipStreamWaitValue32");

    List<String> failures = new ArrayList<>();
    calls.forEach(
        (function, count) -> {
          for (int nth = 1; nth <= count; nth++) {
            Fault fault = new Fault(new FakeHip(release), function, nth, status);
            Throwable wrong = catchThrowable(() -> runTour(fault, exported));
            if (wrong != null) {
              failures.add(function + " #" + nth + ": " + wrong);
            }
          }
        });
    assertThat(failures).isEmpty();
  }

  /** After the fault the tour must work, and the thread must be as it was. */
  private static void runTour(Fault fault, IpcHandle exported) {
    Bystander bystander = new Bystander(fault.fake, new ThreadState(0, 0, 0));
    HipDriver driver = Interceptor.around(HipDriver.class, fault.fake.driver(), fault);
    AcceleratorProvider provider =
        Interceptor.aroundSpi(AcceleratorProvider.class, new FakeHipProvider(driver), bystander);
    tolerating(
        fault,
        () -> {
          try (Accelerator tested =
              Accelerator.builder()
                  .provider(provider)
                  .set("accelerator.leaks", "fail")
                  .set("accelerator.staging.memory", "64k")
                  .open()) {
            if (!tolerating(fault, () -> Tour.run(tested.device(1), exported))) {
              assertThat(catchThrowable(() -> Tour.run(tested.device(1), exported))).isNull();
            }
          }
        });
    assertThat(fault.fake.leftovers()).isEmpty();
    assertThat(bystander.disturbances).isEmpty();
  }

  /** Returns false if the injected status ended the action. It rethrows anything else. */
  private static boolean tolerating(Fault fault, Runnable action) {
    try {
      action.run();
      return true;
    } catch (RuntimeException e) {
      if (Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
          .noneMatch(
              cause ->
                  cause instanceof AcceleratorException known
                      && known.nativeCode() == fault.status)) {
        throw e;
      }
      return false;
    }
  }

  @Test
  void aStatusFromANewerRuntimeKeepsItsNumber() {
    fake.inject("hipEventCreateWithFlags", 12_345);
    assertThat(fails(Kind.DRIVER, device::createEvent))
        .hasMessageContainingAll("device 0", "12345");
  }

  @Test
  void aDestroyedStreamCannotBeWrappedAndLosesNothing() {
    long gone = result(out -> theirs.hipStreamCreateWithFlags(out, 1));
    assertThat(theirs.hipStreamDestroy(gone)).isZero();
    fails(Kind.INVALID, () -> device.wrapStream(gone));
    assertThat(device.isLost()).isFalse();
  }

  /** Shows that the other tests would notice. */
  @Test
  void theFakeCrashesOnADestroyedStreamWhereTheRuntimeDoes() {
    FakeHip doomed = new FakeHip(release);
    HipDriver driver = doomed.driver();
    long gone = result(out -> driver.hipStreamCreateWithFlags(out, 1));
    assertThat(driver.hipStreamDestroy(gone)).isZero();
    if (release == HipRelease.HIP_6) {
      assertThat(driver.hipStreamQuery(gone)).isEqualTo(709);
    } else {
      assertThat(catchThrowable(() -> driver.hipStreamQuery(gone))).hasMessageContaining("crash");
      assertThat(doomed.leftovers()).singleElement().asString().contains("destroyed stream");
    }
  }

  /** The runtime never writes the last bytes of a handle, which other processes get to see. */
  @Test
  void anExportedHandleHasNoStrayBytesAndItsExporterCannotOpenIt() {
    IpcHandle handle = keep(device.allocate(KIB)).ipcHandle();
    assertThat(Arrays.copyOfRange(handle.nativeBytes(), 56, 64)).containsOnly(0);
    Backend backend = keep(new FakeHipProvider(fake).open(accelerator.settings()));
    IpcMemory ipc = backend.devices().get(0).ipcMemory().orElseThrow();
    assertThat(fails(Kind.INVALID, () -> ipc.openIpcHandle(handle.nativeBytes())).nativeCode())
        .isEqualTo(201);
  }

  /** The runtime reads a source that starts in pageable memory at once, ahead of earlier work. */
  @Test
  void anUploadSeesWhatEarlierWorkWritesIntoItsSource() {
    HostBuffer whole = keep(accelerator.allocateHost(2));
    HostBuffer tail = keep(device.register(whole.slice(1, 1)));
    DeviceBuffer buffer = keep(device.allocate(2));
    DeviceStream stream = keep(device.createStream());
    whole.fill((byte) 0);
    stream.fill(buffer, (byte) 7);
    stream.copy(buffer.slice(0, 1), tail);
    stream.copy(whole, buffer);
    stream.synchronize();
    byte[] read = new byte[2];
    buffer.copyTo(read);
    assertThat(read).containsExactly(0, 7);
  }

  /** The runtime crashes when it is asked for the device of {@code hipStreamLegacy}. */
  @Test
  void bothHandlesOfTheDefaultStreamCanBeWrappedOnEitherDevice() {
    for (long handle : new long[] {0, 1}) {
      try (DeviceStream stream = accelerator.device(1).wrapStream(handle);
          DeviceBuffer buffer = stream.allocate(1)) {
        stream.fill(buffer, (byte) 5);
        stream.synchronize();
        byte[] read = new byte[1];
        buffer.copyTo(read);
        assertThat(read).containsExactly(5);
      }
    }
  }
}
