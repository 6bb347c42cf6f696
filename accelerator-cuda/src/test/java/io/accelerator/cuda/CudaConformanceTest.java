package io.accelerator.cuda;

import io.accelerator.fixtures.AllowedSkips;
import io.accelerator.model.Capability;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.tck.AcceleratorTck;
import io.accelerator.tck.ConformanceLevel;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The kit, on the fake driver or, from {@link GpuTests}, on the real one. */
@Tag(GpuTests.KIT)
@Tag("slow")
class CudaConformanceTest extends AcceleratorTck {
  @RegisterExtension
  static final AllowedSkips SKIPS =
      CudaFixture.isReal()
          ? new AllowedSkips(
              "needs a second device",
              "declined Probes.(countLive|lose)",
              "declined to check stale")
          : new AllowedSkips("needs Linux", "declined to check stale");

  @Override
  protected AcceleratorProvider provider() {
    return CudaFixture.isReal() ? new CudaProvider() : new FakeCudaProvider();
  }

  @Override
  protected List<String> jvmOptions() {
    return List.of("-D" + CudaFixture.REAL + "=" + CudaFixture.isReal(), "-XX:+UseSerialGC");
  }

  @Override
  protected Set<Capability> requiredCapabilities() {
    return EnumSet.allOf(Capability.class);
  }

  @Override
  protected ConformanceLevel requiredLevel() {
    return ConformanceLevel.FULL;
  }
}
