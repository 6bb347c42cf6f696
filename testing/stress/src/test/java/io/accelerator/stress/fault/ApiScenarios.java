package io.accelerator.stress.fault;

import static io.accelerator.model.Capability.INTEROP;
import static io.accelerator.model.Capability.IPC_EVENTS;
import static io.accelerator.model.Capability.IPC_MEMORY;
import static io.accelerator.model.Capability.ORDERED_MEMORY;
import static io.accelerator.model.Capability.PINNING;
import static io.accelerator.model.Capability.TIMING;
import static io.accelerator.stress.fault.ScenarioContext.SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Blocks;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.Capability;
import io.accelerator.model.EventOption;
import io.accelerator.model.IpcHandle;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.StreamOption;
import io.accelerator.stress.Bytes;
import io.accelerator.stress.Tasks;
import io.accelerator.stress.TempFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;

/** Scenarios that together make every API call that reaches a provider. */
final class ApiScenarios {
  private static final String STAGING_MEMORY = "accelerator.staging.memory";

  static final List<Scenario> ALL =
      List.of(
          Scenario.of("allocate", ApiScenarios::allocate),
          Scenario.of("ask and wrap", ApiScenarios::askAndWrap),
          Scenario.of("arrays", on -> arrays(on, 70_000)),
          // Helper threads share one double buffer up to 4 MiB, and have their own above that.
          Scenario.of("large arrays", on -> arrays(on, 2 << 20)).with(STAGING_MEMORY, "8m"),
          Scenario.of("larger arrays", on -> arrays(on, 5 << 20)).with(STAGING_MEMORY, "8m").slow(),
          Scenario.of("files", on -> files(on, 70_000)),
          Scenario.of("large files", on -> files(on, 5 << 20)).with(STAGING_MEMORY, "8m").slow(),
          Scenario.of("blocking copies", ApiScenarios::blockingCopies),
          Scenario.of("queued copies", ApiScenarios::queuedCopies),
          Scenario.of("close under queued work", ApiScenarios::closeUnderWork),
          Scenario.of("overlap", ApiScenarios::overlap),
          Scenario.of("fill and rows", ApiScenarios::fillAndRows),
          Scenario.of("blocks", ApiScenarios::blocks),
          Scenario.of("submit", ApiScenarios::submit, INTEROP),
          Scenario.of("close later", ApiScenarios::closeLater),
          Scenario.of("close in time", ApiScenarios::closeInTime)
              .with("accelerator.leaks", "ignore"),
          Scenario.of("two devices", ApiScenarios::twoDevices),
          Scenario.of("default stream", ApiScenarios::defaultStream),
          Scenario.of("waits", ApiScenarios::waits),
          Scenario.of("futures", ApiScenarios::futures),
          Scenario.of("futures on an executor", ApiScenarios::futures)
              .with(builder -> builder.callbackExecutor(Runnable::run)),
          Scenario.of("timing", ApiScenarios::timing, TIMING),
          Scenario.of("native handles", ApiScenarios::nativeHandles, INTEROP),
          Scenario.of("register", ApiScenarios::register, PINNING),
          Scenario.of("stream order", ApiScenarios::streamOrder, ORDERED_MEMORY),
          Scenario.of("outlive the stream", ApiScenarios::outliveStream, ORDERED_MEMORY),
          Scenario.of("export", ApiScenarios::export, IPC_MEMORY, IPC_EVENTS),
          Scenario.of("import", ApiScenarios::importing, IPC_MEMORY, IPC_EVENTS));

  private ApiScenarios() {}

  private static void allocate(ScenarioContext on) {
    on.keep(on.device.allocatePinned(SIZE));
    for (MemoryKind kind : MemoryKind.values()) {
      boolean onDevice = kind != MemoryKind.HOST && kind != MemoryKind.PINNED;
      if (onDevice && on.device.supports(Capability.toAllocate(kind))) {
        assertThat(on.keep(on.device.allocate(SIZE, kind)).kind()).isEqualTo(kind);
      }
    }
    on.keep(on.device.createStream(StreamOption.ORDER_AFTER_DEFAULT));
    on.keep(on.device.createEvent());
  }

