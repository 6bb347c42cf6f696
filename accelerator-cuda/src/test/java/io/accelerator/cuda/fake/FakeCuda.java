package io.accelerator.cuda.fake;

import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.fixtures.Interceptor;
import io.accelerator.fixtures.Invocation;
import io.accelerator.internal.util.DaemonThreads;
import io.accelerator.spi.Probes;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/**
 * A driver with two devices that behaves as release 580 did on an H100, and is as late as a driver
 * may be: queued work runs only when something waits for it or polls it. Each instance stands for a
 * process. The parts implement the driver's functions by name, and fail by throwing a {@link
 * FakeDriverError}.
 */
public final class FakeCuda {
  /** A call as the driver saw it. {@code device} is that of the current context, or -1. */
  public record Call(String name, int device) {}

  /** A context on device 0 that some other library created. */
  public static final long FOREIGN_CONTEXT = FakeDevices.FOREIGN_CONTEXT;

  /** A green context on device 0. */
  public static final long GREEN_CONTEXT = FakeDevices.GREEN_CONTEXT;

  /** How a capture ended: the status of {@code cuStreamEndCapture}, and the calls that it took. */
  public record Graph(int status, int nodes) {}

  /** What a thread has set up before a fault can still be undone. */
  private static final Set<String> SURVIVE_FAULTS =
      Set.of("cuCtxPopCurrent_v2", "cuThreadExchangeStreamCaptureMode");

  private record Handler(Object part, Method method) {}

  private final Object lock = new Object();
  private final FakeDevices devices = new FakeDevices();
  private final FakeScheduler work = new FakeScheduler(lock);
  private final FakeAddressSpace space = new FakeAddressSpace(devices);
  private final FakeStreams streams = new FakeStreams(devices, work);
  private final FakePools pools = new FakePools(space, streams);
  private final FakeCaptures captures = new FakeCaptures(streams);
  private final FakeVmm vmm = new FakeVmm(space);
  private final FakeKernels kernels = new FakeKernels(devices, space, streams, work);
  private final Map<String, Handler> handlers = new HashMap<>();
  private final Map<String, Deque<Integer>> injected = new HashMap<>();
  private final Set<String> missing = new HashSet<>();
  private final Set<String> demandingContext = new HashSet<>();
  private final List<Call> calls = new ArrayList<>();
  private boolean logging = true;

  public FakeCuda() {
    for (Object part :
        List.of(
            devices,
            streams,
            pools,
            vmm,
            captures,
            kernels,
            new FakeAllocator(devices, space, work),
            new FakeCopies(space, streams, work),
            new FakeIpc(devices, space, streams))) {
      for (Method method : part.getClass().getDeclaredMethods()) {
        handlers.put(method.getName(), new Handler(part, method));
      }
    }
  }

  /** Returns a fake that, like the real driver, also runs work that nobody waits for or polls. */
  public static FakeCuda selfStarting() {
    FakeCuda fake = new FakeCuda();
    fake.logging = false;
    new DaemonThreads("fake-gpu")
        .newThread(
            () -> {
              while (true) {
                LockSupport.parkNanos(20_000_000);
                fake.runQueuedWork();
              }
            })
        .start();
    return fake;
  }

  public CudaDriver driver() {
    return proxy(CudaDriver.class);
  }

  /**
   * The fake implements no interface of the driver, so it is the target of Object's methods only.
   */
  @SuppressWarnings("unchecked")
  private <T> T proxy(Class<T> type) {
    return type.cast(Interceptor.around((Class<Object>) type, this, this::answer));
  }

  private Object answer(Invocation call) throws Throwable {
    return switch (call.name()) {
      case "pools" -> group("pools", CudaDriver.Pools.class);
      case "vmm" -> group("vmm", CudaDriver.Vmm.class);
      case "ipc" -> group("ipc", CudaDriver.Ipc.class);
      case "eventIpc" -> group("eventIpc", CudaDriver.EventIpc.class);
      case "has" -> !missing.contains((String) call.arguments()[0]);
      case "timer" -> group("timer", CudaDriver.Timer.class);
      case "waits" -> group("waits", CudaDriver.Waits.class);
      case "kernels" -> group("kernels", CudaDriver.Kernels.class);
      default -> call(call.name(), call.arguments());
    };
  }

  private <T> Optional<T> group(String name, Class<T> type) {
    return missing.contains(name) ? Optional.empty() : Optional.of(proxy(type));
  }

