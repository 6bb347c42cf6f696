package io.accelerator.stress.fault;

import io.accelerator.Accelerator;
import io.accelerator.DeviceStatistics;
import io.accelerator.fakegpu.FakeDriver;
import io.accelerator.internal.util.DaemonThreads;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.MemoryKind;
import io.accelerator.stress.Tasks;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** One run of a scenario on a new accelerator, with one fault at one call. */
final class FaultTrial {
  /** The {@code nth} call of an SPI method, counted from 1. */
  record Site(String call, int nth) {}

  static final int VICTIMS = 60;

  private static final int VICTIMS_PER_WAY = VICTIMS / Closers.WAYS;
  private static final int NATIVE_CODE = 42;
  private static final int REFUSED_WAITS = 5;

  private final ProviderSetup setup;
  private final Scenario scenario;
  private final Site site;
  private final InjectedFault fault;
  private final int victim;
  private final Map<String, Integer> calls = new ConcurrentHashMap<>();
  private final List<CompletableFuture<Void>> races = new CopyOnWriteArrayList<>();
  private final List<Throwable> injected = new CopyOnWriteArrayList<>();
  private final AtomicInteger refusalsLeft = new AtomicInteger();
  private volatile boolean exhausted;
  private ScenarioContext context;

  /** The victim picks the object that {@link InjectedFault#CLOSE_ONE} closes, and how. */
  FaultTrial(ProviderSetup setup, Scenario scenario, Site site, InjectedFault fault, int victim) {
    this.setup = setup;
    this.scenario = scenario;
    this.site = site;
    this.fault = fault;
    this.victim = victim;
  }

  /** Runs a scenario with no fault, and returns how often it made each call. */
  static Map<String, Integer> callsOf(ProviderSetup setup, Scenario scenario) {
    FaultTrial trial =
        new FaultTrial(setup, scenario, new Site("none", 1), InjectedFault.DRIVER_ERROR, 0);
    trial.run();
    return trial.calls;
  }

  /** Returns false if the call was not made this time, as can happen with polls. */
  boolean run() {
    Tasks.finish(Tasks.start(Tasks.PLATFORM, this::runHere));
    return context.disturbed;
  }

  private void runHere() throws Exception {
    FakeDriver driver = setup.newDriver();
    AuditingProvider provider = setup.audited(driver);
    Accelerator.Builder builder = setup.builder(provider).set("accelerator.staging.memory", "64k");
    scenario.options().accept(builder);
    if (fault == InjectedFault.CLOSE_ACCELERATOR) {
      builder.set("accelerator.leaks", "ignore");
    }
    Accelerator accelerator = builder.open();
    context = new ScenarioContext(setup, accelerator, provider.tracker);
    provider.faultInjector = this::injectFaults;
    Runnable removeHook = DaemonThreads.beforeEachThread(this::beforeThreadStart);
    try {
      runAndClose();
      if (context.disturbed
          && fault != InjectedFault.DEVICE_LOSS
          && fault != InjectedFault.CLOSE_ACCELERATOR) {
        exhausted = false;
        refusalsLeft.set(0);
        scenario.script().run(context); // The failure must leave no lasting damage.
        closeResources();
      }
    } finally {
      removeHook.run();
      provider.requireNoViolation();
    }
    if (context.closesInTime) {
      closeInTime(accelerator);
    } else {
      accelerator.close();
    }
    Tasks.finish(races, Tasks.PATIENCE);
    context.closePeer();
    provider.requireClean();
    requireNothingCounted(context.device.statistics());
    requireNothingCounted(context.other.statistics());
    if (driver != null && !driver.leftovers().isEmpty()) {
      throw new AssertionError("Leaked in the driver: " + driver.leftovers());
    }
  }

  /** An error of the JVM may come out of it, and then another try must succeed. */
  private void closeInTime(Accelerator accelerator) {
    try {
      Closers.closeInTime(accelerator, Tasks.PATIENCE);
    } catch (OutOfMemoryError e) {
      requireExpected(e);
      Closers.closeInTime(accelerator, Tasks.PATIENCE);
    }
  }

  private static void requireNothingCounted(DeviceStatistics left) {
    if (Stream.of(MemoryKind.values()).anyMatch(kind -> left.bytesInUse(kind) != 0)
        || (left.buffers() | left.streams() | left.events() | left.internalBytes()) != 0) {
      throw new AssertionError("A closed accelerator still counts " + left);
    }
  }

