package io.accelerator.hip;

import io.accelerator.model.Capability;
import io.accelerator.tck.AcceleratorTck;
import io.accelerator.tck.ConformanceLevel;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;

/** The kit, on one form of the fake runtime. */
@Tag("slow")
abstract class HipConformance extends AcceleratorTck {
  /**
   * The skips of both forms: what the provider leaves out, and another library's pools and VMM,
   * which the runtime cannot tell from other device memory.
   */
  static final String LEFT_OUT =
      "needs Linux|needs IPC_EVENTS|declined tryCopyBlocks|^(POOL-[1-4]|VMM-\\d) .* needs foreign";

  @Override
  protected List<String> jvmOptions() {
    return List.of("-XX:+UseSerialGC");
  }

  @Override
  protected Set<Capability> requiredCapabilities() {
    return EnumSet.complementOf(EnumSet.of(Capability.IPC_EVENTS, Capability.VMM_MEMORY));
  }

  @Override
  protected ConformanceLevel requiredLevel() {
    return ConformanceLevel.FULL;
  }
}
