package io.accelerator.jna;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import java.lang.System.Logger.Level;
import java.util.function.IntSupplier;
import java.util.function.LongToIntFunction;

/** Checked driver calls on one device, for a driver whose status 0 means success. They allocate. */
public interface DeviceCalls {
  /** Makes one call with the device current, and returns its status unchecked. */
  int run(IntSupplier call);

  /** Returns the device's index. */
  int index();

  /** Returns the meanings of the driver's statuses. */
  StatusTable statuses();

  /** Returns the name of the provider's logger. */
  String loggerName();

  /** Throws for any status but 0. */
  default void check(int status, String call) {
    if (status != 0) {
      throw statuses().failure(status, onDevice(call));
    }
  }

  /** Like {@link #run}, and throws if the call fails. */
  default void call(String name, IntSupplier call) {
    check(run(call), name);
  }

  /** Makes a checked call that has one zeroed out-parameter, and returns its first 8 bytes. */
  default long create(String name, LongToIntFunction call) {
    return OutParams.with(
        out -> {
          call(name, () -> call.applyAsInt(out));
          return NativeScratch.getLong(out);
        });
  }

  /**
   * Makes a clean-up call. A failure is only logged, so that it stops no other step and hides no
   * earlier error.
   */
  default void cleanUp(String name, IntSupplier call) {
    logIfFailed(run(call), name);
  }

  /** Logs a warning for a failure, unless the device is lost. */
  default void logIfFailed(int status, String call) {
    if (status != 0 && statuses().kindOf(status) != Kind.DEVICE_LOST) {
      AcceleratorException failure = statuses().failure(status, onDevice(call));
      System.getLogger(loggerName()).log(Level.WARNING, failure::getMessage);
    }
  }

  /**
   * Makes a call that writes an IPC token, and returns it. Bytes that the driver does not write are
   * zero, so that they leak nothing to another process.
   */
  default byte[] exportToken(String name, int length, LongToIntFunction call) {
    return OutParams.with(
        out -> {
          call(name, () -> call.applyAsInt(out));
          return NativeScratch.getBytes(out, length);
        });
  }

  /** Like {@link #create}, for a call that opens an IPC token. */
  default long openToken(String name, LongToIntFunction call) {
    return OutParams.with(
        out -> {
          int status = run(() -> call.applyAsInt(out));
          if (status != 0) {
            throw tokenFailure(status, name);
          }
          return NativeScratch.getLong(out);
        });
  }

  /**
   * Returns the exception for a token that did not open. A bad token gives many different statuses,
   * depending on which bytes are wrong. All become {@code INVALID}.
   */
  default AcceleratorException tokenFailure(int status, String call) {
    return switch (statuses().kindOf(status)) {
      case INVALID, DRIVER ->
          statuses()
              .failure(
                  status,
                  onDevice(call),
                  Kind.INVALID,
                  "The handle is garbled, its exporter has released it or exited, or it is this"
                      + " process's own. Get a new one from another process on this machine.");
      default -> statuses().failure(status, onDevice(call));
    };
  }

  /** Returns the words for a call on this device, which can precede "failed". */
  default String onDevice(String call) {
    return call + " on device " + index();
  }
}
