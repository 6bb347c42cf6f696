package io.accelerator.stress.fuzz;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.accelerator.stress.Tasks;
import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.CompletableFuture;

/**
 * A peer that sets up shared memory properly, and then plays a script in it: its frames go into the
 * stream, and its pokes anywhere in either file. The connection is left as the doorbell.
 */
final class HostileRing extends HostileConnection {
  /** The window plus the eager limit of {@link WireTargets#simulator}, in whole pages. */
  static final int RING_BYTES = (64 + 4) << 10;

  private static final int WRITTEN_AT = 128;
  private static final int READ_AT = 256;
  private static final int STREAM_AT = 4096;
  private static final int STREAM_BYTES = 4096;
  private static final int FILE_BYTES = STREAM_AT + STREAM_BYTES + RING_BYTES;
  private static final long TOKEN = 7;
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private final CompletableFuture<Long> channelsNonce = new CompletableFuture<>();
  private final CompletableFuture<Void> channelHasAFile = new CompletableFuture<>();
  private ByteBuffer ours;
  private ByteBuffer channels;
  private long written;
  private long read;

  HostileRing(ByteBuffer greeting, PeerScript script) {
    super(greeting, script);
  }

  @Override
  void onWritten(ByteBuffer bytes) {
    if (bytes.remaining() >= Frame.BYTES && typeOf(bytes) == Frame.Type.HELLO) {
      channelsNonce.complete(bytes.getLong(Frame.BYTES));
    } else {
      channelHasAFile.complete(null);
    }
  }

  @Override
  ByteBuffer next() throws IOException {
    long nonce = Tasks.finish(channelsNonce);
    if (ours == null) {
      Path path = pathOf(ChannelTargets.NONCE, nonce);
      Files.createFile(
          path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
      ours = map(path).putLong(0, TOKEN);
      return Frame.control(Frame.Type.SHARE, 0, TOKEN, new byte[0]);
    }
    if (channels == null) {
      Tasks.finish(channelHasAFile);
      channels = map(pathOf(nonce, ChannelTargets.NONCE));
      return Frame.control(Frame.Type.SHARE, 0, 0, new byte[0]);
    }
    PeerScript.Step step = script.steps.poll();
    if (step instanceof PeerScript.Poke poke) {
      int at = poke.word() * Long.BYTES % FILE_BYTES;
      WORD.setVolatile(poke.inChannelsFile() ? channels : ours, at, poke.value());
    } else if (step instanceof PeerScript.Send send) {
      script.awaitCue(send, this::readChannelsFrames);
      writeToStream(send.bytes());
    }
    return step == null ? null : ByteBuffer.allocate(1);
  }

  private static Path pathOf(long makersNonce, long otherNonce) {
    return Path.of("/dev/shm", "accelerator-%016x-%016x".formatted(makersNonce, otherNonce));
  }

  private static ByteBuffer map(Path path) throws IOException {
    try (FileChannel file = FileChannel.open(path, READ, WRITE)) {
      return file.map(FileChannel.MapMode.READ_WRITE, 0, FILE_BYTES);
    }
  }

  /** It does not wait for room, so it may overwrite what the channel is reading. */
  private void writeToStream(ByteBuffer bytes) {
    while (bytes.hasRemaining()) {
      ours.put(STREAM_AT + (int) (written++ % STREAM_BYTES), bytes.get());
    }
    WORD.setVolatile(ours, WRITTEN_AT, written);
  }

  /** Pokes may have garbled these frames, so it trusts nothing in them. */
  private void readChannelsFrames() {
    long end = Math.min((long) WORD.getVolatile(channels, WRITTEN_AT), read + STREAM_BYTES);
    while (read + Frame.BYTES <= end) {
      int code = streamByte(7) - 1;
      if (code >= 0 && code < PeerScript.TYPES.size()) {
        script.onChannelWrote(PeerScript.TYPES.get(code));
      }
      read += Frame.BYTES + (streamByte(10) << 8 | streamByte(11));
      WORD.setVolatile(channels, READ_AT, Math.min(read, end));
    }
  }

  private int streamByte(int offset) {
    return Byte.toUnsignedInt(channels.get(STREAM_AT + (int) ((read + offset) % STREAM_BYTES)));
  }
}
