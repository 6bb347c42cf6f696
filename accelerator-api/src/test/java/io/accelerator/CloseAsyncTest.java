package io.accelerator;

import static io.accelerator.testing.BackgroundCall.join;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.MemoryKind;
import io.accelerator.testing.BackgroundCall;
import io.accelerator.testing.FakeBackendFixture;
import io.accelerator.testing.FakeStreamGate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The backend notes a free that runs before the work on that memory. */
class CloseAsyncTest extends FakeBackendFixture {
  private MemoryBuffer make(String kind, DeviceStream stream) {
    return switch (kind) {
      case "device" -> device().allocate(256);
      case "pinned" -> device().allocatePinned(256);
      case "host" -> accelerator().allocateHost(256);
      case "ordered" -> stream.allocate(256);
      case "pooled" -> device().createPool(256).allocate(256);
      case "registered" -> device().register(accelerator().allocateHost(256));
      case "wrapped" -> device().wrap(device().allocate(256).address(), 256);
      default -> device().openIpc(device().allocate(256).ipcHandle());
    };
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"device", "pinned", "host", "ordered", "pooled", "registered", "wrapped", "ipc"})
  void completesAfterRetainedViewsAndQueuedWork(String kind) {
    DeviceStream stream = device().createStream();
    MemoryBuffer buffer = make(kind, stream);
    MemoryBuffer retained = buffer.retain();
    FakeStreamGate gate = hold(stream);

    CompletableFuture<Void> closed = buffer.closeAsync();
    assertThat(buffer.isOpen()).isFalse();
    assertThatThrownBy(buffer::address).isInstanceOf(IllegalStateException.class);
    stream.keepAlive(retained);
    join(retained.closeAsync());
    buffer.closeAsync().cancel(true);
    BackgroundCall.eventually(() -> backend.count("queryEvent") > 0);
    assertThat(closed).isNotDone();
    gate.open();
    join(closed);
    join(buffer.closeAsync());
    buffer.close();
  }

  @Test
  void theMemoryIsBackWhenItCompletes() throws Exception {
    DeviceStream stream = device().createStream();
    BufferPool<HostBuffer> pool = device().createPinnedPool(256);
    MemoryBuffer[] buffers = {device().allocate(8), stream.allocate(8), pool.allocate(256)};
    FakeStreamGate gate = hold(stream);
    stream.keepAlive(buffers);

    List<CompletableFuture<Void>> all = Stream.of(buffers).map(MemoryBuffer::closeAsync).toList();
    gate.open();
    all.forEach(BackgroundCall::join);
    assertThat(backend.memory.allocatedBytes(MemoryKind.DEVICE)).isZero();
    assertThat(backend.memory.allocatedBytes(MemoryKind.POOL)).isZero();
    assertThat(pool.allocate(256, Duration.ZERO).isOpen()).isTrue();
  }

  @Test
  void aSliceClosesOnlyItself() {
    DeviceBuffer buffer = device().allocate(8);
    DeviceBuffer slice = buffer.slice(0, 4);

    assertThat(slice.closeAsync()).isCompleted();
    assertThat(List.of(slice.isOpen(), buffer.isOpen())).containsExactly(false, true);
  }

  @Test
  void manyPendingClosesShareOneEventAndTakeNoThread() {
    DeviceStream stream = device().createStream();
    HostBuffer[] buffers =
        Stream.generate(() -> accelerator().allocateHost(8)).limit(2000).toArray(HostBuffer[]::new);
    FakeStreamGate gate = hold(stream);
    stream.keepAlive(buffers);
    int threads = Thread.activeCount();

    List<CompletableFuture<Void>> all = Stream.of(buffers).map(MemoryBuffer::closeAsync).toList();
    assertThat(Thread.activeCount()).as("with the poller").isLessThanOrEqualTo(threads + 1);
    assertThat(backend.count("recordEvent")).isOne();
    gate.open();
    all.forEach(BackgroundCall::join);
  }

  @Test
  void itFailsWithWhatTheReleaseThrows() {
    RuntimeException failure = new RuntimeException("from the action");
    Runnable action =
        () -> {
          throw failure;
        };
    DeviceBuffer wrapper = device().wrap(device().allocate(8).address(), 8, action);

    assertThatThrownBy(() -> join(wrapper.closeAsync())).isSameAs(failure);
  }

  @ParameterizedTest
  @ValueSource(strings = {"queryStream", "recordEvent", "queryEvent"})
  void aFailedPollFreesNothingEarly(String call) {
    DeviceStream stream = device().createStream();
    DeviceBuffer buffer = device().allocate(8);
    FakeStreamGate gate = hold(stream);
    stream.fill(buffer, (byte) 1);
    backend.failNext(call, Kind.DRIVER);

    CompletableFuture<Void> closed = buffer.closeAsync();
    BackgroundCall.eventually(() -> backend.count("syncStream") > 0);
    assertThat(backend.count("memRelease")).isZero();
    gate.open();
    join(closed);
  }

  @ParameterizedTest
  @ValueSource(strings = {"device", "ordered", "pooled"})
  void theDevicesLossCompletesIt(String kind) {
    DeviceStream stream = device().createStream();
    CompletableFuture<Void> closed = closeBehindHeldWork(make(kind, stream), stream);

    backend.device(0).lose();
    join(closed);
    assertThat(device().isLost()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"device", "ordered", "pooled"})
  void itIsDoneWhenTheAcceleratorHasClosed(String kind) {
    builder.set("accelerator.leaks", kind.equals("pooled") ? "ignore" : "fail");
    DeviceStream stream = device().defaultStream();
    CompletableFuture<Void> closed = closeBehindHeldWork(make(kind, stream), stream);

    backend.openGates();
    accelerator().close();
    assertThat(closed).isCompleted();
  }

  @ParameterizedTest
  @ValueSource(strings = {"device", "pooled"})
  void aCloseThatRunsOutOfTimeFailsItAndFreesNothing(String kind) {
    DeviceStream stream = device().createStream();
    CompletableFuture<Void> closed = closeBehindHeldWork(make(kind, stream), stream);

    assertThat(accelerator().close(Duration.ZERO)).isFalse();
    assertFails(Kind.BUSY, () -> join(closed));
    assertThat(backend.count("memRelease")).isZero();
  }

  private CompletableFuture<Void> closeBehindHeldWork(MemoryBuffer buffer, DeviceStream stream) {
    hold(stream);
    stream.fill(buffer, (byte) 1);
    return buffer.closeAsync();
  }
}
