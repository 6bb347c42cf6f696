package io.accelerator.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.accelerator.internal.util.AgentOptions;
import io.accelerator.internal.util.DaemonThreads;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;

/** A second JVM that runs {@link EchoCommand}, and the connections to it. */
final class EchoProcess implements AutoCloseable {
  private static final int START_SECONDS = 120;
  private static final int EXIT_SECONDS = 10;

  /**
   * The system properties that say where native libraries and files shared between processes are.
   */
  private static final String INHERITED = "jna\\..*|java\\.library\\.path|java\\.io\\.tmpdir";

  /** A name and not a class literal, since that class depends on this package. */
  private static final String MAIN_CLASS = "io.accelerator.cli.Main";

  private static final ThreadFactory OUTPUT_THREADS = new DaemonThreads("second-process-output");

  private final Process process;
  private final Thread outputReader;
  private final List<SocketChannel> connections = new ArrayList<>();

  private EchoProcess(
      PeerOptions options, ServerSocketChannel server, String address, Consumer<String> output)
      throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command(options, address));
    AgentOptions.removeFrom(builder.environment());
    process = builder.redirectErrorStream(true).start();
    try {
      BufferedReader lines = process.inputReader(UTF_8);
      outputReader = OUTPUT_THREADS.newThread(() -> forward(lines, output));
      outputReader.start();
    } catch (RuntimeException | Error e) {
      process.destroyForcibly();
      throw e;
    }
    try {
      do {
        connections.add(accept(server, process));
      } while (connections.size() < options.tcpConnections());
    } catch (IOException | RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  /** Starts the process, and returns once it has connected. */
  static EchoProcess start(PeerOptions options, Consumer<String> output) throws IOException {
    return options.tcpConnections() == PeerOptions.UNIX_SOCKET
        ? startOnUnixSocket(options, output)
        : startOnTcp(options, output);
  }

  private static EchoProcess startOnUnixSocket(PeerOptions options, Consumer<String> output)
      throws IOException {
    Path folder = Files.createTempDirectory("accelerator-"); // Only this user can enter it.
    Path address = folder.resolve("s");
    try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(address));
      return new EchoProcess(options, server, address.toString(), output);
    } finally {
      Files.deleteIfExists(address);
      Files.delete(folder);
    }
  }

  private static EchoProcess startOnTcp(PeerOptions options, Consumer<String> output)
      throws IOException {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(
          new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), options.tcpConnections());
      String port = Integer.toString(server.socket().getLocalPort());
      return new EchoProcess(options, server, port, output);
    }
  }

  private static List<String> command(PeerOptions options, String address) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("--enable-native-access=ALL-UNNAMED");
    System.getProperties().stringPropertyNames().stream()
        .filter(key -> key.matches(INHERITED))
        .forEach(key -> command.add("-D" + key + "=" + System.getProperty(key)));
    command.addAll(options.jvmOptions());
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), MAIN_CLASS, EchoCommand.NAME));
    command.addAll(options.commandOptions());
    command.addAll(List.of("--", address));
    command.add(Integer.toString(options.tcpConnections()));
    return command;
  }

  private static void forward(BufferedReader lines, Consumer<String> output) {
    try (lines) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        output.accept("second process: " + line);
      }
    } catch (IOException killed) {
      // Killing a process closes its pipes.
    }
  }

  private static SocketChannel accept(ServerSocketChannel server, Process process)
      throws IOException {
    try (Selector selector = Selector.open()) {
      server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
      long start = System.nanoTime();
      while (selector.select(100) == 0) {
        if (!process.isAlive()) {
          throw new IOException("it ended with status " + process.exitValue());
        }
        if (System.nanoTime() - start > SECONDS.toNanos(START_SECONDS)) {
          throw new IOException("it did not connect in " + START_SECONDS + " s");
        }
      }
      return server.accept();
    }
  }

  List<SocketChannel> connections() {
    return connections;
  }

  boolean succeeded() {
    return !process.isAlive() && process.exitValue() == 0;
  }

  /** Closes the connections, which tells the process to exit. It is killed if it does not. */
  @Override
  public void close() throws IOException {
    try {
      for (SocketChannel connection : connections) {
        connection.close();
      }
    } finally {
      awaitExitOrKill();
    }
  }

  private void awaitExitOrKill() {
    try {
      if (process.waitFor(EXIT_SECONDS, SECONDS)) {
        outputReader.join(SECONDS.toMillis(EXIT_SECONDS));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      process.destroyForcibly();
    }
  }
}
