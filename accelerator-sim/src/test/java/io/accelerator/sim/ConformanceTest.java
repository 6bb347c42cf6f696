package io.accelerator.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.fixtures.AllowedSkips;
import io.accelerator.model.Capability;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.tck.AcceleratorTck;
import io.accelerator.tck.ConformanceLevel;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ConformanceTest extends AcceleratorTck {
  @RegisterExtension static final AllowedSkips SKIPS = new AllowedSkips("needs Linux");

  @TempDir private Path directory;

  @Override
  protected AcceleratorProvider provider() {
    return new SimProvider();
  }

  @Override
  protected Map<String, String> settings() {
    return Map.of("accelerator.sim.ipc-directory", directory.toString());
  }

  @Override
  protected Set<Capability> requiredCapabilities() {
    return EnumSet.allOf(Capability.class);
  }

  @Override
  protected ConformanceLevel requiredLevel() {
    return ConformanceLevel.FULL;
  }

  @AfterEach
  void noSharedFileIsLeft() {
    assertThat(directory).isEmptyDirectory();
  }
}
