package io.accelerator.opencl.device;

import static io.accelerator.opencl.binding.Cl.CL_FALSE;
import static io.accelerator.opencl.binding.Cl.CL_MAP_READ;
import static io.accelerator.opencl.binding.Cl.CL_MAP_WRITE;
import static io.accelerator.opencl.binding.Cl.CL_SUCCESS;

import io.accelerator.jna.EventSlot;
import io.accelerator.jna.HandleTable;
import io.accelerator.jna.NativeScratch;
import io.accelerator.opencl.binding.OpenClDriver;
import io.accelerator.opencl.binding.Status;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * One reference to an in-order {@code cl_command_queue}. OpenCL cannot say whether a queue is idle,
 * so this keeps the event of its last command. Waits use that too: PoCL's {@code clFinish} also
 * waits for work that other threads queue later.
 */
public final class CommandQueue {
  /** How long a marker may take to pass through a queue that is idle. */
  private static final long MARKER_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private static final long POLL_NANOS = TimeUnit.MICROSECONDS.toNanos(20);

  /** On NVIDIA's driver, a fill of 2^31 one-byte patterns never ends. */
  private static final long LONGEST_FILL = 1 << 30;

  /** Where a command's scratch slot holds its argument, after the out-parameter for its event. */
  private static final int ARGUMENT = Long.BYTES;

  private final OpenClDriver cl;
  private final long handle;
  private final EventSlot last;

  /** Keeps {@link #last} in the order of the commands. */
  private final ReentrantLock lock = new ReentrantLock();

  private volatile boolean shared;

  CommandQueue(OpenClDriver cl, long handle) {
    this.cl = cl;
    this.handle = handle;
    this.last = new EventSlot(new DriverEvents(cl));
  }

  /**
   * Returns the driver's handle for another library. From now on the queue may hold commands that
   * {@link #last} does not cover.
   */
  long share() {
    shared = true;
    return handle;
  }

  /** Returns this queue's handle in a table. If it cannot be added, it is released. */
  long addTo(HandleTable<CommandQueue> queues) {
    try {
      return queues.add(this);
    } catch (RuntimeException | Error e) {
      release();
      throw e;
    }
  }

  void copy(long src, long dst, long size) {
    long out = begin();
    try {
      int status = cl.clEnqueueSVMMemcpy(handle, CL_FALSE, dst, src, size, 0, 0, out);
      queued("clEnqueueSVMMemcpy", status, out);
    } finally {
      end(out);
    }
  }

  void fill(long dst, long size, byte value) {
    // A driver may write one pattern at a time, so the widest that fits is the fastest.
    long width = Long.lowestOneBit(dst | size | Long.BYTES);
    long out = begin();
    try {
      long pattern = out + ARGUMENT;
      NativeScratch.putLong(pattern, Byte.toUnsignedLong(value) * 0x0101_0101_0101_0101L);
      for (long done = 0; done < size; done += LONGEST_FILL) {
        long length = Math.min(size - done, LONGEST_FILL);
        int status = cl.clEnqueueSVMMemFill(handle, dst + done, pattern, width, length, 0, 0, out);
        queued("clEnqueueSVMMemFill", status, out);
      }
    } finally {
      end(out);
    }
  }

  /** Returns the host address that a buffer will have once this command has ended. */
  long map(long buffer, long size) {
    long out = begin();
    try {
      int[] status = {0};
      long access = CL_MAP_READ | CL_MAP_WRITE;
      long address =
          cl.clEnqueueMapBuffer(handle, buffer, CL_FALSE, access, 0, size, 0, 0, out, status);
      queued("clEnqueueMapBuffer", status[0], out);
      return address;
    } finally {
      end(out);
    }
  }

  void unmap(long buffer, long address) {
    long out = begin();
    try {
      int status = cl.clEnqueueUnmapMemObject(handle, buffer, address, 0, 0, out);
      queued("clEnqueueUnmapMemObject", status, out);
    } finally {
      end(out);
    }
  }

  /** Holds back later commands until a {@code cl_event} of the same context has ended. */
  public void waitFor(long event) {
    long out = begin();
    try {
      NativeScratch.putLong(out + ARGUMENT, event);
      int status = cl.clEnqueueBarrierWithWaitList(handle, 1, out + ARGUMENT, out);
      queued("clEnqueueBarrierWithWaitList", status, out);
    } finally {
      end(out);
    }
  }

  /** Puts a marker behind all commands so far, other libraries' too, and gives it to a slot. */
  void record(EventSlot slot) {
    lock.lock();
    try {
      mark();
      slot.set(last.retain());
    } finally {
      lock.unlock();
    }
  }

  private void mark() {
    long out = begin();
    try {
      queued("clEnqueueMarkerWithWaitList", cl.clEnqueueMarkerWithWaitList(handle, 0, 0, out), out);
    } finally {
      end(out);
    }
  }

  void flush() {
    check("clFlush", cl.clFlush(handle));
  }

  boolean isIdle() {
    if (!last.isDone()) {
      flush();
      return false;
    }
    return !shared || markerCompletes();
  }

  /**
   * Queues a marker and polls it briefly, to detect other libraries' commands. A marker that is
   * still pending becomes the last command, so the next query answers at once.
   */
  private boolean markerCompletes() {
    mark();
    flush();
    long start = System.nanoTime();
    while (!last.isDone()) {
      if (System.nanoTime() - start > MARKER_NANOS) {
        return last.isDone();
      }
      LockSupport.parkNanos(POLL_NANOS);
    }
    return true;
  }

  void finish() {
    if (shared) {
      mark();
    }
    last.await();
  }

  void release() {
    last.set(EventSlot.NONE);
    cl.clReleaseCommandQueue(handle);
  }

  @SuppressWarnings("LockNotBeforeTry") // Every caller's finally block calls end.
  private long begin() {
    long out = NativeScratch.claim();
    lock.lock();
    return out;
  }

  private void queued(String call, int status, long out) {
    check(call, status);
    last.set(NativeScratch.getLong(out));
  }

  private void check(String call, int status) {
    if (status != CL_SUCCESS) {
      // A queue refuses calls once its work has failed, so report that earlier failure.
      last.throwIfFailed();
      Status.TABLE.check(status, call);
    }
  }

  private void end(long out) {
    lock.unlock();
    NativeScratch.release(out);
  }
}
