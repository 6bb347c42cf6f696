package io.accelerator.stress.load;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.Capability;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.StreamOption;
import io.accelerator.stress.Bytes;
import io.accelerator.stress.TempFiles;
import io.accelerator.stress.load.ExpectedStatistics.Count;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** One thread's random use of the API, with each step also done to plain byte arrays. */
final class RandomProgram implements AutoCloseable {
  private static final int MAX_BUFFERS = 6;
  private static final int MAX_STREAMS = 3;
  private static final int LARGEST_MANAGED = 64 << 10;
  private static final int LARGEST_POOLED = 32 << 10;

  /** Above every limit at which a copy is cut into pieces. */
  private static final int LARGE = 9 << 20;

  private final SharedResources shared;
  private final SplittableRandom random;
  private final RandomSynchronizer synchronizer;
  private final List<ShadowedBuffer> buffers = new ArrayList<>();
  private final List<DeviceStream> streams = new ArrayList<>();
  private CompletableFuture<Void> closing = CompletableFuture.completedFuture(null);

  RandomProgram(SharedResources shared, int thread, long seed) throws InterruptedException {
    this.shared = shared;
    random = new SplittableRandom(seed);
    synchronizer = new RandomSynchronizer(random);
    adopt(new ShadowedBuffer(shared.slice(thread), null, null));
  }

  void step() throws InterruptedException, IOException {
    switch (random.nextInt(20)) {
      case 0, 1 -> adopt(allocate());
      case 2 -> closeBuffer();
      case 3 -> replaceStream();
      case 4 -> toggleRegistration(any(buffers));
      case 5 -> fill(any(buffers));
      case 6 -> write(any(buffers));
      case 7, 8 -> read(any(buffers));
      case 9, 10 -> copyRows(any(buffers), any(buffers));
      case 11, 12 -> copyBlocks(any(buffers), any(buffers));
      case 13 -> copyThroughFile(any(buffers), any(buffers));
      case 14 -> adopt(allocateFrom(any(shared.pools)));
      default -> copy(any(buffers), any(buffers));
    }
  }

  void checkAll() throws InterruptedException {
    for (ShadowedBuffer shadowed : buffers) {
      orderAfterPendingWork(null, shadowed);
      check(shadowed);
    }
  }

  private void check(ShadowedBuffer shadowed) {
    Bytes.expect(shadowed.buffer, shadowed.bytes);
    shared.traffic.copied(shadowed.buffer, null, shadowed.bytes.length);
  }

  /** Waits for this program's work and closes, and counts what it has open. */
  void settleAndCount(ExpectedStatistics expected) {
    closing.join();
    for (DeviceStream stream : streams) {
      stream.synchronize();
      expected.add(stream.device(), Count.STREAMS, 1);
    }
    for (ShadowedBuffer each : buffers) {
      if (each.countedAs != null) {
        expected.addBuffer(each.owner, each.countedAs, each.bytes.length);
      } else if (each.owner != null) {
        expected.add(each.owner, Count.BUFFERS, 1);
      }
      if (each.registration != null) {
        expected.add(each.registeredWith, Count.BUFFERS, 1);
      }
    }
    synchronizer.count(expected);
  }

  private ShadowedBuffer allocateFrom(SharedResources.Pool pool) {
    return new ShadowedBuffer(pool.buffers().allocate(upTo(LARGEST_POOLED)), pool.device(), null);
  }

  private ShadowedBuffer allocate() {
    Device device = any(shared.devices);
    int size = random.nextInt(60) == 0 ? upTo(LARGE) : upTo(1 << random.nextInt(19));
    MemoryKind kind = any(List.of(MemoryKind.values()));
    if (kind == MemoryKind.HOST) {
      HostBuffer host =
          random.nextBoolean()
              ? shared.accelerator.allocateHost(size)
              : shared.accelerator.wrapHost(ByteBuffer.allocateDirect(size % 100_000));
      return new ShadowedBuffer(host, null, null);
    } else if (kind == MemoryKind.PINNED) {
      HostBuffer pinned = device.allocatePinned(size);
      return new ShadowedBuffer(pinned, device, pinned.kind());
    } else if (random.nextInt(3) == 0 && device.supports(Capability.ORDERED_MEMORY)) {
      DeviceBuffer ordered = anyStream().allocate(size);
      return new ShadowedBuffer(ordered, ordered.device(), ordered.kind());
    }
    DeviceBuffer buffer =
        device.allocate(
            kind == MemoryKind.MANAGED ? size % LARGEST_MANAGED : size,
            device.supports(Capability.toAllocate(kind)) ? kind : MemoryKind.DEVICE);
    return new ShadowedBuffer(buffer, device, buffer.kind());
  }