  private static void askAndWrap(ScenarioContext on) {
    DeviceBuffer buffer = on.buffer();
    assertThat(on.accelerator.checkAddress(buffer.address())).isNotNull();
    assertThat(on.accelerator.allocationAt(0)).isEmpty();
    // A thread that has chosen no device has none, except that HIP gives it the first.
    assertThat(on.accelerator.currentDevice().orElse(null))
        .isSameAs(on.accelerator.name().equals("hip") ? on.device : null);
    assertThat(on.device.freeMemory()).isPositive();
    assertThat(on.device.canAccessPeer(on.other)).isEqualTo(on.other.canAccessPeer(on.device));
    assertThat(on.device.callCurrent(() -> 7)).isEqualTo(7);
    try (DeviceBuffer view = buffer.retain();
        DeviceBuffer wrapper = on.device.wrap(view.address(), SIZE)) {
      assertThat(wrapper.size()).isEqualTo(SIZE);
    }
    on.keep(on.accelerator.wrapHost(ByteBuffer.allocateDirect(SIZE)));
  }

  private static void arrays(ScenarioContext on, int size) {
    byte[] bytes = Bytes.random(1, size);
    DeviceBuffer buffer = on.buffer(on.device, bytes.length);
    buffer.copyFrom(bytes);
    ByteBuffer back = ByteBuffer.allocate(bytes.length);
    buffer.copyTo(back);
    Bytes.expect(buffer, back.array(), bytes);
  }

  private static void files(ScenarioContext on, int size) throws IOException {
    FileChannel file = on.keep(TempFiles.open());
    DeviceBuffer first = on.buffer(on.device, size);
    DeviceBuffer last = on.buffer(on.device, size);
    byte[] bytes = on.write(first);
    first.copyTo(file, 3);
    last.copyFrom(file, 3);
    on.expect(last, bytes);
  }

  private static void blockingCopies(ScenarioContext on) {
    HostBuffer first = on.host();
    DeviceBuffer middle = on.buffer();
    HostBuffer last = on.pinned();
    byte[] bytes = on.write(first);
    first.copyTo(middle);
    middle.copyTo(last);
    on.expect(last, bytes);
  }

  private static void queuedCopies(ScenarioContext on) {
    DeviceStream stream = on.stream();
    HostBuffer first = on.pinned();
    DeviceBuffer middle = on.buffer();
    HostBuffer last = on.host();
    byte[] bytes = on.write(first);
    stream.copy(first, middle);
    stream.copy(middle, last);
    stream.synchronize();
    on.expect(last, bytes);
  }

  private static void closeUnderWork(ScenarioContext on) {
    DeviceStream stream = on.stream();
    DeviceStream far = on.stream(on.other);
    DeviceBuffer buffer = on.buffer();
    stream.copy(on.host(), buffer);
    far.copy(buffer, on.pinned());
    far.keepAlive(buffer);
    stream.copy(buffer, on.buffer(on.other, SIZE));
  }

  private static void overlap(ScenarioContext on) {
    DeviceStream stream = on.stream();
    DeviceBuffer buffer = on.buffer();
    byte[] bytes = on.write(buffer);
    buffer.slice(0, 2000).copyTo(buffer.slice(7, 2000));
    System.arraycopy(bytes, 0, bytes, 7, 2000);
    stream.copy(buffer.slice(500, 2000), buffer);
    System.arraycopy(bytes, 500, bytes, 0, 2000);
    stream.synchronize();
    on.expect(buffer, bytes);
  }

  private static void fillAndRows(ScenarioContext on) {
    DeviceStream stream = on.stream();
    HostBuffer src = on.pinned();
    DeviceBuffer dst = on.buffer(on.device, 6);
    byte[] bytes = on.write(src);
    dst.fill((byte) 1);
    stream.fill(dst.slice(4, 2), (byte) 2);
    stream.copyRows(src, 10, dst, 2, 1, 2);
    stream.synchronize();
    on.expect(dst, new byte[] {bytes[0], 1, bytes[10], 1, 2, 2});
  }

