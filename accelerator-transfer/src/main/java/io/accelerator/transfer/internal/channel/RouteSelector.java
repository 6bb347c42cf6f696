package io.accelerator.transfer.internal.channel;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.internal.BufferChecks;
import io.accelerator.transfer.internal.DeviceFailures;
import io.accelerator.transfer.internal.TransferSettings;
import io.accelerator.transfer.internal.handshake.NegotiatedConfig;
import io.accelerator.transfer.internal.segment.SegmentExporter;
import io.accelerator.transfer.internal.staging.MessageBlocks;
import io.accelerator.transfer.internal.staging.MessageLayout;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Chooses the protocol of each outgoing message, or refuses the message. It is thread-safe. */
final class RouteSelector {
  private final Device device;
  private final NegotiatedConfig config;

  /** Making a descriptor takes several driver calls, and it is valid while its buffer is open. */
  private final Map<DeviceBuffer, SendRoute> exported =
      Collections.synchronizedMap(new WeakHashMap<>());

  RouteSelector(Device device, NegotiatedConfig config) {
    this.device = device;
    this.config = config;
  }

  SendRoute select(MessageLayout source, Deadline deadline) {
    source.requireSameAccelerator(device);
    BufferChecks.requireOpen(source.buffer());
    if (source.size() > config.maxMessage()) {
      throw new IllegalArgumentException(
          "Cannot send %s bytes: the limit is %s. Send slices, or raise %s at both ends."
              .formatted(source.size(), config.maxMessage(), TransferSettings.MAX_MESSAGE));
    }
    if (source.size() <= config.eagerLimit()) {
      return SendRoute.EAGER;
    }
    if (!(source.buffer() instanceof DeviceBuffer buffer)) {
      return SendRoute.FROM_HOST;
    }
    if (deadline.isLimited() && !config.canConfirm() && !config.ipcRequired()) {
      return SendRoute.stagedOnHost(
          "the receiver runs an earlier release, which could copy the source after a time-out");
    }
    SendRoute known = source.isScattered() ? null : exported.get(buffer);
    if (known != null) {
      return known;
    }
    String why = source.isScattered() ? "the source is " + source.shape() : whyNoIpc(buffer);
    if (why == null) {
      try {
        SendRoute route = SendRoute.ipc(SegmentExporter.describe(buffer));
        exported.put(buffer, route);
        return route;
      } catch (AcceleratorException e) {
        DeviceFailures.rethrowIfLost(e);
        why = "the source could not be exported (" + e.getMessage() + ")";
      }
    }
    if (config.ipcRequired()) {
      throw NegotiatedConfig.ipcRequiredFailure("send " + buffer, why);
    }
    if (config.whyNoIpc() != null) {
      return SendRoute.stagedOnHost(why);
    }
    // Blocks are packed by a kernel, which makes the GPU switch processes on any path.
    boolean ringIsFaster = config.ringIsFaster(source.size()) && !(source instanceof MessageBlocks);
    return ringIsFaster ? SendRoute.stagedOnHost(why) : onDeviceIfAllowed(why);
  }

  /** Returns the route of device memory that must be staged. */
  SendRoute onDeviceIfAllowed(String whyStaged) {
    String whyNot = config.paths().whyNoStaging();
    if (whyNot.isEmpty() && config.paths().stagingBytes() < TransferSettings.MIN_CHUNK) {
      whyNot = TransferSettings.DEVICE_STAGING + " is below 1 KiB"; // Each turn is a round trip.
    }
    if (whyNot.isEmpty() && !isReachable(device)) {
      whyNot = "the receiver cannot reach the channel's device";
    }
    return whyNot.isEmpty()
        ? SendRoute.stagedOnDevice(whyStaged)
        : SendRoute.stagedOnHost(SendRoute.withoutDevice(whyStaged, whyNot));
  }

  private boolean isReachable(Device holder) {
    return holder.uuid().filter(config.reachableDevices()::contains).isPresent();
  }

  private @Nullable String whyNoIpc(DeviceBuffer buffer) {
    String why =
        config.whyNoIpc() == null ? SegmentExporter.whyNotExportable(buffer) : config.whyNoIpc();
    if (why == null && buffer.isPooled()) {
      return "a BufferPool's buffer shares its allocation with others";
    }
    if (why == null && !isReachable(buffer.device())) {
      return "the receiver does not have the source's device";
    }
    return why;
  }
}
