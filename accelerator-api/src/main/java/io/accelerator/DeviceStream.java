package io.accelerator;

import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.startup.Engine;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.Capability;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;

/**
 * A queue of work that a device does in order.
 *
 * <p>A call that queues work returns immediately. These are the exceptions, which may first wait
 * for the stream:
 *
 * <ul>
 *   <li>a copy or fill that touches pageable host memory, or touches no device memory;
 *   <li>a fill that the driver cannot do itself;
 *   <li>work that involves a device which shares no context with this one, as under OpenCL.
 * </ul>
 */
public final class DeviceStream implements AutoCloseable {
  private final Engine engine;
  private final Device device;
  private final StreamState state;

  DeviceStream(Engine engine, Device device, StreamState state) {
    this.engine = engine;
    this.device = device;
    this.state = state;
  }

  /** Returns the device that runs this stream's work. */
  public Device device() {
    return device;
  }

  /**
   * Queues a copy of all of {@code src} to the start of {@code dst}. They may overlap, and may be
   * on any of the accelerator's devices. Closing either buffer waits for the copy.
   *
   * @throws IndexOutOfBoundsException if {@code src.size() > dst.size()}
   * @throws IllegalArgumentException if {@code dst} is read-only
   */
  public void copy(MemoryBuffer src, MemoryBuffer dst) {
    state.enter();
    try {
      engine.queued.copy(state, src.view, dst.view);
    } finally {
      state.leave();
    }
  }

  /**
   * Queues a strided (2D) copy. The first row is at the start of each buffer, and the bytes between
   * rows are left unchanged. Source and destination may overlap: no row is overwritten before it is
   * read. Otherwise it is like {@link #copy}.
   *
   * @param src the source buffer
   * @param srcPitch the bytes from one row's start to the next in {@code src}
   * @param dst the destination buffer
   * @param dstPitch the same for {@code dst}
   * @param rowBytes the bytes in each row
   * @param rows the number of rows
   * @throws IllegalArgumentException if a count is negative, or a pitch is below {@code rowBytes}
   * @throws IndexOutOfBoundsException if the last row ends outside a buffer
   */
  public void copyRows(
      MemoryBuffer src, long srcPitch, MemoryBuffer dst, long dstPitch, long rowBytes, long rows) {
    state.enter();
    try {
      engine.queued.copyRows(state, src.view, srcPitch, dst.view, dstPitch, rowBytes, rows);
    } finally {
      state.leave();
    }
  }

  /**
   * Queues a copy of the bytes of {@code src}, in order, to those of {@code dst}, in order. The two
   * lists may be cut differently, and the rest of a longer destination is left unchanged. They may
   * lie in one buffer. Otherwise it is like {@link #copy}.
   *
   * @throws IndexOutOfBoundsException if {@code src.size() > dst.size()}
   * @throws IllegalArgumentException if a range of {@code dst} overlaps another, or one of {@code
   *     src}, or if its buffer is read-only. Nothing is queued
   */
  public void copyBlocks(Blocks src, Blocks dst) {
    state.enter();
    try {
      engine.queued.copyBlocks(state, src.buffer().view, src.layout, dst.buffer().view, dst.layout);
    } finally {
      state.leave();
    }
  }

  /**
   * Queues a fill, which sets every byte of a buffer to a value.
   *
   * @throws IllegalArgumentException if the buffer is read-only
   */
  public void fill(MemoryBuffer dst, byte value) {
    state.enter();
    try {
      engine.queued.fill(state, dst.view, value);
    } finally {
      state.leave();
    }
  }

  /**
   * Allocates uninitialised pool memory in stream order, which is far faster than {@link
   * Device#allocate}. Other streams and blocking copies may use the buffer too; they first wait for
   * this stream to reach the allocation. Closing the buffer does not wait: the memory is freed
   * after all the work queued on it.
   *
   * @throws IllegalArgumentException if the size is negative
   * @throws AcceleratorException {@code OUT_OF_MEMORY}, or {@code UNSUPPORTED} without {@link
   *     Capability#ORDERED_MEMORY}
   */
  public DeviceBuffer allocate(long size) {
    return new DeviceBuffer(
        engine,
        device,
        state.use(
            () -> engine.guard.use(() -> engine.allocator.inOrder(device.state(), state, size))));
  }

  /**
   * Records an event, which is done once the work queued so far has ended. This replaces the
   * event's earlier recording.
   *
   * @throws IllegalArgumentException if the event is another device's
   */
  public void record(DeviceEvent event) {
    boolean fast = state.enterFast();
    try {
      event.recordOn(state);
    } finally {
      state.leave(fast);
    }
  }

