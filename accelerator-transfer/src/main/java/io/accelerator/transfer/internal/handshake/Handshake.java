package io.accelerator.transfer.internal.handshake;

import io.accelerator.Accelerator;
import io.accelerator.spi.Settings;
import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.TransferSettings;
import io.accelerator.transfer.internal.TransferSettings.Ipc;
import io.accelerator.transfer.internal.TransferThreads;
import io.accelerator.transfer.internal.segment.SegmentExporter;
import io.accelerator.transfer.internal.wire.Connection;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.internal.wire.FrameDecoder;
import io.accelerator.transfer.internal.wire.Hello;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Exchanges {@code HELLO} frames on all connections at once. Both ends derive the same
 * configuration from them.
 */
public final class Handshake {
  private static final Duration WRITE_LINGER = Duration.ofSeconds(1);

  private Handshake() {}

  public static NegotiatedConfig run(
      Accelerator accelerator, List<Connection> connections, Path sharedDirectory, Duration timeout)
      throws IOException {

    GreetingOptions options = GreetingOptions.of(accelerator.settings());
    Hello ours = greetingOf(accelerator, connections.size());
    long greetedAt = System.nanoTime();
    List<CompletableFuture<?>> writes = new ArrayList<>();
    List<HelloReader> readers = new ArrayList<>();
    for (Connection connection : connections) {
      connection.configure();
      ByteBuffer frame =
          Frame.control(
              Frame.Type.HELLO,
              options.machine(),
              options.value(),
              ours.forConnection(writes.size()).toBytes());
      writes.add(TransferThreads.start(() -> connection.write(frame)));
      readers.add(new HelloReader(connection, ours));
    }
    CompletableFuture<?> allWritten =
        CompletableFuture.allOf(writes.toArray(CompletableFuture[]::new));
    List<CompletableFuture<?>> steps = new ArrayList<>(List.of(allWritten));
    CompletableFuture<Boolean> refused = new CompletableFuture<>();
    readers.forEach(reader -> steps.add(TransferThreads.start(() -> reader.read(refused))));
    CompletableFuture<Object> finished =
        CompletableFuture.anyOf(
            refused, CompletableFuture.allOf(steps.toArray(CompletableFuture[]::new)));
    if (!TransferThreads.await(finished, timeout)) {
      throw silence(timeout);
    }
    TransferThreads.await(allWritten, WRITE_LINGER); // So that the peer can find the same fault.
    TransferThreads.join(refused.isDone() ? CompletableFuture.anyOf(refused) : finished);
    NegotiatedConfig config = negotiate(ours, options, readers, greetedAt);
    if (!config.paths().whyNoRings().isEmpty()) {
      return config;
    }
    RingSetup setup =
        new RingSetup(
            config, sharedDirectory, ours.nonce(), readers.get(0).greeting.join().nonce());
    CompletableFuture<LocalPaths> paths = setup.start();
    if (!TransferThreads.await(paths, timeout.minusNanos(System.nanoTime() - greetedAt))) {
      var unused = paths.thenAccept(LocalPaths::unmapRings);
      setup.deleteFiles(); // The caller may exit before that thread sees the connection close.
      throw silence(timeout);
    }
    return config.withPaths(TransferThreads.join(paths));
  }

  private static SocketTimeoutException silence(Duration timeout) {
    return new SocketTimeoutException(
        "The peer did not greet this end on every connection within %s ms. Open its channel at the same time, on the same connections, or raise the handshake's timeout."
            .formatted(timeout.toMillis()));
  }

  private static Hello greetingOf(Accelerator accelerator, int connections) {
    Settings settings = accelerator.settings();
    return new Hello(
        UUID.randomUUID().getLeastSignificantBits(),
        0,
        connections,
        settings.get(TransferSettings.EAGER_LIMIT).intValue(),
        settings.get(TransferSettings.CHUNK_SIZE).intValue(),
        settings.get(TransferSettings.MAX_MESSAGE),
        settings.get(TransferSettings.IPC),
        accelerator.name(),
        accelerator.devices().stream()
            .filter(device -> SegmentExporter.whyNotExportable(device) == null)
            .map(device -> device.uuid().orElseThrow())
            .toList());
  }

