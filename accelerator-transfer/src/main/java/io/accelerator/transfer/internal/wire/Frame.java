package io.accelerator.transfer.internal.wire;

import io.accelerator.transfer.internal.TransferSettings;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.zip.CRC32;

/**
 * A frame's header, as {@code docs/reference/transfer-format.md} lays it out.
 *
 * @param length the bytes in its body
 * @param sequence the number of the message that it is about
 * @param value a size, an offset or credits, by its type
 * @param bodyChecksum 0 where the body is users' bytes, or their offset if they are in shared
 *     memory
 */
public record Frame(Type type, int length, int sequence, long value, int bodyChecksum) {
  public static final int BYTES = 32;

  /** The highest version of the protocol that this release speaks. */
  public static final int VERSION = 2;

  private static final int MAGIC = 0x41434243; // "ACBC"
  private static final int VERSION_AT = 4;
  private static final int CHECKSUM_AT = 28;
  private static final int MAX_TEXT = 2048;
  private static final int MAX_DESCRIPTOR = 8192;
  private static final List<Type> TYPES = List.of(Type.values());

  /**
   * A frame's type, with its code on the wire and the longest body that it can have, in the order
   * of the codes.
   */
  public enum Type {
    HELLO(1, 128 << 10),
    EAGER(2, TransferSettings.MAX_EAGER),
    CREDIT(3, 0),
    OFFER_IPC(4, MAX_DESCRIPTOR),
    OFFER_STAGED(5, MAX_TEXT),
    GRANT(6, MAX_TEXT),
    DATA(7, TransferSettings.MAX_CHUNK),
    DONE(8, 0),
    REFUSE(9, MAX_TEXT),
    CLOSE(10, MAX_TEXT),
    CONFIRM(11, 0, 2),
    WITHDRAW(12, 0, 2),
    SHARE(13, MAX_TEXT, 2),
    OFFER_DEVICE(14, Short.BYTES + MAX_TEXT + MAX_DESCRIPTOR, 2),
    GRANT_DEVICE(15, 0, 2),
    RESTAGE(16, MAX_TEXT, 2),
    FILLED(17, 0, 2),
    EMPTIED(18, 0, 2);

    private final int code;
    private final int maxLength;
    private final int version;

    Type(int code, int maxLength) {
      this(code, maxLength, 1);
    }

    Type(int code, int maxLength, int version) {
      this.version = version;
      this.code = code;
      this.maxLength = maxLength;
    }

    /** Returns the version that added this type, which its header carries. */
    public int version() {
      return version;
    }

    public boolean carriesPayload() {
      return this == EAGER || this == DATA;
    }
  }

  /** Returns a whole frame that carries no user data, with a checksum of its body. */
  public static ByteBuffer control(Type type, int sequence, long value, byte[] body) {
    ByteBuffer out = ByteBuffer.allocate(BYTES + body.length);
    new Frame(type, body.length, sequence, value, checksum(body, body.length)).writeTo(out);
    return out.put(BYTES, body);
  }

  /** Puts this header at the start of a buffer, and returns the buffer. */
  public ByteBuffer writeTo(ByteBuffer out) {
    out.putInt(0, MAGIC).putShort(VERSION_AT, (short) type.version).putShort(6, (short) type.code);
    out.putInt(8, length).putInt(12, sequence).putLong(16, value).putInt(24, bodyChecksum);
    out.putInt(CHECKSUM_AT, checksum(out, CHECKSUM_AT));
    return out;
  }

  /**
   * Refuses another protocol or version from its first bytes, without waiting for a whole header.
   */
  static void checkStart(ByteBuffer header, int bytesSoFar, int agreed) throws ProtocolException {
    for (int i = 0; i < Math.min(bytesSoFar, Integer.BYTES); i++) {
      if (header.get(i) != (byte) (MAGIC >> (24 - 8 * i))) {
        throw violation("bytes that do not start a frame");
      }
    }
    if (bytesSoFar < VERSION_AT + Short.BYTES) {
      return;
    }
    int version = Short.toUnsignedInt(header.getShort(VERSION_AT));
    if (version < 1 || version > agreed) {
      throw new ProtocolException(
          "The peer sent a frame of version %s of the channel's protocol, where version %s is in use. Use the same release at both ends."
              .formatted(version, agreed));
    }
  }

  static Frame parse(ByteBuffer header, int agreed) throws ProtocolException {
    checkStart(header, BYTES, agreed);
    if (header.getInt(CHECKSUM_AT) != checksum(header, CHECKSUM_AT)) {
      throw violation("a garbled frame: its header's checksum is wrong");
    }
    Type type = typeOf(Short.toUnsignedInt(header.getShort(6)), header.getShort(VERSION_AT));
    long length = Integer.toUnsignedLong(header.getInt(8));
    if (length > type.maxLength) {
      throw violation(
          "a %s frame of %s bytes, where the limit is %s".formatted(type, length, type.maxLength));
    }
    long value = header.getLong(16);
    if (value < 0) {
      throw violation("a " + type + " frame with a negative value");
    }
    return new Frame(type, (int) length, header.getInt(12), value, header.getInt(24));
  }

  private static Type typeOf(int code, int version) throws ProtocolException {
    if (code >= 1 && code <= TYPES.size() && TYPES.get(code - 1).version == version) {
      return TYPES.get(code - 1);
    }
    throw violation("a frame of unknown type " + code);
  }

  /** Returns the CRC-32 of a buffer's first bytes. */
  static int checksum(ByteBuffer bytes, int length) {
    if (bytes.hasArray() && bytes.arrayOffset() == 0) {
      return checksum(bytes.array(), length);
    }
    byte[] copy = new byte[length];
    bytes.get(0, copy);
    return checksum(copy, length);
  }

  private static int checksum(byte[] bytes, int length) {
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }

  /** Returns the exception for a breach of the protocol by the peer. */
  public static ProtocolException violation(String what) {
    return new ProtocolException(
        "The peer sent "
            + what
            + ". Check that both ends are BufferChannels, and that nothing else uses the"
            + " connection.");
  }

  /** Returns the failure for a frame that is well formed, and should not have come now. */
  public ProtocolException unexpected() {
    return violation("an unexpected " + type + " frame for message " + sequence);
  }
}
