package io.accelerator.internal.copy;

import io.accelerator.internal.host.NativeMemory;
import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.metrics.FlightEvents;
import io.accelerator.internal.metrics.TimedEvent;
import io.accelerator.internal.stream.BlockingCallStreams;
import io.accelerator.internal.stream.DeviceState;
import io.accelerator.internal.stream.StreamState;
import io.accelerator.internal.util.MemoryObserver;
import io.accelerator.model.AddressInfo;
import java.util.List;
import java.util.function.Consumer;

/** Copies and fills that are done when they return. Between host ranges the CPU does them. */
public final class BlockingCopies {
  private final List<ArrayStager> stagingByDevice;

  public BlockingCopies(List<ArrayStager> stagingByDevice) {
    this.stagingByDevice = stagingByDevice;
  }

  public void copy(BufferView src, BufferView dst) {
    TimedEvent event = FlightEvents.beginCopy(src.info(), dst.info(), src.size());
    boolean succeeded = false;
    src.enter();
    try {
      dst.enter();
      try {
        CopyBounds.requireCopyable(src, dst);
        if (src.size() > 0) {
          move(src, src.address(), dst, dst.address(), src.size());
        }
        succeeded = true;
      } finally {
        dst.leave();
      }
    } finally {
      src.leave();
      event.finish(succeeded);
    }
  }

  /** Copies a range between two views that the caller has entered. The ranges may overlap. */
  void move(BufferView src, long from, BufferView dst, long to, long size) {
    src.prepareForBlockingCall();
    dst.prepareForBlockingCall();
    if (!src.isDevice() && !dst.isDevice()) {
      MemoryObserver.cpuAccess(from, size, false);
      MemoryObserver.cpuAccess(to, size, true);
      NativeMemory.move(from, to, size);
      return;
    }
    DeviceState device = dst.isDevice() ? dst.device() : src.device();
    device.defaultStream().awaitIfEmulated();
    boolean twoDevices = src.isDevice() && src.device() != device;
    if (twoDevices) {
      src.device().defaultStream().await();
    }
    if (twoDevices && !device.checked().sharesContextWith(src.device().checked())) {
      staging(src).download(from, src.info(), new OtherDevice(dst, to, size));
    } else {
      runAndWait(
          device,
          stream -> Memmove.move(stream, from, src.infoFor(stream), to, dst.infoFor(stream), size));
    }
    Traffic.count(src, dst, size);
  }

  public void fill(BufferView dst, byte value) {
    dst.enter();
    try {
      dst.requireWritable();
      if (dst.size() == 0) {
        return;
      }
      dst.prepareForBlockingCall();
      if (dst.isDevice()) {
        dst.device().defaultStream().awaitIfEmulated();
        runAndWait(
            dst.device(),
            stream -> Memset.fill(stream, dst.address(), dst.info(), dst.size(), value));
      } else {
        MemoryObserver.cpuAccess(dst.address(), dst.size(), true);
        NativeMemory.fill(dst.address(), dst.size(), value);
      }
    } finally {
      dst.leave();
    }
  }

  /** Copies all of an array's range or a {@code ByteBuffer} to the start of a view. */
  public void write(JavaMemory src, BufferView dst) {
    TimedEvent event = FlightEvents.beginCopy(src, dst.info(), src.size());
    boolean succeeded = false;
    dst.enter();
    try {
      CopyBounds.requireRoom(src.size(), dst);
      upload(src, dst);
      succeeded = true;
    } finally {
      dst.leave();
      event.finish(succeeded);
    }
  }

  /** Copies to the start of a view that the caller has entered, and found large enough. */
  void upload(HostData src, BufferView dst) {
    if (src.size() == 0) {
      return;
    }
    dst.prepareForBlockingCall();
    if (dst.isDevice()) {
      dst.device().defaultStream().awaitIfEmulated();
      staging(dst).upload(src, dst.address(), dst.info());
      Traffic.countTo(dst, src.size());
    } else {
      MemoryObserver.cpuAccess(dst.address(), src.size(), true);
      src.read(0, dst.address(), src.size());
    }
  }

  /** Fills an array's range or a {@code ByteBuffer} from the start of a view. */
  public void read(BufferView src, JavaMemory dst) {
    TimedEvent event = FlightEvents.beginCopy(src.info(), dst, dst.size());
    boolean succeeded = false;
    src.enter();
    try {
      CopyBounds.requireContent(src, dst.size());
      download(src, 0, dst);
      succeeded = true;
    } finally {
      src.leave();
      event.finish(succeeded);
    }
  }

  /** Copies from an offset in a view that the caller has entered, and found large enough. */
  void download(BufferView src, long offset, DownloadTarget dst) {
    if (dst.size() == 0) {
      return;
    }
    src.prepareForBlockingCall();
    if (src.isDevice()) {
      src.device().defaultStream().awaitIfEmulated();
      staging(src).download(src.address() + offset, src.info(), dst);
      Traffic.countFrom(src, dst.size());
    } else {
      MemoryObserver.cpuAccess(src.address() + offset, dst.size(), false);
      dst.write(src.address() + offset, 0, dst.size());
    }
  }

  private ArrayStager staging(BufferView onDevice) {
    return stagingByDevice.get(onDevice.info().deviceIndex());
  }

  private static void runAndWait(DeviceState device, Consumer<StreamState> work) {
    BlockingCallStreams streams = device.blockingCallStreams();
    int slot = streams.take();
    try {
      StreamState stream = streams.stream(slot);
      try {
        work.accept(stream);
        stream.synchronize();
      } catch (RuntimeException | Error e) {
        stream.awaitAfterFailure();
        throw e;
      }
    } finally {
      streams.giveBack(slot);
    }
  }

  /**
   * The destination of a copy between devices that share no context, which is staged through the
   * host.
   */
  private record OtherDevice(BufferView view, long address, long size) implements DownloadTarget {
    @Override
    public void write(long src, long offset, long length) {
      runAndWait(
          view.device(),
          stream ->
              Memmove.move(stream, src, AddressInfo.HOST, address + offset, view.info(), length));
    }
  }
}
