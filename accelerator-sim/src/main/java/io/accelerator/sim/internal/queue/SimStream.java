package io.accelerator.sim.internal.queue;

import io.accelerator.model.AcceleratorException;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.SimExecutors;
import io.accelerator.sim.internal.hazard.Timeline;
import java.util.Deque;
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A simulated stream, which runs its operations in order. It uses a thread only while one can run.
 */
public final class SimStream {
  /** After this many operations in a row, the stream yields its thread to other streams. */
  private static final int MAX_BATCH = 64;

  private final SimDeviceState device;
  private final Timeline timeline;
  private final Consumer<StreamOperation> implicitOrder;

  /** The operations that have not ended. The first is running or waiting. */
  @SuppressWarnings("JdkObsolete") // An ArrayDeque loses its elements if growing it fails.
  private final Deque<StreamOperation> operations = new LinkedList<>();

  private final StalledStreams.Link whenStalled = new StalledStreams.Link(this::resume);
  private volatile CompletableFuture<?> tail = StreamOperation.COMPLETED;
  private boolean active;

  /** Creates a stream. {@code implicitOrder} adds to each operation its waits for other streams. */
  SimStream(SimDeviceState device, Timeline timeline, Consumer<StreamOperation> implicitOrder) {
    this.device = device;
    this.timeline = timeline;
    this.implicitOrder = implicitOrder;
    StalledStreams.resumeAll(); // Also loads that class while the heap has room.
  }

  public Timeline timeline() {
    return timeline;
  }

  /** Queues an operation, or cancels it and throws if the device is lost. */
  public void add(StreamOperation operation) {
    implicitOrder.accept(operation);
    if (!tryAdd(operation)) {
      operation.cancel();
      device.requireAlive();
    }
  }

  /** Returns a future that completes when the work queued so far has ended. */
  public CompletableFuture<?> tail() {
    return tail;
  }

  /** Cancels every queued operation, after the device was lost. */
  void cancel() {
    List<StreamOperation> dropped;
    synchronized (this) {
      dropped = List.copyOf(operations);
    }
    dropped.forEach(StreamOperation::cancel);
    synchronized (this) {
      operations.clear(); // Only now, in case the heap is full and this has to be repeated.
    }
  }

  private synchronized boolean tryAdd(StreamOperation operation) {
    if (device.isLost()) {
      return false;
    }
    if (operation.type == StreamOperation.Type.WAIT
        && tail.isDone()
        && StreamOperation.succeeded(operation.prerequisite())) {
      operation.done().complete(System.nanoTime());
      return true;
    }
    operations.add(operation);
    tail = operation.done();
    if (!active) {
      active = true;
      schedule(operation);
    }
    return true;
  }

  /** Has the first operation run once its prerequisite is done. */
  private void schedule(StreamOperation first) {
    try {
      if (first.prerequisite().isDone()) {
        dispatch(first);
      } else {
        var unused = first.prerequisite().whenComplete((result, failure) -> dispatch(first));
      }
    } catch (OutOfMemoryError heapIsFull) {
      StalledStreams.add(whenStalled);
    }
  }

  private void dispatch(StreamOperation first) {
    boolean mayBlock = first.type == StreamOperation.Type.KERNEL;
    try {
      (mayBlock ? SimExecutors.BLOCKING : SimExecutors.NON_BLOCKING).execute(() -> runFrom(first));
    } catch (OutOfMemoryError heapIsFull) {
      StalledStreams.add(whenStalled);
    }
  }

  private void runFrom(StreamOperation first) {
    try {
      StreamOperation operation = first;
      for (int count = 1; run(operation); count++) {
        synchronized (this) {
          operations.poll();
          StreamOperation next = operations.peek();
          if (next == null) {
            active = false;
            return;
          }
          operation = next;
        }
        if (count == MAX_BATCH
            || operation.type == StreamOperation.Type.KERNEL
            || !operation.prerequisite().isDone()) {
          schedule(operation);
          return;
        }
      }
    } catch (OutOfMemoryError heapIsFull) {
      StalledStreams.add(whenStalled);
    }
  }

  /** Runs an operation, and returns false if the device is lost. It may be repeated. */
  private boolean run(StreamOperation operation) {
    if (device.isLost()) {
      return false;
    }
    if (operation.prerequisite().isCompletedExceptionally()) {
      device.lose("One of its streams waited for a device that was lost.", null);
      return false;
    }
    Throwable fault = operation.runOnce();
    if (fault != null) {
      device.lose(
          fault instanceof AcceleratorException ? "" + fault.getMessage() : fault.toString(),
          fault);
      return false;
    }
    operation.done().complete(System.nanoTime());
    return true;
  }

  private void resume() {
    StreamOperation first;
    synchronized (this) {
      first = operations.peek();
    }
    try {
      if (device.isLost()) {
        device.lose("", null); // Dropping its work may be what was cut short.
      } else if (first != null) {
        schedule(first);
      }
    } catch (OutOfMemoryError heapIsFull) {
      StalledStreams.add(whenStalled);
    }
  }
}
