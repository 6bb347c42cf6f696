package io.accelerator.internal.util;

import java.util.List;
import java.util.function.Function;

/**
 * Lets other modules ask what a host buffer's blocking copy would wait for, with no public method.
 */
public final class DefaultStreamWork {
  private static volatile Function<Object, List<Integer>> lookup = buffer -> List.of();

  private DefaultStreamWork() {}

  /** Sets how {@link #devicesUsing} finds its answer. The class of host buffers calls it once. */
  public static void install(Function<Object, List<Integer>> devicesUsing) {
    lookup = devicesUsing;
  }

  /** Returns the indexes of the devices whose default streams may have work on a host buffer. */
  public static List<Integer> devicesUsing(Object hostBuffer) {
    return lookup.apply(hostBuffer);
  }
}
