package io.accelerator;

import io.accelerator.internal.host.NativeMemory;
import io.accelerator.internal.memory.BufferView;
import io.accelerator.internal.startup.Engine;
import io.accelerator.internal.util.DefaultStreamWork;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A range of host memory outside the Java heap, pageable or pinned. */
public final class HostBuffer extends MemoryBuffer {
  static {
    DefaultStreamWork.install(buffer -> ((HostBuffer) buffer).view.devicesWithDefaultStreamWork());
  }

  HostBuffer(Engine engine, BufferView view) {
    super(engine, view);
  }

  @Override
  public HostBuffer slice(long offset, long length) {
    return new HostBuffer(engine, view.slice(offset, length));
  }

  @Override
  public HostBuffer retain() {
    return new HostBuffer(engine, engine.guard.use(view::retain));
  }

  /**
   * Returns whether this buffer wraps a read-only {@code ByteBuffer}, and so can only be copied
   * from.
   */
  public boolean isReadOnly() {
    return view.isReadOnly();
  }

  /**
   * Returns a new {@code ByteBuffer} over this memory, in native byte order. It does not wait for
   * queued work. <b>The library cannot track its use:</b> accessing it after this buffer is closed
   * may crash the JVM.
   *
   * @throws IllegalStateException if the buffer is larger than a {@code ByteBuffer} can be
   */
  public ByteBuffer asByteBuffer() {
    if (size() > NativeMemory.MAX_VIEW) {
      throw new IllegalStateException(
          "Cannot view %s bytes as a ByteBuffer, which holds at most %s. Take a slice first."
              .formatted(size(), NativeMemory.MAX_VIEW));
    }
    ByteBuffer bytes = view.use(() -> NativeMemory.view(view.address(), (int) size()));
    return isReadOnly() ? bytes.asReadOnlyBuffer().order(ByteOrder.nativeOrder()) : bytes;
  }
}
