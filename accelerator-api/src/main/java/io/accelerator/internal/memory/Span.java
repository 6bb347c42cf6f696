package io.accelerator.internal.memory;

import io.accelerator.internal.life.Resource;
import io.accelerator.internal.stream.DeviceQueues;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import java.util.Objects;
import java.util.function.Supplier;

/** What a buffer is: a range of a region, which it either owns or borrows. */
public final class Span {
  private final Region region;

  /** What a call enters: the region, or a hold on it. */
  private final Resource lifetime;

  private final long address;
  private final long size;
  private final boolean ownsLifetime;
  private volatile boolean closed;

  Span(Region region, Resource lifetime, long address, long size, boolean ownsLifetime) {
    this.region = region;
    this.lifetime = lifetime;
    this.address = address;
    this.size = size;
    this.ownsLifetime = ownsLifetime;
  }

  public Region region() {
    return region;
  }

  public long address() {
    return address;
  }

  public long size() {
    return size;
  }

  public AddressInfo info() {
    return region.extent().info();
  }

  public boolean isDevice() {
    return info().isDevice();
  }

  public boolean isReadOnly() {
    return region.extent().readOnly();
  }

  /** Returns the device of a span that was made on one. */
  public DeviceQueues device() {
    return Objects.requireNonNull(region.extent().device());
  }

  public Span slice(long offset, long length) {
    requireOpen();
    if (offset < 0 || length < 0 || length > size - offset) {
      throw new IndexOutOfBoundsException(
          "Cannot slice %s bytes at offset %s: the buffer has %s.".formatted(length, offset, size));
    }
    return new Span(region, lifetime, address + offset, length, false);
  }

  /** Returns a span that keeps this one's memory. The caller has been admitted. */
  public Span retain() {
    enter();
    return new Span(region, region.registry().add(new Hold(lifetime)), address, size, true);
  }

  public void requireOpen() {
    requireViewOpen();
    lifetime.requireOpen();
  }

  private void requireViewOpen() {
    if (closed) {
      throw new IllegalStateException(
          "Cannot use " + this + ": it is closed. Slice the buffer again.");
    }
    if (lifetime == region && region.root() != region) {
      region.root().requireOpen(); // Its views are closed only after its work has ended.
    }
  }

  public void requireWritable() {
    if (isReadOnly()) {
      throw new IllegalArgumentException(
          "Cannot write to " + this + ": it wraps a read-only ByteBuffer. Wrap a writable one.");
    }
  }

  /** Keeps the memory from being released until {@link #leave()}. */
  public void enter() {
    requireViewOpen();
    lifetime.enter();
    if (isDevice() && device().driver().health().isLost()) {
      lifetime.leave();
      device().driver().health().requireAlive();
    }
  }

  public void leave() {
    lifetime.leave();
  }

  /** Runs a call between {@link #enter()} and {@link #leave()}, off the paths that are hot. */
  public <T> T use(Supplier<T> call) {
    enter();
    try {
      return call.get();
    } finally {
      leave();
    }
  }

  /** Returns whether a stream's own device can copy to and from this memory. */
  public boolean isReachableFrom(StreamState stream) {
    return !isDevice() || stream.driver().sharesContextWith(device().driver());
  }

  /** Describes the memory to a stream's device, for which another context's pins do not count. */
  public AddressInfo infoFor(StreamState stream) {
    if (info().kind() != MemoryKind.PINNED) {
      return isDevice() ? info() : AddressInfo.HOST;
    }
    DeviceQueues pinnedBy = region.extent().device();
    boolean counts =
        pinnedBy == null
            ? stream.driver().sharesContextWithAll()
            : stream.driver().sharesContextWith(pinnedBy.driver());
    return counts ? AddressInfo.PINNED : AddressInfo.HOST;
  }

  /** Makes a stream's later work wait until the memory exists. */
  public void prepareFor(StreamState stream) {
    region.prepareFor(stream);
  }

  /** Keeps the memory until a stream has reached a ticket. */
  public void noteUse(StreamState stream, long ticket) {
    region.uses.note(stream, ticket);
    if (region.root() != region) {
      region.root().uses.note(stream, ticket); // The buffer and its views are the same bytes.
    }
  }

  /** Waits for what a blocking call comes after and no device would hold it back for. */
  public void prepareForBlockingCall() {
    region.awaitAllocated();
    if (!isDevice()) {
      for (Uses.Use use : region.root().uses.pendingOnDefaultStreams()) {
        use.stream().awaitTicket(use.ticket());
      }
    }
  }

  public void close() {
    if (ownsLifetime) {
      lifetime.close();
    } else {
      closed = true;
    }
  }

  @Override
  public String toString() {
    return ownsLifetime
        ? lifetime.toString()
        : "a slice of %s bytes at offset %s of %s"
            .formatted(size, address - region.extent().address(), region);
  }
}
