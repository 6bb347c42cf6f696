package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.cuda.binding.Status;
import io.accelerator.jna.DeviceCalls;
import io.accelerator.jna.DriverCall;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.jna.StatusTable;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.spi.HostMemory;
import java.nio.ByteBuffer;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;
import java.util.function.LongToIntFunction;
import java.util.function.Supplier;

/**
 * The scope in which a device's driver calls run: its primary context, and a relaxed {@link
 * CaptureMode}.
 *
 * <p>Both hold only for the length of one driver call. Nothing else may happen meanwhile, since a
 * virtual thread that parked would leave them on its carrier thread.
 *
 * <p>There are three ways in. {@link #run} and the methods built on it set up the whole scope, and
 * refuse a context that was reset. The other two are for frequent calls, skip the context where
 * they can, and allocate nothing. {@code runRelaxed} is for queries, waits, allocations and frees.
 * {@code runHot} also skips the capture mode, and is only for copies, fills, recordings and a
 * stream's wait for an event, which no capture on another stream forbids.
 */
public final class DeviceContext implements DeviceCalls {
  /** The name of the provider's logger. */
  public static final String LOGGER_NAME = "io.accelerator.cuda.CudaProvider";

  private static final DriverCall.Unary<IntSupplier> SUPPLIED_CALL =
      (call, unused) -> call.getAsInt();

  private static final long NO_SLOT = 0;

  /** Where the driver reports what it popped. Nobody reads it, but cuda.h does not allow null. */
  private static final ByteBuffer POPPED = ByteBuffer.allocateDirect(Long.BYTES);

  private static final long POPPED_ADDRESS = HostMemory.addressOf(POPPED);

  private final DeviceProperties properties;
  private final CudaDriver driver;
  private final PrimaryContext primary;

  /**
   * Set once a hot call has failed for lack of a context. Driver release 580 takes the context from
   * the stream or event, but cuda.h does not promise that.
   */
  private volatile boolean alwaysNeeded;

  public DeviceContext(DeviceProperties properties) {
    this.properties = properties;
    this.driver = properties.driver();
    this.primary = new PrimaryContext(properties);
  }

  public DeviceProperties properties() {
    return properties;
  }

  public CudaDriver driver() {
    return driver;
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
    return LOGGER_NAME;
  }

  long handle() {
    return primary.handle();
  }

  /** Compares a context with this one, and does not retain it. */
  boolean hasHandle(long context) {
    return primary.is(context);
  }

  /** Makes one driver call in this scope. Returns its status, or why the scope was not entered. */
  @Override
  public int run(IntSupplier call) {
    return invokeInScope(call, SUPPLIED_CALL, 0, 0, 0, 0);
  }

  /** Like {@link #run}, with another library's context current. */
  int runIn(long foreignContext, IntSupplier call) {
    return invokeIn(foreignContext, call, SUPPLIED_CALL, 0, 0, 0, 0);
  }

  /**
   * Returns whether a call on a stream needs the context. A created stream knows its context, but
   * the legacy default stream belongs to whichever one is current.
   */
  static boolean isNeededBy(long stream) {
    return stream == Cu.STREAM_LEGACY;
  }

  <T> int runHot(
      boolean needsContext, T functions, DriverCall.Binary<T> call, long first, long second) {
    return runHot(needsContext, functions, call, first, second, 0, 0);
  }

  /**
   * Makes a frequent call on a stream or an event, and returns its status. Unless {@code
   * needsContext}, it first tries without pushing the context. If the driver refuses that, this
   * call and all later ones run with the context pushed.
   *
   * @param call a method reference, or a lambda that captures nothing
   */
  <T> int runHot(
      boolean needsContext,
      T functions,
      DriverCall<T> call,
      long first,
      long second,
      long third,
      long fourth) {
    return runFrequent(needsContext, NO_SLOT, functions, call, first, second, third, fourth);
  }

  <T> int runRelaxed(boolean needsContext, T functions, DriverCall.Unary<T> call, long first) {
    return runRelaxed(needsContext, functions, call, first, 0, 0, 0);
  }

  <T> int runRelaxed(
      boolean needsContext, T functions, DriverCall.Binary<T> call, long first, long second) {
    return runRelaxed(needsContext, functions, call, first, second, 0, 0);
  }

  /** Like {@code runHot}, with the capture mode relaxed. */
  <T> int runRelaxed(
      boolean needsContext,
      T functions,
      DriverCall<T> call,
      long first,
      long second,
      long third,
      long fourth) {
    long mode = NativeScratch.claim();
    try {
      return runFrequent(needsContext, mode, functions, call, first, second, third, fourth);
    } finally {
      NativeScratch.release(mode);
    }
  }

  /** Relaxes the capture mode if {@code mode} is a scratch slot in which to keep the old one. */
  private <T> int runFrequent(
      boolean needsContext,
      long mode,
      T functions,
      DriverCall<T> call,
      long first,
      long second,
      long third,
      long fourth) {
    if (!needsContext && !alwaysNeeded) {
      int status =
          mode == NO_SLOT
              ? call.invoke(functions, first, second, third, fourth)
              : invokeRelaxed(mode, functions, call, first, second, third, fourth);
      if (status != Cu.ERROR_INVALID_CONTEXT) {
        return status;
      }
      alwaysNeeded = true;
    }
    return invokeInScope(functions, call, first, second, third, fourth);
  }

