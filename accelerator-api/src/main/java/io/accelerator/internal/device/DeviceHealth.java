package io.accelerator.internal.device;

import io.accelerator.internal.host.Signal;
import io.accelerator.internal.host.WorkerPools;
import io.accelerator.internal.metrics.FlightEvents;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Keeps the first fatal error of a device, so that a lost device stays lost. */
public final class DeviceHealth {
  private final int deviceIndex;
  private final AtomicReference<@Nullable AcceleratorException> firstCause =
      new AtomicReference<>();

  private final boolean unusable;
  private final Signal<AcceleratorException> loss;
  private volatile boolean announced;

  DeviceHealth(int deviceIndex, Optional<String> whyUnusable, WorkerPools workers) {
    this.deviceIndex = deviceIndex;
    this.unusable = whyUnusable.isPresent();
    this.loss = new Signal<>(workers);
    whyUnusable.ifPresent(why -> lose(new AcceleratorException(Kind.DEVICE_LOST, why)));
  }

  /** Returns the signal that completes with the error which each later call throws. */
  public Signal<AcceleratorException> loss() {
    return loss;
  }

  private boolean lose(AcceleratorException cause) {
    boolean first = firstCause.compareAndSet(null, cause);
    announceLoss();
    return first;
  }

  /** Each later failure calls this too, in case the heap was full the first time. */
  private void announceLoss() {
    if (!announced) {
      loss.complete(lost(Objects.requireNonNull(firstCause.get())));
      announced = true;
    }
  }

  public boolean isLost() {
    return firstCause.get() != null;
  }

  public void requireAlive() {
    AcceleratorException cause = firstCause.get();
    if (cause != null) {
      announceLoss();
      throw lost(cause);
    }
  }

  /** Records a provider's failure if it is fatal, and returns the exception to throw. */
  AcceleratorException observe(AcceleratorException failure) {
    if (failure.kind() == Kind.DEVICE_LOST && lose(failure)) {
      FlightEvents.deviceLost(deviceIndex, failure);
      return failure;
    }
    AcceleratorException cause = firstCause.get();
    return cause == null ? failure : lost(cause);
  }

  private AcceleratorException lost(AcceleratorException cause) {
    String format =
        unusable
            ? "Device %s cannot be used: %s"
            : "Device %s is lost for good. Close the accelerator; under CUDA, only a new process"
                + " can use the device again. The first failure was: %s";
    return new AcceleratorException(
        Kind.DEVICE_LOST,
        format.formatted(deviceIndex, cause.getMessage()),
        cause.nativeCode(),
        cause);
  }
}
