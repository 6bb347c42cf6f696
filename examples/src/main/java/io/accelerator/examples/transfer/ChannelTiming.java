package io.accelerator.examples.transfer;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.cli.bench.MessageMemory;
import io.accelerator.cli.bench.PeerOptions;
import io.accelerator.cli.bench.PingPong;
import io.accelerator.cli.bench.Sampler;
import io.accelerator.transfer.TransferResult;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * Prints the one-way time of a channel, by size, with the ping-pong of {@code accelerator bench}.
 * Unlike that command, it can use TCP. The classes that it takes from the command are not API.
 */
final class ChannelTiming {
  private static final long KIB = 1 << 10;
  private static final long MIB = 1 << 20;
  private static final List<Long> SIZES =
      List.of(8L, 4 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB, 16 * MIB);
  private static final Sampler SAMPLER = new Sampler(Duration.ofMillis(150), System::nanoTime);

  private ChannelTiming() {}

  /** With no TCP connections, it uses a Unix socket. */
  static void run(long largest, int tcpConnections) throws IOException {
    PeerOptions peer = new PeerOptions(SecondJvm.settingsAsOptions(), List.of(), tcpConnections);
    try (Accelerator accelerator = Accelerator.open()) {
      Device device = accelerator.defaultDevice();
      PingPong pingPong = PingPong.start(device, peer, System.err::println);
      try (pingPong) {
        for (long size : SIZES) {
          if (size < largest) {
            time(pingPong, device, size, size == 8 || size == MIB ? 5 : 2);
          }
        }
        time(pingPong, device, largest, 2);
      }
      if (!pingPong.peerSucceeded()) {
        throw new IOException("The second JVM failed.");
      }
    }
  }

  /** Only the last pass counts. Those before it warm up the JIT compiler. */
  private static void time(PingPong pingPong, Device device, long size, int passes) {
    try (DeviceBuffer data = device.allocate(size);
        PingPong.Series series = pingPong.series(MessageMemory.PLAIN, data)) {
      TransferResult sent = series.roundTrip();
      double micros = 0;
      for (int pass = 0; pass < passes; pass++) {
        micros = SAMPLER.secondsPerCall(series::roundTrip) / 2 * 1e6;
      }
      System.out.printf(
          "%,13d bytes %,10.1f us %7.2f GB/s  %s%n",
          size, micros, size / micros / 1000, sent.protocol());
    }
  }
}