  private int call(String name, Object[] arguments) throws Throwable {
    if (missing.contains(name)) {
      return FakeDriverError.NOT_SUPPORTED;
    }
    synchronized (lock) {
      if (logging) {
        calls.add(new Call(name, devices.currentOrNone()));
      }
      Deque<Integer> planned = injected.get(name);
      if (planned != null && !planned.isEmpty() && planned.peek() != 0) {
        return planned.remove();
      } else if (planned != null) {
        planned.poll();
      }
      if (work.sticky != 0 && !SURVIVE_FAULTS.contains(name)) {
        return work.sticky;
      }
      if (!devices.initialised && !name.equals("cuInit") && !name.equals("cuDriverGetVersion")) {
        return 3;
      }
      if (demandingContext.contains(name) && devices.currentOrNone() < 0) {
        return FakeDriverError.INVALID_CONTEXT;
      }
      try {
        Handler handler = handlers.get(name);
        if (!captures.intercept(name, arguments)) {
          handler.method().invoke(handler.part(), arguments);
        }
        return 0;
      } catch (FakeDriverError refusal) {
        return refusal.status;
      } catch (InvocationTargetException e) {
        if (e.getCause() instanceof FakeDriverError refusal) {
          return refusal.status;
        }
        throw e.getCause();
      }
    }
  }

  /** Makes the next calls of a function return these statuses. 0 lets one through. */
  public void inject(String function, int... statuses) {
    if (!handlers.containsKey(function)) {
      throw new IllegalArgumentException("There is no function " + function);
    }
    synchronized (lock) {
      Arrays.stream(statuses)
          .forEach(injected.computeIfAbsent(function, f -> new ArrayDeque<>())::add);
    }
  }

  /** Makes every call fail from now on, those that are waiting too. */
  public void lose(int status) {
    synchronized (lock) {
      work.sticky = status;
    }
  }

  /** Starts to capture a graph in global mode, as PyTorch does. */
  public void beginCapture(long stream) {
    synchronized (lock) {
      captures.begin(stream);
    }
  }

  public Graph endCapture(long stream) {
    synchronized (lock) {
      return captures.end(stream);
    }
  }

  /** Resets a primary context, as {@code cudaDeviceReset} does, and starts it again. */
  public void resetContext(int ordinal) {
    synchronized (lock) {
      work.awaitDevice(ordinal);
      long context = FakeDevices.contextOf(ordinal);
      streams.streams.values().removeIf(queue -> queue.context == context);
      streams.events.values().removeIf(event -> event.context == context);
      kernels.modules.values().removeIf(module -> module.context() == context);
      for (FakeAllocation region : List.copyOf(space.regions.values())) {
        if (region.ordinal == ordinal && region.kind == FakeAllocation.Kind.REGISTERED) {
          space.regions.remove(region.base);
        } else if (region.ordinal == ordinal && region.hasContext()) {
          space.charge(ordinal, region.kind == FakeAllocation.Kind.DEVICE ? -region.size : 0);
          space.free(region);
        }
      }
      gpu(ordinal).resets++;
    }
  }

  /** Counts a device's objects. It is empty for IPC handles, which CUDA never releases. */
  public OptionalLong countLive(int ordinal, Probes.Resource type) {
    synchronized (lock) {
      return switch (type) {
        case STREAM -> count(streams.streams.values(), queue -> queue.device() == ordinal);
        case EVENT ->
            count(
                streams.events.values(), event -> FakeDevices.ordinalOf(event.context) == ordinal);
        case MEMORY -> count(space.regions.values(), region -> region.ordinal == ordinal);
        case IPC_HANDLE -> OptionalLong.empty();
      };
    }
  }

  private static <T> OptionalLong count(Collection<T> objects, Predicate<T> wanted) {
    return OptionalLong.of(objects.stream().filter(wanted).count());
  }

  /** Takes away an extra function by its symbol, or a group by the name of its accessor. */
  public void remove(String name) {
    missing.add(name);
  }

  /** Makes a function refuse a thread that has no context, as cuda.h allows. */
  public void demandContext(String function) {
    demandingContext.add(function);
  }

  public FakeGpu gpu(int ordinal) {
    return devices.gpus.get(ordinal);
  }

  private void runQueuedWork() {
    synchronized (lock) {
      work.advanceAll();
    }
  }

  /** Returns the calls since the last time that it was asked. */
  public List<Call> takeCalls() {
    synchronized (lock) {
      List<Call> taken = List.copyOf(calls);
      calls.clear();
      return taken;
    }
  }

  public List<String> takeCallNames() {
    return takeCalls().stream().map(Call::name).toList();
  }

  /** Lists all that was made and not released. */
  public List<String> leftovers() {
    synchronized (lock) {
      work.advanceAll();
      List<String> left = new ArrayList<>();
      space.regions.values().forEach(region -> left.add(region.kind + " memory"));
      space.reservations.keySet().forEach(base -> left.add("reservation"));
      vmm.handles.keySet().forEach(handle -> left.add("VMM handle"));
      pools.pools.keySet().forEach(handle -> left.add("pool"));
      kernels.links.keySet().forEach(handle -> left.add("link"));
      kernels.modules.keySet().forEach(handle -> left.add("module"));
      streams.streams.keySet().forEach(handle -> left.add("stream"));
      streams.events.keySet().forEach(handle -> left.add("event"));
      devices.gpus.stream().filter(gpu -> gpu.retains != 0).forEach(gpu -> left.add("context"));
      return left;
    }
  }
}
