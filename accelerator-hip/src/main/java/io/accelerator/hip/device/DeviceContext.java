package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.binding.Status;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.model.AcceleratorException.Kind;
import java.util.function.IntSupplier;
import java.util.function.LongToIntFunction;

/** Makes and checks runtime calls with one device current. */
public record DeviceContext(DeviceProperties properties) {
  public static final String LOGGER_NAME = "io.accelerator.hip";

  public HipDriver driver() {
    return properties.calls().driver();
  }

  int index() {
    return properties.index();
  }

  /** Returns a call's status, unchecked. */
  int run(IntSupplier call) {
    return properties.calls().run(index(), (hip, first, second) -> call.getAsInt(), 0, 0);
  }

  public void call(String name, IntSupplier call) {
    check(run(call), name);
  }

  /** Returns the address, size or handle that a call writes. */
  long create(String name, LongToIntFunction call) {
    return OutParams.with(
        out -> {
          call(name, () -> call.applyAsInt(out));
          return NativeScratch.getLong(out);
        });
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

  /** Makes a call whose failure is only logged. */
  public void cleanUp(String name, IntSupplier call) {
    int status = run(call);
    if (status != Hip.SUCCESS && Status.TABLE.kindOf(status) != Kind.DEVICE_LOST) {
      String message = Status.TABLE.failure(status, onDevice(name)).getMessage();
      System.getLogger(LOGGER_NAME).log(System.Logger.Level.WARNING, message);
    }
  }

  void check(int status, String name) {
    if (status != Hip.SUCCESS) {
      throw Status.TABLE.failure(status, onDevice(name));
    }
  }

  String onDevice(String name) {
    return name + " on device " + index();
  }
}