  private static void blocks(ScenarioContext on) {
    DeviceStream stream = on.stream();
    HostBuffer first = on.pinned();
    DeviceBuffer middle = on.buffer();
    DeviceBuffer last = on.buffer(on.other, 4);
    byte[] bytes = on.write(first);
    Blocks scattered = Blocks.of(middle, new long[] {70, 7}, new long[] {1, 3});
    stream.copyBlocks(Blocks.of(first, 2, new int[] {5, 1}), scattered);
    stream.copyBlocks(scattered, Blocks.of(last));
    stream.synchronize();
    on.expect(last, new byte[] {bytes[10], bytes[11], bytes[2], bytes[3]});
    stream.copyBlocks(Blocks.of(last), scattered);
  }

  /** The buffers are closed with the kernels queued, even the one whose launch threw. */
  private static void submit(ScenarioContext on) {
    DeviceStream stream = on.stream();
    List<MemoryBuffer> both = List.of(on.buffer(), on.pinned());
    stream.submit(both, on.kernelOn(both));
    List<MemoryBuffer> one = List.of(on.buffer());
    LongConsumer failing =
        nativeStream -> {
          throw new CancellationException();
        };
    try {
      stream.submit(one, on.kernelOn(one).andThen(failing));
      throw new AssertionError("The launch's exception was lost.");
    } catch (CancellationException expected) {
      one.get(0).close();
    }
  }

  private static void closeLater(ScenarioContext on) {
    DeviceStream near = on.stream();
    DeviceStream far = on.stream(on.other);
    HostBuffer first = on.host();
    DeviceBuffer middle = on.buffer();
    HostBuffer pooled = on.keep(on.keep(on.device.createPinnedPool(SIZE)).allocate(SIZE));
    near.copy(first, middle);
    near.copy(middle, pooled);
    far.keepAlive(middle);
    CompletableFuture.allOf(first.closeAsync(), middle.closeAsync(), pooled.closeAsync()).join();
  }

  private static void closeInTime(ScenarioContext on) {
    on.closesInTime = true;
    DeviceStream stream = on.device.createStream();
    stream.copy(on.device.allocatePinned(SIZE), on.device.createPool(SIZE).allocate(SIZE));
    stream.record(on.device.createEvent());
    on.other.defaultStream().fill(on.other.allocate(SIZE), (byte) 1);
  }

  private static void twoDevices(ScenarioContext on) {
    DeviceStream near = on.stream();
    DeviceStream far = on.stream(on.other);
    DeviceEvent event = on.event();
    DeviceBuffer first = on.buffer();
    DeviceBuffer middle = on.buffer(on.other, SIZE);
    DeviceBuffer last = on.buffer();
    byte[] bytes = on.write(first);
    near.copy(first, middle);
    near.record(event);
    far.waitFor(event);
    far.fill(middle.slice(0, 2), (byte) 9);
    far.synchronize();
    middle.copyTo(last);
    Arrays.fill(bytes, 0, 2, (byte) 9);
    on.expect(last, bytes);
  }

  private static void defaultStream(ScenarioContext on) {
    DeviceBuffer first = on.buffer();
    DeviceBuffer middle = on.buffer();
    HostBuffer last = on.host();
    byte[] bytes = on.write(first);
    DeviceStream follower = on.keep(on.device.createStream(StreamOption.ORDER_AFTER_DEFAULT));
    on.device.defaultStream().copy(first, middle);
    follower.copy(middle, last);
    follower.synchronize();
    on.expect(last, bytes);
  }

  private static void waits(ScenarioContext on) throws InterruptedException {
    DeviceStream stream = on.stream();
    DeviceEvent event = on.event();
    DeviceBuffer buffer = on.buffer(on.device, 1);
    stream.fill(buffer, (byte) 1);
    assertThat(stream.await(Tasks.PATIENCE)).isTrue();
    stream.fill(buffer, (byte) 2);
    stream.record(event);
    assertThat(event.await(Tasks.PATIENCE)).isTrue();
    event.synchronize();
    assertThat(event.isDone()).isTrue();
    on.expect(buffer, new byte[] {2});
  }

