package io.accelerator.transfer.internal;

import io.accelerator.internal.util.Printable;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** Shortens and sanitises the text in control frames, and labels, for a message or a log. */
public final class PeerText {
  /** At up to four bytes each in UTF-8, this many characters fit a control frame's body. */
  private static final int MAX_CHARS = 500;

  private PeerText() {}

  public static String printable(String text) {
    String cut = text.length() > MAX_CHARS ? text.substring(0, MAX_CHARS - 3) + "..." : text;
    return isPlainAscii(cut) ? cut : Printable.mask(cut);
  }

  /** Every staged message has a reason, and masking one takes microseconds. */
  private static boolean isPlainAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) < ' ' || text.charAt(i) > '~') {
        return false;
      }
    }
    return true;
  }

  public static byte[] encode(String text) {
    return printable(text).getBytes(StandardCharsets.UTF_8);
  }

  public static String decode(ByteBuffer bytes) {
    byte[] text = new byte[bytes.remaining()];
    bytes.get(text);
    return printable(new String(text, StandardCharsets.UTF_8));
  }
}
