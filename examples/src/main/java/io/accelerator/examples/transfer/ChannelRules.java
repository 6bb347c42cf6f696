package io.accelerator.examples.transfer;

import io.accelerator.Device;
import io.accelerator.examples.transfer.Placement.Shape;
import io.accelerator.model.Capability;
import io.accelerator.spi.Setting;
import io.accelerator.spi.Settings;
import io.accelerator.transfer.TransferResult;
import io.accelerator.transfer.TransferResult.Path;
import io.accelerator.transfer.TransferResult.Protocol;

/**
 * The way that a message should take between two processes with the same device and settings. It is
 * worked out without asking the channel, so that a needless fall-back shows.
 *
 * @param crossover the size up to which the ring is preferred to the device, or 0
 */
record ChannelRules(
    long eagerLimit, long chunkSize, long crossover, long staging, boolean ipc, Path hostPath) {
  private static final long DEFAULT_EAGER_LIMIT = 256 << 10;
  private static final long CROSSOVER = 3 << 20;

  record End(BufferKind kind, Placement placement) {
    @Override
    public String toString() {
      return kind + " " + placement;
    }
  }

  record Route(Protocol protocol, Path path) {
    static Route of(TransferResult result) {
      return new Route(result.protocol(), result.path());
    }

    @Override
    public String toString() {
      return protocol + " through " + path;
    }
  }

  static ChannelRules of(Device device) {
    long eagerLimit = (Long) setting(device, "eager-limit");
    boolean ring = isOn(device, "shared-memory");
    return new ChannelRules(
        eagerLimit,
        (Long) setting(device, "chunk-size"),
        ring && eagerLimit >= DEFAULT_EAGER_LIMIT ? CROSSOVER : 0,
        (Long) setting(device, "device-staging"),
        device.supports(Capability.IPC_MEMORY) && isOn(device, "ipc"),
        ring ? Path.SHARED_MEMORY : Path.CONNECTION);
  }

  Route route(long size, End from, End to) {
    Route throughHost = new Route(Protocol.STAGED, hostPath);
    if (size <= eagerLimit) {
      return new Route(Protocol.EAGER, hostPath);
    }
    if (!ipc || from.kind.isHostMemory()) {
      return throughHost;
    }
    boolean ringIsFaster = size <= crossover;
    if (from.kind == BufferKind.PLAIN
        && !from.placement.isScattered()
        && !to.placement.isScattered()) {
      return ringIsFaster && !to.kind.isHostMemory()
          ? throughHost
          : new Route(Protocol.IPC, Path.DEVICE);
    }
    if (staging == 0 || to.kind == BufferKind.HOST) {
      return throughHost;
    }
    return ringIsFaster && from.placement.shape() != Shape.BLOCKS
        ? throughHost
        : new Route(Protocol.STAGED, Path.DEVICE);
  }

  /** Returns the value of {@code accelerator.transfer.NAME}. */
  static Object setting(Device device, String name) {
    Settings settings = device.accelerator().settings();
    for (Setting<?> setting : settings.declared()) {
      if (setting.key().equals("accelerator.transfer." + name)) {
        return settings.get(setting);
      }
    }
    throw new IllegalStateException("The class path has lost accelerator-transfer's services.");
  }

  private static boolean isOn(Device device, String name) {
    return !setting(device, name).toString().equals("OFF");
  }
}