  private void adopt(ShadowedBuffer shadowed) throws InterruptedException {
    if (buffers.size() == MAX_BUFFERS) {
      closeBuffer();
    }
    buffers.add(shadowed);
    if (random.nextBoolean()) {
      random.nextBytes(shadowed.bytes);
      shadowed.buffer.copyFrom(shadowed.bytes);
      shared.traffic.copied(null, shadowed.buffer, shadowed.bytes.length);
    } else {
      fill(shadowed, 0, shadowed.bytes.length);
    }
  }

  /** Its work may be pending, and another buffer may be waiting for its bytes. */
  private void closeBuffer() {
    if (buffers.size() > 1) {
      MemoryBuffer buffer = buffers.remove(1 + random.nextInt(buffers.size() - 1)).buffer;
      if (random.nextBoolean()) {
        buffer.close();
      } else {
        closing = CompletableFuture.allOf(closing, buffer.closeAsync());
      }
    }
  }

  private void replaceStream() {
    if (streams.size() == MAX_STREAMS) {
      DeviceStream old = streams.remove(random.nextInt(MAX_STREAMS));
      old.close();
      buffers.stream()
          .filter(shadowed -> shadowed.pendingStream == old)
          .forEach(shadowed -> shadowed.pendingStream = null);
    }
    Device device = any(shared.devices);
    streams.add(
        random.nextBoolean()
            ? device.createStream()
            : device.createStream(StreamOption.ORDER_AFTER_DEFAULT));
  }

  private void toggleRegistration(ShadowedBuffer shadowed) {
    Device device = any(shared.devices);
    if (shadowed.registration != null) {
      shadowed.registration.close();
      shadowed.registration = null;
    } else if (shadowed.buffer instanceof HostBuffer host && device.supports(Capability.PINNING)) {
      int length = random.nextBoolean() ? shadowed.bytes.length : upTo(shadowed.bytes.length);
      shadowed.registeredWith = host.kind() == MemoryKind.PINNED ? shadowed.owner : device;
      shadowed.registration =
          device.register(host.slice(upTo(shadowed.bytes.length - length), length));
    }
  }

  private void fill(ShadowedBuffer shadowed) throws InterruptedException {
    int length = upTo(shadowed.bytes.length);
    fill(shadowed, upTo(shadowed.bytes.length - length), length);
  }

  private void fill(ShadowedBuffer shadowed, int at, int length) throws InterruptedException {
    byte value = (byte) random.nextInt();
    DeviceStream stream = random.nextInt(3) == 0 ? null : anyStream();
    orderAfterPendingWork(stream, shadowed);
    MemoryBuffer target = shadowed.slice(at, length);
    if (stream == null) {
      target.fill(value);
    } else if (random.nextBoolean() && stream.device().supports(Capability.INTEROP)) {
      stream.submit(List.of(target), nativeStream -> stream.fill(target, value));
    } else {
      stream.fill(target, value);
    }
    Arrays.fill(shadowed.bytes, at, at + length, value);
  }

  private void copy(ShadowedBuffer src, ShadowedBuffer dst) throws InterruptedException {
    int length = upTo(Math.min(src.bytes.length, dst.bytes.length));
    int from = upTo(src.bytes.length - length);
    int to = upTo(dst.bytes.length - length);
    DeviceStream stream = random.nextInt(3) == 0 ? null : anyStream();
    orderAfterPendingWork(stream, src);
    orderAfterPendingWork(stream, dst);
    MemoryBuffer target = dst.slice(to, dst.bytes.length - to);
    if (stream == null) {
      src.slice(from, length).copyTo(target);
    } else {
      stream.copy(src.slice(from, length), target);
    }
    System.arraycopy(src.bytes, from, dst.bytes, to, length);
    shared.traffic.copied(src.buffer, dst.buffer, length);
  }

  private void copyBlocks(ShadowedBuffer src, ShadowedBuffer dst) throws InterruptedException {
    int border = src == dst ? upTo(src.bytes.length) : 0;
    RandomBlocks to = RandomBlocks.disjoint(random, border, dst.bytes.length);
    RandomBlocks from =
        RandomBlocks.upTo(random, src == dst ? border : src.bytes.length, to.size());
    DeviceStream stream = anyStream();
    orderAfterPendingWork(stream, src);
    orderAfterPendingWork(stream, dst);
    stream.copyBlocks(from.of(src.slice(0, src.bytes.length)), to.of(dst.buffer));
    to.scatter(from.gather(src.bytes), dst.bytes);
    shared.traffic.copied(src.buffer, dst.buffer, from.size());
  }

  private void copyThroughFile(ShadowedBuffer src, ShadowedBuffer dst)
      throws InterruptedException, IOException {
    int length = upTo(Math.min(src.bytes.length, dst.bytes.length));
    int from = upTo(src.bytes.length - length);
    int to = upTo(dst.bytes.length - length);
    int position = upTo(length);
    orderAfterPendingWork(null, src);
    orderAfterPendingWork(null, dst);
    try (FileChannel file = TempFiles.open()) {
      src.slice(from, length).copyTo(file, position);
      dst.slice(to, length).copyFrom(file, position);
    }
    System.arraycopy(src.bytes, from, dst.bytes, to, length);
    shared.traffic.copied(src.buffer, null, length);
    shared.traffic.copied(null, dst.buffer, length);
  }

