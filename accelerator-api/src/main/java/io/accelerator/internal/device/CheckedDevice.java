package io.accelerator.internal.device;

import io.accelerator.internal.host.BlockingCalls;
import io.accelerator.internal.host.WorkerPools;
import io.accelerator.internal.metrics.DeviceCounters;
import io.accelerator.internal.metrics.FlightEvents;
import io.accelerator.internal.metrics.Gauge;
import io.accelerator.internal.util.Log;
import io.accelerator.internal.util.Threads;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Capability;
import io.accelerator.model.EventOption;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.StreamOption;
import io.accelerator.spi.Backend;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.DeviceInfo;
import io.accelerator.spi.Events;
import io.accelerator.spi.Streams;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One device of the provider, with checks around its SPI calls. It refuses calls once the device is
 * lost, and moves long calls from a virtual thread to a platform thread, so that they do not block
 * a carrier.
 */
public final class CheckedDevice {
  /** The index of the device that stands in where there is none. */
  public static final int STAND_IN = -1;

  private final int index;
  private final DeviceInfo info;
  private final Facets facets;
  private final DeviceHealth health;
  private final DeviceCounters counters = new DeviceCounters();
  private final Refusals refusals;
  private final StreamCalls calls;
  private final Streams streams;
  private final Events events;
  private final WorkerPools workers;
  private final BlockingCalls creations;
  private final BlockingCalls memoryCalls;
  private final BlockingCalls releases;
  private final BitSet sameContext = new BitSet();
  private final boolean sharesContextWithAll;
  private volatile @Nullable OptionalLong driverDefaultStream;

  public CheckedDevice(Backend backend, int index, DeviceBackend device, WorkerPools workers) {
    this.index = index;
    this.workers = workers;
    creations = workers.newDriverCalls("create");
    memoryCalls = workers.newDriverCalls("memory");
    releases = workers.newDriverCalls("release");
    refusals = new Refusals(describe(index));
    info = device.info();
    Optional<String> whyUnusable = device.whyUnusable();
    health = new DeviceHealth(index, whyUnusable, workers);
    // An unusable device is lost from the start, so no call reaches the facets put in its place.
    DeviceBackend reachable = whyUnusable.isEmpty() ? device : new StandInDevice();
    facets = new Facets(describe(index), backend, reachable, health);
    streams = reachable.streams();
    events = reachable.events();
    calls = new StreamCalls(index, streams, events, facets, health, workers.newDriverCalls("copy"));
    List<DeviceBackend> all = backend.devices();
    boolean withAll = true;
    for (int other = 0; other < all.size(); other++) {
      if (whyUnusable.isEmpty() && all.get(other).whyUnusable().isEmpty()) {
        sameContext.set(other, other == index || backend.sharesContext(index, other));
        withAll &= sameContext.get(other);
      }
    }
    sharesContextWithAll = withAll;
  }

  public int index() {
    return index;
  }

  public DeviceInfo info() {
    return info;
  }

  public Facets facets() {
    return facets;
  }

  public DeviceHealth health() {
    return health;
  }

  public DeviceCounters counters() {
    return counters;
  }

  /**
   * Returns the stream and event calls, which are too frequent to allocate a lambda for {@link
   * #call}.
   */
  public StreamCalls calls() {
    return calls;
  }

  public WorkerPools workers() {
    return workers;
  }

  public boolean sharesContextWith(CheckedDevice other) {
    return other == this || sameContext.get(other.index);
  }

  public boolean sharesContextWithAll() {
    return sharesContextWithAll;
  }

  /** Describes memory of a kind that this device allocated. */
  public AddressInfo describe(MemoryKind kind) {
    if (index == STAND_IN) {
      return AddressInfo.HOST;
    }
    return kind == MemoryKind.PINNED ? AddressInfo.PINNED : AddressInfo.onDevice(kind, index);
  }

