package io.accelerator.cli.bench;

import java.util.List;

/**
 * How to start and reach the second process of a {@link PingPong}.
 *
 * @param jvmOptions more options for its JVM
 * @param commandOptions options of the {@code accelerator} command, such as {@code --set=KEY=VALUE}
 * @param tcpConnections how many loopback TCP connections to use, or {@link #UNIX_SOCKET}
 */
public record PeerOptions(
    List<String> jvmOptions, List<String> commandOptions, int tcpConnections) {
  /** Asks for one Unix socket in place of TCP. */
  public static final int UNIX_SOCKET = 0;
}
