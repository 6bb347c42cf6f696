package io.accelerator.fakegpu;

import org.jspecify.annotations.Nullable;

/** Ends a fake function with a status. CUDA and HIP give these ones the same numbers. */
public final class FakeDriverError extends RuntimeException {
  public static final int INVALID_VALUE = 1;
  public static final int OUT_OF_MEMORY = 2;
  public static final int INVALID_DEVICE = 101;
  public static final int INVALID_CONTEXT = 201;
  public static final int INVALID_HANDLE = 400;
  public static final int NOT_READY = 600;
  public static final int NOT_SUPPORTED = 801;

  private static final long serialVersionUID = 1L;

  public final int status;

  public FakeDriverError(int status) {
    super("status " + status, null, false, false);
    this.status = status;
  }

  public static void unless(boolean condition, int status) {
    if (!condition) {
      throw new FakeDriverError(status);
    }
  }

  public static void unlessValid(boolean condition) {
    unless(condition, INVALID_VALUE);
  }

  public static <T> T ifNull(@Nullable T value, int status) {
    if (value == null) {
      throw new FakeDriverError(status);
    }
    return value;
  }
}
