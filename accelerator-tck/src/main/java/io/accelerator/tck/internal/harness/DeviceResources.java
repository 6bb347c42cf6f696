package io.accelerator.tck.internal.harness;

import static io.accelerator.tck.internal.harness.Expect.expect;
import static io.accelerator.tck.internal.harness.Expect.expectEqual;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.EventOption;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.StreamOption;
import io.accelerator.spi.Backend;
import io.accelerator.spi.HostMemory;
import io.accelerator.spi.Probes.ForeignMemory;
import io.accelerator.spi.Probes.Placement;
import io.accelerator.tck.internal.harness.CleanupStack.Step;
import java.util.Set;

/**
 * Creates memory, streams and events on one device, and writes and reads that memory. Everything is
 * released when the rule ends, so a rule calls {@link #release} only where releasing is what it
 * tests.
 */
public class DeviceResources extends DeviceUnderTest {
  /** The default size of a region. It is small and odd, so that rounding shows. */
  public static final int SIZE = 1001;

  /** A multiple of every common page size. */
  public static final int PAGE = 1 << 16;

  private record Handle(String type, Backend backend, int device, long value) {
    @Override
    public String toString() {
      return type + " " + value + " of device " + device;
    }
  }

  final CleanupStack cleanup;

  DeviceResources(CleanupStack cleanup, Backend backend, int index) {
    super(backend, index);
    this.cleanup = cleanup;
  }

  /**
   * Registers a release, which runs when the rule ends or when {@link #release} gets the same key.
   */
  public void releaseAtEnd(Object key, Runnable release) {
    cleanup.add(Step.RELEASE, key, release);
  }

  /** Releases now what was registered under this key, such as a region. */
  public void release(Object key) {
    cleanup.requireNoGate();
    cleanup.runFor(key);
  }

  /** Removes a registered release, because the rule will release the resource itself. */
  public void cancelRelease(Object key) {
    cleanup.forget(key);
  }

  public TestRegion allocate(MemoryKind kind) {
    return allocate(kind, SIZE);
  }

  /** Allocates from the provider, or for {@code HOST} from the C heap. */
  public TestRegion allocate(MemoryKind kind, long size) {
    cleanup.requireNoGate();
    if (kind == MemoryKind.HOST) {
      TestRegion host = new TestRegion(HostMemory.allocate(size), size, AddressInfo.HOST);
      releaseAtEnd(host, () -> HostMemory.free(host.address()));
      return host;
    }
    TestRegion region = new TestRegion(memory().memAlloc(kind, size), size, infoOf(kind));
    cleanup.addChecked(
        region,
        () -> memory().memRelease(kind, region.address(), size),
        () ->
            expectEqual(
                "released memory", AddressInfo.HOST, backend().checkAddr(region.address())));
    return region;
  }

  /** Allocates through the probes, as another library would, without the provider's knowledge. */
  public TestRegion foreign(Placement placement) {
    return foreign(placement, SIZE);
  }

  public TestRegion foreign(Placement placement, long size) {
    cleanup.requireNoGate();
    ForeignMemory memory = probes().allocateForeign(placement, size);
    TestRegion region = new TestRegion(memory.address(), memory.size(), infoOf(placement));
    releaseAtEnd(region, memory::close);
    return region;
  }

  /** Pins host memory, and returns it described as pinned. */
  public TestRegion pin(TestRegion host, boolean readOnly) {
    TestRegion region = tryPin(host, readOnly);
    expect(!region.equals(host), "hostRegister to pin " + host + ", which nobody has", "false");
    return region;
  }

  /** Like {@link #pin}, but returns the memory as it was if the provider declines. */
  public TestRegion tryPin(TestRegion host, boolean readOnly) {
    cleanup.requireNoGate();
    if (!pinning().hostRegister(host.address(), host.size(), readOnly)) {
      return host;
    }
    TestRegion region = host.as(AddressInfo.PINNED);
    releaseAtEnd(region, () -> pinning().hostUnregister(host.address(), host.size()));
    return region;
  }

  /** Allocates host memory that starts and ends on a page boundary. */
  public TestRegion allocatePages(int count) {
    TestRegion padded = allocate(MemoryKind.HOST, (count + 1L) * PAGE);
    return padded.slice(-padded.address() & (PAGE - 1), (long) count * PAGE);
  }

  /**
   * Returns an IPC token for a region, valid until {@link #freeExported} or the end of the rule.
   */
  public byte[] export(TestRegion region) {
    byte[] token = ipcMemory().getIpcHandle(region.address());
    byte[] kept = token.clone();
    releaseAtEnd(exportOf(region), () -> ipcMemory().releaseIpcHandle(region.address(), kept));
    return token;
  }

  /** Releases the token from {@link #export}, then frees the region. */
  public void freeExported(TestRegion region) {
    release(exportOf(region));
    release(region);
  }

  private static String exportOf(TestRegion region) {
    return "the export of " + region;
  }

  public long newStream(StreamOption... options) {
    long stream = streams().createStream(Set.of(options));
    drainAtEnd(stream);
    releaseAtEnd(handle("stream", stream), () -> streams().destroyStream(stream));
    return stream;
  }

  /** Makes the clean-up wait for a stream's work before it releases anything. */
  public void drainAtEnd(long stream) {
    cleanup.add(Step.DRAIN, handle("stream", stream), () -> sync(stream));
  }

  /** Waits for a stream, then destroys it. */
  public void destroyStream(long stream) {
    release(handle("stream", stream));
  }

  public long newEvent(EventOption... options) {
    return ownEvent(events().createEvent(Set.of(options)));
  }

  public long ownEvent(long event) {
    releaseAtEnd(handle("event", event), () -> events().destroyEvent(event));
    return event;
  }

  public void destroyEvent(long event) {
    cleanup.runFor(handle("event", event));
  }

  Object handle(String type, long value) {
    return new Handle(type, backend(), index(), value);
  }

  /** Copies on a temporary stream, and waits for the copy. */
  public void copyNow(TestRegion src, TestRegion dst) {
    cleanup.requireNoGate();
    long stream = newStream();
    copy(stream, src, dst);
    destroyStream(stream);
  }

  /** Fills a region with the pattern of a seed, and returns the region. */
  public TestRegion write(TestRegion region, int seed) {
    TestRegion host = region.info().isDevice() ? allocate(MemoryKind.HOST, region.size()) : region;
    HostMemory.asByteBuffer(host.address(), (int) host.size()).put(host.pattern(seed));
    if (region.info().isDevice()) {
      copyNow(host, region);
    }
    return region;
  }

  /** Allocates a region of the default size, and fills it with the pattern of a seed. */
  public TestRegion filled(MemoryKind kind, int seed) {
    return write(allocate(kind), seed);
  }

  public byte[] read(TestRegion region) {
    TestRegion host = region;
    if (region.info().isDevice()) {
      host = allocate(MemoryKind.HOST, region.size());
      // Fresh memory often still holds what an earlier write put there.
      HostMemory.fill(host.address(), host.size(), (byte) 0xEE);
      copyNow(region, host);
    }
    byte[] bytes = new byte[(int) host.size()];
    HostMemory.asByteBuffer(host.address(), bytes.length).get(bytes);
    return bytes;
  }

  public void expectPattern(String what, TestRegion region, int seed) {
    Expect.expectBytes(what + " (" + region + ")", region.pattern(seed), read(region));
  }
}
