package io.accelerator.cuda;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.cuda.device.BlockKernel;
import io.accelerator.cuda.device.CudaEvents;
import io.accelerator.cuda.device.CudaInterop;
import io.accelerator.cuda.device.CudaIpcEvents;
import io.accelerator.cuda.device.CudaIpcMemory;
import io.accelerator.cuda.device.CudaMemory;
import io.accelerator.cuda.device.CudaPinning;
import io.accelerator.cuda.device.CudaStreams;
import io.accelerator.cuda.device.CudaTiming;
import io.accelerator.cuda.device.DeviceContext;
import io.accelerator.cuda.device.DeviceProperties;
import io.accelerator.cuda.device.GuardedStreams;
import io.accelerator.cuda.device.Machine;
import io.accelerator.cuda.device.MemoryLocation;
import io.accelerator.cuda.device.PeerAccess;
import io.accelerator.cuda.device.PointerClassifier;
import io.accelerator.cuda.device.StreamOrderedPool;
import io.accelerator.cuda.device.VirtualMemory;
import io.accelerator.cuda.probe.CudaProbes;
import io.accelerator.cuda.probe.StreamWaitGates;
import io.accelerator.jna.CounterGates;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.DeviceInfo;
import io.accelerator.spi.Events;
import io.accelerator.spi.Interop;
import io.accelerator.spi.IpcEvents;
import io.accelerator.spi.IpcMemory;
import io.accelerator.spi.Memory;
import io.accelerator.spi.OrderedMemory;
import io.accelerator.spi.Pinning;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Streams;
import io.accelerator.spi.Timing;
import java.time.Duration;
import java.util.Optional;

/** One GPU's facets. An optional one needs both the driver's symbols and the device's support. */
final class CudaDevice implements DeviceBackend {
  private static final Duration MAX_HOLD = Duration.ofSeconds(60);

  private final DeviceContext context;
  private final GuardedStreams guarded;
  private final Memory memory;
  private final Streams streams;
  private final Events events;
  private final Interop interop;
  private final Optional<Pinning> pinning;
  private final Optional<StreamOrderedPool> pool;
  private final Optional<BlockKernel> kernel;
  private final Optional<IpcMemory> ipcMemory;
  private final Optional<IpcEvents> ipcEvents;
  private final Optional<Timing> timing;
  private final Optional<CounterGates> gates;
  private final Optional<Probes> probes;

  CudaDevice(
      DeviceContext context,
      PointerClassifier pointers,
      PeerAccess peers,
      long poolCache,
      Machine machine) {
    this.context = context;
    guarded = new GuardedStreams(context);
    DeviceProperties properties = context.properties();
    CudaDriver driver = properties.driver();
    Optional<CudaDriver.Pools> pools =
        driver.pools().filter(calls -> properties.has(Cu.DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED));
    Optional<VirtualMemory> vmm =
        driver
            .vmm()
            .filter(
                calls -> properties.has(Cu.DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED))
            .map(calls -> new VirtualMemory(context, calls));
    pool =
        pools.map(
            calls ->
                new StreamOrderedPool(guarded, calls, MemoryLocation.of(properties), poolCache));
    memory = new CudaMemory(context, pool, vmm);
    kernel = driver.kernels().map(calls -> new BlockKernel(guarded, calls, pointers, peers));
    streams = new CudaStreams(guarded, pointers, peers, pool, kernel, machine);
    events = new CudaEvents(guarded);
    interop = new CudaInterop(guarded, pool);
    pinning =
        driver.has("cuMemHostRegister_v2")
                && driver.has("cuMemHostUnregister")
                && !properties.lacks(Cu.DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED)
            ? Optional.of(new CudaPinning(context, pointers))
            : Optional.empty();
    // Despite its name, this attribute also says whether memory can be shared. The exception is
    // an integrated GPU, such as a Jetson's, which shares only events.
    boolean shares = !properties.lacks(Cu.DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED);
    ipcMemory =
        driver
            .ipc()
            .filter(calls -> shares && !properties.has(Cu.DEVICE_ATTRIBUTE_INTEGRATED))
            .map(calls -> new CudaIpcMemory(context, calls, pointers));
    ipcEvents =
        driver.eventIpc().filter(calls -> shares).map(calls -> new CudaIpcEvents(context, calls));
    timing = driver.timer().map(calls -> new CudaTiming(context, calls));
    gates = driver.waits().map(calls -> StreamWaitGates.create(context, calls, MAX_HOLD));
    probes = gates.map(held -> new CudaProbes(context, held, pools, vmm));
  }

  @Override
  public DeviceInfo info() {
    return context.properties().info();
  }

  @Override
  public Memory memory() {
    return memory;
  }

  @Override
  public Streams streams() {
    return streams;
  }

  @Override
  public Events events() {
    return events;
  }

  @Override
  public Optional<Pinning> pinning() {
    return pinning;
  }

  @Override
  public Optional<OrderedMemory> orderedMemory() {
    return pool.map(OrderedMemory.class::cast);
  }

  @Override
  public Optional<IpcMemory> ipcMemory() {
    return ipcMemory;
  }

  @Override
  public Optional<IpcEvents> ipcEvents() {
    return ipcEvents;
  }

  @Override
  public Optional<Timing> timing() {
    return timing;
  }

  @Override
  public Optional<Interop> interop() {
    return Optional.of(interop);
  }

  @Override
  public Optional<Probes> probes() {
    return probes;
  }

  void openGates() {
    gates.ifPresent(CounterGates::openAll);
  }

  void close() {
    try {
      gates.ifPresent(CounterGates::close);
      pool.ifPresent(StreamOrderedPool::close);
      kernel.ifPresent(BlockKernel::close);
      guarded.close();
    } finally {
      context.close();
    }
  }
}
