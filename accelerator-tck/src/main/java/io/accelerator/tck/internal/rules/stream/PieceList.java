package io.accelerator.tck.internal.rules.stream;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;

/** The pieces of one {@code tryCopyBlocks}. No list writes the destination's first byte. */
record PieceList(List<Piece> pieces) {
  record Piece(int src, int dst, int length) {}

  /** The widest word that a provider is likely to move. */
  static final int WORD = 16;

  /**
   * Generates a list. Often a piece has the length of the one before it, or follows it directly on
   * one side or both, since a provider may take a short cut then.
   */
  static PieceList generate(Random random) {
    int count = 1 + logUniform(random, 9);
    int lengthBits = random.nextInt(1, count < 16 ? 19 : 13);
    int unit = 1 << random.nextInt(5);
    boolean equalLengths = random.nextBoolean();
    List<Piece> pieces = new ArrayList<>();
    Piece last = new Piece(0, 0, length(random, lengthBits, unit));
    while (pieces.size() < count) {
      int srcEnd = last.src + last.length;
      int src = random.nextBoolean() ? srcEnd : unit * random.nextInt(2 * last.dst / unit + 1);
      int gap = random.nextBoolean() ? 0 : unit * logUniform(random, 6);
      int length = equalLengths ? last.length : length(random, lengthBits, unit);
      last = new Piece(src, last.dst + last.length + gap, length);
      pieces.add(last);
    }
    if (random.nextBoolean()) {
      Collections.shuffle(pieces, random);
    }
    return new PieceList(pieces);
  }

  private static int length(Random random, int bits, int unit) {
    return (logUniform(random, bits) + unit - 1) / unit * unit;
  }

  /** Returns a number from 1 to below 2^bits, of which each magnitude is as likely. */
  private static int logUniform(Random random, int bits) {
    int least = 1 << random.nextInt(bits);
    return least + random.nextInt(least);
  }

  /** Returns a piece for each alignment of each side and each tail, after so many whole bytes. */
  static PieceList everyAlignment(int body) {
    int slot = body + 3 * WORD;
    List<Piece> pieces = new ArrayList<>();
    for (int src = 0; src < WORD; src++) {
      for (int dst = 0; dst < WORD; dst++) {
        for (int tail = 1; tail <= WORD; tail++) {
          int start = (pieces.size() + 1) * slot;
          pieces.add(new Piece(start + src, start + dst, body + tail));
        }
      }
    }
    return new PieceList(pieces);
  }

  /** Returns three pieces of whole words, of which the one at a position is off by an amount. */
  static PieceList alignedButFor(int position, Piece amount) {
    List<Piece> pieces = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      Piece off = i == position ? amount : new Piece(0, 0, 0);
      int start = (i + 1) * 8 * WORD;
      pieces.add(new Piece(start + off.src, start + off.dst, 4 * WORD + off.length));
    }
    return new PieceList(pieces);
  }

  PieceList withDestinationsMovedBy(int bytes) {
    return new PieceList(
        pieces.stream()
            .map(piece -> new Piece(piece.src, piece.dst + bytes, piece.length))
            .toList());
  }

  int srcEnd() {
    return pieces.stream().mapToInt(piece -> piece.src + piece.length).max().orElseThrow();
  }

  int dstEnd() {
    return pieces.stream().mapToInt(piece -> piece.dst + piece.length).max().orElseThrow();
  }

  long[] toArray() {
    return pieces.stream()
        .flatMapToLong(piece -> LongStream.of(piece.src, piece.dst, piece.length))
        .toArray();
  }

  void apply(byte[] src, byte[] dst) {
    pieces.forEach(piece -> System.arraycopy(src, piece.src, dst, piece.dst, piece.length));
  }

  @Override
  public String toString() {
    return pieces.size() + " pieces, the first " + pieces.subList(0, Math.min(3, pieces.size()));
  }
}
