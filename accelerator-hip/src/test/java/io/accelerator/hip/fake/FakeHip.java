package io.accelerator.hip.fake;

import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.fakegpu.FakeDriver;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fixtures.Invocation;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.spi.Probes;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A HIP runtime with two devices that behaves as AMD's source does, under {@code hipamd/src}. It
 * uses none of the provider's constants, so that it is a witness against them.
 */
public final class FakeHip extends FakeDriver {
  /** What a thread has set up, which the provider must leave as it is. */
  public record ThreadState(int device, int captureMode, int lastError) {}

  private static final int NO_DEVICE = 100;

  /** The functions that do their work with no device, and after a fault. */
  private static final Set<String> ALWAYS_RUN =
      Set.of("hipRuntimeGetVersion", "hipGetDeviceCount", "hipSetDevice");

  /** Each fake has device addresses of its own, since the provider has one table of its pools. */
  private static final AtomicLong INSTANCES = new AtomicLong();

  private final HipRelease release;
  private final FakeMemory memory = new FakeMemory(INSTANCES.incrementAndGet() << 40);
  private final FakeHipDevices devices;
  private final FakeHipCaptures captures = new FakeHipCaptures();
  private final FakeHipStreams streams;
  private final FakeHipEvents events;
  private final List<String> crashes = new ArrayList<>();

  public FakeHip(HipRelease release) {
    this.release = release;
    devices = new FakeHipDevices(release);
    streams = new FakeHipStreams(release, devices, captures, work);
    events = new FakeHipEvents(release, devices, captures, streams, work);
    addParts(
        devices,
        captures,
        streams,
        events,
        new FakeHipAllocator(release, devices, captures, work, memory),
        new FakeHipPointers(release, memory),
        new FakeHipCopies(streams, memory, work),
        new FakeHipIpc(release, devices, work, memory));
  }

  /** Returns a fake that, like the real runtime, also runs work that nobody waits for or polls. */
  public static FakeHip selfStarting(HipRelease release) {
    FakeHip fake = new FakeHip(release);
    fake.start();
    return fake;
  }

  public HipDriver driver() {
    return proxy(HipDriver.class);
  }

  /** Allocates as another library's {@code hipMallocAsync} does. {@code hipFree} releases it. */
  public long allocateFromPool(int device, long size) {
    synchronized (lock) {
      memory.charge(device, size);
      return memory.allocate(Kind.POOL, size, device, false).base;
    }
  }

  /** Each call overwrites the last error in 6. In 7 only a failure does. */
  @Override
  protected Object answer(Invocation call) throws Throwable {
    int status = (Integer) super.answer(call);
    boolean failed = status != 0 && status != FakeDriverError.NOT_READY;
    if (call.name().equals("hipGetLastError") && work.sticky == 0 && devices.count > 0) {
      devices.lastError.set(0);
    } else if (release == HipRelease.HIP_6 || failed) {
      devices.lastError.set(status);
    }
    return status;
  }

  @Override
  protected int run(String name, Object[] arguments) throws Throwable {
    try {
      if (!ALWAYS_RUN.contains(name)) {
        requireNoFault();
        FakeDriverError.unless(devices.count > 0, NO_DEVICE);
      }
      int status = super.run(name, arguments);
      requireNoFault();
      return status;
    } catch (RuntimeCrash crash) {
      crashes.add(name + ": " + crash.getMessage());
      throw crash;
    }
  }

  private void requireNoFault() {
    RuntimeCrash.unless(work.sticky == 0 || survivesFaults(), "a fault on the device");
    FakeDriverError.unless(work.sticky == 0, work.sticky);
  }

  @Override
  public boolean survivesFaults() {
    return release == HipRelease.HIP_7;
  }

  @Override
  protected int currentDevice() {
    return devices.current();
  }

  /** Returns the calling thread's state, and changes none of it. */
  public ThreadState threadState() {
    return new ThreadState(devices.current(), captures.mode(), devices.lastError.get());
  }

  /** Makes it report another version, and changes nothing else. */
  public void reportVersion(int version) {
    devices.version = version;
  }

  public void removeDevices() {
    devices.count = 0;
  }

  /** Changes an attribute of both devices, by its number in {@code hipDeviceAttribute_t}. */
  public void setAttribute(int attribute, int value) {
    devices.attributes.put(attribute, value);
  }

  /** Makes both devices ones that have no unique id, as many consumer cards are. */
  public void removeUuids() {
    devices.hasUuids = false;
  }

  @Override
  public void beginCapture(long stream) {
    synchronized (lock) {
      captures.begin(streams.unchecked(stream));
    }
  }

  @Override
  public Graph endCapture(long stream) {
    synchronized (lock) {
      return captures.end(streams.unchecked(stream));
    }
  }

  @Override
  public OptionalLong countLive(int ordinal, Probes.Resource type) {
    synchronized (lock) {
      return switch (type) {
        case STREAM -> count(streams.created.values(), stream -> stream.device == ordinal);
        case EVENT -> count(events.created.values(), event -> event.device == ordinal);
        case MEMORY -> count(memory.regions.values(), region -> region.ordinal == ordinal);
        case IPC_HANDLE ->
            count(
                memory.regions.values(),
                region -> region.ordinal == ordinal && region.kind == Kind.OPENED);
      };
    }
  }

  /** It also lists the crashes, in case a caller swallowed one. */
  @Override
  public List<String> leftovers() {
    synchronized (lock) {
      work.advanceAll();
      List<String> left = new ArrayList<>(crashes);
      memory.regions.values().forEach(region -> left.add(region.kind + " memory"));
      streams.created.keySet().forEach(handle -> left.add("stream"));
      events.created.keySet().forEach(handle -> left.add("event"));
      return left;
    }
  }
}
