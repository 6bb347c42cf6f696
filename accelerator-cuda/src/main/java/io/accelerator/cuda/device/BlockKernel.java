package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.cuda.binding.Structs;
import io.accelerator.cuda.device.PieceTables.Table;
import io.accelerator.jna.NativeScratch;
import io.accelerator.model.AddressInfo;
import java.nio.LongBuffer;

/** Copies scattered pieces with one launch of the kernel in {@code copy_blocks.cu}. */
public final class BlockKernel {
  /** The threads in a block, as in the kernel's source. It takes at most as many pieces. */
  private static final int THREADS = 256;

  private static final int WARPS_PER_BLOCK = THREADS / 32;

  /** About as many warps as the largest GPUs run at once. */
  private static final int WARPS = 8192;

  /** One warp copies one piece, so long pieces are cut. These bound the length of a cut. */
  private static final long SHORTEST_CUT = 16 << 10;

  private static final long LONGEST_CUT = 1 << 30;
  private static final int ENTRY_BYTES = 3 * Long.BYTES;

  private final DeviceContext context;
  private final GuardedStreams streams;
  private final CudaDriver.Kernels calls;
  private final KernelLoader loader;
  private final KernelReach reach;
  private final PieceTables tables;

  public BlockKernel(
      GuardedStreams streams,
      CudaDriver.Kernels calls,
      PointerClassifier pointers,
      PeerAccess peers) {
    this.context = streams.context();
    this.streams = streams;
    this.calls = calls;
    this.loader = new KernelLoader(context.properties(), calls);
    this.reach = new KernelReach(context, pointers, peers);
    this.tables = new PieceTables(context);
  }

  /** Implements {@link io.accelerator.spi.Streams#tryCopyBlocks}. */
  boolean tryCopy(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long[] pieces, int count) {
    if (!reach.mayCover(from) || !reach.mayCover(to)) {
      return false;
    }
    streams.captures().requireFree(stream, "cuLaunchKernel");
    if (loader.function() == 0 && loader.advance(() -> streams.isIdle(stream)) == 0) {
      return false;
    }
    Extent extent = Extent.of(pieces, count);
    int read = Cu.POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
    int write = Cu.POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
    if (!reach.covers(from, src + extent.srcStart(), src + extent.srcEnd(), read)
        || !reach.covers(to, dst + extent.dstStart(), dst + extent.dstEnd(), write)) {
      return false;
    }
    // A power of two, so that all cuts of a piece are aligned alike.
    long cut = Long.highestOneBit(2 * extent.bytes() / WARPS);
    cut = Math.min(Math.max(cut, SHORTEST_CUT), LONGEST_CUT);
    Table table = tables.reserve(stream, (count + extent.bytes() / cut) * ENTRY_BYTES);
    if (table == null) {
      return false;
    }
    try {
      int entries = write(table.values(), pieces, count, cut);
      if (!tryLaunch(loader.function(), stream, src, dst, table.address(), entries)) {
        return false;
      }
      recordEnd(table.event(), stream);
      return true;
    } finally {
      tables.release(table);
    }
  }

  /** The offsets between which the pieces lie on each side, and their total length. */
  private record Extent(long srcStart, long srcEnd, long dstStart, long dstEnd, long bytes) {
    static Extent of(long[] pieces, int count) {
      long srcStart = Long.MAX_VALUE;
      long dstStart = Long.MAX_VALUE;
      long srcEnd = 0;
      long dstEnd = 0;
      long bytes = 0;
      for (int i = 0; i < 3 * count; i += 3) {
        long length = pieces[i + 2];
        srcStart = Math.min(srcStart, pieces[i]);
        srcEnd = Math.max(srcEnd, pieces[i] + length);
        dstStart = Math.min(dstStart, pieces[i + 1]);
        dstEnd = Math.max(dstEnd, pieces[i + 1] + length);
        bytes += length;
      }
      return new Extent(srcStart, srcEnd, dstStart, dstEnd, bytes);
    }
  }

  /** Writes the pieces in cuts of at most that length, and returns how many there are. */
  private static int write(LongBuffer table, long[] pieces, int count, long cut) {
    int unwritten = 0;
    for (int i = 0; i < 3 * count; i += 3) {
      long length = pieces[i + 2];
      if (length > cut) {
        table.put(pieces, unwritten, i - unwritten);
        unwritten = i + 3;
        for (long done = 0; done < length; done += cut) {
          table.put(pieces[i] + done).put(pieces[i + 1] + done).put(Math.min(cut, length - done));
        }
      }
    }
    return table.put(pieces, unwritten, 3 * count - unwritten).position() / 3;
  }

  private boolean tryLaunch(
      long function, long stream, long src, long dst, long table, int entries) {
    int perBlock = Math.min(THREADS, WARPS_PER_BLOCK * Math.max(1, entries / WARPS));
    int blocks = (entries + perBlock - 1) / perBlock;
    long slot = NativeScratch.claim();
    try {
      long arguments = Structs.kernelArguments(slot, src, dst, table, entries, perBlock);
      int status =
          context.run(
              () ->
                  calls.cuLaunchKernel(
                      function, blocks, 1, 1, THREADS, 1, 1, 0, stream, arguments, 0));
      // A stream of another library's private context refuses a kernel of the primary context.
      return status != Cu.ERROR_INVALID_HANDLE
          && status != Cu.ERROR_INVALID_CONTEXT
          && status != Cu.ERROR_OUT_OF_MEMORY
          && context.isAccepted(status, "cuLaunchKernel");
    } finally {
      NativeScratch.release(slot);
    }
  }

  private void recordEnd(long event, long stream) {
    try {
      streams.record(event, stream);
    } catch (RuntimeException | Error e) {
      streams.awaitQuietly(stream);
      throw e;
    }
  }

  /** Releases the tables and the kernel, whose launches must have ended. */
  public void close() {
    try {
      tables.close();
    } finally {
      loader.close();
    }
  }
}
