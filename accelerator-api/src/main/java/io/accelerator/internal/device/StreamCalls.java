package io.accelerator.internal.device;

import io.accelerator.internal.host.BlockingCalls;
import io.accelerator.internal.metrics.FlightEvents;
import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Threads;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Events;
import io.accelerator.spi.Streams;

/**
 * The frequent calls on streams and events. Each repeats the checks of {@code CheckedDevice.call},
 * so that it allocates no lambda.
 */
public final class StreamCalls {
  private final int deviceIndex;
  private final Streams streams;
  private final Events events;
  private final Facets facets;
  private final DeviceHealth health;
  private final BlockingCalls copies;

  StreamCalls(
      int deviceIndex,
      Streams streams,
      Events events,
      Facets facets,
      DeviceHealth health,
      BlockingCalls copies) {
    this.deviceIndex = deviceIndex;
    this.streams = streams;
    this.events = events;
    this.facets = facets;
    this.health = health;
    this.copies = copies;
  }

  public void copy(long stream, long src, AddressInfo from, long dst, AddressInfo to, long size) {
    health.requireAlive();
    try {
      if (wouldBlockCarrier(from, to)) {
        copies.call(
            () -> {
              streams.memCopyAsync(stream, src, from, dst, to, size);
              return true;
            });
      } else {
        streams.memCopyAsync(stream, src, from, dst, to, size);
      }
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }

  public boolean tryCopyRows(
      long stream,
      long src,
      AddressInfo from,
      long srcPitch,
      long dst,
      AddressInfo to,
      long dstPitch,
      long rowBytes,
      long rows) {
    health.requireAlive();
    try {
      if (wouldBlockCarrier(from, to)) {
        return copies.call(
            () ->
                streams.tryCopyRows(
                    stream, src, from, srcPitch, dst, to, dstPitch, rowBytes, rows));
      }
      return streams.tryCopyRows(stream, src, from, srcPitch, dst, to, dstPitch, rowBytes, rows);
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }

  /**
   * Queues the pieces that {@link Streams#tryCopyBlocks} describes: in one call if the provider
   * takes them, and otherwise one by one.
   */
  public void copyBlocks(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long[] pieces, int count) {
    health.requireAlive();
    try {
      if (wouldBlockCarrier(from, to)) {
        copies.call(
            () -> {
              queueBlocks(stream, src, from, dst, to, pieces, count);
              return true;
            });
      } else {
        queueBlocks(stream, src, from, dst, to, pieces, count);
      }
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }

  private void queueBlocks(
      long stream, long src, AddressInfo from, long dst, AddressInfo to, long[] pieces, int count) {
    if (count == 1 || !streams.tryCopyBlocks(stream, src, from, dst, to, pieces, count)) {
      for (int i = 0; i < 3 * count; i += 3) {
        streams.memCopyAsync(stream, src + pieces[i], from, dst + pieces[i + 1], to, pieces[i + 2]);
      }
    }
  }

  private boolean wouldBlockCarrier(AddressInfo from, AddressInfo to) {
    boolean mayWait =
        from.kind() == MemoryKind.HOST
            || to.kind() == MemoryKind.HOST
            || !(from.isDevice() || to.isDevice());
    // The stand-in never waits, and the memory may be confined to the calling thread.
    return mayWait && Threads.isVirtual() && !(streams instanceof StandInDevice);
  }

  public boolean tryFill(long stream, long dst, AddressInfo to, long size, byte value) {
    health.requireAlive();
    try {
      return streams.tryFill(stream, dst, to, size, value);
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }

  public long allocateInOrder(long stream, long size) {
    health.requireAlive();
    try {
      return facets.orderedMemory().memAllocStream(stream, size);
    } catch (AcceleratorException e) {
      throw FlightEvents.allocationFailed(deviceIndex, MemoryKind.POOL, size, health.observe(e));
    }
  }

  public void flush(long stream) {
    try {
      streams.flush(stream);
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }

  public boolean queryStream(long stream) {
    health.requireAlive();
    try {
      return streams.queryStream(stream);
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }

  /** Blocks the calling thread in the driver, so it is not for virtual threads. */
  public void syncStream(long stream) {
    health.requireAlive();
    try {
      streams.syncStream(stream);
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }

  /** Records an event, and flushes the stream so that the event will complete. */
  public void record(long event, long stream) {
    health.requireAlive();
    try {
      events.recordEvent(event, stream);
      streams.flush(stream);
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }

  public boolean queryEvent(long event) {
    health.requireAlive();
    try {
      return events.queryEvent(event);
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }

  public void waitEvent(long event, long stream) {
    health.requireAlive();
    try {
      events.waitEvent(event, stream);
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }

  public void syncEvent(long event) {
    if (Threads.isVirtual()) {
      Poll.eagerlyUntil(() -> queryEvent(event));
      return;
    }
    health.requireAlive();
    try {
      events.syncEvent(event);
    } catch (AcceleratorException e) {
      throw health.observe(e);
    }
  }
}
