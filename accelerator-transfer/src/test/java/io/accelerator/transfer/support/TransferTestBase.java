package io.accelerator.transfer.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.TransferResult;
import io.accelerator.transfer.internal.TransferThreads;
import java.io.IOException;
import java.nio.channels.ByteChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;

/**
 * Helpers for the tests. Whatever is passed to {@link #own} is closed after each test, and a leak
 * then fails the test.
 */
public abstract class TransferTestBase {
  public static final int EAGER = 4096;
  public static final int CHUNK = 8192;
  public static final int BULK = 100_003;
  public static final Duration TIMEOUT = Duration.ofSeconds(90);

  /** Two ends, on accelerators of their own. Two simulators share memory as processes do. */
  public record Pair(Device here, Device there, BufferChannel near, BufferChannel far) {}

  private final Deque<AutoCloseable> open = new ArrayDeque<>();

  @AfterEach
  public final void closeAll() throws Exception {
    // Channels first: a pending send holds its buffer.
    for (AutoCloseable thing : open) {
      if (thing instanceof BufferChannel) {
        thing.close();
      }
    }
    while (!open.isEmpty()) {
      open.pop().close();
    }
  }

  public final <T extends AutoCloseable> T own(T thing) {
    open.push(thing);
    return thing;
  }

  /** Takes settings as {@code transfer.ipc=off}. */
  public static Accelerator.Builder configured(String... settings) {
    Accelerator.Builder builder =
        Accelerator.builder()
            .provider("sim")
            .set("accelerator.leaks", "fail")
            .set("accelerator.sim.hazards", "fail")
            .set("accelerator.opencl.device-types", "cpu")
            .set("accelerator.transfer.spin-micros", "30")
            .set("accelerator.transfer.eager-limit", "" + EAGER)
            .set("accelerator.transfer.chunk-size", "" + CHUNK);
    for (String setting : settings) {
      int equals = setting.indexOf('=');
      builder.set("accelerator." + setting.substring(0, equals), setting.substring(equals + 1));
    }
    return builder;
  }

  /** Returns what the simulator does about two accesses to memory that have no order. */
  protected String hazards() {
    return "fail";
  }

  private Device open(Accelerator.Builder builder) {
    return own(builder.set("accelerator.sim.hazards", hazards()).open()).defaultDevice();
  }

  public final Device device(String... settings) {
    try {
      return open(configured(settings));
    } catch (AcceleratorException e) {
      if (List.of(settings).contains("provider=opencl")
          && !Boolean.parseBoolean(System.getenv("CI"))) {
        Assumptions.abort("Needs PoCL (pocl-opencl-icd). " + e.getMessage());
      }
      throw e;
    }
  }

  public final Device device(SimSpy spy, String... settings) {
    return open(configured(settings).provider(spy.provider()));
  }

  public final Pair pair(String... settings) throws Exception {
    return pair(device(settings), device(settings));
  }

  public final Pair pair(Device here, Device there) throws Exception {
    return pair(here, there, ConnectionKind.UNIX, 1);
  }

  public final Pair pair(Device here, Device there, ConnectionKind wire, int connections)
      throws Exception {
    BufferChannel.Builder near = BufferChannel.builder(here);
    BufferChannel.Builder far = BufferChannel.builder(there);
    for (int i = 0; i < connections; i++) {
      List<ByteChannel> ends = wire.connect();
      near.connection(ends.get(0));
      far.connection(ends.get(1));
    }
    return pair(here, there, near, far);
  }

  public final Pair pair(
      Device here, Device there, BufferChannel.Builder near, BufferChannel.Builder far)
      throws Exception {
    CompletableFuture<BufferChannel> other = inBackground(far::open);
    return new Pair(here, there, own(near.open()), own(get(other)));
  }

  public static byte[] pattern(int size, long seed) {
    byte[] bytes = new byte[size];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }

  public final DeviceBuffer filled(Device device, int size, long seed) {
    return fill(own(device.allocate(size)), seed);
  }

  public static <T extends MemoryBuffer> T fill(T buffer, long seed) {
    buffer.copyFrom(pattern((int) buffer.size(), seed));
    return buffer;
  }

  public static byte[] contents(MemoryBuffer buffer) {
    byte[] bytes = new byte[(int) buffer.size()];
    buffer.copyTo(bytes);
    return bytes;
  }

  public static void assertHolds(MemoryBuffer buffer, long seed) {
    assertThat(Arrays.mismatch(contents(buffer), pattern((int) buffer.size(), seed)))
        .as("the first wrong byte of %s", buffer)
        .isEqualTo(-1);
  }

  /** Sends a message from near to far, checks its bytes, and returns what both ends agree on. */
  public static TransferResult exchange(Pair pair, MemoryBuffer src, MemoryBuffer dst)
      throws Exception {
    long seed = 31 * src.size() + src.address();
    CompletableFuture<TransferResult> sent = pair.near.sendAsync(fill(src, seed));
    TransferResult received = pair.far.receive(dst);
    assertThat(get(sent)).hasToString(received.toString());
    assertThat(received.size()).isEqualTo(src.size());
    assertHolds(dst.slice(0, src.size()), seed);
    return received;
  }

  public final TransferResult exchange(Pair pair, int size) throws Exception {
    return exchange(pair, own(pair.here.allocate(size)), own(pair.there.allocate(size)));
  }

  public static <T> CompletableFuture<T> inBackground(Callable<T> call) {
    CompletableFuture<T> future = new CompletableFuture<>();
    Thread thread =
        new Thread(
            () -> {
              try {
                future.complete(call.call());
              } catch (Throwable e) {
                future.completeExceptionally(e);
              }
            });
    thread.setDaemon(true);
    thread.start();
    return future;
  }

  public static <T> T get(CompletableFuture<T> future) throws Exception {
    return future.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
  }

  public static Throwable failureOf(CompletableFuture<?> future) throws Exception {
    try {
      throw new AssertionError("It succeeded, with " + get(future));
    } catch (ExecutionException e) {
      return e.getCause();
    }
  }

  public static AcceleratorException.Kind kindOf(Throwable failure) {
    assertThat(failure).isInstanceOf(AcceleratorException.class);
    return ((AcceleratorException) failure).kind();
  }

  public static void eventually(BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      assertThat(System.nanoTime() - start).as("the wait").isLessThan(TIMEOUT.toNanos());
      LockSupport.parkNanos(100_000);
    }
  }

  /** Starts a task on a thread of its own, and returns once that thread waits for something. */
  public static CompletableFuture<Thread> startUntilWaiting(TransferThreads.Task task)
      throws IOException {
    CompletableFuture<Thread> thread = new CompletableFuture<>();
    CompletableFuture<Thread> done =
        inBackground(
            () -> {
              thread.complete(Thread.currentThread());
              task.run();
              return Thread.currentThread();
            });
    eventually(() -> thread.join().getState().name().endsWith("WAITING") || done.isDone());
    return done;
  }
}
