package io.accelerator.tck.reference;

import static io.accelerator.model.AcceleratorException.Kind.DEVICE_LOST;
import static io.accelerator.model.AcceleratorException.Kind.UNSUPPORTED;
import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.MANAGED;
import static io.accelerator.model.MemoryKind.PINNED;
import static io.accelerator.model.MemoryKind.POOL;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.EventOption;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.PciAddress;
import io.accelerator.model.StreamOption;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.DeviceInfo;
import io.accelerator.spi.Events;
import io.accelerator.spi.Memory;
import io.accelerator.spi.Streams;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;

/**
 * The mandatory SPI interfaces of a reference device. It throws if the kit breaks a precondition of
 * the SPI.
 */
public abstract class BasicReferenceDevice implements DeviceBackend, Memory, Streams, Events {
  public final ReferenceProvider.ReferenceBackend backend;
  public final ReferenceProcess process;
  public final ReferenceMachine machine;
  public final int index;
  final long defaultStream;
  public volatile boolean lost;

  BasicReferenceDevice(ReferenceProvider.ReferenceBackend backend, int index) {
    this.backend = backend;
    this.process = backend.process;
    this.machine = process.machine;
    this.index = index;
    defaultStream = newQueue(false);
  }

  private long newQueue(boolean timed) {
    ReferenceStream queue = new ReferenceStream(machine, index, timed);
    machine.queues.add(queue);
    return backend.streams.add(queue);
  }

  public ReferenceStream queue(long stream) {
    ReferenceStream queue = backend.streams.get(stream);
    require(queue.device == index, "a stream of this device");
    return queue;
  }

  /** Returns the holder of an event's latest recording, which holds null before the first. */
  public AtomicReference<ReferenceStream.Step> recording(long event) {
    return backend.events.get(event);
  }

  public AddressInfo describe(MemoryKind kind) {
    return kind == PINNED ? AddressInfo.PINNED : AddressInfo.onDevice(kind, index);
  }

  void requireAlive() {
    if (lost) {
      throw new AcceleratorException(DEVICE_LOST, "The device is lost.");
    }
  }

  static void require(boolean holds, String precondition) {
    if (!holds) {
      throw new IllegalStateException("The SPI promises a provider " + precondition + ".");
    }
  }

  /** Every device has the same PCI address, as MIG slices do. */
  @Override
  public DeviceInfo info() {
    return DeviceInfo.of("Reference", ReferenceProcess.MEMORY)
        .withUuid("REF-" + index)
        .withPciAddress(PciAddress.parse(ReferenceProvider.PCI_ADDRESS))
        .withNumaNode(1);
  }

  @Override
  public Memory memory() {
    return this;
  }

  @Override
  public Streams streams() {
    return this;
  }

  @Override
  public Events events() {
    return this;
  }

  @Override
  public Set<MemoryKind> kinds() {
    return EnumSet.of(PINNED, DEVICE, MANAGED, POOL);
  }

  @Override
  public long memAlloc(MemoryKind kind, long size) {
    if (!kinds().contains(kind)) {
      throw new AcceleratorException(UNSUPPORTED, "No " + kind + " memory is on offer.");
    }
    return process.allocate(index, describe(kind), size).base();
  }

  @Override
  public void memRelease(MemoryKind kind, long address, long size) {
    process.free(address);
  }

  @Override
  public long freeMemory() {
    return ReferenceProcess.MEMORY
        - process.blocks.values().stream()
            .filter(block -> block.info.deviceIndex() == index)
            .mapToLong(block -> block.range.size())
            .sum();
  }

  @Override
  public long createStream(Set<StreamOption> options) {
    long stream = newQueue(options.contains(StreamOption.TIMING));
    if (options.contains(StreamOption.ORDER_AFTER_DEFAULT)) {
      queue(stream).orderedAfter = queue(defaultStream);
    }
    return stream;
  }

  @Override
  public void destroyStream(long stream) {
    require(lost || queue(stream).isEmpty(), "that a stream's work ends before it is destroyed");
    machine.queues.remove(backend.streams.remove(stream));
  }

  @Override
  public void memCopyAsync(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long size) {
    requireReachable(src, from);
    requireReachable(dst, to);
    queue(stream).add(() -> process.move(src, dst, size));
  }

  private void requireReachable(long address, AddressInfo info) {
    require(
        info.isDevice() == ReferenceProcess.isOnDevice(address), "a true description of memory");
    require(
        !info.isDevice() || backend.sharesContext(index, info.deviceIndex()),
        "memory of its own context");
  }

  @Override
  public boolean tryFill(long stream, long dst, AddressInfo to, long size, byte value) {
    require(to.deviceIndex() == index, "a fill of its own memory");
    queue(stream).add(() -> process.fill(dst, size, value));
    return true;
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
    requireReachable(src, from);
    requireReachable(dst, to);
    queue(stream)
        .add(
            () -> {
              for (long row = 0; row < rows; row++) {
                process.move(src + row * srcPitch, dst + row * dstPitch, rowBytes);
              }
            });
    return true;
  }

  @Override
  public boolean tryCopyBlocks(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long[] pieces, int count) {
    require(count >= 2, "two pieces or more");
    requireReachable(src, from);
    requireReachable(dst, to);
    long[] own = Arrays.copyOf(pieces, 3 * count);
    for (int i = 0; i < own.length; i += 3) {
      require(own[i] >= 0 && own[i + 1] >= 0 && own[i + 2] > 0, "pieces inside their buffers");
    }
    queue(stream).add(() -> process.movePieces(src, dst, own, count));
    return true;
  }

  /**
   * With lazy scheduling, the work finishes just after the answer is computed, here and in {@link
   * #queryEvent}.
   */
  @Override
  public boolean queryStream(long stream) {
    requireAlive();
    synchronized (machine) {
      boolean idle = queue(stream).isEmpty();
      boolean idleNow = queue(stream).endOfWork().getAsBoolean();
      return idle && idleNow;
    }
  }

  @Override
  public void syncStream(long stream) {
    BooleanSupplier ended = queue(stream).endOfWork();
    machine.await(() -> lost || ended.getAsBoolean());
    requireAlive();
  }

  @Override
  public void flush(long stream) {
    queue(stream).flush();
  }

  @Override
  public long createEvent(Set<EventOption> options) {
    return backend.events.add(new AtomicReference<>());
  }

  @Override
  public void destroyEvent(long event) {
    backend.events.remove(event);
  }

  @Override
  public void recordEvent(long event, long stream) {
    recording(event).set(queue(stream).add(() -> {}));
  }

  @Override
  public boolean queryEvent(long event) {
    requireAlive();
    ReferenceStream.Step latest = recording(event).get();
    if (latest == null || latest.done) {
      return true;
    }
    latest.runUpToHere();
    return false;
  }

  @Override
  public void waitEvent(long event, long stream) {
    ReferenceStream.Step latest = recording(event).get();
    if (latest != null) {
      queue(stream).holdUntil(latest::runUpToHere);
    }
  }

  @Override
  public void syncEvent(long event) {
    machine.await(() -> queryEvent(event));
  }
}
