package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.binding.Status;
import io.accelerator.jna.DeviceCalls;
import io.accelerator.jna.StatusTable;
import java.util.function.IntSupplier;

/** Makes and checks runtime calls with one device current. */
public record DeviceContext(DeviceProperties properties) implements DeviceCalls {
  public HipDriver driver() {
    return properties.calls().driver();
  }

  @Override
  public int index() {
    return properties.index();
  }

  @Override
  public StatusTable statuses() {
    return Status.TABLE;
  }

  @Override
  public String loggerName() {
    return "io.accelerator.hip.HipProvider";
  }

  @Override
  public int run(IntSupplier call) {
    return properties.calls().run(index(), (hip, first, second) -> call.getAsInt(), 0, 0);
  }

  boolean isDone(String name, IntSupplier query) {
    int status = run(query);
    if (status != Hip.ERROR_NOT_READY) {
      check(status, name);
    }
    return status == Hip.SUCCESS;
  }

  /** Returns false if the runtime declines a call for which the API has another way. */
  boolean isAccepted(String name, IntSupplier call) {
    int status = run(call);
    if (status != Hip.ERROR_INVALID_VALUE
        && status != Hip.ERROR_INVALID_PITCH_VALUE
        && status != Hip.ERROR_NOT_SUPPORTED) {
      check(status, name);
    }
    return status == Hip.SUCCESS;
  }
}
