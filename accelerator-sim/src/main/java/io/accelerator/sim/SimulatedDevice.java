package io.accelerator.sim;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.model.AcceleratorException;
import io.accelerator.sim.internal.device.CurrentSimDevice;
import io.accelerator.sim.internal.device.SimDeviceBackend;
import io.accelerator.sim.internal.queue.KernelLaunch;
import io.accelerator.sim.internal.queue.SimStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;

/**
 * Lets a test control and inspect one device of the provider {@code sim}: hold its streams, run
 * Java code as kernels, inject failures and count resources. Any thread may call these methods, and
 * none of them waits for a stream. The exception is a launch under {@code
 * accelerator.sim.hazards=fail}, which may wait briefly to learn what a kernel writes.
 *
 * <p>The counts are the simulated driver's, so they include what the library allocates for itself,
 * such as staging chunks. They can still be read after the device is lost or its accelerator is
 * closed.
 */
public final class SimulatedDevice {
  /** Java code that stands in for a GPU kernel. */
  @FunctionalInterface
  public interface Kernel {
    /**
     * Runs the kernel, on a thread of its own. It may block. If it throws, the device is lost.
     *
     * @param buffers a copy of each buffer's bytes, in native byte order. The bytes that it changes
     *     are written back when it returns.
     */
    void run(List<ByteBuffer> buffers) throws Exception;
  }

  /** Pauses a stream until it is closed. */
  public interface Hold extends AutoCloseable {
    /**
     * Resumes the stream, without waiting for it. Any thread may call this, any number of times.
     */
    @Override
    void close();
  }

  private final Device device;
  private final SimDeviceBackend backend;

  private SimulatedDevice(Device device, SimDeviceBackend backend) {
    this.device = device;
    this.backend = backend;
  }

