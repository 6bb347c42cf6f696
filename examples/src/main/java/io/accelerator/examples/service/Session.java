package io.accelerator.examples.service;

import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** One client's state, which {@link StateCache} moves between the host and the device. */
final class Session {
  /** Runs all of this session's work, so its copies and kernels need no events to order them. */
  final DeviceStream stream;

  /** Holds the state while the device does not. It is pinned, so that copies of it do not block. */
  final HostBuffer onHost;

  /** Guards {@link #onDevice}. Nobody holds it while waiting for the stream. */
  final ReentrantLock lock = new ReentrantLock();

  @Nullable DeviceBuffer onDevice;

  Session(DeviceStream stream, HostBuffer onHost) {
    this.stream = stream;
    this.onHost = onHost;
  }
}
