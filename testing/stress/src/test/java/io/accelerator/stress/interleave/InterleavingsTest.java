package io.accelerator.stress.interleave;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class InterleavingsTest {
  @ParameterizedTest
  @EnumSource(names = "UNGUARDED", mode = EnumSource.Mode.EXCLUDE)
  void noInterleavingBreaksIt(Mechanism mechanism) {
    mechanism.explore();
  }

  @Test
  void aRaceIsFound() {
    assertThatThrownBy(Mechanism.UNGUARDED::explore).hasMessageContaining("Broken: ");
  }
}