  private void runAndClose() {
    try {
      scenario.script().run(context);
    } catch (Exception | OutOfMemoryError e) {
      requireExpected(e);
    }
    closeResources();
    Tasks.finish(races, Tasks.PATIENCE);
  }

  private void closeResources() {
    List<AutoCloseable> objects = new ArrayList<>(context.resources);
    for (int i = objects.size() - 1; i >= 0; i--) {
      try {
        objects.get(i).close();
      } catch (Exception | OutOfMemoryError e) {
        // Only the failure of its own release may come out of a close, and never a loss.
        if (!injected.contains(e)
            || fault == InjectedFault.DEVICE_LOSS
            || fault == InjectedFault.EXHAUSTION) {
          throw new AssertionError("close() threw " + e, e);
        }
      }
    }
    context.resources.clear();
  }

  private void requireExpected(Throwable thrown) {
    Throwable failure = thrown instanceof CompletionException ? thrown.getCause() : thrown;
    boolean expected;
    if (fault == InjectedFault.JVM_OUT_OF_MEMORY) {
      expected =
          Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
              .anyMatch(injected::contains);
    } else if (fault.kind == null) {
      expected =
          failure instanceof IOException
              || (failure instanceof IllegalStateException
                  && String.valueOf(failure.getMessage()).contains("closed"))
              || (fault == InjectedFault.CLOSE_ACCELERATOR && Closers.isAbandonment(failure));
    } else {
      expected =
          failure instanceof AcceleratorException e
              && e.kind() == fault.kind
              && (e.nativeCode() == NATIVE_CODE || injected.contains(e.getCause()));
    }
    if (!context.disturbed || !expected) {
      throw new AssertionError("Wrong exception: " + failure, failure);
    }
  }

  private void beforeThreadStart(String name) {
    // The tests' own threads come from the same factory.
    if (name.startsWith("accelerator")
        && injectFaults(InjectedFault.THREAD_START) instanceof OutOfMemoryError noThread) {
      throw noThread;
    }
  }

  private Throwable injectFaults(String call) {
    if (!context.faultsSuspended
        && AuditingProvider.WAITS.contains(call)
        && refusalsLeft.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
      return newFailure();
    }
    if (exhausted && InjectedFault.CREATING_CALLS.contains(call)) {
      return newFailure();
    }
    if (context.faultsSuspended
        || calls.merge(call, 1, Integer::sum) != site.nth
        || !call.equals(site.call)) {
      return null;
    }
    context.disturbed = true;
    List<AutoCloseable> objects = List.copyOf(context.resources);
    switch (fault) {
      case EXHAUSTION -> exhausted = true;
      case PASSING_REFUSAL -> refusalsLeft.set(REFUSED_WAITS);
      case CLOSE_ALL -> objects.forEach(this::race);
      case CLOSE_ONE -> {
        if (!objects.isEmpty()) {
          race(objects.get(victim % objects.size()));
        }
      }
      case CLOSE_ACCELERATOR -> race(context.accelerator);
      default -> {}
    }
    return newFailure();
  }

  /** Like a driver, it never throws the same exception twice. It returns null for a race. */
  private Throwable newFailure() {
    if (fault.kind == null && fault != InjectedFault.JVM_OUT_OF_MEMORY) {
      return null;
    }
    Throwable failure =
        fault.kind == null
            ? new OutOfMemoryError("Injected.")
            : new AcceleratorException(fault.kind, "Injected.", NATIVE_CODE);
    injected.add(failure);
    return failure;
  }

  /** Closes an object on another thread, and returns when that thread has ended or blocked. */
  private void race(AutoCloseable object) {
    Thread[] closer = new Thread[1];
    races.add(
        Tasks.start(
            work -> closer[0] = Tasks.PLATFORM.newThread(work),
            () -> Closers.close(object, victim / VICTIMS_PER_WAY)));
    while (closer[0].getState() == Thread.State.RUNNABLE) {
      LockSupport.parkNanos(20_000);
    }
  }

  @Override
  public String toString() {
    return "%s at %s #%s (victim %s)".formatted(fault, site.call, site.nth, victim);
  }
}
