package io.accelerator.examples.service;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.accelerator.BufferPool;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.model.AcceleratorException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/**
 * Keeps an array of ints for each session, as an inference server keeps a cache, and runs a kernel
 * on it for each request. Any thread may call it, and a session takes one request at a time.
 */
final class Service {
  private static final int STREAMS = 4;
  private static final int ALL_PERMITS = Integer.MAX_VALUE;

  /**
   * The service's sizes in bytes.
   *
   * @param state the size of each session's state
   * @param device the most device memory for states
   * @param host the most pinned memory for states, which limits the number of sessions
   * @param replies the most pinned memory for replies, which limits the requests in progress
   */
  record Budget(int state, long device, long host, long replies) {}

  /** The counts since the start, and the requests that are waiting for memory now. */
  record Metrics(long answers, long timeouts, long spills, int waiting) {}

  private final Device device;
  private final Kernel kernel;
  private final int stateBytes;
  private final BufferPool<DeviceBuffer> deviceStates;
  private final BufferPool<HostBuffer> hostStates;
  private final BufferPool<HostBuffer> replies;
  private final StateCache cache;
  private final List<DeviceStream> streams;
  private final AtomicInteger nextStream = new AtomicInteger();
  private final LongAdder answers = new LongAdder();
  private final LongAdder timeouts = new LongAdder();

  /** Each request holds a permit, so whoever takes them all knows that none is in progress. */
  private final Semaphore requests = new Semaphore(ALL_PERMITS);

  private volatile boolean shuttingDown;
  private volatile boolean released;

  /** Starts a service, which closes the kernel when it shuts down. */
  Service(Device device, Kernel kernel, Budget budget) {
    this.device = device;
    this.kernel = kernel;
    stateBytes = budget.state();
    deviceStates = device.createPool(budget.device());
    hostStates = device.createPinnedPool(budget.host());
    replies = device.createPinnedPool(budget.replies());
    cache = new StateCache(deviceStates);
    streams = Stream.generate(device::createStream).limit(STREAMS).toList();
  }

  /**
   * Opens a session whose state is all zeros.
   *
   * @throws AcceleratorException {@code OUT_OF_MEMORY} if the host's budget is used up
   */
  Session open() {
    enter();
    try {
      HostBuffer state = hostStates.allocate(stateBytes);
      state.fill((byte) 0);
      return new Session(streams.get(Math.floorMod(nextStream.getAndIncrement(), STREAMS)), state);
    } finally {
      requests.release();
    }
  }

  /**
   * Runs the kernel on a session's state, and returns {@code count} of the new ints, starting at
   * index {@code from}.
   *
   * @throws AcceleratorException {@code OUT_OF_MEMORY} if no memory came free in time. The state is
   *     unchanged, so the request can be repeated
   * @throws TimeoutException if the kernel did not end in time. It still changes the state
   */
  int[] step(Session session, int token, int from, int count, Duration timeout)
      throws InterruptedException, TimeoutException {
    Objects.checkFromIndexSize(from, count, stateBytes / Integer.BYTES);
    Deadline deadline = new Deadline(timeout);
    DeviceStream stream = session.stream;
    enter();
    try (HostBuffer reply = replies.allocate(4L * count, deadline.left())) {
      cache.use(
          session,
          deadline,
          state -> {
            stream.submit(List.of(state), queue -> kernel.launch(queue, state, token));
            stream.copy(state.slice(4L * from, reply.size()), reply);
          });
      if (!stream.await(deadline.left())) {
        timeouts.increment();
        // Closing the reply does not wait. The pool takes it back once the copy has run.
        throw new TimeoutException("The device did not answer within " + timeout + ".");
      }
      int[] values = new int[count];
      reply.copyTo(values);
      answers.increment();
      return values;
    } finally {
      requests.release();
    }
  }

  /** Closes a session, without waiting for its work. */
  void close(Session session) {
    cache.remove(session);
  }

  Metrics metrics() {
    int waiting = deviceStates.waiters() + replies.waiters();
    return new Metrics(answers.sum(), timeouts.sum(), cache.spills(), waiting);
  }

  /**
   * Refuses new requests, lets those in progress end, and releases everything, open sessions
   * included. If the time runs out first, it releases nothing and returns false. Call it again
   * then, or give up with {@code Accelerator.close(Duration)}.
   */
  boolean shutDown(Duration timeout) throws InterruptedException {
    Deadline deadline = new Deadline(timeout);
    shuttingDown = true;
    if (!requests.tryAcquire(ALL_PERMITS, NANOSECONDS.convert(timeout), NANOSECONDS)) {
      return false;
    }
    try {
      if (!released && awaitIdle(deadline)) {
        deviceStates.close();
        hostStates.close();
        replies.close();
        streams.forEach(DeviceStream::close);
        kernel.close();
        released = true;
      }
      return released;
    } finally {
      requests.release(ALL_PERMITS);
    }
  }

  private boolean awaitIdle(Deadline deadline) throws InterruptedException {
    try {
      for (DeviceStream stream : streams) {
        if (!stream.await(deadline.left())) {
          return false;
        }
      }
      return true;
    } catch (AcceleratorException e) {
      if (device.isLost()) {
        return true; // A lost device runs no more work.
      }
      throw e;
    }
  }

  private void enter() {
    if (requests.tryAcquire()) {
      if (!shuttingDown) {
        return;
      }
      requests.release();
    }
    throw new IllegalStateException("The service is shutting down.");
  }
}
