package io.accelerator.sim.internal.hazard;

import io.accelerator.internal.util.MemoryObserver;
import io.accelerator.sim.internal.SimConfig;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.hazard.Access.Kind;
import io.accelerator.sim.internal.hazard.Timeline.Point;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Hears of all work and all waits on the devices that look for hazards. There is one for the whole
 * process, as simulators share an address space. A method that adds work is called just before the
 * work is queued, and throws {@link IllegalStateException} to refuse it.
 */
public final class HazardDetector implements MemoryObserver.Listener {
  /** How long a call waits to learn what a kernel writes, when that decides whether it fails. */
  private static final Duration KERNEL_PATIENCE = Duration.ofSeconds(1);

  private static final HazardDetector INSTANCE = new HazardDetector();

  /** An IPC mapping of memory that has another address in this process. */
  private record Alias(SimDeviceState device, long size, long original) {}

  private final Map<SimDeviceState, LongFunction<@Nullable Timeline>> devices = new HashMap<>();
  private final NavigableMap<Long, Alias> aliases = new TreeMap<>();
  private final MemoryChecks checks = new MemoryChecks();
  private final EventOrders events = new EventOrders();

  /** The threads that are inside {@link #queryUnobserved}. */
  private final Set<Thread> unobserved = ConcurrentHashMap.newKeySet();

  private HazardDetector() {}

  /** Returns the detector, or null if a device ignores hazards. */
  public static @Nullable HazardDetector of(SimDeviceState device) {
    return device.config().hazards() == SimConfig.OnHazard.IGNORE ? null : INSTANCE;
  }

  /** Adds a device, with a function that finds one of its streams by its handle. */
  public synchronized void addDevice(
      SimDeviceState device, LongFunction<@Nullable Timeline> streams) {
    devices.put(device, streams);
    MemoryObserver.set(this);
  }

  public synchronized void removeDevice(SimDeviceState device) {
    devices.remove(device);
    aliases.values().removeIf(alias -> alias.device() == device);
    checks.prune();
    events.prune();
    if (devices.isEmpty()) {
      checks.forgetAllAbandoned();
      MemoryObserver.set(null);
    }
  }

  public synchronized void addAlias(SimDeviceState device, long address, long size, long original) {
    aliases.put(address, new Alias(device, size, original));
  }

  /** Checks the end of an IPC mapping, and returns what to throw once it is gone. */
  public synchronized @Nullable RuntimeException unmap(long address, long size) {
    RuntimeException hazard = closing(address, size);
    aliases.remove(address);
    return hazard;
  }

  public void copy(Timeline stream, Ranges read, Ranges written) {
    awaitKernelsOn(read, stream);
    synchronized (this) {
      checks.addCopy(newAccess(Kind.COPY, stream), resolve(read), resolve(written));
    }
  }

  public synchronized void fill(Timeline stream, Ranges written) {
    checks.add(newAccess(Kind.FILL, stream), new Ranges(), resolve(written));
  }

  public synchronized void allocate(Timeline stream, Ranges memory) {
    checks.add(newAccess(Kind.ALLOCATION, stream), new Ranges(), memory);
  }

  /**
   * Checks a free on a stream, or by the host if that is null.
   *
   * @return what to throw once the memory is freed
   */
  public synchronized @Nullable IllegalStateException free(
      @Nullable Timeline stream, Ranges memory) {
    return checks.free(stream == null ? null : stream.advance(), memory);
  }

  /** Forgets the accesses of memory whose addresses are about to become free. */
  public synchronized void forget(Ranges memory) {
    checks.forget(memory);
  }

  /** Adds a kernel. Once it is queued, the caller must call {@link #finishLaunch}. */
  public PendingKernel launch(Timeline stream, Ranges arguments) {
    awaitKernelsOn(arguments, stream);
    synchronized (this) {
      PendingKernel kernel = new PendingKernel(stream.advance(), resolve(arguments));
      checks.addKernel(kernel, arguments);
      return kernel;
    }
  }

  /** Throws if the kernel turns out to write what earlier, unordered work reads. */
  public void finishLaunch(PendingKernel kernel) {
    boolean undecided;
    synchronized (this) {
      undecided = kernel.hasPossibleHazards();
    }
    awaitKernels(undecided ? List.of(kernel) : List.of(), kernel.point.timeline);
    synchronized (this) {
      kernel.launching = false;
      if (kernel.found != null) {
        throw kernel.found.toException();
      }
    }
  }

  /** Takes what a kernel has changed, before it is written back, or nothing if it never ran. */
  public synchronized void kernelEnded(PendingKernel kernel, Ranges written) {
    if (!kernel.hasEnded()) {
      checks.kernelRan(kernel, resolve(written));
    }
  }

