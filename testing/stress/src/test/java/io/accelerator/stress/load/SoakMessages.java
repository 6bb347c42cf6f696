package io.accelerator.stress.load;

import static io.accelerator.transfer.TransferResult.Path.CONNECTION;
import static io.accelerator.transfer.TransferResult.Path.DEVICE;
import static io.accelerator.transfer.TransferResult.Path.SHARED_MEMORY;
import static io.accelerator.transfer.TransferResult.Protocol.EAGER;
import static io.accelerator.transfer.TransferResult.Protocol.IPC;
import static io.accelerator.transfer.TransferResult.Protocol.STAGED;

import io.accelerator.Blocks;
import io.accelerator.BufferPool;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.Capability;
import io.accelerator.spi.Settings;
import io.accelerator.stress.Bytes;
import io.accelerator.stress.ChannelPair;
import io.accelerator.stress.Tasks;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.TransferResult;
import io.accelerator.transfer.internal.TransferSettings;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The soak's messages, of every shape and on every path. Any thread may send them. */
final class SoakMessages {
  /** Above the size up to which a channel prefers shared memory to the device. */
  private static final int LARGEST = 6 << 20;

  private static final int ABOVE_EAGER = TransferSettings.DEFAULT_EAGER + 1;
  private static final String TIME_OUTS = "time-outs";

  private enum Source {
    HOST,
    DEVICE,
    POOL,
    BLOCKS
  }

  /**
   * The lock is not a monitor: on JDK 21, virtual threads that wait for one keep their carriers.
   */
  private record Link(BufferChannel channel, ReentrantLock pairing) {}

  private final Device device;
  private final Consumer<String> count;
  private final SoakEchoPeer peer;
  private final List<Link> links;

  /** So small that threads often wait for it. */
  private final BufferPool<DeviceBuffer> budget;

  SoakMessages(Device device, Consumer<String> count) throws IOException {
    this.device = device;
    this.count = count;
    peer = new SoakEchoPeer(device);
    links = peer.channels.stream().map(each -> new Link(each, new ReentrantLock())).toList();
    budget = device.createPool(LARGEST);
  }

  /** Returns what a soak must have counted, given the device and the user's settings. */
  List<String> required() {
    Settings settings = device.accelerator().settings();
    List<String> names = new ArrayList<>(List.of(TIME_OUTS));
    names.addAll(List.of(name(EAGER, CONNECTION), name(STAGED, CONNECTION)));
    if (settings.get(TransferSettings.SHARED_MEMORY) != TransferSettings.SharedMemory.OFF) {
      names.addAll(List.of(name(EAGER, SHARED_MEMORY), name(STAGED, SHARED_MEMORY)));
    }
    if (device.supports(Capability.IPC_MEMORY)
        && settings.get(TransferSettings.IPC) != TransferSettings.Ipc.OFF) {
      names.add(name(IPC, DEVICE));
      if (settings.get(TransferSettings.DEVICE_STAGING) > 0) {
        names.add(name(STAGED, DEVICE));
      }
    }
    return names;
  }

  private static String name(TransferResult.Protocol protocol, TransferResult.Path path) {
    return "messages by " + protocol + " through " + path;
  }

  /** Sends each source on each channel, so that even a short soak leaves no path to chance. */
  void sendOneOfEach(SplittableRandom random) throws IOException, InterruptedException {
    for (Link link : links) {
      roundTrip(link, Source.DEVICE, 1, random);
      for (Source source : Source.values()) {
        roundTrip(link, source, ABOVE_EAGER, random);
      }
    }
    timeOut(random);
  }

  void sendAny(SplittableRandom random) throws IOException, InterruptedException {
    if (random.nextInt(30) == 0) {
      timeOut(random);
      return;
    }
    roundTrip(
        links.get(random.nextInt(links.size())),
        Source.values()[random.nextInt(Source.values().length)],
        1 + random.nextInt(LARGEST >> random.nextInt(12)),
        random);
  }

  private void roundTrip(Link link, Source source, int size, SplittableRandom random)
      throws InterruptedException {
    byte[] bytes = Bytes.random(random.nextLong(), size);
    BufferChannel channel =
        random.nextBoolean() ? link.channel : link.channel.withTimeout(Tasks.PATIENCE);
    try (MemoryBuffer src = allocate(source, size);
        MemoryBuffer dst = allocate(random.nextInt(3) == 0 ? Source.HOST : Source.DEVICE, size)) {
      src.copyFrom(bytes);
      if (source == Source.BLOCKS) {
        int cut = random.nextInt(size);
        Blocks rotated = Blocks.of(src, new long[] {cut, 0}, new long[] {size - cut, cut});
        exchange(
            link,
            () -> channel.sendBlocksAsync(rotated),
            () -> channel.receiveBlocksAsync(rotated.withBuffer(dst)));
      } else {
        exchange(link, () -> channel.sendAsync(src), () -> channel.receiveAsync(dst));
      }
      Bytes.expect(dst, bytes);
    }
    count.accept("round trips from " + source);
  }

  private MemoryBuffer allocate(Source source, int size) throws InterruptedException {
    return switch (source) {
      case HOST -> device.accelerator().allocateHost(size);
      case POOL -> budget.allocate(size, Tasks.PATIENCE);
      default -> device.allocate(size);
    };
  }

  private void exchange(
      Link link,
      Supplier<CompletableFuture<TransferResult>> send,
      Supplier<CompletableFuture<TransferResult>> receive) {
    List<CompletableFuture<TransferResult>> calls;
    link.pairing.lock();
    try {
      calls = List.of(send.get(), receive.get());
    } finally {
      link.pairing.unlock();
    }
    for (CompletableFuture<TransferResult> call : calls) {
      count.accept(name(call.join().protocol(), call.join().path()));
    }
  }

  /** It has a channel of its own, since a time-out on a busy machine may end that. */
  private void timeOut(SplittableRandom random) throws IOException {
    byte[] bytes = Bytes.random(random.nextLong(), ABOVE_EAGER);
    ChannelPair pair = ChannelPair.open(device, device, 1);
    try (BufferChannel far = pair.far();
        BufferChannel near = pair.near();
        DeviceBuffer withdrawn = device.allocate(ABOVE_EAGER + 1);
        DeviceBuffer src = device.allocate(ABOVE_EAGER);
        DeviceBuffer dst = device.allocate(ABOVE_EAGER)) {
      try {
        near.withTimeout(Duration.ofMillis(random.nextInt(3))).send(withdrawn);
        throw new AssertionError("A message was sent although nothing received it.");
      } catch (SocketTimeoutException expected) {
        count.accept(TIME_OUTS);
      }
      if (near.isOpen()) {
        src.copyFrom(bytes);
        CompletableFuture<TransferResult> sent = near.sendAsync(src);
        far.receive(dst);
        sent.join();
        Bytes.expect(dst, bytes);
        count.accept("messages after a time-out");
      }
    }
  }

  void finish() throws IOException, InterruptedException {
    peer.finish();
    budget.close();
  }
}
