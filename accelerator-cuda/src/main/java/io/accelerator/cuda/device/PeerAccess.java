package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.cuda.binding.Status;
import io.accelerator.jna.OutParams;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerArray;

/** Copies between two devices: directly where they allow it, else through the driver's staging. */
public final class PeerAccess {
  private static final int NOT_ASKED = 0;
  private static final int ENABLED = 1;
  private static final int REFUSED = 2;

  private final List<DeviceContext> contexts;
  private final CudaDriver driver;
  private final boolean enableAccess;

  /** For each ordered pair of devices, one of the constants above. */
  private final AtomicIntegerArray states;

  public PeerAccess(List<DeviceContext> contexts, boolean enableAccess) {
    this.contexts = contexts;
    this.driver = contexts.get(0).driver();
    this.enableAccess = enableAccess;
    this.states = new AtomicIntegerArray(contexts.size() * contexts.size());
  }

  DeviceContext context(int index) {
    return contexts.get(index);
  }

  public boolean canAccess(int from, int to) {
    int device = context(from).properties().handle();
    int peer = context(to).properties().handle();
    return from != to
        && context(from).properties().isUsable()
        && context(to).properties().isUsable()
        && driver.has("cuDeviceCanAccessPeer")
        && OutParams.readInt(
                Status.TABLE,
                "cuDeviceCanAccessPeer",
                out -> driver.cuDeviceCanAccessPeer(out, device, peer))
            != 0;
  }

  /**
   * Queues a peer copy. It passes both contexts, since pool and VMM memory has none that the driver
   * could infer.
   */
  void copy(DeviceContext context, long stream, long src, int from, long dst, int to, long size) {
    long source = context(from).handle();
    long target = context(to).handle();
    connect(from, to);
    connect(to, from);
    int status =
        context.run(() -> driver.cuMemcpyPeerAsync(dst, target, src, source, size, stream));
    if (status == Cu.ERROR_NOT_SUPPORTED) {
      status = context.run(() -> driver.cuMemcpyAsync(dst, src, size, stream));
    }
    context.check(status, "cuMemcpyPeerAsync");
  }

  /** Returns whether a copy has turned on one device's access to the other's plain memory. */
  boolean isEnabled(int from, int to) {
    return states.get(pair(from, to)) == ENABLED;
  }

  private int pair(int from, int to) {
    return from * contexts.size() + to;
  }

  private void connect(int from, int to) {
    if (enableAccess && states.get(pair(from, to)) == NOT_ASKED) {
      boolean enabled = canAccess(from, to) && tryEnable(context(from), context(to).handle());
      states.set(pair(from, to), enabled ? ENABLED : REFUSED);
    }
  }

  /** Access is never turned off again, because other libraries may have come to rely on it. */
  private boolean tryEnable(DeviceContext context, long peer) {
    int status = context.run(() -> driver.cuCtxEnablePeerAccess(peer, 0));
    return switch (status) {
      case Cu.ERROR_PEER_ACCESS_ALREADY_ENABLED -> true;
      // A copy works without it.
      case Cu.ERROR_PEER_ACCESS_UNSUPPORTED,
          Cu.ERROR_TOO_MANY_PEERS,
          Cu.ERROR_NOT_SUPPORTED,
          Cu.ERROR_OUT_OF_MEMORY ->
          false;
      default -> {
        context.check(status, "cuCtxEnablePeerAccess");
        yield true;
      }
    };
  }
}
