package io.accelerator.hip;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.DeviceBuffer;
import io.accelerator.fakegpu.FakeDriver;
import io.accelerator.fixtures.Interceptor;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.fake.FakeHip;
import io.accelerator.internal.util.Poll;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Backend;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.Interop;
import io.accelerator.spi.IpcMemory;
import io.accelerator.spi.Probes;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Answers of the runtime that only some releases, machines or races give. */
class RuntimeQuirksTest extends HipFixture {
  private Backend backendOn(HipDriver driver) {
    return keep(HipBackend.open(driver, "a fake", accelerator.settings()));
  }

  @ParameterizedTest
  @CsvSource({"60032831, false", "60140091, true"})
  void rowsOfPinnedMemoryAreDeclinedOnHip60(int version, boolean accepted) {
    fake.reportVersion(version);
    DeviceBackend gpu = backendOn(theirs).devices().get(0);
    long stream = theirStream(false);
    long pinned = keep(device.allocatePinned(KIB)).address();
    long plain = keep(device.allocate(KIB)).address();
    AddressInfo onDevice = AddressInfo.onDevice(MemoryKind.DEVICE, 0);
    assertThat(
            gpu.streams()
                .tryCopyRows(stream, plain, onDevice, 8, pinned + 16, AddressInfo.PINNED, 8, 4, 2))
        .isEqualTo(accepted);
    gpu.streams().syncStream(stream);
  }

  /** A query reads the event's stream, and HIP 7 does not check that it still exists. */
  @Test
  void aStreamOutlivesAQueryOfItsEvent() throws InterruptedException {
    AtomicReference<Thread> destroyer = new AtomicReference<>();
    List<String> calls = new CopyOnWriteArrayList<>();
    Interceptor destroyingDuringQuery =
        call -> {
          if (call.name().equals("hipEventQuery")) {
            Thread other = destroyer.get();
            other.start();
            Poll.until(() -> !other.isAlive() || other.getState() == Thread.State.WAITING);
          }
          calls.add(call.name());
          return call.proceed();
        };
    DeviceBackend gpu =
        backendOn(Interceptor.around(HipDriver.class, theirs, destroyingDuringQuery))
            .devices()
            .get(0);
    long stream = gpu.streams().createStream(Set.of());
    long event = gpu.events().createEvent(Set.of());
    gpu.events().recordEvent(event, stream);
    gpu.streams().syncStream(stream);
    destroyer.set(new Thread(() -> gpu.streams().destroyStream(stream)));

    assertThat(gpu.events().queryEvent(event)).isTrue();
    destroyer.get().join();
    gpu.events().destroyEvent(event);
    assertThat(calls).containsSubsequence("hipEventQuery", "hipStreamDestroy");
  }

  /** The runtime answers for the alias as for the host's address. */
  @Test
  void aDevicesAliasOfRegisteredMemoryIsDeviceMemory() {
    long host = keep(device.register(keep(accelerator.allocateHost(4 * KIB)))).address();
    long alias = 0x7000;
    Interceptor aliasing =
        call -> {
          Object[] arguments = call.arguments();
          if (call.name().matches(".*(PointerGetAttributes|AddressRange)")) {
            arguments[arguments.length - 1] = (long) arguments[arguments.length - 1] - alias + host;
          }
          return call.proceed();
        };
    Backend backend = backendOn(Interceptor.around(HipDriver.class, theirs, aliasing));
    assertThat(backend.checkAddr(alias + 9)).isEqualTo(AddressInfo.onDevice(MemoryKind.DEVICE, 0));
    assertThat(backend.getAddressRange(alias + 9).orElseThrow().base()).isEqualTo(alias);
  }

  /** A later allocation at the same address has the same handle, and another buffer id. */
  @Test
  void aNewTokenIsRefusedWhileAnOlderMappingIsInItsWay() {
    DeviceBuffer exported =
        keep(keep(open(new FakeHipProvider(new FakeHip(release)))).device(0).allocate(KIB));
    byte[] older = exported.ipcHandle().nativeBytes();
    byte[] newer = older.clone();
    newer[newer.length - 2]++;
    IpcMemory ipc = backendOn(theirs).devices().get(0).ipcMemory().orElseThrow();
    long base = ipc.openIpcHandle(older).base();
    assertThat(fails(Kind.BUSY, () -> ipc.openIpcHandle(newer)))
        .hasMessageContaining("older mapping");
    assertThat(backendOn(theirs).devices().get(0).ipcMemory().orElseThrow().canExport(base))
        .isFalse();
    ipc.closeIpcHandle(base);
    assertThat(accelerator.checkAddress(base)).isEqualTo(AddressInfo.HOST);
    ipc.closeIpcHandle(ipc.openIpcHandle(newer).base());
  }

  @Test
  void aStreamThatIsUnwrappedDuringItsCaptureStaysGuarded() {
    DeviceBackend gpu = backendOn(theirs).devices().get(0);
    Interop interop = gpu.interop().orElseThrow();
    long stream = interop.wrapStream(theirStream(false));
    long event = gpu.events().createEvent(Set.of());
    keep(() -> gpu.events().destroyEvent(event));
    gpu.events().recordEvent(event, stream);
    gpu.streams().syncStream(stream);
    fake.beginCapture(stream);
    interop.unwrapStream(stream);
    fails(Kind.BUSY, () -> gpu.events().queryEvent(event));
    assertThat(fake.endCapture(stream)).isEqualTo(new FakeDriver.Graph(0, 0));
    assertThat(gpu.events().queryEvent(event)).isTrue();
  }

  @Test
  void anEventThatIsRecordedWhileItsStreamIsUnwrappedStaysPending() throws InterruptedException {
    AtomicReference<Thread> afterQuery = new AtomicReference<>();
    Interceptor racing =
        call -> {
          Object status = call.proceed();
          Thread rival = call.name().equals("hipEventQuery") ? afterQuery.getAndSet(null) : null;
          if (rival != null) {
            rival.start();
            Poll.until(
                () ->
                    EnumSet.of(Thread.State.BLOCKED, Thread.State.TERMINATED)
                        .contains(rival.getState()));
          }
          return status;
        };
    DeviceBackend gpu =
        backendOn(Interceptor.around(HipDriver.class, theirs, racing)).devices().get(0);
    Interop interop = gpu.interop().orElseThrow();
    long stream = interop.wrapStream(interop.wrapStream(theirStream(false)));
    long event = gpu.events().createEvent(Set.of());
    keep(() -> gpu.events().destroyEvent(event));
    gpu.events().recordEvent(event, stream);
    gpu.streams().syncStream(stream);
    Probes.Gate gate = keep(gpu.probes().orElseThrow().hold(stream));
    Thread recorder = new Thread(() -> gpu.events().recordEvent(event, stream));
    afterQuery.set(recorder);
    interop.unwrapStream(stream);
    recorder.join();
    assertThat(gpu.events().queryEvent(event)).isFalse();
    gate.close();
    gpu.events().syncEvent(event);
  }
}
