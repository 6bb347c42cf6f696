package io.accelerator.jna;

import io.accelerator.spi.Probes;
import java.util.concurrent.atomic.AtomicBoolean;

/** Memory from {@link Probes#allocateForeign}, which only the first close releases. */
public record ForeignAllocation(long address, long size, Runnable release, AtomicBoolean closed)
    implements Probes.ForeignMemory {
  /** Describes memory that is live. */
  public ForeignAllocation(long address, long size, Runnable release) {
    this(address, size, release, new AtomicBoolean());
  }

  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      release.run();
    }
  }
}
