package io.accelerator.stress.load;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.accelerator.Accelerator;
import io.accelerator.BufferPool;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.fixtures.Invocation;
import io.accelerator.internal.util.DaemonThreads;
import io.accelerator.internal.util.Poll;
import io.accelerator.sim.SimProvider;
import io.accelerator.sim.SimulatedDevice;
import io.accelerator.stress.InterceptingProvider;
import io.accelerator.stress.Tasks;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Opens N things and ten times N, and counts what one more costs and what is kept afterwards.
 * Futures are closed by cancelling them.
 */
class GrowthTest {
  private static final int N = 100;
  private static final int MIB = 1 << 20;
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  enum Thing {
    BUFFER,
    POOL,
    POOLED_BUFFER,
    POOLED_BUFFER_UNDER_WORK,
    BUFFER_THAT_CLOSES_LATER,
    RETAINED_ORDERED_BUFFER,
    STREAM,
    FUTURE,
    EVENT_FUTURE,
    EXPOSED_EVENT_FUTURE,
    CLOSING_FUTURE,
    EVENT,
    WRAPPED_STREAM,
    WRAPPED_BUFFER,
    REGISTRATION,
    MAPPING
  }

  /** The cost is that of opening and closing one more; the rest is counted once all are closed. */
  private record Counts(long spiCalls, long heapBytes, long threads, Map<String, Long> kept) {}

  @ParameterizedTest
  @EnumSource
  void tenTimesAsManyCostNoMoreEachAndLeaveNoMoreBehind(Thing thing) throws Exception {
    Counts few = count(thing, N);
    Counts many = count(thing, 10 * N);

    assertThat(many.spiCalls).as("SPI calls").isLessThanOrEqualTo(few.spiCalls);
    assertThat(many.heapBytes).as("heap bytes").isLessThanOrEqualTo(2 * few.heapBytes);
    assertThat(many.threads).as("threads started").isLessThanOrEqualTo(2);
    assertThat(many.kept.getOrDefault("events", 0L)).isLessThanOrEqualTo(256 + 32);
    assertThat(many.kept.getOrDefault("device bytes", 0L)).isLessThan(5 * MIB);
    for (String what : List.of("streams", "pinned bytes", "mappings")) {
      assertThat(many.kept.get(what)).as(what).isEqualTo(few.kept.get(what));
    }
  }

  @Test
  void streamsThatMovedAtTheSameTimeGiveTheirScratchBack() throws Exception {
    try (Subject on = new Subject()) {
      List<DeviceStream> streams = moveOnNewStreams(on.device, 10, MIB / 4);
      streams.forEach(DeviceStream::close);
      assertThat(Poll.until(() -> on.kept().get("device bytes") < 5 * MIB, Tasks.PATIENCE))
          .isTrue();
    }
  }

  @Test
  void smallMovesTakeLittleScratch() {
    try (Subject on = new Subject()) {
      moveOnNewStreams(on.device, N, 8);
      assertThat(on.kept().get("device bytes")).isLessThan(7 * MIB);
    }
  }

  @Test
  void anAllocationThatDoesNotFitTakesTheScratchOfIdleStreams() {
    try (Subject on = new Subject()) {
      moveOnNewStreams(on.device, 10, MIB / 4).forEach(DeviceStream::synchronize);
      on.device.allocate(on.device.freeMemory() + MIB).close();
      assertThat(on.kept().get("device bytes")).isLessThan(MIB);
    }
  }

  private static List<DeviceStream> moveOnNewStreams(Device device, int count, long size) {
    DeviceBuffer buffer = device.allocate(size + 1);
    List<DeviceStream> streams = Stream.generate(device::createStream).limit(count).toList();
    streams.forEach(stream -> stream.copy(buffer.slice(0, size), buffer.slice(1, size)));
    return streams;
  }

  @Test
  void thePollerDoesNotQueryEveryPendingFuture() throws Exception {
    try (Subject on = new Subject()) {
      List<CompletableFuture<Void>> pending =
          Stream.generate(on.held::whenDone).limit(10 * N).toList();
      int before = on.queried.size();
      assertThat(Poll.until(() -> on.queried.size() > before + 100, Tasks.PATIENCE)).isTrue();

      // Every other query is for the oldest, and so does not depend on how many there are.
      List<Long> sample = on.queried.stream().skip(before).limit(100).toList();
      assertThat(Set.copyOf(sample)).hasSizeLessThanOrEqualTo(52);
      assertThat(pending).noneMatch(CompletableFuture::isDone);
    }
  }

  @Test
  void callbacksThatShareALockShareAFewThreads() throws Exception {
    try (Subject on = new Subject()) {
      Object lock = new Object();
      Runnable callback =
          () -> {
            synchronized (lock) {
              LockSupport.parkNanos(200_000);
            }
          };
      List<CompletableFuture<Void>> all =
          Stream.generate(() -> on.held.whenDone().thenRun(callback)).limit(10 * N).toList();
      on.hold.close();
      Tasks.finish(all, Tasks.PATIENCE);
      assertThat(on.threads.get()).isLessThan(2 * N);
    }
  }

