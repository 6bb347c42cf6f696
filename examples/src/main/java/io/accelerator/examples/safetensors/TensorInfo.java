package io.accelerator.examples.safetensors;

import com.google.gson.JsonPrimitive;
import java.util.List;

/** A tensor's entry in the header. Its bytes are from {@code begin} to {@code end} of the data. */
record TensorInfo(String name, String dtype, List<Long> shape, long begin, long end) {
  private static final int LONGEST_QUOTE = 200;

  long size() {
    return end - begin;
  }

  /** Returns the bits that the type and the shape call for, or -1 if no long can hold that. */
  long bits() {
    try {
      return shape.contains(0L)
          ? 0
          : shape.stream().reduce((long) elementBits(), Math::multiplyExact);
    } catch (ArithmeticException overflow) {
      return -1;
    }
  }

  /** Returns the bits of one element, or 0 if the type is unknown. */
  int elementBits() {
    return switch (dtype) {
      case "F4" -> 4;
      case "F6_E2M3", "F6_E3M2" -> 6;
      case "BOOL", "U8", "I8", "F8_E5M2", "F8_E4M3", "F8_E8M0", "F8_E4M3FNUZ", "F8_E5M2FNUZ" -> 8;
      case "I16", "U16", "F16", "BF16" -> 16;
      case "I32", "U32", "F32" -> 32;
      case "I64", "U64", "F64", "C64" -> 64;
      default -> 0;
    };
  }

  /** Makes a file's text fit to print: short, in quotes, and with its control codes escaped. */
  static String quote(String text) {
    String start = text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text;
    return new JsonPrimitive(start).toString();
  }

  @Override
  public String toString() {
    return quote(name) + " " + dtype + " " + shape;
  }
}
