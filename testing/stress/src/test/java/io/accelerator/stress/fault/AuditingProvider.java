package io.accelerator.stress.fault;

import io.accelerator.fixtures.Invocation;
import io.accelerator.internal.device.Refusals;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Backend;
import io.accelerator.stress.InterceptingProvider;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Wraps any provider, checks each SPI call with a {@link SpiUsageTracker}, and can make any call
 * fail.
 */
final class AuditingProvider extends InterceptingProvider {
  static final Set<String> WAITS = Set.of("syncStream", "syncEvent", "queryStream", "queryEvent");

  /** Calls that, as in a driver, release their resource even when they fail, unless with BUSY. */
  private static final Set<String> RELEASES =
      Set.of(
          "memRelease",
          "memReleaseStream",
          "destroyStream",
          "destroyEvent",
          "unwrapStream",
          "hostUnregister",
          "releaseIpcHandle",
          "closeIpcHandle",
          "close");

  final SpiUsageTracker tracker = new SpiUsageTracker();

  /** Receives each call's name before the call, and returns the failure to inject, or null. */
  volatile Function<String, Throwable> faultInjector = call -> null;

  private final boolean minimal;
  private final Set<Integer> lost = new HashSet<>();
  private final Set<Map<SpiUsageTracker.StreamClock, Long>> queriedOnce = new HashSet<>();
  private Throwable loss;
  private Backend backend;
  private boolean open;

  /** With {@code minimal}, the wrapper hides every optional feature of the SPI. */
  AuditingProvider(AcceleratorProvider real, boolean minimal) {
    super(real);
    this.minimal = minimal;
  }

  @Override
  protected void opened(Backend real) {
    backend = real;
    open = true;
  }

  /** Fails unless the backend was closed, with all released and nothing misused. */
  void requireClean() {
    synchronized (tracker) {
      requireNoViolation();
      if (open || !tracker.leaks().isEmpty()) {
        throw new AssertionError("Leaked: " + (open ? "the backend, " : "") + tracker.leaks());
      }
    }
  }

  void requireNoViolation() {
    synchronized (tracker) {
      if (!tracker.violations.isEmpty()) {
        throw tracker.violations.get(0);
      }
    }
  }

  @Override
  public Object intercept(Invocation invocation) throws Throwable {
    Object result = audit(invocation);
    return minimal ? hideOptionalFeatures(invocation.name(), result) : result;
  }

  private Object audit(Invocation invocation) throws Throwable {
    String call = invocation.name();
    int device = invocation.device();
    Throwable failure = faultInjector.apply(call);
    Map<SpiUsageTracker.StreamClock, Long> proved = Map.of();
    synchronized (tracker) {
      tracker.require(open, call + " came after the backend was closed");
      if (failure instanceof AcceleratorException e
          && e.kind() == AcceleratorException.Kind.DEVICE_LOST) {
        lose(device, failure);
      }
      failure = lost.contains(device) ? loss : failure;
      if (failure != null && (!RELEASES.contains(call) || Refusals.isBusy(failure))) {
        throw failure;
      }
      if (WAITS.contains(call)) {
        proved = tracker.finishedAfter(device, call, invocation.arguments()[0]);
        // A first "not yet" takes callers down the paths that wait, however quick the device is.
        if (call.startsWith("query") && isPending(proved) && queriedOnce.add(proved)) {
          return false;
        }
      } else if (!call.equals("callCurrent")) {
        return invokeAndTrack(invocation, failure);
      }
    }
    Object result = invoke(invocation);
    if (!Boolean.FALSE.equals(result)) {
      synchronized (tracker) {
        tracker.markFinished(proved);
      }
    }
    return result;
  }

  private static boolean isPending(Map<SpiUsageTracker.StreamClock, Long> clock) {
    return clock.entrySet().stream().anyMatch(entry -> entry.getKey().finished < entry.getValue());
  }

  private Object invokeAndTrack(Invocation invocation, Throwable failure) throws Throwable {
    String call = invocation.name();
    int device = invocation.device();
    tracker.before(device, call, invocation.arguments());
    open &= !call.equals("close");
    Object result = invoke(invocation);
    tracker.after(device, call, invocation.arguments(), result);
    if (call.equals("defaultStream")) {
      ((OptionalLong) result).ifPresent(handle -> tracker.open(device, handle).permanent = true);
    }
    if (failure != null) {
      drainLostDevices();
      throw failure;
    }
    return result;
  }

  private Object invoke(Invocation invocation) throws Throwable {
    try {
      return invocation.proceed();
    } catch (OutOfMemoryError noThreadLeft) {
      throw noThreadLeft; // A trial has failed the start of one of the provider's own threads.
    } catch (Throwable e) {
      // A peer that aborts frees its staging buffer, which can then not be opened or read anew.
      String message = String.valueOf(e.getMessage());
      if (!invocation.name().equals("callCurrent")
          && !message.startsWith("The exporter of")
          && !message.contains("its exporter has released it")
          && !message.startsWith("The IPC handle names nothing")) {
        synchronized (tracker) {
          tracker.violations.add(new AssertionError("The provider refused: " + e, e));
        }
      }
      throw e;
    }
  }

  private void lose(int device, Throwable failure) {
    loss = failure;
    IntStream.range(0, backend.devices().size())
        .filter(index -> device == Invocation.NO_DEVICE || device == index)
        .forEach(lost::add);
    drainLostDevices();
  }

  /** A lost device touches no memory any more, so the real one's work must be over. */
  private void drainLostDevices() {
    tracker.streams.forEach(
        (key, queue) -> {
          if (open && lost.contains(key.device())) {
            backend.devices().get(key.device()).streams().syncStream(key.handle());
            tracker.markFinished(Map.of(queue, queue.issued()));
          }
        });
  }

  private static Object hideOptionalFeatures(String call, Object result) {
    return switch (call) {
      case "kinds" -> Set.of(MemoryKind.DEVICE);
      case "knowsForeignAddresses" -> false;
      default -> result instanceof Optional ? Optional.empty() : result;
    };
  }
}
