package io.accelerator;

import io.accelerator.internal.copy.JavaMemory;
import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.startup.Engine;
import io.accelerator.model.MemoryKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.CompletableFuture;

/**
 * A range of host or device memory, with a size in bytes.
 *
 * <p>The copies and fills of this class block until they are done. They run after earlier work on
 * the device's default stream, but <b>not</b> after work on other streams, so wait for those first.
 * A copy or fill that touches no device memory waits only for the work that a default stream has
 * queued on the buffers involved.
 *
 * <p>Arrays are copied in native byte order, and their offsets and lengths count elements. Writing
 * to a read-only buffer throws {@link IllegalArgumentException}.
 */
public abstract sealed class MemoryBuffer implements AutoCloseable
    permits DeviceBuffer, HostBuffer {
  final Engine engine;
  final BufferView view;

  MemoryBuffer(Engine engine, BufferView view) {
    this.engine = engine;
    this.view = view;
  }

  /**
   * Returns the address of the first byte, to pass to another library. It is 0 for an empty
   * allocation. <b>The library cannot track its use:</b> call {@link DeviceStream#keepAlive} after
   * queuing work that uses it.
   *
   * @throws IllegalStateException if the buffer is closed
   */
  public final long address() {
    view.requireOpen();
    return view.address();
  }

  /**
   * Returns whether this buffer can still be used. It is false once closing has begun, of this
   * buffer, of the one that it is a view of, or of the accelerator. A device's loss closes nothing.
   */
  public final boolean isOpen() {
    return view.isOpen() && engine.guard.isOpen();
  }

  /** Returns the size in bytes. */
  public final long size() {
    return view.size();
  }

  /** Returns the kind of memory, as it was when this buffer was made. */
  public final MemoryKind kind() {
    return view.info().kind();
  }

  /**
   * Returns a view of part of this buffer. The slice need not be closed, and becomes unusable when
   * the buffer that owns the memory is closed.
   *
   * @throws IndexOutOfBoundsException if the range is not inside this buffer
   */
  public abstract MemoryBuffer slice(long offset, long length);

  /**
   * Returns a view that keeps the memory alive for a user that the library cannot track, such as
   * another process. The view must be closed, and stays usable until then.
   *
   * <p>Closing the buffer that owns the memory still refuses new use of that buffer at once, and
   * then <b>waits until the view is closed</b>. Closing a stream-ordered or pooled buffer does not
   * wait: its memory is released once the view is closed. Closing the accelerator closes the view.
   */
  public abstract MemoryBuffer retain();

  /** Sets every byte to a value. */
  public final void fill(byte value) {
    engine.blocking.fill(view, value);
  }

  /**
   * Copies all of another buffer, on any device, to the start of this one. They may overlap.
   *
   * @throws IndexOutOfBoundsException if the source is larger than the destination
   */
  public final void copyFrom(MemoryBuffer src) {
    engine.blocking.copy(src.view, view);
  }

  /**
   * Copies a heap or direct buffer, from its position to its limit, to the start of this one, and
   * advances the position.
   *
   * @throws IndexOutOfBoundsException if the source is larger than the destination
   */
  public final void copyFrom(ByteBuffer src) {
    engine.blocking.write(JavaMemory.source(src), view);
    src.position(src.limit());
  }

  /**
   * Fills this whole buffer from a file, starting at a position in it. A large buffer is read on
   * several threads. The channel's own position does not move, so other threads may use it too.
   * Interrupting the caller closes the channel, as it does during any read.
   *
   * <p>After an {@code IOException} the buffer is still usable, but may hold part of the file.
   *
   * @throws java.io.EOFException if the file ends before the buffer is full
   * @throws IllegalArgumentException if the position is negative
   * @throws java.nio.channels.NonReadableChannelException if the channel is not open for reading
   */
  public final void copyFrom(FileChannel file, long position) throws IOException {
    engine.files.load(file, position, view);
  }

  /**
   * Copies a whole array to the start of this buffer.
   *
   * @throws IndexOutOfBoundsException if the source is larger than the destination
   */
  public final void copyFrom(byte[] src) {
    copyFrom(src, 0, src.length);
  }

  /**
   * Copies {@code length} elements, from index {@code offset}, to the start of this buffer.
   *
   * @throws IndexOutOfBoundsException if the range is outside the array, or is larger than this
   *     buffer
   */
  public final void copyFrom(byte[] src, int offset, int length) {
    engine.blocking.write(JavaMemory.of(src, Byte.BYTES, offset, length), view);
  }

  /** Like {@link #copyFrom(byte[])}. */
  public final void copyFrom(short[] src) {
    copyFrom(src, 0, src.length);
  }

  /** Like {@link #copyFrom(byte[], int, int)}. */
  public final void copyFrom(short[] src, int offset, int length) {
    engine.blocking.write(JavaMemory.of(src, Short.BYTES, offset, length), view);
  }

  /** Like {@link #copyFrom(byte[])}. */
  public final void copyFrom(int[] src) {
    copyFrom(src, 0, src.length);
  }

  /** Like {@link #copyFrom(byte[], int, int)}. */
  public final void copyFrom(int[] src, int offset, int length) {
    engine.blocking.write(JavaMemory.of(src, Integer.BYTES, offset, length), view);
  }

  /** Like {@link #copyFrom(byte[])}. */
  public final void copyFrom(long[] src) {
    copyFrom(src, 0, src.length);
  }

  /** Like {@link #copyFrom(byte[], int, int)}. */
  public final void copyFrom(long[] src, int offset, int length) {
    engine.blocking.write(JavaMemory.of(src, Long.BYTES, offset, length), view);
  }

  /** Like {@link #copyFrom(byte[])}. */
  public final void copyFrom(float[] src) {
    copyFrom(src, 0, src.length);
  }

  /** Like {@link #copyFrom(byte[], int, int)}. */
  public final void copyFrom(float[] src, int offset, int length) {
    engine.blocking.write(JavaMemory.of(src, Float.BYTES, offset, length), view);
  }

  /** Like {@link #copyFrom(byte[])}. */
  public final void copyFrom(double[] src) {
    copyFrom(src, 0, src.length);
  }

  /** Like {@link #copyFrom(byte[], int, int)}. */
  public final void copyFrom(double[] src, int offset, int length) {
    engine.blocking.write(JavaMemory.of(src, Double.BYTES, offset, length), view);
  }

  /**
   * Copies all of this buffer to the start of another, on any device. They may overlap.
   *
   * @throws IndexOutOfBoundsException if the source is larger than the destination
   */
  public final void copyTo(MemoryBuffer dst) {
    engine.blocking.copy(view, dst.view);
  }

  /**
   * Copies all of this buffer into a heap or direct buffer at its position, and advances the
   * position.
   *
   * @throws IndexOutOfBoundsException if {@code dst} has too few bytes remaining
   */
  public final void copyTo(ByteBuffer dst) {
    engine.blocking.read(view, JavaMemory.destination(dst, size()));
    dst.position(dst.position() + (int) size());
  }

  /**
   * Writes this whole buffer to a file, starting at a position in it, and extends the file as
   * needed. It does not force the bytes to the disk. A channel in append mode may put them at the
   * end instead, as Linux does. Threads and interrupts are as in {@link #copyFrom(FileChannel,
   * long)}.
   *
   * @throws IOException if the disk is full, say. Any part of the range may have been written
   * @throws IllegalArgumentException if the position is negative
   * @throws java.nio.channels.NonWritableChannelException if the channel is not open for writing
   */
  public final void copyTo(FileChannel file, long position) throws IOException {
    engine.files.store(view, file, position);
  }

  /**
   * Fills a whole array from the start of this buffer.
   *
   * @throws IndexOutOfBoundsException if this buffer has too few bytes
   */
  public final void copyTo(byte[] dst) {
    copyTo(dst, 0, dst.length);
  }

  /**
   * Fills {@code length} elements, from index {@code offset}, from the start of this buffer.
   *
   * @throws IndexOutOfBoundsException if the range is outside the array, or this buffer has too few
   *     bytes
   */
  public final void copyTo(byte[] dst, int offset, int length) {
    engine.blocking.read(view, JavaMemory.of(dst, Byte.BYTES, offset, length));
  }

  /** Like {@link #copyTo(byte[])}. */
  public final void copyTo(short[] dst) {
    copyTo(dst, 0, dst.length);
  }

  /** Like {@link #copyTo(byte[], int, int)}. */
  public final void copyTo(short[] dst, int offset, int length) {
    engine.blocking.read(view, JavaMemory.of(dst, Short.BYTES, offset, length));
  }

  /** Like {@link #copyTo(byte[])}. */
  public final void copyTo(int[] dst) {
    copyTo(dst, 0, dst.length);
  }

  /** Like {@link #copyTo(byte[], int, int)}. */
  public final void copyTo(int[] dst, int offset, int length) {
    engine.blocking.read(view, JavaMemory.of(dst, Integer.BYTES, offset, length));
  }

  /** Like {@link #copyTo(byte[])}. */
  public final void copyTo(long[] dst) {
    copyTo(dst, 0, dst.length);
  }

  /** Like {@link #copyTo(byte[], int, int)}. */
  public final void copyTo(long[] dst, int offset, int length) {
    engine.blocking.read(view, JavaMemory.of(dst, Long.BYTES, offset, length));
  }

  /** Like {@link #copyTo(byte[])}. */
  public final void copyTo(float[] dst) {
    copyTo(dst, 0, dst.length);
  }

  /** Like {@link #copyTo(byte[], int, int)}. */
  public final void copyTo(float[] dst, int offset, int length) {
    engine.blocking.read(view, JavaMemory.of(dst, Float.BYTES, offset, length));
  }

  /** Like {@link #copyTo(byte[])}. */
  public final void copyTo(double[] dst) {
    copyTo(dst, 0, dst.length);
  }

  /** Like {@link #copyTo(byte[], int, int)}. */
  public final void copyTo(double[] dst, int offset, int length) {
    engine.blocking.read(view, JavaMemory.of(dst, Double.BYTES, offset, length));
  }

  /**
   * Refuses further use, waits for the streams that have work queued on this memory, and frees it.
   * The driver's free may wait for all work on the device. Some buffers close differently:
   *
   * <ul>
   *   <li>A stream-ordered buffer does not wait. Its memory is freed after the work queued on it.
   *   <li>A {@linkplain BufferPool pool's} buffer does not wait. Its memory goes back to the pool
   *       after the work queued on it.
   *   <li>A buffer that wraps other code's memory frees nothing, and runs its release action.
   *   <li>A slice only refuses further use of itself.
   *   <li>A {@linkplain #retain() retained view} stops keeping the memory alive.
   * </ul>
   *
   * @throws io.accelerator.model.AcceleratorException {@code BUSY} if the driver keeps refusing to
   *     wait or to free. The memory stays allocated until this buffer or its accelerator is closed
   *     again
   */
  @Override
  public final void close() {
    view.close();
  }

  /**
   * Like {@link #close()}, but returns at once. Further use is refused immediately, and no thread
   * waits for the queued work or for retained views. Cancelling the future does not stop the close.
   *
   * @return a new future that completes when the memory is released, or for a slice or a retained
   *     view when that is closed. It fails with what {@code close()} would have thrown
   */
  public final CompletableFuture<Void> closeAsync() {
    return engine.allocator.asyncClose().start(view, engine.guard, engine.closer::whenClosed);
  }

  @Override
  public final String toString() {
    return view.toString();
  }
}
