package io.accelerator.stress.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.MemoryKind;
import io.accelerator.stress.Bytes;
import io.accelerator.stress.Tasks;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.internal.TransferSettings;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.internal.wire.Hello;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * A connection on which a real channel reads a good greeting, and then frames of the fuzzer's
 * choice with good checksums. Each takes a type (1 byte), a sequence number (1), a value (8) and a
 * length (2), then its body. A payload is not in the input. A type above the last is raw bytes.
 */
final class HostilePeer implements ByteChannel {
  private static final int CAPACITY = 3000;
  private static final int GUARD_BYTES = 64;
  private static final int INPUT_HEADER_BYTES = 12;
  private static final List<Frame.Type> TYPES = List.of(Frame.Type.values());

  private record ScriptedFrame(ByteBuffer bytes, Frame.Type type) {}

  private final Queue<ScriptedFrame> script = new ArrayDeque<>();
  private final CompletableFuture<Void> granted = new CompletableFuture<>();
  private final CompletableFuture<Void> offered = new CompletableFuture<>();

  private HostilePeer(byte[] input, Device device) {
    List<String> uuids = List.of(device.uuid().orElseThrow());
    Hello hello = new Hello(1, 0, 1, 64, 1024, 1 << 20, TransferSettings.Ipc.AUTO, "sim", uuids);
    script.add(
        new ScriptedFrame(
            Frame.control(Frame.Type.HELLO, 0, Frame.VERSION, hello.toBytes()), Frame.Type.HELLO));
    for (ByteBuffer in = ByteBuffer.wrap(input); in.remaining() >= INPUT_HEADER_BYTES; ) {
      int code = Byte.toUnsignedInt(in.get());
      Frame.Type type = code < TYPES.size() ? TYPES.get(code) : null;
      int sequence = in.get();
      long value = in.getLong();
      int length = Short.toUnsignedInt(in.getShort());
      if (type != null && type.carriesPayload()) {
        ByteBuffer frame = ByteBuffer.wrap(Bytes.random(1, Frame.BYTES + length));
        Frame header = new Frame(type, frame.limit() - Frame.BYTES, sequence, value, 0);
        script.add(new ScriptedFrame(header.writeTo(frame), type));
        continue;
      }
      byte[] body = new byte[Math.min(length, in.remaining())];
      in.get(body);
      body = type == Frame.Type.OFFER_IPC ? WireTargets.withChecksum(body) : body;
      script.add(
          new ScriptedFrame(
              type == null ? ByteBuffer.wrap(body) : Frame.control(type, sequence, value, body),
              type));
    }
  }

  /** Returns whether any message got through, in either direction. */
  static boolean play(byte[] input) {
    return Tasks.finish(Tasks.compute(() -> runChannel(input)));
  }

  private static boolean runChannel(byte[] input) throws IOException {
    try (Accelerator accelerator = WireTargets.simulator();
        DeviceBuffer dst = accelerator.defaultDevice().allocate(CAPACITY + 2 * GUARD_BYTES);
        DeviceBuffer src = accelerator.defaultDevice().allocate(CAPACITY, MemoryKind.POOL);
        BufferChannel channel =
            BufferChannel.open(dst.device(), new HostilePeer(input, dst.device()))) {
      dst.fill((byte) 0);
      CompletableFuture<Boolean> sent =
          channel
              .sendAsync(src)
              .handle((result, failure) -> failure == null || checkExpectedFailure(failure));
      boolean received = false;
      try {
        while (true) {
          if (channel.nextSize() > CAPACITY) {
            channel.skip();
          } else {
            assertThat(channel.receive(dst.slice(GUARD_BYTES, CAPACITY)).size())
                .isBetween(0L, (long) CAPACITY);
            received = true;
          }
        }
      } catch (IOException over) {
        checkExpectedFailure(over);
      }
      byte[] bytes = Bytes.of(dst);
      assertThat(Arrays.copyOf(bytes, GUARD_BYTES)).containsOnly(0);
      assertThat(Arrays.copyOfRange(bytes, GUARD_BYTES + CAPACITY, bytes.length)).containsOnly(0);
      return sent.join() || received;
    }
  }

  /** Checks every cause too, since a bug in a reader also ends a channel. Returns false. */
  private static boolean checkExpectedFailure(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      boolean refusal =
          cause instanceof AcceleratorException e
              && e.kind() == AcceleratorException.Kind.UNAVAILABLE;
      if (!refusal && !(cause instanceof IOException)) {
        throw new AssertionError("A peer caused " + cause, failure);
      }
      TextTargets.refused((Exception) cause, "");
    }
    return false;
  }

  /**
   * Holds back an answer until the channel has sent the frame that it answers, or for a limited
   * time.
   */
  @Override
  public int read(ByteBuffer into) {
    ScriptedFrame step = script.peek();
    if (step == null) {
      return -1;
    }
    if (step.type == Frame.Type.DATA
        || step.type == Frame.Type.GRANT
        || step.type == Frame.Type.REFUSE) {
      (step.type == Frame.Type.DATA ? granted : offered)
          .completeOnTimeout(
              null, Long.getLong("stress.answer-millis", 2000), TimeUnit.MILLISECONDS)
          .join();
    }
    int count = Math.min(into.remaining(), step.bytes.remaining());
    into.put(step.bytes.slice(step.bytes.position(), count));
    if (!step.bytes.position(step.bytes.position() + count).hasRemaining()) {
      script.remove();
    }
    return count;
  }

  @Override
  public int write(ByteBuffer frame) {
    Frame.Type type = TYPES.get(frame.getShort(frame.position() + 6) - 1);
    if (type == Frame.Type.GRANT) {
      granted.complete(null);
    } else if (type == Frame.Type.OFFER_STAGED) {
      offered.complete(null);
    }
    int count = frame.remaining();
    frame.position(frame.limit());
    return count;
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  @Override
  public void close() {}
}
