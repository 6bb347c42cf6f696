package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.binding.Status;
import io.accelerator.internal.util.ElasticPool;
import io.accelerator.internal.util.Threads;
import io.accelerator.jna.DriverCall;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.LongToIntFunction;

/**
 * Makes runtime calls, and leaves the calling thread's current device, capture mode and last error
 * as they were. All three belong to the OS thread, so a call must not park a virtual thread.
 *
 * <ol>
 *   <li>{@link #run} chooses the thread: this one, unless it has an unread error.
 *   <li>If the call is for a device, that is made current and the capture mode relaxed.
 *   <li>The call is made, and both are restored.
 *   <li>If it failed, that is cleared from the last error.
 * </ol>
 */
public record CallScope(HipDriver driver) {
  /** Stands for the device of a call that needs none, and that no graph capture forbids. */
  static final int NO_DEVICE = -1;

  static final Executor HELPERS = new ElasticPool("accelerator-hip", 16);

  /**
   * Returns a call's status. Nothing can set the last error, and HIP 6 overwrites it in every call
   * and HIP 7 in every failure. So while another library has one unread, a helper makes the call.
   */
  int run(int device, DriverCall.Binary<HipDriver> call, long first, long second) {
    if (driver.hipPeekAtLastError() == Hip.SUCCESS) {
      return runOnThisThread(device, call, first, second);
    }
    try {
      return CompletableFuture.supplyAsync(
              () -> runOnThisThread(device, call, first, second), HELPERS)
          .join();
    } catch (CompletionException e) {
      throw Threads.rethrow(Objects.requireNonNull(e.getCause()));
    }
  }

  private int runOnThisThread(
      int device, DriverCall.Binary<HipDriver> call, long first, long second) {
    return clearIfFailed(
        device == NO_DEVICE
            ? call.invoke(driver, first, second)
            : runWithDeviceCurrent(device, call, first, second));
  }

  /** Takes our own failure out of the thread's last error, and returns the status. */
  int clearIfFailed(int status) {
    if (status != Hip.SUCCESS) {
      driver.hipGetLastError();
    }
    return status;
  }

  /** Unless the mode is relaxed, an allocation, free or wait ruins a capture on any thread. */
  private int runWithDeviceCurrent(
      int device, DriverCall.Binary<HipDriver> call, long first, long second) {
    long slot = NativeScratch.claim();
    long mode = slot + Integer.BYTES;
    int previous = device;
    NativeScratch.putInt(mode, Hip.STREAM_CAPTURE_MODE_RELAXED);
    try {
      int status = driver.hipGetDevice(slot);
      if (status == Hip.SUCCESS && NativeScratch.getInt(slot) != device) {
        previous = NativeScratch.getInt(slot);
        status = driver.hipSetDevice(device);
      }
      if (status == Hip.SUCCESS) {
        status = driver.hipThreadExchangeStreamCaptureMode(mode);
      }
      return status == Hip.SUCCESS ? call.invoke(driver, first, second) : status;
    } finally {
      // These fail only on a lost device, which the next call reports.
      if (NativeScratch.getInt(mode) != Hip.STREAM_CAPTURE_MODE_RELAXED) {
        clearIfFailed(driver.hipThreadExchangeStreamCaptureMode(mode));
      }
      if (previous != device) {
        clearIfFailed(driver.hipSetDevice(previous));
      }
      NativeScratch.release(slot);
    }
  }

  /** Makes and checks a call that needs no device, and returns the {@code int} that it writes. */
  public int readInt(String name, LongToIntFunction call) {
    return OutParams.readInt(Status.TABLE, name, out -> query(out, call));
  }

  int query(long out, LongToIntFunction call) {
    return run(NO_DEVICE, (hip, first, second) -> call.applyAsInt(out), 0, 0);
  }

  /** Only the calling thread can ask, so on HIP 6 this clears its last error. */
  public int currentDevice() {
    return OutParams.readInt(
        Status.TABLE, "hipGetDevice", out -> clearIfFailed(driver.hipGetDevice(out)));
  }
}
