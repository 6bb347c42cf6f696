package io.accelerator.stress.load;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.fixtures.Jvm;
import io.accelerator.stress.Tasks;
import io.accelerator.transfer.BufferChannel;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A second process, as IPC needs, that sends every message back from a new device buffer. */
final class SoakEchoPeer {
  /**
   * This process's settings for each channel: the defaults; limits that keep small messages on the
   * device and refill its buffer; and what a peer on another machine amounts to.
   */
  private static final List<Map<String, String>> SETTINGS =
      List.of(
          Map.of(),
          Map.of("eager-limit", "2k", "device-staging", "1m"),
          Map.of("shared-memory", "off", "ipc", "off"));

  final List<BufferChannel> channels = new ArrayList<>();
  private final Process process;

  SoakEchoPeer(Device device) throws IOException {
    Path directory = Files.createTempDirectory("soak");
    Path socket = directory.resolve("socket");
    try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(socket));
      ProcessBuilder builder =
          Jvm.running(
              List.of(Jvm.NATIVE_ACCESS),
              SoakEchoPeer.class,
              device.accelerator().name(),
              socket.toString());
      // Both processes must see the settings that the user of stress.jar gave.
      builder.environment().putAll(System.getenv());
      process =
          builder
              .inheritIO()
              .redirectInput(ProcessBuilder.Redirect.PIPE)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .start();
      while (channels.size() < SETTINGS.size()) {
        channels.add(open(device, Tasks.finish(Tasks.compute(server::accept))));
      }
    } finally {
      Files.deleteIfExists(socket);
      Files.delete(directory);
    }
  }

  private static BufferChannel open(Device device, SocketChannel connection) throws IOException {
    return BufferChannel.builder(device)
        .connection(connection)
        .handshakeTimeout(Tasks.PATIENCE)
        .open();
  }

  void finish() throws IOException, InterruptedException {
    channels.forEach(BufferChannel::close);
    process.getOutputStream().close();
    if (!process.waitFor(Tasks.PATIENCE.toSeconds(), TimeUnit.SECONDS)
        || process.exitValue() != 0) {
      process.destroyForcibly();
      throw new AssertionError("The second process failed or hung.");
    }
  }

  public static void main(String[] arguments) throws IOException {
    List<CompletableFuture<Void>> echoes = new ArrayList<>();
    for (Map<String, String> settings : SETTINGS) {
      SocketChannel connection = SocketChannel.open(UnixDomainSocketAddress.of(arguments[1]));
      echoes.add(Tasks.start(Tasks.PLATFORM, () -> echo(arguments[0], settings, connection)));
    }
    Tasks.finish(echoes, ChronoUnit.YEARS.getDuration());
  }

  private static void echo(String provider, Map<String, String> settings, SocketChannel connection)
      throws IOException {
    CountingProvider counting = CountingProvider.of(provider);
    Accelerator.Builder builder = Accelerator.builder();
    settings.forEach((key, value) -> builder.set("accelerator.transfer." + key, value));
    try (Accelerator accelerator = counting.accelerator(builder);
        BufferChannel channel = open(accelerator.defaultDevice(), connection)) {
      while (true) {
        try (DeviceBuffer message = accelerator.defaultDevice().allocate(channel.nextSize())) {
          channel.receive(message);
          channel.send(message);
        }
      }
    } catch (EOFException finished) {
      if (finished.getSuppressed().length > 0) {
        throw finished;
      }
    }
    counting.requireAllReleased();
  }
}
