package io.accelerator;

import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.pool.Pool;
import io.accelerator.model.AcceleratorException;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongConsumer;

/**
 * Device or pinned memory with a hard limit, from which buffers are allocated without calling the
 * driver. Any thread may use it.
 *
 * <pre>{@code
 * try (BufferPool<DeviceBuffer> pool = device.createPool(2L << 30)) {
 *   pool.onExhausted(bytesWanted -> cache.spill(bytesWanted));
 *   try (DeviceBuffer input = pool.allocate(size, Duration.ofSeconds(1))) {
 *     stream.copy(request, input);
 *   } // Returns at once. The memory goes back to the pool after the copy.
 * }
 * }</pre>
 *
 * <p>The pool reserves memory from the driver as it is needed, and keeps it until {@link #trim()}
 * or {@link #close()}. Buffers are aligned to 256 bytes, and take a multiple of that. They never
 * move, so a request can fail below the limit if open buffers split up the free memory. Once all
 * are closed, the whole limit can be had in one piece.
 *
 * <p>A buffer is uninitialised, and may hold what an earlier one did. Its {@linkplain
 * DeviceBuffer#ipcHandle() IPC handle} exposes its neighbours too.
 *
 * @param <T> the type of its buffers
 */
public final class BufferPool<T extends MemoryBuffer> implements AutoCloseable {
  private final Pool pool;
  private final Function<BufferView, T> toBuffer;

  BufferPool(Pool pool, Function<BufferView, T> toBuffer) {
    this.pool = pool;
    this.toBuffer = toBuffer;
  }

  /**
   * Allocates a buffer without waiting for others to be closed. It waits up to five seconds for the
   * work on buffers that are closed already, and takes nothing that a waiting request needs.
   *
   * @throws IllegalArgumentException if the size is negative
   * @throws IllegalStateException if the pool or its accelerator is closed
   * @throws AcceleratorException {@code OUT_OF_MEMORY}, with the limit and the use
   */
  public T allocate(long size) {
    return toBuffer.apply(pool.allocate(size));
  }

  /**
   * Allocates a buffer, and waits for memory if there is none. Requests are served in arrival
   * order, so small ones do not starve a large one.
   *
   * @throws IllegalArgumentException if the size or the timeout is negative
   * @throws IllegalStateException if the pool or its accelerator is or gets closed
   * @throws AcceleratorException {@code OUT_OF_MEMORY} when the time runs out, or at once if the
   *     size is above the limit; {@code DEVICE_LOST} if the device is or gets lost
   * @throws InterruptedException if the thread is or gets interrupted
   */
  public T allocate(long size, Duration timeout) throws InterruptedException {
    return toBuffer.apply(pool.allocate(size, Objects.requireNonNull(timeout, "timeout")));
  }

  /**
   * Sets the spill hook, in place of any earlier one. A request that finds no memory calls it with
   * its size before it waits or fails, so that the hook can close buffers. The request calls it
   * again if the hook closed too little, when its turn comes, and twice a second while it is the
   * first waiter.
   *
   * <p>The hook runs on the requesting thread with no lock held, so several threads may run it at
   * once. What it throws, the request throws. It may allocate from this pool: such a request
   * neither calls the hook nor queues behind others.
   */
  public void onExhausted(LongConsumer hook) {
    pool.onExhausted(Objects.requireNonNull(hook, "hook"));
  }

  /** Returns the most bytes that this pool may hold. */
  public long limit() {
    return pool.limit();
  }

  /** Returns the bytes that open buffers take, with each size rounded up to the alignment. */
  public long bytesInUse() {
    return pool.bytesInUse();
  }

  /** Returns the highest that {@link #bytesInUse()} has been. */
  public long peakBytes() {
    return pool.peakBytes();
  }

  /**
   * Returns the bytes that this pool holds from the driver, which are never more than the limit.
   * Where a driver does not align its allocations, each also has 255 bytes of padding, which count
   * in {@link DeviceStatistics#internalBytes()}.
   */
  public long bytesReserved() {
    return pool.bytesReserved();
  }

  /** Returns how many requests are waiting in {@link #allocate(long, Duration)}. */
  public int waiters() {
    return pool.waiters();
  }

  /**
   * Frees each of the pool's allocations that no buffer or queued work uses. The driver's free may
   * wait for all work on the device.
   */
  public void trim() {
    pool.trim();
  }

  /**
   * Fails the waiting requests, closes the buffers that are still open, and frees the memory. It
   * waits for the work queued on that memory, and for {@linkplain MemoryBuffer#retain() retained
   * views} of it to be closed.
   *
   * @throws AcceleratorException {@code BUSY} if the driver keeps refusing to wait or to free. The
   *     memory stays allocated until this pool or its accelerator is closed again
   */
  @Override
  public void close() {
    pool.close();
  }

  @Override
  public String toString() {
    return pool.toString();
  }
}
