package io.accelerator.opencl;

import io.accelerator.fixtures.AllowedSkips;
import io.accelerator.model.Capability;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.tck.AcceleratorTck;
import io.accelerator.tck.ConformanceLevel;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

@ExtendWith(Pocl.class)
class OpenClConformanceTest extends AcceleratorTck {
  @RegisterExtension
  static final AllowedSkips SKIPS =
      new AllowedSkips(
          "needs (FOREIGN_ADDRESSES|foreign |IPC_|MANAGED_MEMORY|ORDERED_MEMORY|PINNING|POOL_)",
          "needs (PCI addresses|a PCI address|a UUID|a default stream|Linux)",
          "needs a second device in the same context",
          "declined (Probes.(countLive|lose|rawPciAddress)|elapsedNanos|tryCopy(Blocks|Rows))");

  @Override
  protected AcceleratorProvider provider() {
    return new OpenClProvider();
  }

  @Override
  protected Map<String, String> settings() {
    return Pocl.CPU;
  }

  @Override
  protected Set<Capability> requiredCapabilities() {
    return EnumSet.of(
        Capability.DEVICE_MEMORY,
        Capability.PINNED_MEMORY,
        Capability.TIMING,
        Capability.INTEROP,
        Capability.PROBES);
  }

  @Override
  protected ConformanceLevel requiredLevel() {
    return ConformanceLevel.BASIC;
  }
}
