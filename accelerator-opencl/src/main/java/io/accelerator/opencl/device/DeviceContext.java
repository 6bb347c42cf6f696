package io.accelerator.opencl.device;

import static io.accelerator.opencl.binding.Cl.CL_COMPLETE;
import static io.accelerator.opencl.binding.Cl.CL_CONTEXT_PLATFORM;
import static io.accelerator.opencl.binding.Cl.CL_QUEUE_PROFILING_ENABLE;
import static io.accelerator.opencl.binding.Cl.CL_QUEUE_PROPERTIES;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.opencl.binding.OpenClDriver;
import io.accelerator.opencl.binding.ProcessGuard;
import io.accelerator.opencl.binding.Status;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One device's {@code cl_context}, made when it is first needed. */
public final class DeviceContext {
  private final OpenClDriver cl;
  private final DeviceProperties device;
  private final ReentrantLock lock = new ReentrantLock();
  private final Queue<Runnable> postponed = new ArrayDeque<>();
  private volatile long handle;
  private volatile boolean hasAllocatedSvm;
  private @Nullable CommandQueue internalQueue;

  public DeviceContext(OpenClDriver cl, DeviceProperties device) {
    this.cl = cl;
    this.device = device;
  }

  long handle() {
    if (handle == 0) {
      lock.lock();
      try {
        if (handle == 0) {
          handle = reuseOrCreate();
        }
      } finally {
        lock.unlock();
      }
    }
    return handle;
  }

  private long reuseOrCreate() {
    for (Long idle = IdleContexts.poll(device); idle != null; idle = IdleContexts.poll(device)) {
      DeviceContext trial = new DeviceContext(cl, device);
      trial.handle = idle;
      if (trial.keepIfWorking()) {
        return idle;
      }
    }
    return ProcessGuard.around(this::create);
  }

  /**
   * Tries a command, since an earlier user may have lost the context. Releases it if that fails.
   */
  private boolean keepIfWorking() {
    boolean works = false;
    try {
      long address = allocateTouched(1);
      if (address != 0) {
        SvmAllocator.free(cl, handle, address);
        works = true;
      }
    } catch (AcceleratorException ignored) {
      // A new context takes its place, and reports the failure if it has it too.
    } finally {
      finishPostponed();
      dropInternalQueue();
      if (!works) {
        cl.clReleaseContext(handle);
      }
    }
    return works;
  }

  private long create() {
    long[] properties = {CL_CONTEXT_PLATFORM, device.platform(), 0};
    int[] status = {0};
    long context = cl.clCreateContext(properties, 1, new long[] {device.id()}, 0, 0, status);
    Status.checkCreation(status[0], "clCreateContext");
    return context;
  }

  /** Returns whether a {@code cl_context} is this one, without making it. */
  boolean is(long context) {
    return context != 0 && context == handle;
  }

  CommandQueue newQueue(boolean profiling) {
    long[] properties = {CL_QUEUE_PROPERTIES, profiling ? CL_QUEUE_PROFILING_ENABLE : 0, 0};
    int[] status = {0};
    long queue = cl.clCreateCommandQueueWithProperties(handle(), device.id(), properties, status);
    Status.checkCreation(status[0], "clCreateCommandQueueWithProperties");
    return new CommandQueue(cl, queue);
  }

  /** Makes an event that stays pending until {@link #complete}. The caller releases it. */
  public long newUserEvent() {
    int[] status = {0};
    long event = cl.clCreateUserEvent(handle(), status);
    Status.checkCreation(status[0], "clCreateUserEvent");
    return event;
  }

  public void complete(long userEvent) {
    Status.TABLE.check(cl.clSetUserEventStatus(userEvent, CL_COMPLETE), "clSetUserEventStatus");
  }

  /**
   * Allocates SVM, or returns 0. Drivers commit memory at its first use, so this uses it now, when
   * a failure hits no user's stream.
   */
  long allocateTouched(long size) {
    long address = allocateSvm(size);
    if (address != 0) {
      runInternal(
          queue -> queue.fill(address, 1, (byte) 0), () -> SvmAllocator.free(cl, handle, address));
    }
    return address;
  }

  /** Intel's driver installs a SIGSEGV handler at a context's first allocation. */
  private long allocateSvm(long size) {
    long context = handle();
    if (hasAllocatedSvm) {
      return SvmAllocator.allocate(cl, context, size);
    }
    long address = ProcessGuard.around(() -> SvmAllocator.allocate(cl, context, size));
    if (address != 0) {
      hasAllocatedSvm = true;
    }
    return address;
  }

  /**
   * Runs one of the allocator's commands on an internal queue, and waits for it. So it never waits
   * behind a user's work, and its failure affects no user's stream.
   *
   * @param undo frees the command's memory if this call fails. If only the wait was refused, the
   *     command may still run, so this is put off until a later wait succeeds
   */
  void runInternal(Consumer<CommandQueue> command, Runnable undo) {
    boolean queued = false;
    lock.lock();
    try {
      CommandQueue queue = internalQueue == null ? newQueue(false) : internalQueue;
      internalQueue = queue;
      command.accept(queue);
      queued = true;
      queue.finish();
      runPostponed();
    } catch (RuntimeException | Error e) {
      if (queued) {
        postponed.add(undo);
      } else {
        undo.run();
      }
      if (commandFailed(e)) {
        // What follows a failed command on its queue may fail with it.
        dropInternalQueue();
        runPostponed();
      }
      throw e;
    } finally {
      lock.unlock();
    }
  }

  private static boolean commandFailed(Throwable failure) {
    return failure instanceof AcceleratorException known && known.kind() == Kind.DEVICE_LOST;
  }

  private void runPostponed() {
    while (!postponed.isEmpty()) {
      postponed.remove().run();
    }
  }

  /**
   * If the driver still refuses to wait, the memory is left to it rather than freed while in use.
   */
  private void finishPostponed() {
    try {
      if (internalQueue != null && !postponed.isEmpty()) {
        internalQueue.finish();
      }
    } catch (AcceleratorException e) {
      if (!commandFailed(e)) {
        postponed.clear();
      }
    }
    runPostponed();
  }

  private void dropInternalQueue() {
    if (internalQueue != null) {
      internalQueue.release();
      internalQueue = null;
    }
  }

  public void close() {
    lock.lock();
    try {
      finishPostponed();
      dropInternalQueue();
      if (handle != 0 && !IdleContexts.offer(device, handle)) {
        cl.clReleaseContext(handle);
      }
      handle = 0;
    } finally {
      lock.unlock();
    }
  }
}
