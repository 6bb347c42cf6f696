package io.accelerator.transfer.internal.channel;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.transfer.internal.PinRegistry;
import io.accelerator.transfer.internal.TransferThreads;
import io.accelerator.transfer.internal.staging.MessageLayout;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Watches a channel's accelerator, and the devices that its messages have used. */
final class UsedDevices {
  private final Device channelDevice;
  private final @Nullable PinRegistry registry;
  private final Map<Device, CompletableFuture<?>> losses = new ConcurrentHashMap<>();
  private final CompletableFuture<?> closure;
  private volatile Runnable onUnusable = () -> {};

  UsedDevices(Device channelDevice, @Nullable PinRegistry registry) {
    this.channelDevice = channelDevice;
    this.registry = registry;
    closure = channelDevice.accelerator().whenClosed();
  }

  /** Sets what runs when {@link #requireUsable} starts to throw. Call it before any message. */
  void whenUnusable(Runnable action) {
    onUnusable = action;
    TransferThreads.unlessCancelled(closure, action);
  }

  /** Records the devices that a message needs. The first such message pins the host registry. */
  void add(MessageLayout message) {
    if (message.buffer() instanceof DeviceBuffer buffer) {
      watch(channelDevice);
      watch(buffer.device());
      if (registry != null) {
        registry.pinFor(channelDevice);
      }
    }
  }

  private void watch(Device device) {
    if (!losses.containsKey(device)) {
      var unused = losses.computeIfAbsent(device, Device::whenLost).thenRun(onUnusable);
    }
  }

  /** Throws what a use of the closed accelerator, or of a lost device, would throw. */
  void requireUsable() {
    channelDevice.accelerator().devices();
    for (Device device : losses.keySet()) {
      if (device.isLost()) {
        device.freeMemory();
      }
    }
  }

  /** Lets the accelerator forget the channel. No call may be running. */
  void stopWatching() {
    closure.cancel(false);
    losses.values().forEach(loss -> loss.cancel(false));
  }
}
