package io.accelerator.examples.service;

import io.accelerator.DeviceBuffer;

/** Sets {@code state[i] = 31 * state[i] + token + i}, for each int of a state. */
interface Kernel extends AutoCloseable {
  /** Queues the kernel on a native stream. Any thread may call it, inside {@code submit}. */
  void launch(long nativeStream, DeviceBuffer state, int token);

  /** Unloads the kernel, once its launches have ended. */
  @Override
  default void close() {}
}
