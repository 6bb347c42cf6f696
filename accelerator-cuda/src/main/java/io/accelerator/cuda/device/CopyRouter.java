package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.HostMemory;

/**
 * Queues a copy on one of a device's streams. Most copies are one driver call. The rest go through
 * the CPU, a bounce buffer, a peer copy or another device's stream.
 */
final class CopyRouter {
  private static final long BOUNCE_BYTES = 4 << 20;

  private final DeviceContext context;
  private final GuardedStreams streams;
  private final CudaDriver driver;
  private final PointerClassifier pointers;
  private final PeerAccess peers;
  private final int index;

  CopyRouter(GuardedStreams streams, PointerClassifier pointers, PeerAccess peers) {
    this.context = streams.context();
    this.streams = streams;
    this.driver = context.driver();
    this.pointers = pointers;
    this.peers = peers;
    this.index = context.properties().index();
  }

  void queue(long stream, long src, AddressInfo from, long dst, AddressInfo to, long size) {
    if (!from.isDevice() && !to.isDevice()) {
      streams.drain(stream);
      HostMemory.move(src, dst, size);
    } else if (isForCpuOnly(src, from) || isForCpuOnly(dst, to)) {
      copyThroughBounceBuffer(stream, src, from, dst, to, size);
    } else if (isHostOrThisDevice(from) && isHostOrThisDevice(to)) {
      copyDirectly(stream, src, from, dst, to, size);
    } else if (from.isDevice() && to.isDevice() && from.deviceIndex() != to.deviceIndex()) {
      peers.copy(context, stream, src, from.deviceIndex(), dst, to.deviceIndex(), size);
    } else {
      copyOnOwningDevice(stream, src, from, dst, to, size);
    }
  }

  private boolean isHostOrThisDevice(AddressInfo side) {
    return !side.isDevice() || side.deviceIndex() == index;
  }

  private void copyDirectly(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long size) {
    awaitPageableSource(stream, from);
    boolean push = needsContext(stream, from, to);
    int status = copy(push, stream, src, dst, size);
    if (status == Cu.ERROR_INVALID_VALUE && from.isDevice() != to.isDevice()) {
      status = copyInPieces(push, stream, src, dst, size, from.isDevice() ? dst : src);
    }
    context.check(status, "cuMemcpyAsync");
  }

  /**
   * Waits for the stream if the source is pageable. The driver reads such a source during the call,
   * when an earlier copy on the stream may still have to write to a pinned part of it.
   */
  void awaitPageableSource(long stream, AddressInfo from) {
    if (from == AddressInfo.HOST) {
      streams.synchronize(stream);
    }
  }

  /** With no context current, the driver refuses a range that runs across VMM chunks. */
  static boolean needsContext(long stream, AddressInfo from, AddressInfo to) {
    return DeviceContext.isNeededBy(stream)
        || from.kind() == MemoryKind.VMM
        || to.kind() == MemoryKind.VMM;
  }

  private int copy(boolean push, long stream, long src, long dst, long size) {
    return context.runHot(push, driver, CudaDriver::cuMemcpyAsync, dst, src, size, stream);
  }

  /** The driver refuses a host range that starts in pinned memory and runs past its end. */
  private int copyInPieces(boolean push, long stream, long src, long dst, long size, long host) {
    int status = Cu.SUCCESS;
    for (long done = 0; done < size && status == Cu.SUCCESS; ) {
      long pinned = pointers.bytesLeftAt(host + done);
      long piece = pinned == 0 ? size - done : Math.min(pinned, size - done);
      status = copy(push, stream, src + done, dst + done, piece);
      if (status != Cu.SUCCESS && done > 0) {
        // The caller takes a failure to mean that no work uses its memory.
        streams.synchronize(stream);
      }
      done += piece;
    }
    return status;
  }

  /**
   * Returns whether this is pool or VMM memory on the host that no device may access. Callers may
   * have described it as pageable. It must be found before the copy, since the driver can crash
   * when asked to copy it.
   */
  boolean isForCpuOnly(long address, AddressInfo described) {
    AddressInfo side = described == AddressInfo.HOST ? pointers.classify(address) : described;
    return !side.isDevice() && (side.kind() == MemoryKind.POOL || side.kind() == MemoryKind.VMM);
  }

  /**
   * Copies through pageable memory, for a side that the driver allocated but no device may access.
   */
  private void copyThroughBounceBuffer(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long size) {
    long plain = HostMemory.allocate(Math.min(size, BOUNCE_BYTES));
    try {
      for (long done = 0; done < size; done += BOUNCE_BYTES) {
        long piece = Math.min(size - done, BOUNCE_BYTES);
        queue(stream, src + done, from, plain, AddressInfo.HOST, piece);
        queue(stream, plain, AddressInfo.HOST, dst + done, to, piece);
      }
    } finally {
      try {
        streams.synchronize(stream);
      } finally {
        HostMemory.free(plain);
      }
    }
  }

  /** Another device's pool and VMM memory is not mapped here, so that device does the copying. */
  private void copyOnOwningDevice(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long size) {
    DeviceContext owner = peers.context(Math.max(from.deviceIndex(), to.deviceIndex()));
    GuardedStreams onOwner = new GuardedStreams(owner); // No other code knows the side stream.
    long side = DriverStreams.create(owner, Cu.STREAM_NON_BLOCKING);
    try {
      streams.withMarker(stream, before -> onOwner.queueWait(before, side));
      new CopyRouter(onOwner, pointers, peers).copyDirectly(side, src, from, dst, to, size);
      onOwner.withMarker(side, after -> streams.queueWait(after, stream));
    } catch (RuntimeException | Error e) {
      onOwner.awaitQuietly(side);
      throw e;
    } finally {
      DriverStreams.destroyQuietly(owner, side);
    }
  }
}
