package io.accelerator.spi;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.StreamOption;
import java.util.Set;

/**
 * A device's streams. Each runs its work in the order queued, and waits for no other stream unless
 * told to, though a driver may serve many streams from a few hardware queues.
 *
 * <p>Work may finish before the call that queues it returns. It need not start until the stream is
 * flushed, queried or synchronized. When work is reported done, the bytes that it wrote are visible
 * to the CPU, every stream and every process.
 */
public interface Streams {
  /**
   * Creates a stream. {@code ORDER_AFTER_DEFAULT} is passed only where {@link
   * Interop#defaultStream()} gives one, and {@code TIMING} only where there is {@link Timing}.
   */
  long createStream(Set<StreamOption> options);

  /** Destroys a stream whose work has ended. Events recorded on it stay usable. */
  void destroyStream(long stream);

  /**
   * Queues a copy in any direction, host to host included. Device memory may belong to any device
   * that {@linkplain Backend#sharesContext shares a context} with this one, and may span VMM
   * chunks. Memory described as {@code HOST} may in fact be pinned, in whole or in part. Memory
   * described as {@code PINNED} may span ranges that were pinned separately. Memory pinned by a
   * device that shares no context with this one is described as {@code HOST}.
   *
   * <p>If a side is {@code HOST}, or neither is device memory, the call may wait for the stream.
   * Otherwise it returns without waiting.
   *
   * @param from the kind of memory at {@code src}
   * @param to the kind of memory at {@code dst}
   */
  void memCopyAsync(long stream, long src, AddressInfo from, long dst, AddressInfo to, long size);

  /**
   * Returns, without waiting for the work, whether all work queued so far has ended. It may still
   * return false for a moment after the work ends. On a stream that another library also uses, the
   * call may take a few milliseconds.
   */
  boolean queryStream(long stream);

  /**
   * Waits until all work queued so far has ended. An interrupt must not end the wait, and the
   * interrupt status must be kept.
   */
  void syncStream(long stream);

  /**
   * Submits the work queued so far, so that it will finish with no further call. It does not wait.
   */
  default void flush(long stream) {}

  /**
   * Queues a fill, which sets each byte of a range to a value. The range is device memory of this
   * device.
   *
   * @return false if nothing was queued; the API then fills by copying
   */
  default boolean tryFill(long stream, long dst, AddressInfo to, long size, byte value) {
    return false;
  }

  /**
   * Queues a copy of two or more rows, whose starts lie a pitch apart, and leaves the bytes between
   * them alone. No pitch is below {@code rowBytes}. Otherwise it is like {@link #memCopyAsync}.
   *
   * @return false if nothing was queued; the API then copies row by row
   */
  default boolean tryCopyRows(
      long stream,
      long src,
      AddressInfo from,
      long srcPitch,
      long dst,
      AddressInfo to,
      long dstPitch,
      long rowBytes,
      long rows) {
    return false;
  }

  /**
   * Queues the copies of two or more pieces as one piece of work, and leaves all other bytes alone.
   * Otherwise it is like {@link #memCopyAsync}, so either side may be any kind of memory, and a
   * provider declines the kinds that it cannot copy faster than one by one.
   *
   * <p>The pieces come in any order and with any alignment, and may be copied in any order. No
   * piece's destination overlaps that of another, or any piece's source. Sources may overlap. Every
   * piece lies inside the buffer that starts at {@code src}, and the one at {@code dst}.
   *
   * @param pieces three values for each piece: its offset from {@code src} and its offset from
   *     {@code dst}, neither negative, and its length, which is positive. Values after the first
   *     {@code 3 * count} mean nothing. The provider must not change the array, nor read it once
   *     the call has returned. Other threads may be reading it during the call.
   * @param count the number of pieces, which may be some millions
   * @return false if nothing was queued; the API then copies piece by piece
   */
  default boolean tryCopyBlocks(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long[] pieces, int count) {
    return false;
  }
}