  /** Adds a hold, which orders nothing, and returns the action that ends it. */
  public synchronized Runnable hold(Timeline stream) {
    Point hold = stream.advance();
    checks.pending.addHold(hold);
    return () -> {
      synchronized (this) {
        checks.pending.removeHold(hold);
      }
    };
  }

  /** Returns the point behind a stream's work so far. Take it before a wait or a query begins. */
  public synchronized Point end(Timeline stream) {
    return stream.end();
  }

  /** Takes note that the host has seen a point reached. It throws a kernel's late hazard. */
  public synchronized void awaited(@Nullable Point point) {
    if (point != null && !unobserved.contains(Thread.currentThread())) {
      point.markAwaited();
      checks.raiseUnreported(point);
    }
  }

  public synchronized void waitFor(Timeline stream, @Nullable Point point) {
    stream.advance();
    if (point != null) {
      stream.waitFor(point);
    }
  }

  public synchronized Point record(EventOrder event, Timeline stream) {
    return events.record(event, stream);
  }

  public synchronized void recordingDone(EventOrder event, Point recording) {
    events.recordingDone(event, recording);
  }

  /** Returns the point of an event's latest recording, or null if it has none. */
  public synchronized @Nullable Point latest(EventOrder event, boolean recordedElsewhere) {
    return events.latest(event, recordedElsewhere);
  }

  public synchronized void exportEvent(EventOrder event, byte[] token) {
    events.export(event, token);
  }

  public synchronized EventOrder openEvent(byte[] token) {
    return events.open(token);
  }

  public synchronized void withdrawEvent(EventOrder event) {
    events.withdraw(event);
  }

  @Override
  public synchronized void cpuAccess(long address, long size, boolean write) {
    checks.checkCpu(Ranges.of(address, size), write);
  }

  @Override
  public synchronized void keptAlive(long stream, long address, long size) {
    for (LongFunction<@Nullable Timeline> streams : devices.values()) {
      Timeline timeline = streams.apply(stream);
      if (timeline != null) {
        checks.keptAlive(timeline.end(), Ranges.of(address, size));
        return;
      }
    }
  }

  @Override
  public synchronized @Nullable RuntimeException closing(long address, long size) {
    Ranges buffer = Ranges.of(address, size);
    return checks.close(buffer, resolve(buffer));
  }

  @Override
  public boolean queryUnobserved(BooleanSupplier query) {
    unobserved.add(Thread.currentThread());
    try {
      return query.getAsBoolean();
    } finally {
      unobserved.remove(Thread.currentThread());
    }
  }

  @Override
  public void recycled(long address, long size) {
    forget(Ranges.of(address, size));
  }

  @Override
  public synchronized void sendAbandoned(long address, long size) {
    checks.stopCheckingCopiesFrom(resolve(Ranges.of(address, size)));
  }

  /** Returns how many ranges are remembered. */
  synchronized int size() {
    return checks.size();
  }

  /** Check it under the same lock, or later work of its own stream would seem to race with it. */
  private static Access newAccess(Kind kind, Timeline stream) {
    return new Access(kind, stream.advance());
  }

  private void awaitKernelsOn(Ranges read, Timeline reader) {
    List<PendingKernel> mayWrite;
    synchronized (this) {
      mayWrite = checks.pending.unordered(reader.advance(), resolve(read));
    }
    awaitKernels(mayWrite, reader);
  }

  /** Gives kernels time to run, so that the call which completes a hazard is the one to throw. */
  private void awaitKernels(List<PendingKernel> kernels, Timeline caller) {
    if (!caller.failsOnHazard()) {
      return;
    }
    long start = System.nanoTime();
    for (PendingKernel kernel : kernels) {
      if (isWorthWaitingFor(kernel)
          && !kernel.awaitEnd(KERNEL_PATIENCE.minusNanos(System.nanoTime() - start))) {
        synchronized (this) {
          checks.pending.markSlow(kernel);
        }
      }
    }
  }

  private synchronized boolean isWorthWaitingFor(PendingKernel kernel) {
    return checks.pending.isWorthWaitingFor(kernel);
  }

  private Ranges resolve(Ranges ranges) {
    return aliases.isEmpty() ? ranges : ranges.translate(this::originalOf);
  }

  private long originalOf(long address) {
    Map.Entry<Long, Alias> alias = aliases.floorEntry(address);
    return alias != null && address < alias.getKey() + alias.getValue().size()
        ? address - alias.getKey() + alias.getValue().original()
        : address;
  }
}
