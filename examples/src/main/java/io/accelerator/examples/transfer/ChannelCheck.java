package io.accelerator.examples.transfer;

import io.accelerator.Accelerator;
import io.accelerator.transfer.BufferChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/**
 * Checks a channel between two JVMs on this machine's device, and fails if anything is wrong.
 *
 * <p>Usage: {@code ChannelCheck CHECK NUMBER [TCP_CONNECTIONS]}, where {@code CHECK NUMBER} is
 * {@code digests LARGEST_SIZE}, {@code kinds SIZE}, {@code matrix CASES}, {@code rounds COUNT} or
 * {@code timing LARGEST_SIZE}. Without TCP connections it uses one Unix socket.
 */
public final class ChannelCheck {
  private static final List<String> CHECKS =
      List.of("digests", "kinds", "matrix", "rounds", "timing");

  private ChannelCheck() {}

  private interface Connector {
    SocketChannel connect() throws IOException;
  }

  private record Plan(String check, long number, int tcpConnections) {
    static Plan parse(List<String> words) {
      if (words.size() < 2
          || words.size() > 3
          || !CHECKS.contains(words.get(0))
          || !words.stream().skip(1).allMatch(word -> word.matches("[1-9][0-9]{0,17}"))) {
        throw new IllegalArgumentException(
            "Usage: ChannelCheck " + String.join("|", CHECKS) + " NUMBER [TCP_CONNECTIONS]");
      }
      int connections = words.size() == 3 ? Integer.parseInt(words.get(2)) : 0;
      return new Plan(words.get(0), Long.parseLong(words.get(1)), connections);
    }
  }

  /** Prints a line for each thing checked. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    List<String> words = List.of(arguments);
    InetAddress loopback = InetAddress.getLoopbackAddress();
    if (words.indexOf("--peer") == 0) {
      Plan plan = Plan.parse(words.subList(3, words.size()));
      var address =
          plan.tcpConnections > 0
              ? new InetSocketAddress(loopback, Integer.parseInt(words.get(2)))
              : UnixDomainSocketAddress.of(words.get(1));
      run(plan, false, () -> SocketChannel.open(address));
      return;
    }
    Plan plan = Plan.parse(words);
    if (plan.check.equals("timing")) {
      ChannelTiming.run(plan.number, plan.tcpConnections);
      return;
    }
    try (ServerSocketChannel tcp = ServerSocketChannel.open()) {
      if (plan.tcpConnections > 0) {
        tcp.bind(new InetSocketAddress(loopback, 0), plan.tcpConnections);
      }
      List<String> forPeer = new ArrayList<>(words);
      forPeer.add(0, Integer.toString(tcp.socket().getLocalPort()));
      try (SecondJvm peer = new SecondJvm(ChannelCheck.class, forPeer)) {
        ServerSocketChannel server =
            plan.tcpConnections > 0 ? peer.closeOnFailure(tcp) : peer.server();
        run(plan, true, server::accept);
        peer.join();
      }
    }
  }

  private static void run(Plan plan, boolean leads, Connector connector) throws IOException {
    try (Accelerator accelerator = Accelerator.open()) {
      BufferChannel.Builder builder = BufferChannel.builder(accelerator.defaultDevice());
      for (int i = 0; i < Math.max(1, plan.tcpConnections); i++) {
        builder.connection(connector.connect());
      }
      try (BufferChannel channel = builder.open()) {
        CheckSteps steps = new CheckSteps(accelerator.defaultDevice(), channel, leads);
        switch (plan.check) {
          case "digests" -> steps.digests(plan.number);
          case "kinds" -> steps.kinds(plan.number);
          case "matrix" -> {
            try (MatrixCheck matrix =
                new MatrixCheck(accelerator.defaultDevice(), channel, leads)) {
              matrix.run(plan.number);
            }
          }
          default -> steps.rounds(plan.number);
        }
      }
    }
  }
}
