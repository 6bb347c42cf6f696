package io.accelerator.hip;

import io.accelerator.fixtures.AllowedSkips;
import io.accelerator.hip.fake.HipRelease;
import io.accelerator.spi.AcceleratorProvider;
import org.junit.jupiter.api.extension.RegisterExtension;

class Hip6ConformanceTest extends HipConformance {
  /** A fault on the device ends the process in 6, so no device can be lost. */
  @RegisterExtension
  static final AllowedSkips SKIPS = new AllowedSkips(LEFT_OUT, "declined Probes.lose");

  @Override
  protected AcceleratorProvider provider() {
    return new FakeHipProvider(HipRelease.HIP_6);
  }
}
