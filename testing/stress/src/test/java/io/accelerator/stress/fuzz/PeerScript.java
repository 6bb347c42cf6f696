package io.accelerator.stress.fuzz;

import io.accelerator.internal.util.Poll;
import io.accelerator.stress.Bytes;
import io.accelerator.transfer.internal.wire.Frame;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The frames that a fuzzer's input stands for, with good checksums. Each takes a type counted from
 * 0 (1 byte), a sequence number (1), a value (8) and a length (2), then its body. A payload is not
 * in the input. Type 255 is a {@link Poke}, and any other type above the last is raw bytes.
 */
final class PeerScript {
  static final List<Frame.Type> TYPES = List.of(Frame.Type.values());

  private static final int INPUT_HEADER_BYTES = 12;
  private static final int POKE = 255;
  private static final Duration ANSWER_TIME =
      Duration.ofMillis(Long.getLong("stress.answer-millis", 2000));

  sealed interface Step {}

  /** Bytes for the channel to read. The type is null if they are raw. */
  record Send(ByteBuffer bytes, Frame.Type type) implements Step {}

  /** Overwrites 8 bytes of shared memory. An odd sequence number picks the channel's own file. */
  record Poke(boolean inChannelsFile, int word, long value) implements Step {}

  final Queue<Step> steps = new ArrayDeque<>();
  private final Set<Frame.Type> written = ConcurrentHashMap.newKeySet();

  /** In shared memory no payload follows a header, and a value's upper half is its offset. */
  PeerScript(ByteBuffer input, boolean withPayloads) {
    while (input.remaining() >= INPUT_HEADER_BYTES) {
      steps.add(parse(input, withPayloads));
    }
  }

  private static Step parse(ByteBuffer in, boolean withPayloads) {
    int code = Byte.toUnsignedInt(in.get());
    int sequence = in.get();
    long value = in.getLong();
    int length = Short.toUnsignedInt(in.getShort());
    if (code == POKE) {
      return new Poke(sequence % 2 != 0, length, value);
    }
    Frame.Type type = code < TYPES.size() ? TYPES.get(code) : null;
    if (type != null && type.carriesPayload()) {
      byte[] frame = Bytes.random(1, Frame.BYTES + (withPayloads ? length : 0));
      Frame header =
          withPayloads
              ? new Frame(type, length, sequence, value, 0)
              : new Frame(type, length, sequence, (int) value, (int) (value >> Integer.SIZE));
      return new Send(header.writeTo(ByteBuffer.wrap(frame)), type);
    }
    byte[] body = new byte[Math.min(length, in.remaining())];
    in.get(body);
    return type == null
        ? new Send(ByteBuffer.wrap(body), null)
        : new Send(Frame.control(type, sequence, value, withDescriptorChecksum(type, body)), type);
  }

  private static byte[] withDescriptorChecksum(Frame.Type type, byte[] body) {
    if (type == Frame.Type.OFFER_IPC) {
      return WireTargets.withChecksum(body);
    }
    int start = body.length < Short.BYTES ? -1 : Short.BYTES + ByteBuffer.wrap(body).getShort();
    if (type != Frame.Type.OFFER_DEVICE || start < 0 || start > body.length) {
      return body;
    }
    byte[] descriptor = WireTargets.withChecksum(Arrays.copyOfRange(body, start, body.length));
    return ByteBuffer.allocate(start + descriptor.length)
        .put(body, 0, start)
        .put(descriptor)
        .array();
  }

  void onChannelWrote(Frame.Type type) {
    written.add(type);
  }

  /** Holds back an answer until the channel has sent what it answers, or for a limited time. */
  void awaitCue(Send send, Runnable readChannelsFrames) {
    Set<Frame.Type> cues = send.type == null ? Set.of() : cuesOf(send.type);
    long start = System.nanoTime();
    Poll.until(
        () -> {
          readChannelsFrames.run();
          if (System.nanoTime() - start > ANSWER_TIME.toNanos()) {
            written.addAll(cues);
          }
          return cues.isEmpty() || !Collections.disjoint(cues, written);
        });
  }

  private static Set<Frame.Type> cuesOf(Frame.Type answer) {
    return switch (answer) {
      case DATA, FILLED -> Set.of(Frame.Type.GRANT);
      case GRANT, GRANT_DEVICE, RESTAGE, REFUSE ->
          Set.of(Frame.Type.OFFER_STAGED, Frame.Type.OFFER_DEVICE);
      case DONE, EMPTIED -> Set.of(Frame.Type.DATA, Frame.Type.FILLED);
      default -> Set.of();
    };
  }
}