  /**
   * Makes this stream's later work wait for an event's current recording. Recording the event again
   * does not affect the wait. The event may belong to any of the accelerator's devices, and may be
   * closed straight afterwards.
   */
  public void waitFor(DeviceEvent event) {
    state.enter();
    try {
      event.queueWaitOn(state);
    } finally {
      state.leave();
    }
  }

  /**
   * Runs another library's launch on this stream. The launch gets {@link #nativeHandle()}, runs
   * with the device's context current as in {@link Device#callCurrent}, and has returned when this
   * method does. No buffer is released while it runs, or before the work that it queued has ended,
   * even if it throws. What it throws reaches the caller unchanged.
   *
   * <p>The launch may call this library. If it closes the accelerator, this stream, or one of the
   * buffers whose {@code close()} would wait for it, that call throws {@link IllegalStateException}
   * and closes nothing.
   *
   * <p>The {@linkplain Accelerator#defaultDevice() stand-in device} has no native stream. There the
   * launch gets 0, and must do its work on the CPU before it returns.
   *
   * @param buffers every buffer that the queued work reads or writes
   * @param launch queues work on the native stream that it is given
   * @throws IllegalStateException if a buffer is closed. The launch then does not run
   * @throws AcceleratorException {@code UNSUPPORTED} on any other device without {@link
   *     Capability#INTEROP}
   */
  public void submit(Collection<? extends MemoryBuffer> buffers, LongConsumer launch) {
    Objects.requireNonNull(launch, "launch");
    List<BufferView> views = new ArrayList<>(Objects.requireNonNull(buffers, "buffers").size());
    for (MemoryBuffer buffer : buffers) {
      views.add(Objects.requireNonNull(buffer, "One of the buffers is null.").view);
    }
    state.enter();
    try {
      engine.actions.submit(state, views, launch);
    } finally {
      state.leave();
    }
  }

  /**
   * Marks buffers as used by the work queued on this stream so far, so that closing one waits for
   * that work. Call it after another library queues a kernel on {@link #nativeHandle()}. For a
   * buffer from another stream's {@link #allocate}, also call it before the launch, which makes
   * this stream wait for the allocation. {@link #submit} does all of that in one call.
   */
  public void keepAlive(MemoryBuffer... buffers) {
    state.enter();
    try {
      for (MemoryBuffer buffer : buffers) {
        engine.queued.keepAlive(state, buffer.view);
      }
    } finally {
      state.leave();
    }
  }

  /** Returns, without waiting, whether all queued work has ended, other libraries' included. */
  public boolean isIdle() {
    state.enter();
    try {
      return state.isIdle();
    } finally {
      state.leave();
    }
  }

  /** Waits for the work queued so far. */
  public void synchronize() {
    state.enter();
    try {
      state.synchronize();
    } finally {
      state.leave();
    }
  }

  /**
   * Waits for the work queued so far, or until the timeout. A timeout does not cancel the work.
   *
   * @return false if the time ran out
   * @throws InterruptedException if the thread is or gets interrupted
   */
  public boolean await(Duration timeout) throws InterruptedException {
    Objects.requireNonNull(timeout, "timeout");
    state.enter();
    try {
      return state.await(timeout);
    } finally {
      state.leave();
    }
  }

  /**
   * Returns a new future that completes when the work queued so far has ended, including other
   * libraries' work. Its callbacks may block or close anything, and delay no other future for long:
   * 64 run at once, and one more whenever none has finished for 50 ms, unless the accelerator has a
   * {@linkplain Accelerator.Builder#callbackExecutor callback executor}. Cancelling the future
   * gives back what was kept for it, and does not cancel the work. If the device fails, the future
   * fails with an {@link AcceleratorException}.
   */
  public CompletableFuture<Void> whenDone() {
    return state.use(state::whenDone);
  }

  /**
   * Returns the driver's handle, such as a {@code CUstream}. <b>The library cannot track its
   * use:</b> the handle is valid until this stream is closed.
   *
   * @throws AcceleratorException {@code UNSUPPORTED} without {@link Capability#INTEROP}
   */
  public long nativeHandle() {
    return state.use(state::nativeHandle);
  }

  /** Waits for the queued work, then releases the stream. On the default stream it does nothing. */
  @Override
  public void close() {
    if (!state.isDefault()) {
      state.close();
    }
  }

  @Override
  public String toString() {
    return state.toString();
  }
}
