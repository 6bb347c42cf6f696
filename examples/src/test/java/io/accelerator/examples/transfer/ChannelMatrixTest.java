package io.accelerator.examples.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.examples.GpuFreeProvider;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs {@code ChannelCheck matrix}, which starts a second process and throws at a mismatch. */
class ChannelMatrixTest {
  /** Limits that small messages cross. The ring then has 68 KiB. */
  private static final String LOW_LIMITS = "eager-limit=4096 chunk-size=17408 device-staging=24576";

  private static final String EAGER_IN_RING = "EAGER through SHARED_MEMORY";
  private static final String STAGED_IN_RING = "STAGED through SHARED_MEMORY";
  private static final String EAGER_ON_CONNECTION = "EAGER through CONNECTION";
  private static final String STAGED_ON_CONNECTION = "STAGED through CONNECTION";
  private static final String STAGED_ON_DEVICE = "STAGED through DEVICE";
  private static final String IPC = "IPC through DEVICE";

  @Test
  void aSampleTakesEveryLocalPath() throws Exception {
    assertThat(routes(matrix(GpuFreeProvider.SIM, LOW_LIMITS, "150")))
        .containsOnly(EAGER_IN_RING, STAGED_IN_RING, STAGED_ON_DEVICE, IPC);
  }

  @Tag("slow")
  @Test
  void everyCaseWithSharedMemory() throws Exception {
    assertThat(routes(whole(GpuFreeProvider.SIM, "", 9)))
        .containsOnly(EAGER_IN_RING, STAGED_IN_RING, STAGED_ON_DEVICE, IPC);
  }

  @Tag("slow")
  @Test
  void everyCaseWithoutSharedMemory() throws Exception {
    assertThat(routes(whole(GpuFreeProvider.SIM, "shared-memory=off", 9)))
        .containsOnly(EAGER_ON_CONNECTION, STAGED_ON_CONNECTION, STAGED_ON_DEVICE, IPC);
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"SIM, 9", "NULL, 9", "OPENCL, 4"})
  void everyCaseThroughTheHost(GpuFreeProvider provider, int kinds) throws Exception {
    assertThat(routes(whole(provider, "ipc=off", kinds)))
        .containsOnly(EAGER_IN_RING, STAGED_IN_RING);
    assertThat(routes(whole(provider, "ipc=off shared-memory=off", kinds)))
        .containsOnly(EAGER_ON_CONNECTION, STAGED_ON_CONNECTION);
  }

  @Tag("slow")
  @Test
  void aSampleOverThreeConnectionsWithNoStagingOnTheDevice() throws Exception {
    String settings = LOW_LIMITS + " shared-memory=off device-staging=0";
    assertThat(routes(matrix(GpuFreeProvider.SIM, settings, "400", "3")))
        .containsOnly(EAGER_ON_CONNECTION, STAGED_ON_CONNECTION, IPC);
  }

  @Tag("slow")
  @Test
  void aSampleWithTheDefaultLimits() throws Exception {
    assertThat(routes(matrix(GpuFreeProvider.SIM, "ipc=auto", "250")))
        .containsOnly(EAGER_IN_RING, STAGED_IN_RING, STAGED_ON_DEVICE, IPC);
  }

  private static List<String> whole(GpuFreeProvider provider, String settings, int kinds)
      throws Exception {
    List<String> lines = matrix(provider, LOW_LIMITS + " " + settings, "1000000");
    int forms = kinds * Placement.Shape.values().length;
    int cases = 2 * forms * forms; // Within the eager limit, and above it.
    assertThat(lines).last().asString().startsWith(cases + " of " + cases + " cases match");
    return lines;
  }

  private static List<String> matrix(GpuFreeProvider provider, String settings, String... numbers)
      throws Exception {
    return provider.run(
        arguments -> {
          System.setProperty("accelerator.sim.hazards", "fail");
          System.setProperty("accelerator.transfer.spin-micros", "30");
          for (String setting : settings.split(" ", 0)) {
            String[] parts = setting.split("=", 2);
            System.setProperty("accelerator.transfer." + parts[0], parts[1]);
          }
          ChannelCheck.main(arguments);
        },
        ("matrix " + String.join(" ", numbers)).split(" ", 0));
  }

  private static List<String> routes(List<String> lines) {
    return lines.subList(0, lines.size() - 1).stream()
        .map(line -> line.substring(0, line.indexOf(':')))
        .toList();
  }
}
