package io.accelerator.transfer.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.transfer.internal.TransferSettings.Ipc;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

@SuppressWarnings("ByteBufferBackingArray") // Each buffer here wraps a whole array.
class FrameDecoderTest {
  /** One frame of each type, written from the documented layout by another program. */
  private static final List<String> STORED =
      List.of(
          "41434243000100010000002c00000000000000000000000092f3904a5a4cbf57"
              + "fffffffffffffffe000100020004000000080000000001000000000002000100"
              + "046375646100054750552d31",
          "41434243000100020000000300000007000000014000000000000000cd652a5f616263",
          "414342430001000300000000000000070000000140000000000000000125f245",
          "414342430001000400000003000000070000000140000000352441c25fe114ee616263",
          "414342430001000500000003000000070000000140000000352441c2c03b9770616263",
          "414342430001000600000003000000070000000140000000352441c2bb251593616263",
          "414342430001000700000003000000070000000140000000000000004046ad7a616263",
          "414342430001000800000000000000070000000140000000000000005fc979d0",
          "414342430001000900000003000000070000000140000000352441c2f7309abd616263",
          "414342430001000a00000003000000070000000140000000352441c28c2e185e616263");

  /** The same for what version 2 adds: its greeting, and its types of frame. */
  private static final List<String> STORED_2 =
      List.of(
          "41434243000100010000002c12345678000000000000000292f3904a38ee1cba"
              + "fffffffffffffffe000100020004000000080000000001000000000002000100046375646100054750552d31",
          "414342430002000b00000000000000070000000000000000000000006cd414a0",
          "414342430002000c0000000000000007000000000000000000000000053392f8",
          "414342430002000d00000003000000070000000140000000352441c2932ca73b616263",
          "414342430002000e00000003000000070000000140000000352441c2e83225d8616263",
          "414342430002000f00000000000000070000000000000000000000007e2d101b",
          "414342430002001000000003000000070000000000000000352441c24effed2a616263",
          "41434243000200110000000000000007000000014000000000000000d8e0d8e9",
          "41434243000200120000000000000007000000014000000000000000a3fe5a0a");

  private static final Hello HELLO =
      new Hello(-2, 1, 2, 262_144, 524_288, 1L << 40, Ipc.REQUIRED, "cuda", List.of("GPU-1"));

  private static byte[] stored(int index) {
    return HexFormat.of().parseHex(STORED.get(index));
  }

  /** Returns the frames, written again, of bytes that come a few at a time and then stall. */
  private static List<String> decode(byte[] bytes, int step, boolean dropPayloads)
      throws IOException {
    return decode(bytes, step, dropPayloads, 1);
  }

  private static List<String> decode(byte[] bytes, int step, boolean dropPayloads, int version)
      throws IOException {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    List<String> frames = new ArrayList<>();
    boolean[] dry = {false};
    FrameDecoder decoder =
        new FrameDecoder(
            into -> {
              dry[0] = !dry[0];
              int count = dry[0] ? 0 : Math.min(step, Math.min(in.remaining(), into.remaining()));
              into.put(bytes, in.position(), count);
              in.position(in.position() + count);
              return count;
            },
            new FrameDecoder.Handler() {
              @Override
              public ByteBuffer payloadBuffer(Frame frame) {
                return dropPayloads ? null : ByteBuffer.allocate(frame.length());
              }

              @Override
              public void accept(Frame frame, ByteBuffer body) {
                byte[] copy = new byte[body.remaining()];
                body.get(copy);
                frames.add(write(frame.type(), frame.sequence(), frame.value(), copy));
              }
            },
            version);
    while (in.hasRemaining()) {
      decoder.advance();
    }
    return frames;
  }

  private static String write(Frame.Type type, int sequence, long value, byte[] body) {
    ByteBuffer room = ByteBuffer.allocate(Frame.BYTES + body.length).put(Frame.BYTES, body);
    ByteBuffer frame =
        type.carriesPayload()
            ? new Frame(type, room.limit() - Frame.BYTES, sequence, value, 0).writeTo(room)
            : Frame.control(type, sequence, value, body);
    return HexFormat.of().formatHex(frame.array());
  }

  @Test
  void theStoredFramesAreWhatThisReleaseWrites() throws IOException {
    assertThat(write(Frame.Type.HELLO, 0, 0, HELLO.toBytes())).isEqualTo(STORED.get(0));
    assertThat(Hello.parse(ByteBuffer.wrap(stored(0)).position(Frame.BYTES))).isEqualTo(HELLO);
    List<Frame.Type> types =
        List.of(
            Frame.Type.EAGER,
            Frame.Type.CREDIT,
            Frame.Type.OFFER_IPC,
            Frame.Type.OFFER_STAGED,
            Frame.Type.GRANT,
            Frame.Type.DATA,
            Frame.Type.DONE,
            Frame.Type.REFUSE,
            Frame.Type.CLOSE);
    for (int i = 0; i < types.size(); i++) {
      Frame.Type type = types.get(i);
      String body = type == Frame.Type.CREDIT || type == Frame.Type.DONE ? "" : "abc";
      assertThat(write(type, 7, 5L << 30, body.getBytes(StandardCharsets.UTF_8)))
          .isEqualTo(STORED.get(i + 1));
    }
  }