  private <T> int invokeInScope(
      T functions, DriverCall<T> call, long first, long second, long third, long fourth) {
    return primary.wasReset()
        ? Cu.ERROR_CONTEXT_IS_DESTROYED
        : invokeIn(handle(), functions, call, first, second, third, fourth);
  }

  private <T> int invokeIn(
      long context,
      T functions,
      DriverCall<T> call,
      long first,
      long second,
      long third,
      long fourth) {
    long mode = NativeScratch.claim();
    try {
      int pushed = driver.cuCtxPushCurrent_v2(context);
      if (pushed != Cu.SUCCESS) {
        return pushed;
      }
      try {
        return invokeRelaxed(mode, functions, call, first, second, third, fourth);
      } finally {
        driver.cuCtxPopCurrent_v2(POPPED_ADDRESS);
      }
    } finally {
      NativeScratch.release(mode);
    }
  }

  private <T> int invokeRelaxed(
      long mode,
      T functions,
      DriverCall<T> call,
      long first,
      long second,
      long third,
      long fourth) {
    CaptureMode.relax(driver, mode);
    try {
      return call.invoke(functions, first, second, third, fourth);
    } finally {
      CaptureMode.restore(driver, mode);
    }
  }

  /** Throws {@code DEVICE_LOST} if another library has reset the context. */
  void requireNotReset(String call) {
    if (primary.wasReset()) {
      throw Status.TABLE.failure(Cu.ERROR_CONTEXT_IS_DESTROYED, onDevice(call));
    }
  }

  /** Makes a checked call that takes a pointer to an argument, which {@code fill} writes first. */
  public void call(String name, LongConsumer fill, LongToIntFunction call) {
    create(name, fill, (unusedOut, argument) -> call.applyAsInt(argument));
  }

  /** A driver call that takes an out-parameter and a pointer to an argument. */
  public interface CreateCall {
    int make(long out, long argument);
  }

  /**
   * Makes a checked call that has both an out-parameter and an argument that {@code fill} writes.
   */
  public long create(String name, LongConsumer fill, CreateCall call) {
    return OutParams.with(
        argument -> {
          fill.accept(argument);
          return create(name, out -> call.make(out, argument));
        });
  }

  /**
   * Runs a user's code with this context current, and the thread's own capture mode. Restores the
   * thread's context stack, even if that code leaves it unbalanced.
   */
  <T> T callCurrent(Supplier<T> action) {
    long before = OutParams.readLong(Status.TABLE, "cuCtxGetCurrent", driver::cuCtxGetCurrent);
    requireNotReset("cuCtxPushCurrent");
    check(driver.cuCtxPushCurrent_v2(handle()), "cuCtxPushCurrent");
    try {
      return action.get();
    } finally {
      restoreStack(before);
    }
  }

  /**
   * Pops this context and any left above it. Pushes the previous one again if it was popped too.
   */
  private void restoreStack(long before) {
    boolean popped;
    do {
      popped = driver.cuCtxPopCurrent_v2(POPPED_ADDRESS) == Cu.SUCCESS;
    } while (popped && isCurrentOtherThan(before));
    if (before != 0 && isCurrentOtherThan(before)) {
      driver.cuCtxPushCurrent_v2(before);
    }
  }

  private boolean isCurrentOtherThan(long context) {
    return OutParams.with(
        out -> driver.cuCtxGetCurrent(out) == Cu.SUCCESS && NativeScratch.getLong(out) != context);
  }

  @Override
  public void check(int status, String call) {
    if (status != Cu.SUCCESS) {
      // After a reset, the driver's own status would only blame a stale handle.
      requireNotReset(call);
      throw Status.TABLE.failure(status, onDevice(call));
    }
  }

  /** Checks a query, and returns whether the work is done. */
  boolean isDone(int status, String call) {
    if (status == Cu.ERROR_NOT_READY) {
      return false;
    }
    check(status, call);
    return true;
  }

  /** Checks a call that has a fall-back, and returns false if the driver refused its arguments. */
  boolean isAccepted(int status, String call) {
    if (status == Cu.ERROR_INVALID_VALUE || status == Cu.ERROR_NOT_SUPPORTED) {
      return false;
    }
    check(status, call);
    return true;
  }

  @Override
  public AcceleratorException tokenFailure(int status, String call) {
    if (status == Cu.ERROR_INVALID_DEVICE || status == Cu.ERROR_PEER_ACCESS_UNSUPPORTED) {
      return Status.TABLE.failure(
          status,
          onDevice(call),
          Kind.UNSUPPORTED,
          "This device cannot reach the exporter's GPU. Make that GPU visible to this process and"
              + " open the handle on it, or copy through host memory.");
    }
    return DeviceCalls.super.tokenFailure(status, call);
  }

  public void close() {
    logIfFailed(primary.release(), "cuDevicePrimaryCtxRelease");
  }
}
