package io.accelerator.stress.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.accelerator.Accelerator;
import io.accelerator.fakegpu.FakeDriver;
import io.accelerator.model.AcceleratorException;
import io.accelerator.stress.FakeDriverKind;
import io.accelerator.stress.TestScale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ReferenceModelTest {
  private static final int SEEDS = Integer.getInteger("stress.seeds", TestScale.of(4, 200));

  @Test
  void onNull() {
    run(CountingProvider.of("null"), Accelerator.builder(), 0);
  }

  @ParameterizedTest
  @CsvSource({"true,true,false,1000", "false,false,false,2000", "true,false,true,3000"})
  void onSim(String sharedContext, String fillAndRows, String blocking, long firstSeed) {
    run(
        CountingProvider.of("sim"),
        Accelerator.builder()
            .set("accelerator.staging.memory", fillAndRows.equals("true") ? "64m" : "64k")
            .set("accelerator.sim.hazards", "fail")
            .set("accelerator.sim.shared-context", sharedContext)
            .set("accelerator.sim.fill-and-rows", fillAndRows)
            .set("accelerator.sim.blocking", blocking),
        firstSeed);
  }

  /** These addresses are negative as {@code long}s. */
  @Test
  void onSimWithHighAddresses() {
    run(
        CountingProvider.of("sim"),
        Accelerator.builder()
            .set("accelerator.sim.hazards", "fail")
            .set("accelerator.sim.high-addresses", "true"),
        6000);
  }

  @ParameterizedTest
  @EnumSource
  void onAFakeDriver(FakeDriverKind kind) {
    FakeDriver driver = kind.selfStarting();
    run(new CountingProvider(FakeDriverKind.providerOn(driver)), Accelerator.builder(), 4000);
    assertThat(driver.leftovers()).isEmpty();
  }

  @Test
  void onPocl() {
    Accelerator.Builder cpus = Accelerator.builder().set("accelerator.opencl.device-types", "cpu");
    try {
      cpus.provider("opencl").open().close();
    } catch (AcceleratorException absent) {
      if (Boolean.parseBoolean(System.getenv("CI"))) {
        throw absent;
      }
      abort("Needs PoCL (pocl-opencl-icd). " + absent.getMessage());
    }
    run(CountingProvider.of("opencl"), cpus, 5000);
  }

  private static void run(CountingProvider provider, Accelerator.Builder builder, long firstSeed) {
    ReferenceModel.run(provider, builder, firstSeed, SEEDS);
  }
}
