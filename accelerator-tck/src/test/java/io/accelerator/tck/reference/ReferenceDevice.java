package io.accelerator.tck.reference;

import static io.accelerator.model.AcceleratorException.Kind.UNSUPPORTED;
import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.MANAGED;
import static io.accelerator.model.MemoryKind.PINNED;
import static io.accelerator.model.MemoryKind.POOL;
import static io.accelerator.model.MemoryKind.VMM;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.PciAddress;
import io.accelerator.spi.Interop;
import io.accelerator.spi.IpcEvents;
import io.accelerator.spi.IpcMemory;
import io.accelerator.spi.OrderedMemory;
import io.accelerator.spi.Pinning;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Probes.Placement;
import io.accelerator.spi.Timing;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** A device of the reference provider, with every optional facet. */
public final class ReferenceDevice extends BasicReferenceDevice
    implements Pinning, OrderedMemory, IpcMemory, IpcEvents, Timing, Interop, Probes {
  private static final int PAGE = 4096;
  private static final int CHUNK = 1 << 16;
  private static final long NATIVE_OFFSET = 0x1000;

  private record SharedEvent(AtomicReference<ReferenceStream.Step> recording) {}

  private final Set<Long> exportedEvents = ConcurrentHashMap.newKeySet();

  ReferenceDevice(ReferenceProvider.ReferenceBackend backend, int index) {
    super(backend, index);
  }

  @Override
  public Optional<Pinning> pinning() {
    return Optional.of(this);
  }

  @Override
  public Optional<OrderedMemory> orderedMemory() {
    return Optional.of(this);
  }

  @Override
  public Optional<IpcMemory> ipcMemory() {
    return Optional.of(this);
  }

  @Override
  public Optional<IpcEvents> ipcEvents() {
    return Optional.of(this);
  }

  @Override
  public Optional<Timing> timing() {
    return Optional.of(this);
  }

  @Override
  public Optional<Interop> interop() {
    return Optional.of(this);
  }

  @Override
  public Optional<Probes> probes() {
    return Optional.of(this);
  }

  /** The lazy provider also declines everything that the SPI allows it to. */
  private boolean declinesWhenAllowed() {
    return machine.scheduling == ReferenceMachine.Scheduling.LAZY;
  }

  @Override
  public boolean hostRegister(long address, long size, boolean readOnly) {
    boolean taken =
        process.blockAt(address).isPresent()
            || !process.blocks.subMap(address, address + size).isEmpty();
    if (taken || (declinesWhenAllowed() && (address | size) % PAGE != 0)) {
      return false;
    }
    process.register(address, size, AddressInfo.PINNED, null);
    return true;
  }

  @Override
  public void hostUnregister(long address, long size) {
    process.remove(address);
  }

  @Override
  public long memAllocStream(long stream, long size) {
    return memAlloc(POOL, size);
  }

  @Override
  public void memReleaseStream(long stream, long address, long size) {
    if (lost) {
      process.free(address);
    } else {
      queue(stream).add(() -> process.free(address));
    }
  }

  @Override
  public boolean canExport(long address) {
    return process
        .blockAt(address)
        .filter(block -> block.info.kind() == DEVICE && block.origin == null)
        .isPresent();
  }

  @Override
  public byte[] getIpcHandle(long base) {
    if (!canExport(base)) {
      throw new AcceleratorException(UNSUPPORTED, "Only plain device memory can be exported.");
    }
    return machine.export(process.blocks.get(base));
  }

  @Override
  public void releaseIpcHandle(long base, byte[] handle) {
    machine.revoke(handle);
  }

  @Override
  public Allocation openIpcHandle(byte[] handle) {
    return map(machine.open(handle, ReferenceProcess.Block.class));
  }

  public Allocation map(ReferenceProcess.Block origin) {
    ReferenceProcess.Block mapping = process.allocate(index, describe(DEVICE), origin.range.size());
    mapping.bytes = origin.bytes;
    mapping.origin = origin;
    return mapping.range;
  }

  @Override
  public void closeIpcHandle(long base) {
    process.remove(base);
  }

  @Override
  public boolean enableSyncMemops(long address) {
    return canExport(address);
  }

  @Override
  public byte[] getIpcEventHandle(long event) {
    exportedEvents.add(event);
    return machine.export(new SharedEvent(recording(event)));
  }

  @Override
  public void destroyEvent(long event) {
    if (exportedEvents.remove(event)) {
      machine.revokeAll(new SharedEvent(recording(event)));
    }
    super.destroyEvent(event);
  }

  @Override
  public long openIpcEventHandle(byte[] handle) {
    return backend.events.add(machine.open(handle, SharedEvent.class).recording());
  }

  @Override
  public long elapsedNanos(long start, long end) {
    ReferenceStream.Step first = recording(start).get();
    ReferenceStream.Step second = recording(end).get();
    require(first.done && second.done, "that timed events are done");
    if (declinesWhenAllowed() && !(first.queue().timed && second.queue().timed)) {
      throw new AcceleratorException(UNSUPPORTED, "Make the stream with TIMING.");
    }
    return second.endedAt - first.endedAt;
  }

  @Override
  public long nativeStream(long stream) {
    return stream + NATIVE_OFFSET;
  }

  @Override
  public long nativeEvent(long event) {
    return event + NATIVE_OFFSET;
  }

  @Override
  public long wrapStream(long nativeStream) {
    ReferenceStream queue = backend.streams.get(nativeStream - NATIVE_OFFSET);
    if (queue.device != index) {
      throw new IllegalArgumentException("The stream is another device's.");
    }
    return backend.streams.add(queue);
  }

  @Override
  public void unwrapStream(long stream) {
    backend.streams.remove(stream);
  }

  @Override
  public OptionalLong defaultStream() {
    return OptionalLong.of(defaultStream);
  }

  @Override
  public <T> T callCurrent(Supplier<T> action) {
    OptionalInt before = process.current.get();
    makeCurrent();
    try {
      return action.get();
    } finally {
      process.current.set(before);
    }
  }

  public void makeCurrent() {
    process.current.set(OptionalInt.of(index));
  }

  @Override
  public Gate hold(long stream) {
    AtomicBoolean open = new AtomicBoolean();
    queue(stream).holdUntil(open::get);
    return () -> {
      open.set(true);
      machine.runReadyWork();
    };
  }

  @Override
  public Set<Placement> foreignPlacements() {
    return EnumSet.allOf(Placement.class);
  }

  @Override
  public ForeignMemory allocateForeign(Placement placement, long size) {
    AddressInfo info =
        switch (placement) {
          case DEVICE -> describe(DEVICE);
          case MANAGED -> describe(MANAGED);
          case PINNED -> describe(PINNED);
          case POOL, HOST_POOL_DEVICE_ACCESS -> describe(POOL);
          case VMM, VMM_CHUNKS, HOST_VMM_DEVICE_ACCESS -> describe(VMM);
          case HOST_POOL -> AddressInfo.onHost(POOL);
          case HOST_VMM -> AddressInfo.onHost(VMM);
        };
    int count = placement == Placement.VMM_CHUNKS ? 3 : 1;
    long each = count == 1 ? size : (size / count / CHUNK + 1) * CHUNK;
    long base = process.allocate(index, info, count * each).base();
    List<Long> chunks = IntStream.range(0, count).mapToObj(i -> base + i * each).toList();
    for (long chunk : chunks) {
      process.register(chunk, each, info, info.kind() == PINNED ? null : new SparseBytes(each))
              .placement =
          placement;
    }
    return new Foreign(base, count * each, () -> chunks.forEach(process::free));
  }

  private record Foreign(long address, long size, Runnable release) implements ForeignMemory {
    @Override
    public void close() {
      release.run();
    }
  }

  @Override
  public Optional<PciAddress> parsePciAddress(String raw) {
    return Optional.of(PciAddress.parse(raw));
  }

  @Override
  public Optional<String> rawPciAddress() {
    return Optional.of(ReferenceProvider.PCI_ADDRESS);
  }

  @Override
  public boolean lose() {
    lost = true;
    return true;
  }

  @Override
  public OptionalLong countLive(Resource type) {
    return OptionalLong.of(
        switch (type) {
          case STREAM -> backend.streams.size();
          case EVENT -> backend.events.size();
          case MEMORY -> process.blocks.size();
          case IPC_HANDLE ->
              process.blocks.values().stream().filter(block -> block.origin != null).count();
        });
  }
}
