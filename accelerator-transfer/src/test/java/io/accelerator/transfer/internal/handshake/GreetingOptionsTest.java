package io.accelerator.transfer.internal.handshake;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.transfer.internal.wire.Frame;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GreetingOptionsTest {
  /** The values are written by hand from the documented layout. */
  @ParameterizedTest
  @CsvSource({
    "0x0008000000010002, true, 134217728",
    "0x1000000000000002, false, 68719476736",
    "0x0000000000010002, true, 0"
  })
  void theStoredOptionsAreWhatThisReleaseWritesAndReads(
      long value, boolean sharedMemory, long stagingBytes) {
    GreetingOptions options = new GreetingOptions(2, 0x12345678, sharedMemory, stagingBytes);
    long reservedBits = 0xfe0000;
    assertThat(options.value()).isEqualTo(value);
    assertThat(
            GreetingOptions.in(new Frame(Frame.Type.HELLO, 0, 0x12345678, value | reservedBits, 0)))
        .isEqualTo(options);
  }
}
