package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.spi.Interop;
import java.util.OptionalLong;
import java.util.function.Supplier;

/** Exchanges stream and event handles with other HIP libraries. */
public record HipInterop(DeviceContext context, CaptureGuard captures) implements Interop {
  @Override
  public long nativeStream(long stream) {
    captures.shareStream(stream);
    return stream;
  }

  @Override
  public long nativeEvent(long event) {
    captures.shareEvent(event);
    return event;
  }

  @Override
  public long wrapStream(long nativeStream) {
    if (nativeStream == Hip.STREAM_PER_THREAD) {
      throw new IllegalArgumentException(
          "Cannot wrap stream 2, hipStreamPerThread: it is a different stream on each thread. Have"
              + " the other library create a stream, and wrap that.");
    }
    // Several of the runtime's functions crash on hipStreamLegacy.
    long stream = nativeStream == Hip.STREAM_LEGACY ? CaptureGuard.DEFAULT_STREAM : nativeStream;
    long owner =
        context.create(
            "hipStreamGetDevice", out -> context.driver().hipStreamGetDevice(stream, out));
    if (owner != context.index()) {
      throw new IllegalArgumentException(
          "Cannot wrap stream 0x%x on device %s: it belongs to device %s. Wrap it there, or create it inside callCurrent."
              .formatted(stream, context.index(), owner));
    }
    captures.wrap(stream);
    return stream;
  }

  @Override
  public void unwrapStream(long stream) {
    captures.unwrap(context, stream);
  }

  @Override
  public OptionalLong defaultStream() {
    return OptionalLong.of(CaptureGuard.DEFAULT_STREAM);
  }

  @Override
  public <T> T callCurrent(Supplier<T> action) {
    CallScope calls = context.properties().calls();
    int previous = calls.currentDevice();
    context.check(
        calls.clearIfFailed(context.driver().hipSetDevice(context.index())), "hipSetDevice");
    try {
      return action.get();
    } finally {
      calls.clearIfFailed(context.driver().hipSetDevice(previous));
    }
  }
}