  private static void futures(ScenarioContext on) {
    DeviceStream stream = on.stream();
    DeviceEvent event = on.event();
    DeviceBuffer buffer = on.buffer(on.device, 1);
    stream.fill(buffer, (byte) 1);
    CompletableFuture<Void> first = stream.whenDone();
    stream.fill(buffer, (byte) 2);
    stream.record(event);
    CompletableFuture<Void> second = event.whenDone();
    stream.fill(buffer, (byte) 3);
    stream.record(event);
    CompletableFuture<Void> third = event.whenDone();
    event.close();
    CompletableFuture.allOf(first, second, third).join();
    on.expect(buffer, new byte[] {3});
  }

  private static void timing(ScenarioContext on) {
    DeviceStream stream = on.stream();
    DeviceEvent start = on.keep(on.device.createEvent(EventOption.TIMING));
    DeviceEvent end = on.event(EventOption.TIMING);
    stream.record(start);
    stream.record(end);
    end.synchronize();
    assertThat(end.elapsedSince(start).isNegative()).isFalse();
  }

  private static void nativeHandles(ScenarioContext on) {
    DeviceStream wrapper = on.keep(on.device.wrapStream(on.device.defaultStream().nativeHandle()));
    DeviceEvent event = on.event();
    DeviceBuffer buffer = on.buffer(on.device, 1);
    wrapper.fill(buffer, (byte) 1);
    wrapper.record(event);
    CompletableFuture<Void> before = event.whenDone();
    assertThat(event.nativeHandle()).isNotZero();
    wrapper.fill(buffer, (byte) 2);
    wrapper.record(event);
    CompletableFuture.allOf(before, event.whenDone()).join();
    on.expect(buffer, new byte[] {2});
  }

  private static void register(ScenarioContext on) {
    DeviceStream stream = on.stream();
    DeviceBuffer buffer = on.buffer();
    HostBuffer host = on.host();
    byte[] bytes = on.write(host);
    on.keep(on.device.register(host.slice(1000, 1000)));
    HostBuffer whole = on.keep(on.device.register(host));
    stream.copy(whole, buffer);
    whole.close();
    stream.synchronize();
    on.expect(buffer, bytes);
  }

  private static void streamOrder(ScenarioContext on) {
    DeviceStream home = on.stream();
    DeviceStream guest = on.stream();
    DeviceStream far = on.stream(on.other);
    HostBuffer result = on.pinned();
    DeviceBuffer buffer = on.keep(home.allocate(2));
    guest.fill(buffer.slice(0, 1), (byte) 5);
    guest.copy(buffer.slice(0, 1), result);
    far.fill(buffer.slice(1, 1), (byte) 6);
    buffer.close();
    guest.synchronize();
    on.expect(result.slice(0, 1), new byte[] {5});
  }

  private static void outliveStream(ScenarioContext on) {
    DeviceStream home = on.stream();
    DeviceBuffer buffer = on.keep(home.allocate(SIZE));
    on.keep(home.allocate(SIZE));
    home.close();
    on.stream(on.other).keepAlive(buffer);
  }

  private static void export(ScenarioContext on) {
    DeviceBuffer buffer = on.buffer();
    byte[] bytes = on.write(buffer);
    assertThat(buffer.canExport()).isTrue();
    buffer.enableSyncMemops();
    assertThat(on.keep(on.device.createEvent(EventOption.INTERPROCESS)).ipcHandle().size())
        .isZero();
    try (DeviceBuffer view = buffer.retain()) {
      IpcHandle handle = view.slice(5, 10).ipcHandle();
      on.expect(on.keep(on.device.openIpc(handle)), Arrays.copyOfRange(bytes, 5, 15));
    } catch (IllegalArgumentException e) {
      buffer.address(); // Only the handle of a closed buffer may be refused.
      throw e;
    }
  }

  private static void importing(ScenarioContext on) {
    DeviceBuffer theirs = on.peer().allocate(SIZE);
    byte[] bytes = on.write(theirs);
    IpcHandle event = on.peer().createEvent(EventOption.INTERPROCESS).ipcHandle();
    DeviceStream stream = on.stream();
    HostBuffer result = on.pinned();
    stream.waitFor(on.keep(on.device.openIpcEvent(event)));
    try (DeviceBuffer mapping = on.keep(on.device.openIpc(theirs.ipcHandle()))) {
      stream.copy(mapping, result);
    }
    stream.synchronize();
    on.expect(result, bytes);
  }
}
