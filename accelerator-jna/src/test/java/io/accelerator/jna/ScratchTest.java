package io.accelerator.jna;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ScratchTest {
  @Test
  void growsWhenEverySlotIsTakenAndThenReusesThem() {
    long[] slots = LongStream.generate(Scratch::claim).limit(1000).toArray();
    for (long slot : slots) {
      assertThat(slot % Scratch.SLOT_BYTES).isZero();
      Scratch.putLong(slot + Scratch.SLOT_BYTES - 8, slot);
    }
    assertThat(slots).doesNotHaveDuplicates();
    for (long slot : slots) {
      assertThat(Scratch.getLong(slot + Scratch.SLOT_BYTES - 8)).isEqualTo(slot);
      Scratch.release(slot);
    }
    long[] again = LongStream.generate(Scratch::claim).limit(1000).toArray();
    LongStream.of(again).forEach(Scratch::release);
    assertThat(again).isEqualTo(slots);
  }

  @Test
  void noTwoThreadsHoldOneSlot() {
    assertThat(IntStream.range(0, 200_000).parallel().filter(ScratchTest::isOverwritten)).isEmpty();
  }

  private static boolean isOverwritten(int value) {
    long outer = Scratch.claim();
    long inner = Scratch.claim();
    Scratch.putInt(outer, value);
    Scratch.putInt(inner, ~value);
    boolean overwritten = Scratch.getInt(outer) != value || Scratch.getInt(inner) != ~value;
    Scratch.release(inner);
    Scratch.release(outer);
    return overwritten;
  }

  @Test
  void textEndsAtAZeroOrAtTheLimit() {
    long slot = Scratch.claim();
    byte[] text = {'a', 'b', 'c', 0, 'd', 0, 0, 0};
    Scratch.putLong(slot, ByteBuffer.wrap(text).order(ByteOrder.nativeOrder()).getLong());
    assertThat(Scratch.getString(slot, 5)).isEqualTo("abc");
    assertThat(Scratch.getString(slot, 2)).isEqualTo("ab");
    Scratch.clear(slot);
    assertThat(Scratch.getBytes(slot, Scratch.SLOT_BYTES)).containsOnly(0);
    Scratch.release(slot);
  }

  @Test
  void refusesOtherAddresses() {
    assertThatThrownBy(() -> Scratch.getLong(8)).isInstanceOf(IndexOutOfBoundsException.class);
  }
}
