package io.accelerator.sim.internal.hazard;

import java.util.Arrays;
import java.util.function.LongUnaryOperator;

/** A list of address ranges, such as the rows that one copy reads. */
public final class Ranges {
  interface Visitor {
    void visit(long start, long end);
  }

  /** Each range's first address, and the address after its last. */
  private long[] bounds = new long[2];

  private int used;

  public static Ranges of(long address, long size) {
    return new Ranges().add(address, size);
  }

  public Ranges add(long address, long size) {
    if (used > 0 && bounds[used - 1] == address) {
      bounds[used - 1] += size;
    } else if (size > 0) {
      if (used == bounds.length) {
        bounds = Arrays.copyOf(bounds, 2 * used);
      }
      bounds[used++] = address;
      bounds[used++] = address + size;
    }
    return this;
  }

  /** Returns the ranges with each one's start moved by a function. */
  Ranges translate(LongUnaryOperator newStart) {
    Ranges moved = new Ranges();
    forEach((start, end) -> moved.add(newStart.applyAsLong(start), end - start));
    return moved;
  }

  void forEach(Visitor visitor) {
    for (int i = 0; i < used; i += 2) {
      visitor.visit(bounds[i], bounds[i + 1]);
    }
  }

  Ranges intersection(Ranges other) {
    Ranges common = new Ranges();
    forEach(
        (start, end) ->
            other.forEach(
                (otherStart, otherEnd) -> {
                  long from = Math.max(start, otherStart);
                  long to = Math.min(end, otherEnd);
                  if (from < to) {
                    common.add(from, to - from);
                  }
                }));
    return common;
  }

  boolean isEmpty() {
    return used == 0;
  }

  long firstAddress() {
    return bounds[0];
  }

  long firstSize() {
    return bounds[1] - bounds[0];
  }
}
