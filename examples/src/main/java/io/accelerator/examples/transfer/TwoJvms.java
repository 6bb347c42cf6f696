package io.accelerator.examples.transfer;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.TransferResult;
import java.io.EOFException;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Sends a small and a large buffer to a second JVM, which sends them back. */
public final class TwoJvms {
  private TwoJvms() {}

  /** Prints which way each buffer went, and whether it came back the same. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    try (Accelerator accelerator = Accelerator.open()) {
      Device device = accelerator.defaultDevice();
      if (arguments.length == 2 && arguments[0].equals("--peer")) {
        echo(device, SocketChannel.open(UnixDomainSocketAddress.of(arguments[1])));
        return;
      }
      try (SecondJvm peer = new SecondJvm(TwoJvms.class, List.of())) {
        ask(device, peer.server().accept());
        peer.join();
      }
    }
  }

  private static void ask(Device device, SocketChannel socket) throws IOException {
    try (BufferChannel channel = BufferChannel.open(device, socket)) {
      for (int count : new int[] {4, 1 << 21}) {
        int[] values = IntStream.range(0, count).toArray();
        try (DeviceBuffer buffer = device.allocate(4L * count)) {
          buffer.copyFrom(values);
          TransferResult sent = channel.send(buffer);
          System.out.println(sent); // which way it went, and why

          buffer.fill((byte) 0);
          channel.receive(buffer);
          int[] back = new int[count];
          buffer.copyTo(back);
          System.out.println(Arrays.equals(values, back) ? "came back the same" : "changed");
        }
      }
    }
  }

  private static void echo(Device device, SocketChannel socket) throws IOException {
    try (BufferChannel channel = BufferChannel.open(device, socket)) {
      while (true) {
        try (DeviceBuffer buffer = device.allocate(channel.nextSize())) {
          channel.receive(buffer);
          channel.send(buffer);
        }
      }
    } catch (EOFException closedByPeer) {
      // Nothing more will come.
    }
  }
}