  private static Counts count(Thing thing, int count) throws Exception {
    try (Subject on = new Subject()) {
      List<AutoCloseable> open = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        open.add(on.open(thing));
      }
      long calls = Long.MAX_VALUE;
      long bytes = Long.MAX_VALUE;
      // The least of several leaves out the moments at which a table doubles.
      for (int i = 0; i < 10; i++) {
        long callsBefore = on.ownCalls;
        long bytesBefore = THREADS.getCurrentThreadAllocatedBytes();
        on.open(thing).close();
        bytes = Math.min(bytes, THREADS.getCurrentThreadAllocatedBytes() - bytesBefore);
        calls = Math.min(calls, on.ownCalls - callsBefore);
      }
      for (AutoCloseable each : open) {
        each.close();
      }
      long threads = on.threads.get();
      if (thing == Thing.BUFFER_THAT_CLOSES_LATER) { // Cancelling does not stop the close.
        on.hold.close();
        assertThat(Poll.until(() -> on.device.statistics().buffers() == 1, Tasks.PATIENCE))
            .isTrue();
      }
      return new Counts(calls, bytes, threads, on.kept());
    }
  }

  /** A simulated accelerator whose calls and threads are counted. */
  private static final class Subject implements AutoCloseable {
    final Thread owner = Thread.currentThread();
    final Queue<Long> queried = new ConcurrentLinkedQueue<>();
    final AtomicLong threads = new AtomicLong();
    long ownCalls;

    final CountingProvider counting = new CountingProvider(new SimProvider());
    final Accelerator accelerator =
        Accelerator.builder().provider(new Observer()).set("accelerator.leaks", "ignore").open();
    final Accelerator peer =
        Accelerator.builder().provider("sim").set("accelerator.leaks", "ignore").open();
    final Device device = accelerator.device(0);
    final DeviceStream held = device.createStream();
    final DeviceStream idle = device.createStream();
    final DeviceEvent event = device.createEvent();
    final DeviceBuffer shared = device.allocate(16);
    final BufferPool<DeviceBuffer> pool = device.createPool(MIB);
    final HostBuffer host = accelerator.allocateHost(MIB);
    final SimulatedDevice.Hold hold = SimulatedDevice.of(device).hold(held);
    final Runnable removeHook =
        DaemonThreads.beforeEachThread(name -> threads.addAndGet(name.contains("sim") ? 0 : 1));
    int registered;

    AutoCloseable open(Thing thing) {
      return switch (thing) {
        case BUFFER -> device.allocate(64);
        case POOL -> {
          BufferPool<DeviceBuffer> own = device.createPool(256);
          own.allocate(64);
          yield own;
        }
        case POOLED_BUFFER -> pool.allocate(64);
        case POOLED_BUFFER_UNDER_WORK -> launchedOn(pool.allocate(64));
        case BUFFER_THAT_CLOSES_LATER -> cancelling(launchedOn(device.allocate(64)).closeAsync());
        case RETAINED_ORDERED_BUFFER -> {
          try (DeviceBuffer buffer = idle.allocate(64)) {
            yield buffer.retain();
          }
        }
        case STREAM -> {
          DeviceStream stream = device.createStream();
          stream.copy(shared.slice(0, 8), shared.slice(1, 8));
          stream.synchronize();
          stream.keepAlive(shared);
          yield stream;
        }
        case FUTURE -> cancelling(held.whenDone());
        case EVENT_FUTURE -> {
          held.record(event);
          yield cancelling(event.whenDone());
        }
        case EXPOSED_EVENT_FUTURE -> {
          try (DeviceEvent exposed = device.createEvent()) {
            exposed.nativeHandle();
            held.record(exposed);
            yield cancelling(exposed.whenDone());
          }
        }
        case CLOSING_FUTURE -> cancelling(accelerator.whenClosed());
        case EVENT -> device.createEvent();
        case WRAPPED_STREAM -> {
          DeviceStream wrapper = device.wrapStream(idle.nativeHandle());
          wrapper.keepAlive(shared);
          yield wrapper;
        }
        case WRAPPED_BUFFER -> accelerator.wrapHost(ByteBuffer.allocateDirect(64));
        case REGISTRATION -> device.register(host.slice(64L * registered++, 64));
        case MAPPING -> device.openIpc(peer.device(0).allocate(64).ipcHandle());
      };
    }

    private DeviceBuffer launchedOn(DeviceBuffer buffer) {
      held.submit(List.of(buffer), nativeStream -> {});
      return buffer;
    }

    private static AutoCloseable cancelling(CompletableFuture<Void> future) {
      return () -> assertThat(future.cancel(false)).isTrue();
    }

    Map<String, Long> kept() {
      return counting.outstanding();
    }

    @Override
    public void close() {
      removeHook.run();
      hold.close();
      accelerator.close();
      peer.close();
      counting.requireAllReleased();
    }

    private final class Observer extends InterceptingProvider {
      Observer() {
        super(counting);
      }

      @Override
      public Object intercept(Invocation call) throws Throwable {
        if (Thread.currentThread().equals(owner)) {
          ownCalls++;
        } else if (call.name().equals("queryEvent")) {
          queried.add(call.number(0));
        }
        return call.proceed();
      }
    }
  }
}
