package io.accelerator.stress.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.Blocks;
import io.accelerator.BufferPool;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.fakegpu.FakeDriver;
import io.accelerator.model.Capability;
import io.accelerator.model.EventOption;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.StreamOption;
import io.accelerator.stress.ChannelPair;
import io.accelerator.stress.FakeDriverKind;
import io.accelerator.stress.Tasks;
import io.accelerator.stress.TempFiles;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.CopyQueue;
import io.accelerator.transfer.HostRegistry;
import io.accelerator.transfer.Segment;
import io.accelerator.transfer.SegmentDescriptor;
import io.accelerator.transfer.SegmentImporter;
import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/** Makes a receiver and arguments with which one public method succeeds, and calls it. */
final class CallSamples {
  /** Too large for an eager message. */
  private static final long SIZE = 512 << 10;

  /** Futures that a healthy, open accelerator never completes. */
  private static final Set<String> NEVER_DONE = Set.of("whenClosed", "whenLost");

  private final Deque<AutoCloseable> made = new ArrayDeque<>();
  private final List<CompletableFuture<?>> peerCalls = new ArrayList<>();
  private final Method method;
  private final String name;
  private final FakeDriver process;
  private final Accelerator accelerator;
  private final Device device;
  private final Device peer;

  CallSamples(Method method, FakeDriver process, FakeDriver peerProcess) {
    this.method = method;
    this.name = method.getDeclaringClass().getSimpleName() + "." + method.getName();
    this.process = process;
    this.peer = keep(builder(peerProcess).open()).device(0);
    this.accelerator = keep(builder(process).open());
    this.device = accelerator.device(0);
  }

  private static Accelerator.Builder builder(FakeDriver driver) {
    return Accelerator.builder()
        .provider(FakeDriverKind.providerOn(driver))
        .set("accelerator.leaks", "ignore");
  }

  void call() throws Exception {
    Object receiver = Modifier.isStatic(method.getModifiers()) ? null : receiver();
    Object result = method.invoke(receiver, arguments());
    if (result instanceof AutoCloseable resource) {
      keep(resource);
    } else if (result instanceof CompletableFuture<?> future
        && !NEVER_DONE.contains(method.getName())) {
      future.join();
    } else if (name.equals("BufferChannel.nextSize")) {
      ((BufferChannel) receiver).receive(buffer());
    }
    peerCalls.forEach(CompletableFuture::join);
  }

  void closeAll() throws Exception {
    while (!made.isEmpty()) {
      made.pop().close();
    }
  }

  private <T extends AutoCloseable> T keep(T resource) {
    made.push(resource);
    return resource;
  }

  private Object receiver() throws Exception {
    return switch (name) {
      case "DeviceEvent.ipcHandle" -> recorded(EventOption.INTERPROCESS);
      case "DeviceEvent.elapsedSince" -> finishedEvent();
      default -> sample(method.getDeclaringClass());
    };
  }

  /** Numbers and handles depend on the method. All else goes by its type. */
  private Object[] arguments() throws Exception {
    Object[] arguments = new Object[method.getParameterCount()];
    List<?> leading = leadingArguments();
    for (int i = 0; i < arguments.length; i++) {
      arguments[i] = i < leading.size() ? leading.get(i) : sample(method.getParameterTypes()[i]);
    }
    return arguments;
  }

  private List<?> leadingArguments() throws Exception {
    long half = SIZE / 2;
    return switch (name) {
      case "Accelerator.open", "Builder.provider" ->
          takesFirst(String.class) ? List.of("null") : List.of();
      case "Builder.set" -> List.of("accelerator.leaks", "fail");
      case "Accelerator.checkAddress", "Accelerator.allocationAt", "Device.wrap" ->
          List.of(buffer().address());
      case "Accelerator.wrapHost" -> takesFirst(long.class) ? List.of(host().address()) : List.of();
      case "Device.wrapStream" -> List.of(stream().nativeHandle());
      case "Device.openIpc" -> List.of(peer.allocate(SIZE).ipcHandle());
      case "Device.openIpcEvent" -> List.of(peer.createEvent(EventOption.INTERPROCESS).ipcHandle());
      case "DeviceEvent.elapsedSince" -> List.of(finishedEvent());
      case "MemoryBuffer.slice", "DeviceBuffer.slice", "HostBuffer.slice", "Blocks.slice" ->
          List.of(0L);
      case "DeviceStream.copyRows" -> List.of(buffer(), half, buffer(), half, half - 1, 2L);
      case "BufferChannel.sendRows",
          "BufferChannel.sendRowsAsync",
          "BufferChannel.receiveRows",
          "BufferChannel.receiveRowsAsync" ->
          List.of(device.allocate(2 * SIZE), SIZE, half, 2L);
      case "Segment.wrap" -> List.of(device, buffer().address());
      case "SegmentDescriptor.fromBytes" -> List.of(peerSegment().toBytes());
      default -> List.of();
    };
  }

  private boolean takesFirst(Class<?> type) {
    return method.getParameterCount() > 0 && method.getParameterTypes()[0] == type;
  }

