package io.accelerator;

import io.accelerator.internal.copy.BlockLayout;
import java.util.Objects;

/**
 * A list of ranges of one buffer, such as one request's blocks of a KV cache, to be copied in one
 * call with {@link DeviceStream#copyBlocks}. Its bytes are those of its ranges, in the list's
 * order.
 *
 * <p>Ranges may have any order and alignment, and may be empty. They may overlap or repeat in a
 * source, but not in a destination. A list has at most 4,194,304 ranges.
 *
 * <p>A list is immutable, and any thread may use it. It is checked once, so reusing one is faster
 * than making it again. It need not be closed, and does not keep its buffer open.
 */
public final class Blocks {
  private final MemoryBuffer buffer;
  final BlockLayout layout;

  private Blocks(MemoryBuffer buffer, BlockLayout layout) {
    buffer.view.requireOpen();
    this.buffer = buffer;
    this.layout = layout;
  }

  /** Returns a whole buffer as one range. */
  public static Blocks of(MemoryBuffer buffer) {
    return of(buffer, new long[] {0}, new long[] {buffer.size()});
  }

  /**
   * Returns blocks of one size, of which block {@code i} starts at {@code indexes[i] * blockBytes}.
   * The array may be changed afterwards.
   *
   * @throws IndexOutOfBoundsException if a block is not inside the buffer
   * @throws IllegalArgumentException if {@code blockBytes} is negative, or there are too many
   *     blocks
   */
  public static Blocks of(MemoryBuffer buffer, long blockBytes, int[] indexes) {
    return new Blocks(buffer, BlockLayout.ofIndexes(buffer.size(), blockBytes, indexes));
  }

  /**
   * Returns ranges of any size, of which range {@code i} is the {@code lengths[i]} bytes at {@code
   * offsets[i]}. The arrays may be changed afterwards.
   *
   * @throws IndexOutOfBoundsException if a range is not inside the buffer, or has a negative length
   * @throws IllegalArgumentException if the arrays differ in length, or there are too many ranges
   */
  public static Blocks of(MemoryBuffer buffer, long[] offsets, long[] lengths) {
    return new Blocks(buffer, BlockLayout.ofRanges(buffer.size(), offsets, lengths));
  }

  /** Returns the buffer that the ranges lie in. */
  public MemoryBuffer buffer() {
    return buffer;
  }

  /** Returns the sum of the ranges' lengths, in bytes. */
  public long size() {
    return layout.size();
  }

  /** Returns the number of ranges, empty ones included. */
  public int count() {
    return layout.count();
  }

  /**
   * Returns where a range starts in the buffer.
   *
   * @throws IndexOutOfBoundsException unless the index is from 0 to {@code count() - 1}
   */
  public long offset(int index) {
    return layout.offset(Objects.checkIndex(index, count()));
  }

  /** Like {@link #offset}, but returns the range's length. */
  public long length(int index) {
    return layout.length(Objects.checkIndex(index, count()));
  }

  /** Returns whether no two ranges share a byte, so that this list can be a destination. */
  public boolean isDisjoint() {
    return layout.isDisjoint();
  }

  /**
   * Returns the ranges that hold {@code length} of this list's bytes, after its first {@code
   * offset}. The first and last may be cut short.
   *
   * @throws IndexOutOfBoundsException if those bytes are not within {@link #size()}
   */
  public Blocks slice(long offset, long length) {
    return new Blocks(buffer, layout.slice(offset, length));
  }

  /**
   * Returns the same ranges of another buffer, such as the next layer of a cache, in constant time.
   *
   * @throws IndexOutOfBoundsException if a range is not inside that buffer
   */
  public Blocks withBuffer(MemoryBuffer other) {
    layout.requireInside(other.size());
    return new Blocks(other, layout);
  }

  @Override
  public String toString() {
    return "%s bytes in %s ranges of %s".formatted(size(), count(), buffer);
  }
}
