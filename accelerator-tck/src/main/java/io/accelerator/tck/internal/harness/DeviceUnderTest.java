package io.accelerator.tck.internal.harness;

import static io.accelerator.tck.internal.harness.Expect.expectEqual;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.EventOption;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Backend;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.Events;
import io.accelerator.spi.Interop;
import io.accelerator.spi.IpcEvents;
import io.accelerator.spi.IpcMemory;
import io.accelerator.spi.Memory;
import io.accelerator.spi.OrderedMemory;
import io.accelerator.spi.Pinning;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Probes.Placement;
import io.accelerator.spi.Streams;
import io.accelerator.spi.Timing;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Shorthand for one device's SPI interfaces and calls. A rule may ask for an optional one only if
 * it declares the matching {@code Need}.
 */
public class DeviceUnderTest {
  private final Backend backend;
  private final int index;

  DeviceUnderTest(Backend backend, int index) {
    this.backend = backend;
    this.index = index;
  }

  public Backend backend() {
    return backend;
  }

  public int index() {
    return index;
  }

  public int deviceCount() {
    return backend.devices().size();
  }

  /** Returns the indexes of the other devices that can be used, starting after this one's. */
  public IntStream otherUsableDevices() {
    return IntStream.range(1, deviceCount())
        .map(step -> (index + step) % deviceCount())
        .filter(other -> backend.devices().get(other).whyUnusable().isEmpty());
  }

  public DeviceBackend device() {
    return backend.devices().get(index);
  }

  public Memory memory() {
    return device().memory();
  }

  public Streams streams() {
    return device().streams();
  }

  public Events events() {
    return device().events();
  }

  public Pinning pinning() {
    return claimed(device().pinning());
  }

  public OrderedMemory orderedMemory() {
    return claimed(device().orderedMemory());
  }

  public IpcMemory ipcMemory() {
    return claimed(device().ipcMemory());
  }

  public IpcEvents ipcEvents() {
    return claimed(device().ipcEvents());
  }

  public Timing timing() {
    return claimed(device().timing());
  }

  public Interop interop() {
    return claimed(device().interop());
  }

  public Probes probes() {
    return claimed(device().probes());
  }

  /** Returns the kinds of memory that the device offers, in a fixed order. */
  public List<MemoryKind> kinds() {
    return memory().kinds().stream().sorted().toList();
  }

  /**
   * Returns {@code PINNED} if the device offers it, since pinned copies do not block the caller,
   * and otherwise {@code HOST}.
   */
  public MemoryKind fastestHostKind() {
    return kinds().contains(MemoryKind.PINNED) ? MemoryKind.PINNED : MemoryKind.HOST;
  }

  /** Returns how this device's memory of a kind should be classified. */
  public AddressInfo infoOf(MemoryKind kind) {
    return kind == MemoryKind.HOST || kind == MemoryKind.PINNED
        ? AddressInfo.onHost(kind)
        : AddressInfo.onDevice(kind, index());
  }

  /** Returns how this device's foreign memory should be classified. */
  public AddressInfo infoOf(Placement placement) {
    return switch (placement) {
      case DEVICE -> infoOf(MemoryKind.DEVICE);
      case MANAGED -> infoOf(MemoryKind.MANAGED);
      case PINNED -> AddressInfo.PINNED;
      case POOL, HOST_POOL_DEVICE_ACCESS -> infoOf(MemoryKind.POOL);
      case VMM, VMM_CHUNKS, HOST_VMM_DEVICE_ACCESS -> infoOf(MemoryKind.VMM);
      case HOST_POOL -> AddressInfo.onHost(MemoryKind.POOL);
      case HOST_VMM -> AddressInfo.onHost(MemoryKind.VMM);
    };
  }

  /** Returns each set of options that this device's events may have. */
  public List<List<EventOption>> eventOptions() {
    List<List<EventOption>> all = new ArrayList<>(List.of(List.of()));
    device().timing().ifPresent(facet -> all.add(List.of(EventOption.TIMING)));
    device().ipcEvents().ifPresent(facet -> all.add(List.of(EventOption.INTERPROCESS)));
    return all;
  }

  public boolean hasGates() {
    return device().probes().isPresent();
  }

  /** Records an event and flushes the stream, as the API does. */
  public void record(long event, long stream) {
    events().recordEvent(event, stream);
    streams().flush(stream);
  }

  public boolean isDone(long event) {
    return events().queryEvent(event);
  }

  public boolean isIdle(long stream) {
    return streams().queryStream(stream);
  }

  public void sync(long stream) {
    streams().syncStream(stream);
  }

  /** Queues a copy of all of one region to the start of another. */
  public void copy(long stream, TestRegion src, TestRegion dst) {
    TestRegion to = dst.slice(0, src.size());
    streams().memCopyAsync(stream, src.address(), src.info(), to.address(), to.info(), src.size());
  }

  /** Expects the first, a middle and the last byte to be classified as the region says. */
  public void expectClassified(TestRegion region) {
    expectEqual(
        "the first byte of " + region, region.info(), backend().checkAddr(region.address()));
    expectEqual(
        "the middle byte of " + region, region.info(), backend().checkAddr(region.middle()));
    expectEqual("the last byte of " + region, region.info(), backend().checkAddr(region.last()));
  }

  private static <T> T claimed(Optional<T> facet) {
    return facet.orElseThrow(() -> new Violation("a facet to stay present", "it has gone"));
  }
}
