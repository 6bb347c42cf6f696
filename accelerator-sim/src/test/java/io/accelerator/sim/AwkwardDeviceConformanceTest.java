package io.accelerator.sim;

import io.accelerator.fixtures.AllowedSkips;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.tck.AcceleratorTck;
import io.accelerator.tck.ConformanceLevel;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The kit with every convenience taken away, and with addresses that have the top bit set. */
@Tag("slow")
class AwkwardDeviceConformanceTest extends AcceleratorTck {
  @RegisterExtension
  static final AllowedSkips SKIPS =
      new AllowedSkips(
          "needs (IPC_|a second device in the same context|Linux)",
          "declined try(Fill|CopyRows|CopyBlocks)");

  @Override
  protected AcceleratorProvider provider() {
    return new SimProvider();
  }

  @Override
  protected Map<String, String> settings() {
    return Map.of(
        "accelerator.sim.shared-context", "false",
        "accelerator.sim.fill-and-rows", "false",
        "accelerator.sim.blocking", "true",
        "accelerator.sim.high-addresses", "true",
        "accelerator.sim.ipc", "off");
  }

  @Override
  protected ConformanceLevel requiredLevel() {
    return ConformanceLevel.FULL;
  }
}
