package io.accelerator.cli.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.HostBuffer;
import io.accelerator.cli.command.CannotRunException;
import io.accelerator.cli.command.CommandContext;
import io.accelerator.cli.command.ExitStatus;
import io.accelerator.cli.command.Subcommand;
import io.accelerator.transfer.BufferChannel;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/**
 * The second process of a {@link PingPong}. A series begins with a message that gives the layout
 * and size of those that follow, each of which is sent back, and ends with an empty one.
 */
@Command(name = EchoCommand.NAME, hidden = true)
public final class EchoCommand extends Subcommand {
  static final String NAME = "bench-echo";

  /** The path of a Unix socket, or a loopback port if there are TCP connections. */
  @Parameters(index = "0")
  private String address = "";

  @Parameters(index = "1")
  private int tcpConnections;

  @Override
  public ExitStatus run(CommandContext context) {
    try (Accelerator accelerator = context.builder().open();
        BufferChannel channel = connect(accelerator.defaultDevice())) {
      while (true) {
        try (MessageBuffer message = beginSeries(accelerator, channel)) {
          while (message.receiveFrom(channel).size() > 0) {
            message.sendOn(channel);
          }
        }
      }
    } catch (EOFException benchmarkIsOver) {
      return ExitStatus.SUCCESS;
    } catch (IOException e) {
      throw new CannotRunException("reach the first process", e, "Run the benchmark again.");
    }
  }

  private static MessageBuffer beginSeries(Accelerator accelerator, BufferChannel channel)
      throws IOException {
    try (HostBuffer plan = accelerator.allocateHost(channel.nextSize())) {
      channel.receive(plan);
      String[] words = US_ASCII.decode(plan.asByteBuffer()).toString().split(" ", 2);
      return new MessageBuffer(
          accelerator.defaultDevice(), MessageMemory.valueOf(words[0]), Long.parseLong(words[1]));
    }
  }

  private BufferChannel connect(Device device) throws IOException {
    if (tcpConnections == PeerOptions.UNIX_SOCKET) {
      return BufferChannel.open(device, SocketChannel.open(UnixDomainSocketAddress.of(address)));
    }
    InetSocketAddress server =
        new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(address));
    BufferChannel.Builder builder = BufferChannel.builder(device);
    for (int i = 0; i < tcpConnections; i++) {
      builder.connection(SocketChannel.open(server));
    }
    return builder.open();
  }
}