  @Test
  void theStoredFramesOfVersion2AreWhatThisReleaseWritesAndReads() throws IOException {
    byte[] none = {};
    byte[] text = {'a', 'b', 'c'};
    assertThat(STORED_2)
        .containsExactly(
            write(Frame.Type.HELLO, 0x12345678, 2, HELLO.toBytes()),
            write(Frame.Type.CONFIRM, 7, 0, none),
            write(Frame.Type.WITHDRAW, 7, 0, none),
            write(Frame.Type.SHARE, 7, 5L << 30, text),
            write(Frame.Type.OFFER_DEVICE, 7, 5L << 30, text),
            write(Frame.Type.GRANT_DEVICE, 7, 0, none),
            write(Frame.Type.RESTAGE, 7, 0, text),
            write(Frame.Type.FILLED, 7, 5L << 30, none),
            write(Frame.Type.EMPTIED, 7, 5L << 30, none));
    byte[] bytes = HexFormat.of().parseHex(String.join("", STORED_2));
    assertThat(decode(bytes, 7, false, 2)).isEqualTo(STORED_2);
    assertRefused(bytes, "version 2");
  }

  @Property(seed = "5", tries = 60)
  void framesAreFoundHoweverTheyAreCut(@ForAll @IntRange(min = 1, max = 100) int step)
      throws IOException {
    assertThat(decode(HexFormat.of().parseHex(String.join("", STORED)), step, false))
        .isEqualTo(STORED);
  }

  @Test
  void aDroppedPayloadOfAnyLengthLeavesTheNextFrameIntact() throws IOException {
    for (int length : new int[] {0, 1, 16 << 10, 50_000}) {
      String bytes = write(Frame.Type.DATA, 0, 0, new byte[length]) + STORED.get(2);
      assertThat(decode(HexFormat.of().parseHex(bytes), 9999, true)).containsExactly(STORED.get(2));
    }
  }

  @Test
  void everyFlippedBitOfAControlFrameIsRefused() {
    for (int bit = 0; bit < 8 * stored(0).length; bit++) {
      byte[] garbled = stored(0);
      garbled[bit / 8] = (byte) (garbled[bit / 8] ^ (1 << (bit % 8)));
      assertThatThrownBy(() -> decode(garbled, 999, false)).isInstanceOf(ProtocolException.class);
    }
  }

  @Test
  void aBadHeaderIsRefusedBeforeItsBodyComes() {
    assertRefused(new byte[] {'G'}, "do not start a frame");
    assertRefused(new byte[] {'A', 'C', 'B', 'C', 0, 2}, "version 2");
    assertRefused(sealed(header().putShort(6, (short) 99)), "unknown type 99");
    assertRefused(sealed(header().putInt(8, Integer.MAX_VALUE)), "the limit is");
    assertRefused(sealed(header().putInt(8, -1)), "4294967295 bytes");
    assertRefused(sealed(header().putLong(16, -1)), "negative");
  }

  @Property(seed = "5", tries = 1000)
  void aForgedGreetingIsRefusedOrWithinEveryLimit(
      @ForAll @IntRange(max = 40) int at, @ForAll int value, @ForAll @IntRange(max = 3) int cut) {
    byte[] forged = ByteBuffer.wrap(HELLO.toBytes()).putInt(at, value).array();
    Hello read;
    try {
      read = Hello.parse(ByteBuffer.wrap(forged, 0, forged.length - cut / 3));
    } catch (ProtocolException refused) {
      assertThat(refused).hasMessageContaining("greeting");
      return;
    }
    assertThat(read.index()).isBetween(0, read.connections() - 1);
    assertThat(read.eagerLimit()).isBetween(0, 16 << 20);
    assertThat(read.chunkSize()).isBetween(1 << 10, 64 << 20);
    assertThat(read.maxMessage()).isNotNegative();
  }

  private static ByteBuffer header() {
    return ByteBuffer.wrap(Arrays.copyOf(stored(0), Frame.BYTES));
  }

  private static byte[] sealed(ByteBuffer header) {
    return header.putInt(28, Frame.checksum(header, 28)).array();
  }

  private static void assertRefused(byte[] bytes, String words) {
    assertThatThrownBy(() -> decode(bytes, 999, false))
        .isInstanceOf(ProtocolException.class)
        .hasMessageContaining(words);
  }
}
