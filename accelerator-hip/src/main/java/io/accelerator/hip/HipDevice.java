package io.accelerator.hip;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.device.CaptureGuard;
import io.accelerator.hip.device.DeviceContext;
import io.accelerator.hip.device.DeviceProperties;
import io.accelerator.hip.device.HipEvents;
import io.accelerator.hip.device.HipInterop;
import io.accelerator.hip.device.HipIpcMemory;
import io.accelerator.hip.device.HipMemory;
import io.accelerator.hip.device.HipPinning;
import io.accelerator.hip.device.HipStreams;
import io.accelerator.hip.device.PointerClassifier;
import io.accelerator.hip.device.StreamOrderedPool;
import io.accelerator.hip.probe.HipProbes;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.DeviceInfo;
import io.accelerator.spi.Events;
import io.accelerator.spi.Interop;
import io.accelerator.spi.IpcMemory;
import io.accelerator.spi.Memory;
import io.accelerator.spi.OrderedMemory;
import io.accelerator.spi.Pinning;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Streams;
import io.accelerator.spi.Timing;
import java.util.Optional;

/** One GPU's facets. */
final class HipDevice implements DeviceBackend {
  private final DeviceInfo info;
  private final Optional<StreamOrderedPool> pool;
  private final HipMemory memory;
  private final HipStreams streams;
  private final HipEvents events;
  private final HipPinning pinning;
  private final HipIpcMemory ipcMemory;
  private final HipInterop interop;
  private final Optional<HipProbes> probes;

  HipDevice(
      DeviceProperties properties,
      PointerClassifier pointers,
      CaptureGuard captures,
      long poolCache) {
    DeviceContext context = new DeviceContext(properties);
    info = properties.info();
    pool =
        properties.has(Hip.DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)
            ? Optional.of(new StreamOrderedPool(context, pointers, captures, poolCache))
            : Optional.empty();
    memory = new HipMemory(context, pool);
    streams = new HipStreams(context, pointers, captures, pool);
    events = new HipEvents(context, captures);
    pinning = new HipPinning(context, pointers);
    ipcMemory = new HipIpcMemory(context, pointers);
    interop = new HipInterop(context, captures);
    probes =
        properties.has(Hip.DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE)
            ? Optional.of(new HipProbes(context, memory))
            : Optional.empty();
  }

  @Override
  public DeviceInfo info() {
    return info;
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
    return Optional.of(pinning);
  }

  @Override
  public Optional<OrderedMemory> orderedMemory() {
    return pool.map(OrderedMemory.class::cast);
  }

  @Override
  public Optional<IpcMemory> ipcMemory() {
    return Optional.of(ipcMemory);
  }

  @Override
  public Optional<Timing> timing() {
    return Optional.of(events);
  }

  @Override
  public Optional<Interop> interop() {
    return Optional.of(interop);
  }

  @Override
  public Optional<Probes> probes() {
    return probes.map(Probes.class::cast);
  }

  void openGates() {
    probes.ifPresent(present -> present.gates().openAll());
  }

  void close() {
    probes.ifPresent(present -> present.gates().close());
    pool.ifPresent(StreamOrderedPool::close);
  }
}
