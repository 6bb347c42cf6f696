package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.StreamOption;
import io.accelerator.spi.HostMemory;
import io.accelerator.spi.Streams;
import java.util.Set;

/** A device's streams, whose handles are the runtime's own. */
public record HipStreams(
    DeviceContext context,
    HipDriver driver,
    PointerClassifier pointers,
    CaptureGuard captures,
    StreamOrderedPool pool)
    implements Streams {
  private static final long BOUNCE_BYTES = 16 << 20;

  @Override
  public long createStream(Set<StreamOption> options) {
    int flags =
        options.contains(StreamOption.ORDER_AFTER_DEFAULT)
            ? Hip.STREAM_DEFAULT
            : Hip.STREAM_NON_BLOCKING;
    return context.create("hipStreamCreate", out -> driver.hipStreamCreateWithFlags(out, flags));
  }

  @Override
  public void destroyStream(long stream) {
    captures.forgetStream(stream);
    context.call("hipStreamDestroy", () -> driver.hipStreamDestroy(stream));
  }

  @Override
  public boolean queryStream(long stream) {
    captures.requireObservable(context, stream, "hipStreamQuery");
    return context.isDone("hipStreamQuery", () -> driver.hipStreamQuery(stream));
  }

  @Override
  public void syncStream(long stream) {
    captures.requireObservable(context, stream, "hipStreamSynchronize");
    context.call("hipStreamSynchronize", () -> driver.hipStreamSynchronize(stream));
  }

  /** Also waits for the default stream if this one follows it, which only new work does. */
  private void drain(long stream) {
    long marker =
        context.create(
            "hipEventCreate", out -> driver.hipEventCreateWithFlags(out, Hip.EVENT_DISABLE_TIMING));
    try {
      context.call("hipEventRecord", () -> driver.hipEventRecord(marker, stream));
      syncStream(stream);
    } finally {
      context.cleanUp("hipEventDestroy", () -> driver.hipEventDestroy(marker));
    }
  }

  @Override
  public void memCopyAsync(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long size) {
    captures.requireFree(context, stream, "hipMemcpyAsync");
    if (!from.isDevice() && !to.isDevice()) {
      drain(stream);
      HostMemory.move(src, dst, size);
    } else if (from.kind() == MemoryKind.HOST) {
      // The runtime reads a pageable source during the call, when earlier work may yet write it.
      drain(stream);
      copy(stream, src, dst, size);
    } else if (!isHostBacked(from) || !isHostBacked(to) || !tryBounce(stream, src, dst, size)) {
      copy(stream, src, dst, size);
    }
  }

  private static boolean isHostBacked(AddressInfo side) {
    return side.kind() == MemoryKind.PINNED || side.kind() == MemoryKind.MANAGED;
  }

  /** The runtime refuses a host range that starts in pinned memory and runs past its end. */
  private void copy(long stream, long src, long dst, long size) {
    int status = queueCopy(stream, src, dst, size);
    if (status != Hip.ERROR_INVALID_VALUE) {
      context.check(status, "hipMemcpyAsync");
      return;
    }
    try {
      for (long done = 0; done < size; ) {
        long piece = pinnedPart(src + done, pinnedPart(dst + done, size - done));
        context.check(queueCopy(stream, src + done, dst + done, piece), "hipMemcpyAsync");
        done += piece;
      }
    } catch (RuntimeException | Error e) {
      awaitQuietly(stream);
      throw e;
    }
  }

  private long pinnedPart(long address, long size) {
    boolean pinned = pointers.classify(address).kind() == MemoryKind.PINNED;
    return pinned ? Math.max(1, Math.min(size, pointers.bytesLeftAt(address))) : size;
  }

  private int queueCopy(long stream, long src, long dst, long size) {
    return context.run(() -> driver.hipMemcpyAsync(dst, src, size, Hip.MEMCPY_DEFAULT, stream));
  }

  /** The caller takes a failure to mean that no work uses its memory. */
  private void awaitQuietly(long stream) {
    context.cleanUp("hipStreamSynchronize", () -> driver.hipStreamSynchronize(stream));
  }

  /**
   * To the runtime, managed memory is host memory, and a copy from host to host makes the caller
   * wait. Two copies through device memory do not.
   */
  private boolean tryBounce(long stream, long src, long dst, long size) {

    long bytes = Math.min(size, BOUNCE_BYTES);
    long bounce;
    try {
      bounce = pool.memAllocStream(stream, bytes);
    } catch (AcceleratorException noRoom) {
      return false;
    }
    try {
      for (long done = 0; done < size; done += bytes) {
        copy(stream, src + done, bounce, Math.min(bytes, size - done));
        copy(stream, bounce, dst + done, Math.min(bytes, size - done));
      }
      pool.memReleaseStream(stream, bounce, bytes);
      return true;
    } catch (AcceleratorException e) {
      // The plain copy repeats the work, or reports the failure.
      awaitQuietly(stream);
      pool.freeQuietly(bounce);
      return false;
    }
  }

  @Override
  public boolean tryFill(long stream, long dst, AddressInfo to, long size, byte value) {
    captures.requireFree(context, stream, "hipMemsetAsync");
    return context.isAccepted(
        "hipMemsetAsync", () -> driver.hipMemsetAsync(dst, value & 0xff, size, stream));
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
    // The runtime's kernel has one work item for each byte, and counts them in 32 bits.
    if ((isHostBacked(from) && isHostBacked(to))
        || rowBytes * rows > Integer.MAX_VALUE
        || !canCopyAsRows(src, from, (rows - 1) * srcPitch + rowBytes)
        || !canCopyAsRows(dst, to, (rows - 1) * dstPitch + rowBytes)) {
      return false;
    }
    captures.requireFree(context, stream, "hipMemcpy2DAsync");
    return context.isAccepted(
        "hipMemcpy2DAsync",
        () ->
            driver.hipMemcpy2DAsync(
                dst, dstPitch, src, srcPitch, rowBytes, rows, Hip.MEMCPY_DEFAULT, stream));
  }

  /** Rows must lie in this device's memory, or in one pinned range. */
  private boolean canCopyAsRows(long address, AddressInfo what, long extent) {
    // HIP 6.0 adds the offset within pinned or managed memory twice.
    if (isHostBacked(what) && context.properties().runtimeVersion() < 60_100_000) {
      return false;
    }
    return what.isDevice()
        ? what.deviceIndex() == context.index()
        : pointers.bytesLeftAt(address) >= extent && what.kind() == MemoryKind.PINNED;
  }
}
