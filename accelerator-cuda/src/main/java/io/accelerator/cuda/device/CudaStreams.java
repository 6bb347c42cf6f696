package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.cuda.binding.Structs;
import io.accelerator.jna.NativeScratch;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.StreamOption;
import io.accelerator.spi.Streams;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A device's streams, whose handles are the driver's own. */
public final class CudaStreams implements Streams {
  /** The driver treats uploads of up to 24 KiB specially. This leaves a margin. */
  private static final long SMALL_UPLOAD_BYTES = 32 << 10;

  private final DeviceContext context;
  private final GuardedStreams streams;
  private final CudaDriver driver;
  private final PointerClassifier pointers;
  private final CopyRouter copies;
  private final Optional<StreamOrderedPool> pool;
  private final Optional<BlockKernel> kernel;
  private final boolean driverBatchesWork;
  private final int index;

  /** The streams that follow the default stream, each with an event for its uploads. */
  private final Map<Long, Long> orderedAfterDefault = new ConcurrentHashMap<>();

  public CudaStreams(
      GuardedStreams streams,
      PointerClassifier pointers,
      PeerAccess peers,
      Optional<StreamOrderedPool> pool,
      Optional<BlockKernel> kernel,
      Machine machine) {
    this.context = streams.context();
    this.streams = streams;
    this.driver = context.driver();
    this.pointers = pointers;
    this.copies = new CopyRouter(streams, pointers, peers);
    this.pool = pool;
    this.kernel = kernel;
    this.driverBatchesWork = machine.batchesWork();
    this.index = context.properties().index();
  }

  @Override
  public long createStream(Set<StreamOption> options) {
    if (!options.contains(StreamOption.ORDER_AFTER_DEFAULT)) {
      return DriverStreams.create(context, Cu.STREAM_NON_BLOCKING);
    }
    long stream = DriverStreams.create(context, Cu.STREAM_DEFAULT);
    try {
      orderedAfterDefault.put(stream, DriverEvents.createMarker(context));
    } catch (RuntimeException | Error e) {
      DriverStreams.destroyQuietly(context, stream);
      throw e;
    }
    return stream;
  }

  @Override
  public void destroyStream(long stream) {
    Long marker = orderedAfterDefault.remove(stream);
    if (marker != null) {
      DriverEvents.destroyQuietly(context, marker);
    }
    pool.ifPresent(present -> present.forget(stream));
    context.call("cuStreamDestroy", () -> driver.cuStreamDestroy_v2(stream));
  }

  @Override
  public void memCopyAsync(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long size) {
    streams.captures().requireFree(stream, "cuMemcpyAsync");
    // Blocking calls use the streams that follow the default one, and need the lowest latency.
    if (size >= SMALL_UPLOAD_BYTES
        || orderUploadAfterDefault(stream, from)
        || !tryUploadAsRows(stream, src, from, dst, to, size)) {
      copies.queue(stream, src, from, dst, to, size);
    }
  }

  /**
   * On an idle stream the driver reads a small pinned source during the call, even if the stream
   * follows a default stream that has yet to write it. An explicit wait makes the stream busy. Pool
   * and VMM memory may be pinned host memory too.
   *
   * @return whether the stream needed that wait
   */
  private boolean orderUploadAfterDefault(long stream, AddressInfo from) {
    Long marker =
        from.kind() == MemoryKind.DEVICE || orderedAfterDefault.isEmpty()
            ? null
            : orderedAfterDefault.get(stream);
    if (marker == null) {
      return false;
    }
    context.check(DriverEvents.tryRecord(context, marker, stream), "cuEventRecord");
    DriverEvents.queueWait(context, marker, stream);
    return true;
  }

  /**
   * The driver runs a small pinned upload on the compute engine, so a GPU that processes share must
   * first switch between them, which takes fifteen times as long. Two rows run on a copy engine,
   * and take at most 2 microseconds longer on a GPU that is not shared.
   */
  private boolean tryUploadAsRows(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long size) {
    long half = size / 2;
    if (from != AddressInfo.PINNED
        || to.deviceIndex() != index
        || half == 0
        || pointers.bytesLeftAt(src) < size
        || !queueRows(stream, src, from, half, dst, to, half, half, 2)) {
      return false;
    }
    try {
      return size % 2 == 0
          || queueRows(stream, src + size - 2, from, 1, dst + size - 2, to, 1, 1, 2);
    } catch (RuntimeException | Error e) {
      streams.awaitQuietly(stream);
      throw e;
    }
  }

  @Override
  public boolean queryStream(long stream) {
    return streams.isIdle(stream);
  }

  /** A driver that batches work submits it when the stream is queried. */
  @Override
  public void flush(long stream) {
    if (driverBatchesWork) {
      streams.isIdle(stream);
    }
  }

  @Override
  public void syncStream(long stream) {
    streams.synchronize(stream);
  }

  @Override
  public boolean tryFill(long stream, long dst, AddressInfo to, long size, byte value) {
    if (to.deviceIndex() != index) {
      return false;
    }
    streams.captures().requireFree(stream, "cuMemsetD8Async");
    int status =
        context.runHot(
            DeviceContext.isNeededBy(stream),
            driver,
            (cu, address, pattern, bytes, queue) ->
                cu.cuMemsetD8Async(address, (byte) pattern, bytes, queue),
            dst,
            value,
            size,
            stream);
    return context.isAccepted(status, "cuMemsetD8Async");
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
    if (!(from.isDevice() || to.isDevice())
        || !canCopyAsRows(src, from, srcPitch, rowBytes, rows)
        || !canCopyAsRows(dst, to, dstPitch, rowBytes, rows)) {
      return false;
    }
    streams.captures().requireFree(stream, "cuMemcpy2DAsync");
    orderUploadAfterDefault(stream, from);
    copies.awaitPageableSource(stream, from);
    return queueRows(stream, src, from, srcPitch, dst, to, dstPitch, rowBytes, rows);
  }

  private boolean queueRows(
      long stream,
      long src,
      AddressInfo from,
      long srcPitch,
      long dst,
      AddressInfo to,
      long dstPitch,
      long rowBytes,
      long rows) {
    long copy = NativeScratch.claim();
    try {
      Structs.copyRows(copy, rowBytes, rows);
      Structs.source(copy, from.isDevice(), src, srcPitch);
      Structs.destination(copy, to.isDevice(), dst, dstPitch);
      boolean push = CopyRouter.needsContext(stream, from, to);
      int status = context.runHot(push, driver, CudaDriver::cuMemcpy2DAsync_v2, copy, stream);
      return context.isAccepted(status, "cuMemcpy2DAsync");
    } finally {
      NativeScratch.release(copy);
    }
  }

  @Override
  public boolean tryCopyBlocks(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long[] pieces, int count) {
    return kernel.isPresent() && kernel.get().tryCopy(stream, src, from, dst, to, pieces, count);
  }

  /** The driver treats all rows like the first, so they must not run past a pinned range's end. */
  private boolean canCopyAsRows(
      long address, AddressInfo what, long pitch, long rowBytes, long rows) {
    if (what.kind() != MemoryKind.HOST && what.kind() != MemoryKind.PINNED) {
      return what.deviceIndex() == index;
    }
    long known = pointers.bytesLeftAt(address);
    return known == 0
        || (known >= (rows - 1) * pitch + rowBytes && !copies.isForCpuOnly(address, what));
  }
}
