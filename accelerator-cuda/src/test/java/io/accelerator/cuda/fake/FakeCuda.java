package io.accelerator.cuda.fake;

import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeDriver;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fixtures.Invocation;
import io.accelerator.spi.Probes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** A driver with two devices that behaves as release 580 did on an H100. */
public final class FakeCuda extends FakeDriver {
  /** A context on device 0 that some other library created. */
  public static final long FOREIGN_CONTEXT = FakeDevices.FOREIGN_CONTEXT;

  /** A green context on device 0. */
  public static final long GREEN_CONTEXT = FakeDevices.GREEN_CONTEXT;

  /** What a thread has set up before a fault can still be undone. */
  private static final Set<String> SURVIVE_FAULTS =
      Set.of("cuCtxPopCurrent_v2", "cuThreadExchangeStreamCaptureMode");

  private final FakeDevices devices = new FakeDevices();
  private final FakeAddressSpace space = new FakeAddressSpace(devices);
  private final FakeStreams streams = new FakeStreams(devices, work);
  private final FakePools pools = new FakePools(space, streams);
  private final FakeCaptures captures = new FakeCaptures(streams);
  private final FakeVmm vmm = new FakeVmm(space);
  private final FakeKernels kernels = new FakeKernels(devices, space, streams, work);
  private final Set<String> missing = new HashSet<>();
  private final Set<String> demandingContext = new HashSet<>();

  public FakeCuda() {
    addParts(
        devices,
        streams,
        pools,
        vmm,
        captures,
        kernels,
        new FakeAllocator(devices, space, work),
        new FakeCopies(space, streams, work),
        new FakeIpc(devices, space, streams));
  }

  /** Returns a fake that, like the real driver, also runs work that nobody waits for or polls. */
  public static FakeCuda selfStarting() {
    FakeCuda fake = new FakeCuda();
    fake.start();
    return fake;
  }

  public CudaDriver driver() {
    return proxy(CudaDriver.class);
  }

  @Override
  protected Object answer(Invocation call) throws Throwable {
    return switch (call.name()) {
      case "pools" -> group("pools", CudaDriver.Pools.class);
      case "vmm" -> group("vmm", CudaDriver.Vmm.class);
      case "ipc" -> group("ipc", CudaDriver.Ipc.class);
      case "eventIpc" -> group("eventIpc", CudaDriver.EventIpc.class);
      case "has" -> !missing.contains((String) call.arguments()[0]);
      case "timer" -> group("timer", CudaDriver.Timer.class);
      case "waits" -> group("waits", CudaDriver.Waits.class);
      case "kernels" -> group("kernels", CudaDriver.Kernels.class);
      default -> missing.contains(call.name()) ? FakeDriverError.NOT_SUPPORTED : super.answer(call);
    };
  }

  private <T> Optional<T> group(String name, Class<T> type) {
    return missing.contains(name) ? Optional.empty() : Optional.of(proxy(type));
  }

  @Override
  protected int currentDevice() {
    return devices.currentOrNone();
  }

  @Override
  protected int run(String name, Object[] arguments) throws Throwable {
    FakeDriverError.unless(work.sticky == 0 || SURVIVE_FAULTS.contains(name), work.sticky);
    FakeDriverError.unless(
        devices.initialised || name.equals("cuInit") || name.equals("cuDriverGetVersion"), 3);
    FakeDriverError.unless(
        !demandingContext.contains(name) || currentDevice() >= 0, FakeDriverError.INVALID_CONTEXT);
    return captures.intercept(name, arguments) ? 0 : super.run(name, arguments);
  }

  @Override
  public void beginCapture(long stream) {
    synchronized (lock) {
      captures.begin(stream);
    }
  }

  @Override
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

  /** It is empty for IPC handles, which CUDA never releases. */
  @Override
  public OptionalLong countLive(int ordinal, Probes.Resource type) {
    synchronized (lock) {
      return switch (type) {
        case STREAM -> count(streams.streams.values(), queue -> queue.device == ordinal);
        case EVENT ->
            count(
                streams.events.values(), event -> FakeDevices.ordinalOf(event.context) == ordinal);
        case MEMORY -> count(space.regions.values(), region -> region.ordinal == ordinal);
        case IPC_HANDLE -> OptionalLong.empty();
      };
    }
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

  public long usedBytes(int ordinal) {
    return space.usedBytes(ordinal);
  }

  @Override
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