  private void copyRows(ShadowedBuffer src, ShadowedBuffer dst) throws InterruptedException {
    int rows = 1 + random.nextInt(8);
    int rowBytes = upTo(Math.min(src.bytes.length, dst.bytes.length) / rows);
    int srcPitch = rowBytes + upTo(src.bytes.length / rows - rowBytes);
    int dstPitch = rowBytes + upTo(dst.bytes.length / rows - rowBytes);
    int srcExtent = (rows - 1) * srcPitch + rowBytes;
    int dstExtent = (rows - 1) * dstPitch + rowBytes;
    int from = upTo(src.bytes.length - srcExtent);
    int to = upTo(dst.bytes.length - dstExtent);
    DeviceStream stream = anyStream();
    orderAfterPendingWork(stream, src);
    orderAfterPendingWork(stream, dst);
    stream.copyRows(
        src.slice(from, srcExtent), srcPitch, dst.slice(to, dstExtent), dstPitch, rowBytes, rows);
    byte[] before = Arrays.copyOfRange(src.bytes, from, from + srcExtent);
    for (int row = 0; row < rows; row++) {
      System.arraycopy(before, row * srcPitch, dst.bytes, to + row * dstPitch, rowBytes);
    }
    shared.traffic.copied(src.buffer, dst.buffer, (long) rows * rowBytes);
  }

  private void write(ShadowedBuffer shadowed) throws InterruptedException {
    int longs = upTo(shadowed.bytes.length / Long.BYTES);
    byte[] bytes = Bytes.random(random.nextLong(), longs * Long.BYTES);
    int at = upTo(shadowed.bytes.length - bytes.length);
    orderAfterPendingWork(null, shadowed);
    MemoryBuffer target = shadowed.slice(at, shadowed.bytes.length - at);
    if (random.nextBoolean()) {
      target.copyFrom(ByteBuffer.wrap(bytes));
    } else {
      long[] array = new long[3 + longs];
      ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).asLongBuffer().get(array, 3, longs);
      target.copyFrom(array, 3, longs);
    }
    System.arraycopy(bytes, 0, shadowed.bytes, at, bytes.length);
    shared.traffic.copied(null, shadowed.buffer, bytes.length);
  }

  private void read(ShadowedBuffer shadowed) throws InterruptedException {
    orderAfterPendingWork(null, shadowed);
    if (random.nextBoolean()) {
      check(shadowed);
      return;
    }
    int[] array = new int[1 + upTo(shadowed.bytes.length / Integer.BYTES)];
    ByteBuffer got = ByteBuffer.allocate((array.length - 1) * Integer.BYTES);
    int at = upTo(shadowed.bytes.length - got.capacity());
    shadowed.slice(at, got.capacity()).copyTo(array, 1, array.length - 1);
    got.order(ByteOrder.nativeOrder()).asIntBuffer().put(array, 1, array.length - 1);
    Bytes.expect(
        shadowed.buffer, got.array(), Arrays.copyOfRange(shadowed.bytes, at, at + got.capacity()));
    shared.traffic.copied(shadowed.buffer, null, got.capacity());
  }

  /** Orders a stream, or with null a blocking call, after the work on a buffer. */
  private void orderAfterPendingWork(DeviceStream stream, ShadowedBuffer shadowed)
      throws InterruptedException {
    if (shadowed.pendingStream == null || shadowed.pendingStream == stream) {
      shadowed.pendingStream = stream;
    } else if (stream != null) {
      synchronizer.makeStreamWait(stream, shadowed.pendingStream);
      shadowed.pendingStream = stream;
    } else if (!(shadowed.buffer instanceof DeviceBuffer own
        && shadowed.pendingStream == own.device().defaultStream())) {
      // A blocking call waits by itself only for the default stream of the buffer's device.
      synchronizer.awaitStream(shadowed.pendingStream);
      shadowed.pendingStream = null;
    }
  }

  private DeviceStream anyStream() {
    return any(streams.isEmpty() || random.nextInt(3) == 0 ? shared.streams : streams);
  }

  /** Returns a number from 0 to a limit, and favours both ends. */
  private int upTo(int limit) {
    return switch (random.nextInt(8)) {
      case 0 -> limit;
      case 1 -> Math.min(limit, random.nextInt(3));
      default -> random.nextInt(limit + 1);
    };
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  @Override
  public void close() {
    closing.join();
    buffers.forEach(shadowed -> shadowed.buffer.close());
    streams.forEach(DeviceStream::close);
    synchronizer.close();
  }
}