  /**
   * Returns the controls of a device, whether its simulator was chosen by code or by configuration.
   *
   * @throws IllegalArgumentException if the device is another provider's
   * @throws IllegalStateException if its accelerator is closed
   * @throws AcceleratorException {@code DEVICE_LOST} if it is lost already
   */
  public static SimulatedDevice of(Device device) {
    // Asking for the current device works even if the provider is wrapped, where a cast would not.
    return CurrentSimDevice.callWith(null, () -> device.callCurrent(CurrentSimDevice::get))
        .map(backend -> new SimulatedDevice(device, (SimDeviceBackend) backend))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "Cannot control %s of provider '%s': it is not simulated. Set accelerator.provider to sim."
                        .formatted(device, device.accelerator().name())));
  }

  /**
   * Holds back a stream's later work until the result is closed. Close it before the stream, its
   * buffers or the accelerator, since closing those waits for the work.
   *
   * @throws IllegalArgumentException if the stream is another device's
   * @throws IllegalStateException if the stream is closed
   * @throws AcceleratorException {@code DEVICE_LOST}
   */
  public Hold hold(DeviceStream stream) {
    return backend.probes().orElseThrow().hold(handleOf(stream))::close;
  }

  /**
   * Queues a kernel behind a stream's earlier work. Closing one of its buffers waits for it.
   *
   * @throws IllegalArgumentException if the stream is another device's, or a buffer is another
   *     accelerator's or too large for a {@code ByteBuffer}
   * @throws IllegalStateException if the stream or a buffer is closed, or for a hazard
   * @throws AcceleratorException {@code INVALID} if this device cannot reach a buffer, or {@code
   *     DEVICE_LOST}
   */
  public void launch(DeviceStream stream, Kernel kernel, DeviceBuffer... buffers) {
    long handle = handleOf(stream);
    Objects.requireNonNull(kernel, "kernel");
    // The first call waits for another stream's allocation; the second keeps the buffers alive.
    stream.keepAlive(buffers);
    launch(handle, kernel, buffers);
    stream.keepAlive(buffers);
  }

  /**
   * Queues a kernel as another library does, on a native stream and unknown to the API. So the
   * caller must keep the buffers alive, with {@code DeviceStream.submit} or {@link
   * DeviceStream#keepAlive}.
   *
   * @param nativeStream the {@link DeviceStream#nativeHandle()} of an open stream of this device
   * @throws IllegalArgumentException if it is no such handle, or a buffer is too large for a {@code
   *     ByteBuffer}
   * @throws IllegalStateException if a buffer is closed, or for a hazard
   * @throws AcceleratorException {@code INVALID} if this device cannot reach a buffer, or {@code
   *     DEVICE_LOST}
   */
  public void launch(long nativeStream, Kernel kernel, DeviceBuffer... buffers) {
    KernelLaunch launch =
        new KernelLaunch(backend.state(), Objects.requireNonNull(kernel, "kernel")::run);
    backend.state().requireAlive();
    SimStream stream = backend.streamTable().getNative(nativeStream);
    for (DeviceBuffer buffer : buffers) {
      launch.addArgument(buffer.address(), buffer.size());
    }
    launch.queueOn(stream);
  }

  /**
   * Makes the next allocations of device memory, of any kind, fail with {@code OUT_OF_MEMORY}.
   * Pinning and pinned memory go on working.
   *
   * @param count how many allocations fail; it replaces any earlier count, and 0 ends the failures
   * @throws IllegalArgumentException if the count is negative
   */
  public void failNextAllocations(int count) {
    backend.allocator().failNext(requireCount(count, "allocations"));
  }

  /**
   * Makes the next copies on this device's streams fail with {@code DRIVER}, before they are
   * queued. The device stays usable. Copies of rows or blocks count, and so do those that a
   * blocking call makes, which may be several.
   *
   * @param count how many copies fail; it replaces any earlier count, and 0 ends the failures
   * @throws IllegalArgumentException if the count is negative
   */
  public void failNextCopies(int count) {
    backend.failNextCopies(requireCount(count, "copies"));
  }

  /**
   * Makes the device permanently lost. Its queued work is dropped, and every wait and later call
   * fails with {@code DEVICE_LOST}. A kernel that is already running continues, but its changes are
   * discarded.
   */
  public void lose() {
    backend.state().lose("A test asked for this.", null);
  }

  /** Returns the bytes of device memory that are allocated, of every kind. */
  public long bytesInUse() {
    return backend.allocator().deviceBytes();
  }

  /** Returns the number of live allocations of device memory, of every kind. */
  public int allocations() {
    return backend.allocator().allocations();
  }

  /** Returns the bytes of host memory that this device has pinned, allocated or registered. */
  public long pinnedBytesInUse() {
    return backend.allocator().pinnedBytes();
  }

  /** Returns how many streams are open, apart from the default one. */
  public int streams() {
    return backend.streamTable().count();
  }

  /** Returns how many events are open. */
  public int events() {
    return backend.eventCount();
  }

  /** Returns how many times an IPC memory handle was opened and not yet closed. */
  public int ipcMappings() {
    return backend.ipcMappingCount();
  }

  /** Describes the device and what is in use on it. */
  @Override
  public String toString() {
    return "simulated %s: %s bytes in %s allocations, %s bytes pinned, %s streams, %s events, %s IPC mappings"
        .formatted(
            backend,
            bytesInUse(),
            allocations(),
            pinnedBytesInUse(),
            streams(),
            events(),
            ipcMappings());
  }

  private static int requireCount(int count, String what) {
    if (count < 0) {
      throw new IllegalArgumentException("Cannot fail " + count + " " + what + ". Pass 0 or more.");
    }
    return count;
  }

  private long handleOf(DeviceStream stream) {
    if (!stream.device().equals(device)) {
      throw new IllegalArgumentException(
          "Cannot use " + stream + " on " + device + ". Use SimulatedDevice.of(stream.device()).");
    }
    return stream.nativeHandle();
  }
}
