package io.accelerator;

import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.startup.Engine;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.IpcHandle;

/**
 * A range of device memory. On the {@linkplain Accelerator#defaultDevice() stand-in device} it is
 * host memory.
 */
public final class DeviceBuffer extends MemoryBuffer {
  private final Device device;

  DeviceBuffer(Engine engine, Device device, BufferView view) {
    super(engine, view);
    this.device = device;
  }

  /** Returns the device that holds this memory. */
  public Device device() {
    return device;
  }

  @Override
  public DeviceBuffer slice(long offset, long length) {
    return new DeviceBuffer(engine, device, view.slice(offset, length));
  }

  @Override
  public DeviceBuffer retain() {
    return new DeviceBuffer(engine, device, engine.guard.use(view::retain));
  }

  /**
   * Returns whether this memory comes from a {@link BufferPool}. Its {@linkplain #ipcHandle() IPC
   * handle} would then expose the pool's other buffers too.
   */
  public boolean isPooled() {
    return view.owner().isPooled();
  }

  /**
   * Returns whether {@link #ipcHandle()} can export this buffer. As a rule, only plain device
   * memory can be exported.
   */
  public boolean canExport() {
    return view.use(() -> engine.ipc.canExport(view));
  }

  /**
   * Returns a handle with which another process can open this range. <b>The handle gives access to
   * the whole allocation that contains the range.</b> Keep this buffer open until the other process
   * has closed the buffer that it opened.
   *
   * @throws AcceleratorException {@code UNSUPPORTED}, naming the kind, unless {@link #canExport()}
   */
  public IpcHandle ipcHandle() {
    return view.use(() -> engine.ipc.export(view));
  }

  /**
   * Makes other libraries' synchronous copies on this allocation finish before they return. A peer
   * that reads the memory directly relies on that. Queued work must still be ordered with an event.
   *
   * @return false if the driver, or this kind of memory, has no such option
   */
  public boolean enableSyncMemops() {
    return view.use(() -> engine.ipc.enableSyncMemops(view));
  }
}
