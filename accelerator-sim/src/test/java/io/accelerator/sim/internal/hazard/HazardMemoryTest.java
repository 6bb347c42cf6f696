package io.accelerator.sim.internal.hazard;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.sim.internal.device.SimFixture;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the detector remembers stays bounded, however long a program runs. */
class HazardMemoryTest {
  private static final int STEPS = 5000;

  @Test
  void awaitedWorkIsForgotten() {
    try (SimFixture sim = new SimFixture("hazards=fail")) {
      long buffer = sim.allocate(STEPS);
      for (int i = 0; i < STEPS; i++) {
        sim.fill(sim.stream, buffer + i, 1, 0);
        if (i % 100 == 0) {
          sim.streams.syncStream(sim.stream);
        }
      }
      assertThat(HazardDetector.of(sim.device.state()).size()).isBetween(99, 1200);
    }
  }

  @Test
  void workThatNobodyAwaitsIsReplacedByLaterWorkOnItsBytes() {
    try (SimFixture sim = new SimFixture("hazards=fail")) {
      long source = sim.allocate(10);
      long target = sim.allocate(10);
      for (int i = 0; i < STEPS; i++) {
        sim.copy(sim.stream, source + i % 10, target + i % 10, 1);
      }
      assertThat(HazardDetector.of(sim.device.state()).size()).isEqualTo(20);
    }
  }

  @Test
  void aKernelsScatteredChangesAreJoinedWhereTheyAreNearest() {
    byte[] after = new byte[200_000];
    for (int i = 0; i < 50_000; i += 2) {
      after[i] = 1;
    }
    after[199_999] = 1;
    Ranges changed = new Ranges();
    ChangedBytes.addTo(changed, 1000, new byte[after.length], after);
    List<Long> bounds = new ArrayList<>();
    changed.forEach((start, end) -> bounds.addAll(List.of(start, end)));
    assertThat(bounds).containsExactly(1000L, 50_999L, 200_999L, 201_000L);
  }
}
