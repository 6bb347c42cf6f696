package io.accelerator.testing;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.Capability;
import io.accelerator.model.EventOption;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.PciAddress;
import io.accelerator.model.StreamOption;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.DeviceInfo;
import io.accelerator.spi.Events;
import io.accelerator.spi.HostMemory;
import io.accelerator.spi.Interop;
import io.accelerator.spi.IpcEvents;
import io.accelerator.spi.IpcMemory;
import io.accelerator.spi.Memory;
import io.accelerator.spi.OrderedMemory;
import io.accelerator.spi.Pinning;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Streams;
import io.accelerator.spi.Timing;
import io.accelerator.testing.FakeBackendMemory.Block;
import io.accelerator.testing.FakeBackendMemory.Origin;
import io.accelerator.testing.FakeStream.Range;
import io.accelerator.testing.FakeStream.StreamPosition;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;

/** One device of a {@link FakeBackend}. Its native handles are its SPI handles. */
public final class FakeDevice
    implements DeviceBackend,
        Memory,
        Streams,
        Events,
        Pinning,
        OrderedMemory,
        IpcMemory,
        IpcEvents,
        Timing,
        Interop {
  public static final int LOST_CODE = 719;
  public static final long FREE_BYTES = 123_456;
  private static final int TOKEN_BYTES = 64;

  static final class Event {
    FakeDevice device;
    StreamPosition recording;
    long time;
  }

  public DeviceInfo info;
  final int index;
  private final FakeBackend backend;
  private final FakeBackendMemory space;
  private final long driversDefault;
  private final ThreadLocal<Boolean> current = ThreadLocal.withInitial(() -> false);
  private long clock;
  private volatile boolean lost;

  FakeDevice(FakeBackend backend, int index) {
    this.backend = backend;
    this.space = backend.memory;
    this.index = index;
    info =
        DeviceInfo.of("Fake " + index, 1L << 40)
            .withUuid("GPU-abcdef-" + index)
            .withPciAddress(PciAddress.of(0, 0x3b + index, 0, 0))
            .withNumaNode(index + 2)
            .withMemoryBandwidth(900);
    driversDefault = addStream(true, null);
  }

  /** Returns the token of another process's allocation of some size, which is full of sevens. */
  public static byte[] peersToken(long size) {
    return ByteBuffer.allocate(TOKEN_BYTES).putLong(0).putLong(size).array();
  }

  /** Makes a stream as another library would. */
  public long foreignStream() {
    return addStream(true, null);
  }

  /** Returns the handle of the driver's default stream. */
  public long sharedStream() {
    return driversDefault;
  }

  public FakeStreamGate hold(long stream) {
    synchronized (backend) {
      FakeStreamGate gate = new FakeStreamGate(backend);
      stream(stream).hold(gate);
      return gate;
    }
  }

  /** Queues another library's kernel, which fills a range. */
  public void launch(long stream, long address, long size, int value) {
    synchronized (backend) {
      stream(stream)
          .queue(
              List.of(new Range(address, size)),
              () -> HostMemory.fill(space.hostAddress(address), size, (byte) value));
    }
  }

  /** Records an event as another library or process would. */
  public void recordForeign(long event, long stream) {
    synchronized (backend) {
      recordEvent(event, stream);
      flush(stream);
    }
  }

  public void lose() {
    synchronized (backend) {
      lost = true;
      backend.notifyAll();
    }
  }

  public boolean isCurrent() {
    return current.get();
  }

  boolean isLost() {
    return lost;
  }

  void requireAlive() {
    if (lost) {
      throw new AcceleratorException(Kind.DEVICE_LOST, "The launch failed.", LOST_CODE);
    }
  }

  @Override
  public DeviceInfo info() {
    return info;
  }

  @Override
  public Memory memory() {
    return backend.observe(Memory.class, this);
  }

  @Override
  public Streams streams() {
    return backend.observe(Streams.class, this);
  }

  @Override
  public Events events() {
    return backend.observe(Events.class, this);
  }

  @Override
  public Optional<Pinning> pinning() {
    return offer(Capability.PINNING, Pinning.class);
  }

  @Override
  public Optional<OrderedMemory> orderedMemory() {
    return offer(Capability.ORDERED_MEMORY, OrderedMemory.class);
  }

  @Override
  public Optional<IpcMemory> ipcMemory() {
    return offer(Capability.IPC_MEMORY, IpcMemory.class);
  }

  @Override
  public Optional<IpcEvents> ipcEvents() {
    return offer(Capability.IPC_EVENTS, IpcEvents.class);
  }

  @Override
  public Optional<Timing> timing() {
    return offer(Capability.TIMING, Timing.class);
  }

  @Override
  public Optional<Interop> interop() {
    return offer(Capability.INTEROP, Interop.class);
  }

  @Override
  public Optional<Probes> probes() {
    Probes probes = stream -> hold(stream)::open;
    return Optional.of(probes).filter(unused -> has(Capability.PROBES));
  }

  private <T> Optional<T> offer(Capability capability, Class<T> facet) {
    return has(capability) ? Optional.of(backend.observe(facet, this)) : Optional.empty();
  }

  private boolean has(Capability capability) {
    return backend.capabilities.contains(capability);
  }

  @Override
  public Set<MemoryKind> kinds() {
    Set<MemoryKind> kinds = EnumSet.complementOf(EnumSet.of(MemoryKind.HOST));
    kinds.removeIf(kind -> !has(Capability.toAllocate(kind)));
    return kinds;
  }

  @Override
  public long memAlloc(MemoryKind kind, long size) {
    backend.check(kinds().contains(kind), "asked for " + kind + " memory");
    if (size > backend.largestAllocation) {
      throw new AcceleratorException(Kind.OUT_OF_MEMORY, "Out of memory.", 2);
    }
    return space.allocate(index, kind, size, Origin.ALLOCATED).range.address();
  }

  @Override
  public void memRelease(MemoryKind kind, long address, long size) {
    Block block = space.require(index, address, Origin.ALLOCATED);
    backend.check(block.info.kind() == kind && block.range.size() == size, "released wrongly");
    space.release(block);
  }

  @Override
  public long freeMemory() {
    return FREE_BYTES;
  }

  @Override
  public long memAllocStream(long stream, long size) {
    Block block = space.allocate(index, MemoryKind.POOL, size, Origin.ORDERED);
    block.exists = false;
    stream(stream).queue(List.of(block.range), () -> block.exists = true);
    return block.range.address();
  }

  @Override
  public void memReleaseStream(long stream, long address, long size) {
    Block block = space.require(index, address, Origin.ORDERED);
    backend.check(!block.freeIsQueued && block.range.size() == size, "released wrongly");
    block.freeIsQueued = true;
    stream(stream).queue(List.of(), () -> space.release(block));
  }

  @Override
  public boolean hostRegister(long address, long size, boolean readOnly) {
    backend.check(size > 0, "registered " + size + " bytes");
    return space.pin(index, address, size, Origin.REGISTERED);
  }

  @Override
  public void hostUnregister(long address, long size) {
    Block block = space.require(index, address, Origin.REGISTERED);
    backend.check(block.range.size() == size, "unregistered another size");
    space.release(block);
  }

  @Override
  public long createStream(Set<StreamOption> options) {
    boolean follows = options.contains(StreamOption.ORDER_AFTER_DEFAULT);
    backend.check(!follows || (has(Capability.INTEROP) && backend.hasDefaultStream), "no default");
    backend.check(!options.contains(StreamOption.TIMING) || has(Capability.TIMING), "no timing");
    return addStream(false, follows ? stream(driversDefault) : null);
  }

  private long addStream(boolean foreign, FakeStream follows) {
    synchronized (backend) {
      long handle = backend.nextHandle();
      FakeStream stream = new FakeStream(this, foreign, follows);
      backend.streams.put(handle, stream);
      backend.everyStream.add(stream);
      return handle;
    }
  }

  private FakeStream stream(long handle) {
    FakeStream stream = backend.streams.get(handle);
    backend.check(stream != null && stream.device == this, "no stream " + handle);
    return stream;
  }

  @Override
  public void destroyStream(long handle) {
    FakeStream stream = stream(handle);
    backend.check(!stream.foreign, "another library's stream was destroyed");
    backend.check(lost || stream.end().isReached(), "a busy stream was destroyed");
    backend.streams.remove(handle);
  }

  @Override
  public void memCopyAsync(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long size) {
    boolean pageable = from.kind() == MemoryKind.HOST || to.kind() == MemoryKind.HOST;
    if (pageable || !(from.isDevice() || to.isDevice())) {
      backend.checkMayBlock("a host copy");
    }
    Range source = new Range(src, size);
    Range target = new Range(dst, size);
    space.checkReachable(index, source, from);
    space.checkReachable(index, target, to);
    backend.check(!source.overlaps(target), "a copy's sides overlap");
    stream(stream).queue(List.of(source, target), () -> space.move(src, dst, size));
  }

  @Override
  public boolean tryFill(long stream, long dst, AddressInfo to, long size, byte value) {
    backend.check(to.deviceIndex() == index, "a fill of " + to);
    space.checkReachable(index, new Range(dst, size), to);
    if (backend.fills) {
      launch(stream, dst, size, value);
    }
    return backend.fills;
  }

  @Override
  public boolean tryCopyRows(
      long stream,
      long src,
      AddressInfo from,
      long srcPitch,
      long dst,
      AddressInfo to,
      long dstPitch,
      long rowBytes,
      long rows) {
    Range source = new Range(src, (rows - 1) * srcPitch + rowBytes);
    Range target = new Range(dst, (rows - 1) * dstPitch + rowBytes);
    backend.check(rows > 1 && !source.overlaps(target), "one row, or rows that overlap");
    for (long row = 0; backend.copiesRows && row < rows; row++) {
      memCopyAsync(stream, src + row * srcPitch, from, dst + row * dstPitch, to, rowBytes);
    }
    return backend.copiesRows;
  }

  /** Copies the last piece first, as a provider may. */
  @Override
  public boolean tryCopyBlocks(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long[] pieces, int count) {
    backend.check(count > 1, "fewer than two pieces");
    for (int i = 3 * (count - 1); backend.copiesBlocks && i >= 0; i -= 3) {
      backend.check(pieces[i] >= 0 && pieces[i + 1] >= 0 && pieces[i + 2] > 0, "a bad piece");
      memCopyAsync(stream, src + pieces[i], from, dst + pieces[i + 1], to, pieces[i + 2]);
    }
    return backend.copiesBlocks;
  }

  @Override
  public void flush(long stream) {
    stream(stream).flush();
  }

  @Override
  public boolean queryStream(long stream) {
    return stream(stream).end().tryReach();
  }

  @Override
  public void syncStream(long stream) {
    await(stream(stream).end());
  }

  private void await(StreamPosition place) {
    backend.waitUntil(place::tryReach);
  }

  @Override
  public long createEvent(Set<EventOption> options) {
    backend.check(options.size() < 2, "an event with both options");
    long handle = backend.nextHandle();
    Event event = new Event();
    event.device = this;
    backend.events.put(handle, event);
    return handle;
  }

  private Event event(long handle) {
    Event event = backend.events.get(handle);
    backend.check(event != null && event.device == this, "no event " + handle);
    return event;
  }

  @Override
  public void destroyEvent(long event) {
    event(event);
    backend.events.remove(event);
  }

  @Override
  public void recordEvent(long handle, long stream) {
    Event event = event(handle);
    stream(stream).queue(List.of(), () -> event.time = clock += 1000);
    event.recording = stream(stream).end();
  }

  @Override
  public boolean queryEvent(long event) {
    StreamPosition place = event(event).recording;
    return place == null
        || place.isReached()
        || (place.stream().isFlushedTo(place.position()) && place.tryReach());
  }

  @Override
  public void syncEvent(long event) {
    StreamPosition place = event(event).recording;
    if (place != null) {
      await(place);
    }
  }

  @Override
  public void waitEvent(long handle, long stream) {
    Event event = backend.events.get(handle);
    backend.check(
        event != null && backend.sharesContext(index, event.device.index), "no event " + handle);
    stream(stream).waitFor(event.recording);
  }

  @Override
  public long elapsedNanos(long start, long end) {
    return event(end).time - event(start).time;
  }

  @Override
  public boolean canExport(long address) {
    Block block = space.around(address);
    return block.info.kind() == MemoryKind.DEVICE && block.origin != Origin.IMPORTED;
  }

  @Override
  public byte[] getIpcHandle(long base) {
    Block block = space.around(base);
    backend.check(block.range.address() == base && canExport(base), "not an exportable base");
    block.exports++;
    return ByteBuffer.allocate(TOKEN_BYTES).putLong(block.id).array();
  }

  @Override
  public void releaseIpcHandle(long base, byte[] handle) {
    space.around(base).exports--;
  }

  @Override
  public Allocation openIpcHandle(byte[] handle) {
    ByteBuffer token = ByteBuffer.wrap(handle);
    if (token.getLong() != 0) {
      throw new AcceleratorException(Kind.INVALID, "This process made that token.", 201);
    }
    Block block = space.allocate(index, MemoryKind.DEVICE, token.getLong(), Origin.IMPORTED);
    HostMemory.fill(block.bytes, block.range.size(), (byte) 7);
    return Allocation.of(block.range.address(), block.range.size(), block.id);
  }

  @Override
  public void closeIpcHandle(long base) {
    space.release(space.require(index, base, Origin.IMPORTED));
  }

  @Override
  public boolean enableSyncMemops(long address) {
    return space.around(address).info.kind() != MemoryKind.VMM;
  }

  @Override
  public byte[] getIpcEventHandle(long event) {
    event(event);
    return ByteBuffer.allocate(TOKEN_BYTES).putLong(event).array();
  }

  @Override
  public long openIpcEventHandle(byte[] token) {
    long handle = backend.nextHandle();
    backend.events.put(handle, event(ByteBuffer.wrap(token).getLong()));
    return handle;
  }

  @Override
  public long nativeStream(long stream) {
    stream(stream);
    return stream;
  }

  @Override
  public long nativeEvent(long event) {
    event(event);
    return event;
  }

  @Override
  public long wrapStream(long nativeStream) {
    stream(nativeStream).wrappers++;
    return nativeStream;
  }

  @Override
  public void unwrapStream(long stream) {
    stream(stream).wrappers--;
  }

  @Override
  public OptionalLong defaultStream() {
    return backend.hasDefaultStream ? OptionalLong.of(driversDefault) : OptionalLong.empty();
  }

  @Override
  public <T> T callCurrent(Supplier<T> action) {
    boolean before = current.get();
    current.set(true);
    try {
      return action.get();
    } finally {
      current.set(before);
    }
  }
}
