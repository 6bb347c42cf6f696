package io.accelerator.tck.internal.harness;

/** The SPI's calls that write memory. */
public enum Work {
  COPY("memCopyAsync"),
  FILL("tryFill"),
  ROWS("tryCopyRows"),
  BLOCKS("tryCopyBlocks");

  private final String call;

  Work(String call) {
    this.call = call;
  }

  /** Returns whether the call moves several ranges. */
  public boolean isScattered() {
    return this == ROWS || this == BLOCKS;
  }

  /** Lets the provider get ready for the call. No gate may be closed. */
  public void warmUp(RuleContext on) {
    if (this == BLOCKS) {
      BlockCopies.warmUp(on);
    }
  }

  /** Makes the call, and returns false if the provider declined it. A fill ignores the source. */
  boolean queue(
      RuleContext on, long stream, TestRegion src, TestRegion dst, Shape shape, byte value) {
    long from = src.address() + shape.srcOffset();
    long to = dst.address() + shape.dstOffset();
    return switch (this) {
      case COPY -> {
        on.streams().memCopyAsync(stream, from, src.info(), to, dst.info(), shape.rowBytes());
        yield true;
      }
      case FILL -> on.streams().tryFill(stream, to, dst.info(), shape.rowBytes(), value);
      case ROWS ->
          on.streams()
              .tryCopyRows(
                  stream,
                  from,
                  src.info(),
                  shape.srcPitch(),
                  to,
                  dst.info(),
                  shape.dstPitch(),
                  shape.rowBytes(),
                  shape.rows());
      case BLOCKS -> BlockCopies.queue(on, stream, src, dst, shape.asPieces());
    };
  }

  @Override
  public String toString() {
    return call;
  }
}
