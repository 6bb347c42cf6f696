package io.accelerator.tck.internal.harness;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.tck.internal.harness.Expect.expect;

import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Streams;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;

/** Calls {@code tryCopyBlocks}, and holds the provider to what the SPI says of the array. */
public final class BlockCopies {
  private static final Duration LOADING = Duration.ofSeconds(3);

  /** The providers that declined for all of that time, and are not waited for again. */
  private static final Set<AcceleratorProvider> DECLINING =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private BlockCopies() {}

  /**
   * Gives the provider time to accept a first call, since it may decline until it has loaded a
   * kernel. Loading may wait for the whole device, so a rule calls this before it closes a gate.
   */
  public static void warmUp(RuleContext on) {
    AcceleratorProvider provider = on.underTest().provider();
    if (!implementsIt(on.streams()) || DECLINING.contains(provider)) {
      return;
    }
    on.inCase(
        "a first copy of blocks",
        each -> {
          TestRegion src = each.allocate(DEVICE);
          TestRegion dst = each.allocate(DEVICE);
          long stream = each.newStream();
          long patience = Math.min(LOADING.toNanos(), on.underTest().waitLimit().toNanos());
          long start = System.nanoTime();
          while (!queue(each, stream, src, dst, 0, 8, 4, 8, 0, 4)) {
            if (System.nanoTime() - start > patience) {
              DECLINING.add(provider);
              return;
            }
            Expect.pause(Duration.ofMillis(5));
          }
        });
  }

  private static boolean implementsIt(Streams streams) {
    return Arrays.stream(streams.getClass().getMethods())
        .anyMatch(
            method ->
                method.getName().equals("tryCopyBlocks")
                    && method.getDeclaringClass() != Streams.class);
  }

  /**
   * Makes the call, and returns false if it was declined. The provider gets an array that is longer
   * than the count, and that is overwritten afterwards. If it reads too far or too late, it finds
   * pieces that copy the first byte.
   *
   * @param pieces the source offset, the destination offset and the length of each piece
   */
  public static boolean queue(
      DeviceUnderTest on, long stream, TestRegion src, TestRegion dst, long... pieces) {
    long[] given = Arrays.copyOf(pieces, pieces.length + 3);
    given[given.length - 1] = 1;
    boolean queued = call(on, stream, src, dst, given, pieces.length / 3);
    int changed = Arrays.mismatch(pieces, given);
    expect(
        changed == pieces.length,
        "tryCopyBlocks to leave its array alone",
        "value " + changed + " has changed");
    Arrays.setAll(given, i -> i % 3 == 2 ? 1 : 0);
    return queued;
  }

  /** Makes the call with this very array. */
  public static boolean call(
      DeviceUnderTest on, long stream, TestRegion src, TestRegion dst, long[] pieces, int count) {
    return on.streams()
        .tryCopyBlocks(stream, src.address(), src.info(), dst.address(), dst.info(), pieces, count);
  }
}
