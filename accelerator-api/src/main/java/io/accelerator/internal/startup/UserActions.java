package io.accelerator.internal.startup;

import io.accelerator.internal.device.CheckedDevice;
import io.accelerator.internal.lifetime.ActionScopes;
import io.accelerator.internal.lifetime.CloseGuard;
import io.accelerator.internal.lifetime.Resource;
import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.model.Capability;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Runs users' calls into other libraries with a device's context current. An exception from such an
 * action never marks the device lost.
 */
public final class UserActions {
  private final CloseGuard guard;
  private final ActionScopes scopes;

  UserActions(CloseGuard guard, ActionScopes scopes) {
    this.guard = guard;
    this.scopes = scopes;
  }

  public <T> T callCurrent(CheckedDevice device, Supplier<T> action) {
    return call("callCurrent", device, resource -> false, action);
  }

  /** Runs a launch on a stream that the caller has entered, and holds the views meanwhile. */
  public void submit(StreamState stream, List<BufferView> views, LongConsumer launch) {
    int entered = 0;
    try {
      for (BufferView view : views) {
        stream.requireSameAccelerator(view.owner());
        view.enter();
        entered++;
      }
      launch(stream, views, launch);
    } finally {
      while (entered > 0) {
        views.get(--entered).leave();
      }
    }
  }

  private void launch(StreamState stream, List<BufferView> views, LongConsumer launch) {
    CheckedDevice device = stream.device();
    long nativeStream = device.index() == CheckedDevice.STAND_IN ? 0 : stream.nativeHandle();
    stream.beginWork();
    views.forEach(view -> view.prepareFor(stream));
    try {
      call(
          "submit",
          device,
          resource -> resource == stream || views.stream().anyMatch(view -> view.holds(resource)),
          () -> {
            launch.accept(nativeStream);
            return true;
          });
    } finally {
      // A launch that threw may have queued work first.
      long submission = stream.submissions().countSubmission();
      for (int i = 0; i < views.size(); i++) { // An iterator could meet a full heap.
        views.get(i).recordUse(stream, submission);
      }
    }
    device.calls().flush(stream.handle());
  }

  private <T> T call(
      String method, CheckedDevice device, Predicate<Resource> holds, Supplier<T> action) {
    Supplier<T> withContext =
        () -> {
          device.health().requireAlive();
          return device.facets().has(Capability.INTEROP)
              ? device.facets().interop().callCurrent(action)
              : action.get();
        };
    return guard.use(
        () -> device.workers().callOnPlatformThread(() -> scopes.call(method, holds, withContext)));
  }
}
