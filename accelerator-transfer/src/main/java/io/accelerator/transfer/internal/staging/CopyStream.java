package io.accelerator.transfer.internal.staging;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import io.accelerator.transfer.internal.Closer;
import io.accelerator.transfer.internal.staging.MessageLayout.Direction;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Packs and unpacks the pieces of one message at a time. Copies that touch a device are queued on a
 * stream, which is created when first needed. Copies within host memory are made at once, so there
 * is then nothing to wait for. One thread at a time uses it.
 */
public final class CopyStream implements AutoCloseable {
  private final Device device;
  private final List<DeviceEvent> events = new ArrayList<>();
  private @Nullable DeviceStream stream;
  private boolean queued;

  CopyStream(Device device) {
    this.device = device;
  }

  DeviceStream stream() {
    if (stream == null) {
      stream = device.createStream();
    }
    return stream;
  }

  boolean hasUsedDevice() {
    return stream != null;
  }

  public void copy(Direction direction, MessageLayout message, long offset, MemoryBuffer packed) {
    queued = message.isOnDevice() || packed instanceof DeviceBuffer;
    message.copy(direction, offset, packed, queued ? stream() : null);
  }

  /** Marks the point behind the copies so far with a slot's event. */
  public void record(int slot) {
    if (queued) {
      while (events.size() <= slot) {
        events.add(device.createEvent());
      }
      stream().record(events.get(slot));
    }
  }

  public boolean isDone(int slot) {
    return !queued || events.get(slot).isDone();
  }

  public void await(int slot) {
    if (queued && slot < events.size()) {
      events.get(slot).synchronize();
    }
  }

  public void awaitAll() {
    if (queued) {
      stream().synchronize();
      queued = false;
    }
  }

  /** Waits for the copies of a message that has failed, so that none uses its memory later. */
  public void awaitAfter(Throwable failure) {
    try {
      awaitAll();
    } catch (RuntimeException e) {
      failure.addSuppressed(e);
    }
  }

  @Override
  public void close() {
    Closer closer = new Closer();
    if (stream != null) {
      closer.then(stream::close);
    }
    closer.each(events, DeviceEvent::close).finish();
  }
}