  private Object sample(Class<?> type) throws Exception {
    if (type.isArray()) {
      return Array.newInstance(type.componentType(), type.componentType().isPrimitive() ? 64 : 0);
    }
    return switch (type.getName().substring(type.getName().lastIndexOf('.') + 1)) {
      case "long" -> SIZE;
      case "int" -> 1;
      case "byte" -> (byte) 1;
      case "String", "Object" -> "text";
      case "Duration" -> Tasks.PATIENCE;
      case "Runnable" -> (Runnable) () -> {};
      case "Supplier" -> (Supplier<Long>) device::freeMemory;
      case "LongConsumer" -> (LongConsumer) unused -> device.freeMemory();
      case "Executor" -> (Executor) Runnable::run;
      case "List", "Collection" -> List.of(buffer());
      case "FileChannel" -> file();
      case "Socket" -> connection().socket();
      case "ClassLoader" -> Accelerator.class.getClassLoader();
      case "ByteBuffer" -> ByteBuffer.allocateDirect((int) SIZE);
      case "ByteChannel", "ReadableByteChannel", "WritableByteChannel" -> connection();
      case "Capability" -> Capability.PINNING;
      case "MemoryKind" -> MemoryKind.POOL;
      case "AcceleratorProvider" -> FakeDriverKind.providerOn(process);
      case "Accelerator" -> accelerator;
      case "Accelerator$Builder" -> builder(process);
      case "Device" -> device;
      case "MemoryBuffer", "DeviceBuffer" -> buffer();
      case "HostBuffer" -> host();
      case "Blocks" -> Blocks.of(buffer(), SIZE / 4, new int[] {3, 1, 0, 2});
      case "BufferPool" -> fullPool();
      case "DeviceStatistics" -> device.statistics();
      case "DeviceStream" -> stream();
      case "DeviceEvent" -> recorded(EventOption.TIMING);
      case "BufferChannel" -> channel(method.getName());
      case "BufferChannel$Builder" -> BufferChannel.builder(device).connection(connection());
      case "TransferResult" -> channel("send").send(buffer());
      case "CopyQueue" -> busyQueue();
      case "CopyQueue$Lane" -> CopyQueue.Lane.TO_DEVICE;
      case "HostRegistry" -> registry();
      case "HostRegistry$Registration" -> registry().register("label", host());
      case "Segment" -> keep(Segment.allocate(device, SIZE));
      case "SegmentDescriptor" -> peerSegment();
      case "SegmentImporter" -> usedImporter();
      case "SegmentImporter$Statistics" -> usedImporter().statistics();
      default -> throw new AssertionError("Add a sample of " + type + " for " + method);
    };
  }

  /** Like the other samples, it has work pending, so that waiting and closing reach the driver. */
  private DeviceBuffer buffer() {
    DeviceBuffer buffer = device.allocate(SIZE);
    device.createStream().fill(buffer, (byte) 1);
    return buffer;
  }

  private HostBuffer host() {
    return accelerator.allocateHost(SIZE);
  }

  /** All of its memory is on its way back, behind queued work. */
  private BufferPool<DeviceBuffer> fullPool() {
    BufferPool<DeviceBuffer> pool = keep(device.createPool(SIZE));
    try (DeviceBuffer all = pool.allocate(SIZE)) {
      device.createStream().fill(all, (byte) 1);
    }
    return pool;
  }

  private FileChannel file() throws IOException {
    FileChannel file = keep(TempFiles.open());
    file.write(ByteBuffer.allocate(1), 2 * SIZE);
    return file;
  }

  private DeviceStream stream() {
    DeviceStream stream = device.createStream(StreamOption.TIMING);
    stream.fill(stream.allocate(SIZE), (byte) 1);
    return stream;
  }

  private DeviceEvent recorded(EventOption option) {
    DeviceEvent event = device.createEvent(option);
    stream().record(event);
    return event;
  }

  private DeviceEvent finishedEvent() {
    DeviceEvent event = recorded(EventOption.TIMING);
    event.synchronize();
    return event;
  }

  private HostRegistry registry() {
    HostRegistry registry = keep(HostRegistry.create(accelerator));
    registry.register("first", host());
    return registry;
  }

  private CopyQueue<String> busyQueue() {
    CopyQueue<String> queue = keep(CopyQueue.create(device, registry()));
    assertThat(queue.offer(device.allocatePinned(SIZE), buffer(), "first")).isTrue();
    return queue;
  }

  private SegmentDescriptor peerSegment() {
    return keep(Segment.allocate(peer, SIZE)).descriptor(peer.createStream());
  }

  private SegmentImporter usedImporter() throws Exception {
    SegmentDescriptor descriptor = peerSegment();
    SegmentImporter importer = keep(SegmentImporter.create(accelerator));
    importer.open(descriptor).close();
    return importer;
  }

  /** Returns a channel whose far end does what a call of this name needs. */
  private BufferChannel channel(String call) throws IOException {
    ChannelPair pair = ChannelPair.open(device, peer, 1);
    BufferChannel far = keep(pair.far());
    if (call.startsWith("send")) {
      peerCalls.add(far.receiveAsync(peer.allocate(SIZE)));
    } else if (call.matches("receive.*|nextSize")) {
      peerCalls.add(far.sendAsync(peer.allocate(SIZE)));
    } else if (call.equals("skip")) {
      peerCalls.add(far.sendAsync(peer.allocate(SIZE)).exceptionally(refused -> null));
    }
    return keep(pair.near());
  }

  /** Returns a connection, on whose far end a channel opens if the method under test opens one. */
  private SocketChannel connection() throws IOException {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      SocketChannel near = keep(SocketChannel.open(server.getLocalAddress()));
      SocketChannel far = keep(server.accept());
      if (method.getName().equals("open")) {
        CompletableFuture<BufferChannel> opening =
            Tasks.compute(() -> BufferChannel.open(peer, far));
        keep(() -> opening.join().close());
      }
      return near;
    }
  }
}