  private static NegotiatedConfig negotiate(
      Hello ours, GreetingOptions options, List<HelloReader> readers, long greetedAt)
      throws IOException {
    Hello theirs = readers.get(0).greeting.join();
    Map<Integer, Connection> inTheirOrder = new TreeMap<>();
    for (HelloReader reader : readers) {
      Hello hello = reader.greeting.join();
      if (!Arrays.equals(hello.toBytes(), theirs.forConnection(hello.index()).toBytes())
          || inTheirOrder.put(hello.index(), reader.connection) != null) {
        throw new ProtocolException(
            "The connections lead to different channels. Give each channel connections of its"
                + " own.");
      }
    }
    Set<String> reachable = new HashSet<>(ours.devices());
    GreetingOptions theirOptions = Objects.requireNonNull(readers.get(0).options);
    // On one machine, a driver may open the memory of a device that the receiver does not see.
    if (!options.isOnSameMachineAs(theirOptions)) {
      reachable.retainAll(new HashSet<>(theirs.devices()));
    }
    String whyNoIpc = whyNoIpc(ours, theirs, reachable);
    boolean required = ours.ipc() == Ipc.REQUIRED || theirs.ipc() == Ipc.REQUIRED;
    if (required && whyNoIpc != null) {
      throw NegotiatedConfig.ipcRequiredFailure("open the channel", whyNoIpc);
    }
    boolean useOurOrder = Long.compareUnsigned(ours.nonce(), theirs.nonce()) < 0;
    return new NegotiatedConfig(
        useOurOrder
            ? readers.stream().map(reader -> reader.connection).toList()
            : List.copyOf(inTheirOrder.values()),
        Math.min(ours.eagerLimit(), theirs.eagerLimit()),
        Math.min(ours.chunkSize(), theirs.chunkSize()),
        Math.min(ours.maxMessage(), theirs.maxMessage()),
        required,
        whyNoIpc,
        reachable,
        Math.min(options.version(), theirOptions.version()),
        greetedAt,
        options.pathsWith(theirOptions, whyNoIpc));
  }

  private static @Nullable String whyNoIpc(Hello ours, Hello theirs, Set<String> reachable) {
    if (ours.ipc() == Ipc.OFF || theirs.ipc() == Ipc.OFF) {
      return TransferSettings.IPC + " is off";
    }
    if (!ours.provider().equals(theirs.provider())) {
      return "the ends have different providers, '%s' and '%s'"
          .formatted(ours.provider(), PeerText.printable(theirs.provider()));
    }
    if (ours.devices().isEmpty() || theirs.devices().isEmpty()) {
      return "provider '" + ours.provider() + "' has no device with IPC";
    }
    return reachable.isEmpty() ? "the ends have no device in common" : null;
  }

  /** Reads the first frame of one connection. */
  private static final class HelloReader implements FrameDecoder.Handler {
    final Connection connection;
    final Hello ours;
    final CompletableFuture<Hello> greeting = new CompletableFuture<>();

    // Set before the greeting completes.
    @Nullable GreetingOptions options;

    HelloReader(Connection connection, Hello ours) {
      this.connection = connection;
      this.ours = ours;
    }

    void read(CompletableFuture<?> refused) {
      try {
        FrameDecoder decoder = new FrameDecoder(connection::read, this, 1);
        while (!decoder.advance()) {
          connection.awaitReadable();
        }
      } catch (IOException | RuntimeException | Error e) {
        refused.completeExceptionally(e);
      }
    }

    @Override
    public ByteBuffer payloadBuffer(Frame frame) throws ProtocolException {
      throw frame.unexpected();
    }

    @Override
    public void accept(Frame frame, ByteBuffer body) throws ProtocolException {
      if (frame.type() != Frame.Type.HELLO) {
        throw frame.unexpected();
      }
      Hello theirs = Hello.parse(body);
      if (theirs.nonce() == ours.nonce()) {
        throw new ProtocolException("The channel is connected to itself. Open one at each end.");
      }
      if (theirs.connections() != ours.connections()) {
        throw new ProtocolException(
            "This end has %s connections and the peer has %s. Give both ends all of them."
                .formatted(ours.connections(), theirs.connections()));
      }
      options = GreetingOptions.in(frame);
      greeting.complete(theirs);
    }
  }
}
