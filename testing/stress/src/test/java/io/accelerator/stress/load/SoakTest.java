package io.accelerator.stress.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.stress.TestScale;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SoakTest {
  @Test
  void theProcessEndsWithWhatItHad() throws Exception {
    Duration duration = Duration.ofSeconds(TestScale.of(2, 60));
    assertThat(Soak.run("sim", duration, StressMain.virtualThreads(TestScale.of(1000, 10_000))))
        .containsKeys("model steps", "queued copies", "segments");
  }
}
