package io.accelerator.transfer;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.Capability;
import io.accelerator.transfer.internal.BufferChecks;
import io.accelerator.transfer.internal.Closer;
import io.accelerator.transfer.internal.TransferSettings;
import io.accelerator.transfer.internal.segment.IpcEventPool;
import io.accelerator.transfer.internal.segment.SegmentExporter;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Device memory that other processes on this machine read and write in place, with no help from
 * this one. Give them its {@link #descriptor()}, which they open with a {@link SegmentImporter}.
 *
 * <p><b>The library cannot see those processes:</b> keep the segment and its memory open until they
 * are done, and agree with them on who writes when. Unless {@code accelerator.transfer.sync-memops}
 * is off, other libraries' synchronous copies on it finish before they return.
 */
public final class Segment implements AutoCloseable {
  private final DeviceBuffer buffer;
  private final boolean ownsBuffer;
  private final SegmentDescriptor descriptor;
  private final IpcEventPool pool;
  private final ReentrantLock lock = new ReentrantLock();
  private final Queue<IpcEventPool.ExportedEvent> events = new ArrayDeque<>();
  private volatile boolean closed;

  private Segment(DeviceBuffer buffer, boolean ownsBuffer) {
    this.buffer = buffer;
    this.ownsBuffer = ownsBuffer;
    BufferChecks.requireOpen(buffer);
    if (buffer.size() == 0) {
      throw new IllegalArgumentException("Cannot make a segment of 0 bytes. Pass 1 or more.");
    }
    String why = SegmentExporter.whyNotExportable(buffer);
    if (why != null) {
      throw SegmentExporter.unsupported(buffer, why);
    }
    if (buffer.device().accelerator().settings().get(TransferSettings.SYNC_MEMOPS)) {
      buffer.enableSyncMemops();
    }
    descriptor = new SegmentDescriptor(SegmentExporter.describe(buffer));
    pool = IpcEventPool.acquire(buffer.device());
  }

  /**
   * Allocates an uninitialised segment, whose memory is freed when it is closed.
   *
   * @throws IllegalArgumentException if the size is not above 0
   * @throws AcceleratorException {@code OUT_OF_MEMORY}, or {@code UNSUPPORTED} without {@link
   *     Capability#IPC_MEMORY}
   */
  public static Segment allocate(Device device, long size) {
    String why = SegmentExporter.whyNotExportable(device);
    if (why != null) {
      throw SegmentExporter.unsupported(size + " bytes", why);
    }
    return owning(device.allocate(size));
  }

  /**
   * Exports a buffer or a slice of one. The caller still owns the buffer. <b>An importer can reach
   * the whole allocation</b>, which for a {@code BufferPool}'s buffer holds its neighbours too.
   *
   * @throws IllegalArgumentException if the buffer is empty
   * @throws IllegalStateException if it is closed
   * @throws AcceleratorException {@code UNSUPPORTED}, saying which check failed, if the device has
   *     no IPC or the memory is managed, pool, VMM or imported memory
   */
  public static Segment of(DeviceBuffer buffer) {
    return new Segment(buffer, false);
  }

  /**
   * Exports memory that other code allocated, which must stay valid until the segment is closed.
   *
   * @throws IllegalArgumentException saying which check failed, if the range is empty, is not
   *     device memory, is on another device, or runs past its allocation
   * @throws AcceleratorException as {@link #of} does
   */
  public static Segment wrap(Device device, long address, long size) {
    return owning(device.wrap(address, size));
  }

  private static Segment owning(DeviceBuffer buffer) {
    try {
      return new Segment(buffer, true);
    } catch (RuntimeException | Error e) {
      buffer.close();
      throw e;
    }
  }

  /** Returns the memory, for this process to use. */
  public DeviceBuffer buffer() {
    return buffer;
  }

  /**
   * Returns a descriptor without an event, so an importer waits for nothing: finish the work on the
   * memory before passing it on.
   *
   * @throws IllegalStateException if the segment or its buffer is closed
   */
  public SegmentDescriptor descriptor() {
    if (closed) {
      throw new IllegalStateException("Cannot describe the " + this + ": it is closed.");
    }
    BufferChecks.requireOpen(buffer);
    return descriptor;
  }

  /**
   * Returns a descriptor that carries an event. The importer waits for it, and so sees all work
   * queued on {@code after} before this call. This call itself waits for that work only if the
   * stream is on another device, or its device lacks {@link Capability#IPC_EVENTS}. Events are
   * reused, so the importer may also wait for the work of a later descriptor of this segment.
   *
   * @throws IllegalStateException if the segment, its buffer or the stream is closed
   */
  public SegmentDescriptor descriptor(DeviceStream after) {
    if (after.device() != buffer.device() || !after.device().supports(Capability.IPC_EVENTS)) {
      SegmentDescriptor plain = descriptor();
      after.synchronize();
      return plain;
    }
    lock.lock();
    try {
      SegmentDescriptor plain = descriptor();
      IpcEventPool.ExportedEvent exported = idleEvent();
      after.record(exported.event());
      return new SegmentDescriptor(plain.fields().withEvent(exported.handle()));
    } finally {
      lock.unlock();
    }
  }

  /**
   * Returns a completed event or a new one. An earlier descriptor still needs any that is pending.
   * It tries only two, in rotation, and puts a new one between them. So the cost is constant, and
   * events that stay pending cannot hide the others.
   */
  private IpcEventPool.ExportedEvent idleEvent() {
    IpcEventPool.ExportedEvent exported = events.peek();
    if (exported != null) {
      events.add(events.remove());
      if (exported.event().isDone()) {
        return exported;
      }
      exported = events.element();
      if (exported.event().isDone()) {
        events.add(events.remove());
        return exported;
      }
    }
    exported = pool.take();
    events.add(exported);
    return exported;
  }

  /** Ends the export, and frees memory that {@link #allocate} made once its queued work is done. */
  @Override
  public void close() {
    Closer closer = new Closer();
    lock.lock();
    try {
      if (!closed) {
        closed = true;
        closer.each(events, pool::giveBack).then(pool::release);
      }
    } finally {
      lock.unlock();
    }
    if (ownsBuffer) {
      closer.then(buffer::close); // On every call, since a driver may refuse it for a while.
    }
    closer.finish();
  }

  @Override
  public String toString() {
    return descriptor.toString();
  }
}
