package io.accelerator.benchmarks.measure;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.benchmarks.results.Figure;
import io.accelerator.cli.bench.MessageMemory;
import io.accelerator.cli.bench.PeerOptions;
import io.accelerator.cli.bench.PingPong;
import io.accelerator.transfer.TransferResult;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Times a {@link PingPong} between device buffers. It takes samples as the Open MPI program does,
 * and not through JMH, so that one pair of warm processes serves every size.
 */
final class ChannelLatency {
  private static final Duration WARM_UP = Duration.ofMillis(2500);

  /** What connects the two processes. */
  enum Transport {
    LOCAL("local", PeerOptions.UNIX_SOCKET),
    TCP1("tcp1", 1),
    TCP4("tcp4", 4);

    private final String label;
    private final int tcpConnections;

    Transport(String label, int tcpConnections) {
      this.label = label;
      this.tcpConnections = tcpConnections;
    }

    /** TCP stands for two hosts, which share no memory. */
    private Map<String, String> settings() {
      return this == LOCAL
          ? Map.of()
          : Map.of("accelerator.transfer.ipc", "off", "accelerator.transfer.shared-memory", "off");
    }
  }

  /** A message to time. */
  record Message(MessageMemory layout, long size) {}

  private final Device device;
  private final PingPong pingPong;
  private final Set<List<?>> compiledRoutes = new HashSet<>();

  private ChannelLatency(Device device, PingPong pingPong) {
    this.device = device;
    this.pingPong = pingPong;
  }

  /** Returns the one-way time of each message, and then the CPU that the idle channel uses. */
  static List<Figure> measure(String who, Transport transport, List<Message> messages)
      throws IOException {
    Accelerator.Builder builder = Accelerator.builder();
    transport.settings().forEach(builder::set);
    List<Figure> figures = new ArrayList<>();
    try (Accelerator accelerator = builder.open()) {
      Device device = accelerator.defaultDevice();
      PingPong pingPong = PingPong.start(device, peer(transport), System.err::println);
      try (pingPong) {
        ChannelLatency latency = new ChannelLatency(device, pingPong);
        for (Message message : messages) {
          String layout = message.layout.name().toLowerCase(Locale.ROOT);
          String work = transport.label + "/" + layout + "/" + message.size;
          figures.add(new Figure(who, work, "ns", latency.samples(message)));
        }
        figures.add(IdleCpu.measure(who, "idle/" + transport.label));
      }
      Verify.require(pingPong.peerSucceeded(), "The second process failed.");
    }
    return figures;
  }

  private static PeerOptions peer(Transport transport) {
    List<String> settings = new ArrayList<>();
    transport.settings().forEach((key, value) -> settings.add("--set=" + key + "=" + value));
    return new PeerOptions(
        ManagementFactory.getRuntimeMXBean().getInputArguments(),
        settings,
        transport.tcpConnections);
  }

  private List<Double> samples(Message message) {
    PatternArray data = PatternArray.of("byte", message.size);
    try (DeviceBuffer contiguous = device.allocate(message.size)) {
      data.copyTo(contiguous);
      try (PingPong.Series series = pingPong.series(message.layout, contiguous)) {
        warmUp(series, message);
        series.clearEcho();
        List<Double> roundTrips = TimedLoop.samples(series::roundTrip);
        contiguous.fill((byte) 0);
        series.copyEchoTo(contiguous);
        data.requireRestoredBy(() -> data.copyFrom(contiguous));
        return roundTrips.stream().map(nanos -> nanos / 2).toList();
      }
    }
  }

  /** Takes longer for a route that the JIT compiler has not seen yet. */
  private void warmUp(PingPong.Series series, Message message) {
    TimedLoop.nanosPerCall(series::roundTrip, TimedLoop.SAMPLE.multipliedBy(5));
    TransferResult sent = series.roundTrip();
    boolean scattered = message.layout == MessageMemory.BLOCKS;
    if (compiledRoutes.add(List.of(sent.protocol(), sent.path(), scattered))) {
      TimedLoop.nanosPerCall(series::roundTrip, WARM_UP);
    }
  }
}
