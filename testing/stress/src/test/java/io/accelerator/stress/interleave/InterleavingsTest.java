package io.accelerator.stress.interleave;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class InterleavingsTest {
  @ParameterizedTest
  @EnumSource(names = "UNGUARDED|POOL.*", mode = EnumSource.Mode.MATCH_NONE)
  void noInterleavingBreaksIt(Mechanism mechanism) {
    mechanism.explore();
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(names = "POOL.*", mode = EnumSource.Mode.MATCH_ALL)
  void noInterleavingBreaksAPool(Mechanism mechanism) {
    mechanism.explore();
  }

  @Test
  void aRaceIsFound() {
    assertThatThrownBy(Mechanism.UNGUARDED::explore).hasMessageContaining("Broken: ");
  }
}
