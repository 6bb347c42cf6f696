package io.accelerator.internal.memory;

import io.accelerator.internal.lifetime.Resource;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.internal.util.MemoryObserver;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The state behind a public buffer: a range of a {@link MemoryOwner}'s memory. Closing it closes
 * the owner, a {@link RetainedView}, or for a slice only the view itself.
 */
public final class BufferView {
  private final MemoryOwner owner;

  /** The resource that a call enters: the owner, or a {@link RetainedView} of it. */
  private final Resource lifetime;

  private final long address;
  private final long size;
  private final boolean ownsLifetime;
  private volatile boolean closed;

  private BufferView(
      MemoryOwner owner, Resource lifetime, long address, long size, boolean ownsLifetime) {
    this.owner = owner;
    this.lifetime = lifetime;
    this.address = address;
    this.size = size;
    this.ownsLifetime = ownsLifetime;
  }

  /** Registers a new owner, and returns the view of all its memory. Closing that view closes it. */
  public static BufferView open(MemoryOwner owner) {
    BufferView view =
        new BufferView(owner, owner, owner.extent().address(), owner.extent().size(), true);
    owner.registry().add(owner);
    return view;
  }

  public MemoryOwner owner() {
    return owner;
  }

  public long address() {
    return address;
  }

  public long size() {
    return size;
  }

  public AddressInfo info() {
    return owner.extent().info();
  }

  public boolean isDevice() {
    return info().isDevice();
  }

  public boolean isReadOnly() {
    return owner.extent().readOnly();
  }

  /** Returns the device that holds or pinned the memory. There must be one. */
  public DeviceState device() {
    return Objects.requireNonNull(owner.extent().device());
  }

  public BufferView slice(long offset, long length) {
    requireOpen();
    if (offset < 0 || length < 0 || length > size - offset) {
      throw new IndexOutOfBoundsException(
          "Cannot slice %s bytes at offset %s: the buffer has %s.".formatted(length, offset, size));
    }
    return new BufferView(owner, lifetime, address + offset, length, false);
  }

  /**
   * Returns a view that keeps the memory alive until it is closed. The caller has entered the
   * accelerator's guard.
   */
  public BufferView retain() {
    enter();
    try {
      RetainedView retained = new RetainedView(lifetime);
      BufferView view = new BufferView(owner, retained, address, size, true);
      owner.registry().add(retained);
      return view;
    } catch (RuntimeException | Error e) {
      leave();
      throw e;
    }
  }

  /** Returns the retained view that keeps this one usable while its root owner closes, if any. */
  @Nullable Resource retainedBy() {
    return lifetime == owner ? owner.retainedBy() : lifetime;
  }

  /** Returns whether entering this view keeps a resource from being released. */
  public boolean holds(Resource resource) {
    return resource.equals(lifetime) || resource.equals(owner) || resource.equals(owner.root());
  }

  public boolean isOpen() {
    return !closed && lifetime.isOpen() && (lifetime != owner || owner.isRootAvailable());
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
    if (lifetime == owner && !owner.isRootAvailable()) {
      // A closing parent closes its dependents only after its work has ended, so ask it too.
      owner.root().requireOpen();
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
    if (isDevice() && device().checked().health().isLost()) {
      lifetime.leave();
      device().checked().health().requireAlive();
    }
  }

  public void leave() {
    lifetime.leave();
  }

  /**
   * Runs a call between {@link #enter()} and {@link #leave()}. Hot paths avoid this, since a lambda
   * may allocate.
   */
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
    return !isDevice() || stream.device().sharesContextWith(device().checked());
  }

  /**
   * Describes the memory to a stream's device. Memory that another context pinned counts as
   * pageable.
   */
  public AddressInfo infoFor(StreamState stream) {
    if (info().kind() != MemoryKind.PINNED) {
      return isDevice() ? info() : AddressInfo.HOST;
    }
    DeviceState pinnedBy = owner.extent().device();
    boolean counts =
        pinnedBy == null
            ? stream.device().sharesContextWithAll()
            : stream.device().sharesContextWith(pinnedBy.checked());
    return counts ? AddressInfo.PINNED : AddressInfo.HOST;
  }

  /** Makes a stream's later work wait for a stream-ordered allocation. */
  public void prepareFor(StreamState stream) {
    owner.prepareFor(stream);
  }

  /** Keeps the memory from being freed until a submission to a stream is complete. */
  public void recordUse(StreamState stream, long submission) {
    MemoryOwner.Extent whole = owner.root().extent();
    MemoryObserver.keptAlive(stream.handle(), whole.address(), whole.size());
    try {
      owner.pendingWork.add(stream, submission);
      if (owner.root() != owner) {
        // The parent owns the same bytes, so it must wait for this work too.
        owner.root().pendingWork.add(stream, submission);
      }
    } catch (OutOfMemoryError heapIsFull) {
      stream.awaitAfterFailure(); // Work that has ended needs no record.
    }
  }

  /**
   * Waits for the work that must precede a blocking copy or fill, and that the device does not
   * order it after. That is a stream-ordered allocation, which may be on any stream, and for host
   * memory the work on default streams, since the CPU accesses that memory directly.
   */
  public void prepareForBlockingCall() {
    owner.awaitAllocated();
    if (!isDevice()) {
      for (PendingWork.Use use : owner.root().pendingWork.pendingOnDefaultStreams()) {
        use.stream().awaitSubmission(use.submission());
      }
    }
  }

  /** Returns the indexes of the devices that {@link #prepareForBlockingCall} would wait for. */
  public List<Integer> devicesWithDefaultStreamWork() {
    return owner.root().pendingWork.pendingOnDefaultStreams().stream()
        .map(use -> use.stream().device().index())
        .toList();
  }

  /** Returns what closing this view closes, or null for a slice. */
  @Nullable Resource ownedLifetime() {
    return ownsLifetime ? lifetime : null;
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
            .formatted(size, address - owner.extent().address(), owner);
  }
}
