package io.accelerator.benchmarks.results;

import java.math.BigDecimal;
import java.util.List;

/** The sizes that are measured, in bytes. */
public final class Sizes {
  public static final long KIB = 1 << 10;
  public static final long MIB = 1 << 20;
  public static final long LARGE = 256 * MIB;
  public static final long HUGE = 10 * LARGE;

  public static final long FILE = 4096 * MIB;

  /** The bytes of 4,096 blocks of 4 KiB. */
  public static final long BLOCKS = 16 * MIB;

  public static final List<Long> WAITS = List.of(8L, 64 * KIB, MIB, 4 * MIB, 16 * MIB, LARGE);

  public static final List<Long> ARRAYS =
      List.of(8L, KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB, 4 * MIB, 16 * MIB, 64 * MIB, LARGE);

  /** {@code testing/benchmarks/run} gives Open MPI the same. */
  public static final List<Long> MESSAGES =
      List.of(8L, KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB, 4 * MIB, 16 * MIB, LARGE);

  private Sizes() {}

  static String text(long bytes) {
    return text((double) bytes);
  }

  static String text(double bytes) {
    List<String> units = List.of("B", "KiB", "MiB", "GiB");
    int unit = 0;
    for (; bytes >= KIB && unit < units.size() - 1; unit++) {
      bytes /= KIB;
    }
    BigDecimal rounded = new BigDecimal(Numbers.digits(bytes));
    return rounded.stripTrailingZeros().toPlainString() + " " + units.get(unit);
  }
}
