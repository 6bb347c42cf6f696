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
record HipDevice(
    DeviceInfo info,
    Memory memory,
    Streams streams,
    Events events,
    Optional<Timing> timing,
    Optional<Pinning> pinning,
    Optional<IpcMemory> ipcMemory,
    Optional<Interop> interop,
    StreamOrderedPool pool,
    Optional<HipProbes> hooks)
    implements DeviceBackend {

  static HipDevice of(
      DeviceProperties properties,
      PointerClassifier pointers,
      CaptureGuard captures,
      long poolCache) {
    DeviceContext context = new DeviceContext(properties);
    HipEvents events = new HipEvents(context, captures);
    StreamOrderedPool pool = new StreamOrderedPool(events, poolCache);
    HipMemory memory = HipMemory.of(context, pool);
    return new HipDevice(
        properties.info(),
        memory,
        new HipStreams(context, context.driver(), pointers, captures, pool),
        events,
        Optional.of(events),
        Optional.of(new HipPinning(context, pointers)),
        Optional.of(new HipIpcMemory(context, context.driver(), pointers)),
        Optional.of(new HipInterop(context, captures)),
        pool,
        properties.has(Hip.DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE)
            ? Optional.of(new HipProbes(context, memory))
            : Optional.empty());
  }

  @Override
  public Optional<OrderedMemory> orderedMemory() {
    return Optional.of(pool);
  }

  @Override
  public Optional<Probes> probes() {
    return hooks.map(Probes.class::cast);
  }

  void openGates() {
    hooks.ifPresent(present -> present.gates().openAll());
  }

  void close() {
    hooks.ifPresent(present -> present.gates().close());
    pool.close();
  }
}
