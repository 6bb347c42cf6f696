package io.accelerator.transfer.internal.staging;

import io.accelerator.Device;
import io.accelerator.spi.HostMemory;
import io.accelerator.transfer.internal.DeferredReleases;
import io.accelerator.transfer.internal.ring.RingFile;
import io.accelerator.transfer.internal.ring.SharedRings;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Owns the bounce buffers, shared rings and copy streams of one channel. The memory does not belong
 * to the accelerator, because a read or a write on a connection can outlive both the channel and
 * the accelerator.
 */
public final class StagingMemory {
  private static final int PAGE = 4096;

  private final Device device;
  private final @Nullable SharedRings rings;
  private final Queue<Runnable> closers = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<Boolean> idle = new CompletableFuture<>();

  public StagingMemory(Device device, @Nullable SharedRings rings) {
    this.device = device;
    this.rings = rings;
  }

  /** Returns a buffer of whole pages, so that pinning it involves no other allocation. */
  public BounceBuffer allocate(int size) {
    int rounded = (size + PAGE - 1) & -PAGE;
    long address = HostMemory.allocate((long) rounded + PAGE);
    try {
      ByteBuffer bytes = HostMemory.asByteBuffer((address + PAGE - 1) & -PAGE, rounded);
      return adopt(bytes, () -> HostMemory.free(address));
    } catch (RuntimeException | Error e) {
      HostMemory.free(address);
      throw e;
    }
  }

  /** Returns the ring that this end fills, if there is shared memory. Call it once. */
  public @Nullable BounceBuffer outgoingRing() {
    return rings == null ? null : adopt(rings.outgoing());
  }

  /** Returns the ring that the peer fills, if there is shared memory. Call it once. */
  public @Nullable BounceBuffer incomingRing() {
    return rings == null ? null : adopt(rings.incoming());
  }

  private BounceBuffer adopt(RingFile file) {
    return adopt(file.ring(), file::close);
  }

  private BounceBuffer adopt(ByteBuffer bytes, Runnable free) {
    CompletableFuture<Boolean> unpinned = new CompletableFuture<>();
    BounceBuffer bounce = new BounceBuffer(device, bytes, () -> unpinned.complete(true));
    var unused = CompletableFuture.allOf(unpinned, idle).thenRun(free);
    closers.add(() -> close(bounce.copies(), bounce::close));
    return bounce;
  }

  public CopyStream newCopyStream() {
    CopyStream copies = new CopyStream(device);
    closers.add(() -> close(copies, copies::close));
    return copies;
  }

  private void close(CopyStream copies, Runnable close) {
    if (copies.hasUsedDevice()) {
      DeferredReleases.submit(device, close);
    } else {
      close.run();
    }
  }

  /**
   * Unpins each buffer, and frees or unmaps it once that and {@code ioEnded} are done. No call may
   * be using one.
   */
  public void release(CompletableFuture<?> ioEnded) {
    var unused =
        ioEnded.whenComplete(
            (done, failure) -> {
              if (rings != null) {
                rings.stream().close();
              }
              idle.complete(true);
            });
    for (Runnable next = closers.poll(); next != null; next = closers.poll()) {
      next.run();
    }
  }
}