  /** Makes an SPI call that does not block. */
  public <T> T call(Supplier<T> call) {
    health.requireAlive();
    try {
      return call.get();
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }

  /**
   * Makes an SPI call that may block. That includes any call that may have to create the context.
   */
  public <T> T callBlocking(Supplier<T> call) {
    return callOn(memoryCalls, call);
  }

  private <T> T callOn(BlockingCalls threads, Supplier<T> call) {
    return Threads.isVirtual() ? call(() -> threads.call(call)) : call(call);
  }

  /** Like {@link #releaseOnce}, but repeats the call while the driver answers {@code BUSY}. */
  public void release(Runnable release) {
    outlastRefusals(() -> releaseOnce(release));
  }

  /** Repeats a step of closing while it throws {@code BUSY}, as {@link Refusals} describes. */
  public void outlastRefusals(Runnable step) {
    refusals.outlast(Refusals::isBusy, step);
  }

  /**
   * Makes an SPI call that releases something. It runs on a lost device too, where its failure is
   * ignored. A provider that runs out of heap may have done the release, so that is only logged:
   * callers would take it for a reason to try again.
   */
  public void releaseOnce(Runnable release) {
    try {
      runIgnoringLoss(release);
    } catch (OutOfMemoryError heapIsFull) {
      Log.warnIfPossible("The provider ran out of heap in a release, and may leak.", heapIsFull);
    }
  }

  private void runIgnoringLoss(Runnable call) {
    try {
      call.run();
    } catch (AcceleratorException e) {
      AcceleratorException failure = health.observe(e);
      if (!health.isLost()) {
        throw failure;
      }
    }
  }

  /** Like {@link #release}, for a call that may wait for the whole device. */
  public void releaseBlocking(Runnable release) {
    releases.runWithoutFail(() -> release(release));
  }

  /** Allocates memory that counts as the program's. */
  public long allocate(MemoryKind kind, long size) {
    return allocate(kind, size, counters.bytesInUse(kind));
  }

  /** Allocates memory that counts as the library's own. Free it with {@link #freeInternal}. */
  public long allocateInternal(MemoryKind kind, long size) {
    return allocate(kind, size, counters.internalBytes);
  }

  private long allocate(MemoryKind kind, long size, Gauge account) {
    try {
      long address = callBlocking(() -> facets.memory().memAlloc(kind, size));
      account.add(size);
      return address;
    } catch (AcceleratorException e) {
      throw FlightEvents.allocationFailed(index, kind, size, e);
    }
  }

  public void free(MemoryKind kind, long address, long size) {
    free(kind, address, size, counters.bytesInUse(kind));
  }

  public void freeInternal(MemoryKind kind, long address, long size) {
    free(kind, address, size, counters.internalBytes);
  }

  private void free(MemoryKind kind, long address, long size, Gauge account) {
    try {
      releaseBlocking(() -> facets.memory().memRelease(kind, address, size));
    } catch (RuntimeException e) {
      if (!Refusals.isBusy(e)) {
        account.add(-size); // Only a refused free is tried again.
      }
      throw e;
    }
    account.add(-size);
  }

  /** Creates a native stream, leaving out the options that this provider must not be given. */
  public long createStream(Set<StreamOption> wanted) {
    Set<StreamOption> options = EnumSet.noneOf(StreamOption.class);
    if (wanted.contains(StreamOption.ORDER_AFTER_DEFAULT) && driverDefaultStream().isPresent()) {
      options.add(StreamOption.ORDER_AFTER_DEFAULT);
    }
    if (wanted.contains(StreamOption.TIMING) && facets.has(Capability.TIMING)) {
      options.add(StreamOption.TIMING);
    }
    return callOn(creations, () -> streams.createStream(options));
  }

  public void destroyStream(long stream) {
    release(() -> streams.destroyStream(stream));
  }

  /**
   * Waits for a stream on a platform thread, and tries again whatever the failure. The device's
   * loss ends the wait without an error.
   *
   * @throws AcceleratorException {@code BUSY} if it keeps failing, so that the work may still run
   */
  public void syncStreamForRelease(long stream) {
    Runnable sync =
        () -> {
          if (!health.isLost()) {
            runIgnoringLoss(() -> streams.syncStream(stream));
          }
        };
    releases.runWithoutFail(() -> refusals.outlast(failure -> true, sync));
  }

  /** Returns the handle of the driver's default stream, if it has one. The first call may block. */
  public OptionalLong driverDefaultStream() {
    OptionalLong known = driverDefaultStream;
    if (known == null) {
      known =
          facets.has(Capability.INTEROP)
              ? callOn(creations, facets.interop()::defaultStream)
              : OptionalLong.empty();
      driverDefaultStream = known;
    }
    return known;
  }

  public long createEvent(Set<EventOption> options) {
    return callOn(creations, () -> events.createEvent(options));
  }

  public void destroyEvent(long event) {
    release(() -> events.destroyEvent(event));
  }

  private static String describe(int index) {
    return index == STAND_IN ? "the host's stand-in device" : "device " + index;
  }

  @Override
  public String toString() {
    return describe(index);
  }
}
