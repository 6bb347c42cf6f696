package io.accelerator.cli.bench;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.HostBuffer;
import io.accelerator.cli.bench.PingPong.Series;
import io.accelerator.cli.command.CannotRunException;
import io.accelerator.cli.command.CommandContext;
import io.accelerator.cli.command.CommonOptions;
import io.accelerator.cli.output.TextFormat;
import io.accelerator.transfer.TransferResult;
import io.accelerator.transfer.TransferResult.Protocol;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;

/** Times messages between device memory of this process and of a second one. */
final class ChannelSuite {
  private static final String EAGER_LIMIT = "accelerator.transfer.eager-limit";
  private static final String IPC = "accelerator.transfer.ipc";
  private static final String SHARED_MEMORY = "accelerator.transfer.shared-memory";
  private static final String DEVICE_STAGING = "accelerator.transfer.device-staging";

  /** The settings that make a channel choose a protocol wherever it can. */
  private record ProtocolSettings(Protocol protocol, Map<String, String> settings) {}

  private static final List<ProtocolSettings> PROTOCOLS =
      List.of(
          new ProtocolSettings(Protocol.EAGER, Map.of(IPC, "off", SHARED_MEMORY, "off")),
          new ProtocolSettings(
              Protocol.IPC, Map.of(EAGER_LIMIT, "0", SHARED_MEMORY, "off", DEVICE_STAGING, "0")),
          new ProtocolSettings(
              Protocol.STAGED, Map.of(EAGER_LIMIT, "0", IPC, "off", SHARED_MEMORY, "off")));

  private final BenchPlan plan;
  private final CommandContext context;
  private final String provider;

  ChannelSuite(BenchPlan plan, CommandContext context, String provider) {
    this.plan = plan;
    this.context = context;
    this.provider = provider;
  }

  /** Times each protocol, with no shared memory and no staging on the device. */
  void runProtocols() {
    for (ProtocolSettings each : PROTOCOLS) {
      String name = "channel." + TextFormat.lowerCase(each.protocol());
      withPeer(
          name,
          each.settings(),
          (device, pingPong) -> timeProtocol(name, each.protocol(), device, pingPong));
    }
  }

  /** Times each layout, on the path that the channel chooses for each size. */
  void runPaths() {
    withPeer(
        "paths",
        Map.of(),
        (device, pingPong) -> {
          for (MessageMemory layout : MessageMemory.values()) {
            timeLayout(layout, device, pingPong);
          }
        });
  }

  private void withPeer(
      String name, Map<String, String> overrides, BiConsumer<Device, PingPong> measure) {
    plan.begin(name);
    Map<String, String> settings = new LinkedHashMap<>(context.settingsForChild());
    settings.put(CommonOptions.PROVIDER, provider);
    settings.putAll(overrides);
    Accelerator.Builder builder = context.builder();
    settings.forEach(builder::set);
    try (Accelerator accelerator = builder.open();
        PingPong pingPong =
            PingPong.start(accelerator.defaultDevice(), peer(settings), context.terminal()::note)) {
      measure.accept(accelerator.defaultDevice(), pingPong);
    } catch (UncheckedIOException e) {
      throw failed(name, Objects.requireNonNull(e.getCause()));
    } catch (IOException e) {
      throw failed(name, e);
    }
  }

  private PeerOptions peer(Map<String, String> settings) {
    List<String> options = new ArrayList<>();
    settings.forEach((key, value) -> options.add("--set=" + key + "=" + value));
    context.providerPath().entries().forEach(jar -> options.add("--provider-path=" + jar));
    return new PeerOptions(List.of(), options, PeerOptions.UNIX_SOCKET);
  }

  private void timeProtocol(String name, Protocol wanted, Device device, PingPong pingPong) {
    for (int size : plan.sizes()) {
      BenchData data = plan.next(name, size);
      try (HostBuffer onHost = onHost(device, data);
          Series series = pingPong.series(MessageMemory.PLAIN, onHost)) {
        TransferResult trial = series.roundTrip();
        if (trial.protocol() != wanted) {
          String why = wanted == Protocol.EAGER ? "that is above " + EAGER_LIMIT : trial.reason();
          plan.report().note("%s is not measured from %s up: %s.".formatted(name, data, why));
          return;
        }
        plan.report().add(name, data, oneWaySeconds(series, data, onHost));
      }
    }
  }

  private void timeLayout(MessageMemory layout, Device device, PingPong pingPong) {
    String name = "paths." + TextFormat.lowerCase(layout);
    if (!layout.isOfferedBy(device)) {
      plan.report().note(name + " is not measured: the device has no such memory.");
      return;
    }
    for (int size : plan.sizes()) {
      BenchData data = plan.next(name, size);
      try (HostBuffer onHost = onHost(device, data);
          Series series = pingPong.series(layout, onHost)) {
        double seconds = oneWaySeconds(series, data, onHost);
        // Asked last, since a channel sets some paths up while its first messages go another way.
        String path = TextFormat.lowerCase(series.roundTrip().path()).replace('_', '-');
        plan.report().add(name + "." + path, data, seconds);
      }
    }
  }

  private static HostBuffer onHost(Device device, BenchData data) {
    HostBuffer buffer = device.accelerator().allocateHost(data.size());
    buffer.copyFrom(data.sent());
    return buffer;
  }

  private double oneWaySeconds(Series series, BenchData data, HostBuffer scratch) {
    series.clearEcho();
    double seconds = plan.time(data, series::roundTrip);
    scratch.copyFrom(data.arrived());
    series.copyEchoTo(scratch);
    scratch.copyTo(data.arrived());
    return seconds / 2;
  }

  private static CannotRunException failed(String name, IOException cause) {
    return new CannotRunException(
        "measure " + name + " with a second process",
        cause,
        "See what that printed, and check that java.io.tmpdir is a short path that can be"
            + " written.");
  }
}
