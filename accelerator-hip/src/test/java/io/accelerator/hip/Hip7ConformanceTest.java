package io.accelerator.hip;

import io.accelerator.fixtures.AllowedSkips;
import io.accelerator.hip.fake.HipRelease;
import io.accelerator.spi.AcceleratorProvider;
import org.junit.jupiter.api.extension.RegisterExtension;

class Hip7ConformanceTest extends HipConformance {
  @RegisterExtension static final AllowedSkips SKIPS = new AllowedSkips(LEFT_OUT);

  @Override
  protected AcceleratorProvider provider() {
    return new FakeHipProvider(HipRelease.HIP_7);
  }
}
