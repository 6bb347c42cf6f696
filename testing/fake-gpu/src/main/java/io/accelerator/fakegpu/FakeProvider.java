package io.accelerator.fakegpu;

import io.accelerator.fixtures.Interceptor;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Backend;
import io.accelerator.spi.Setting;
import io.accelerator.spi.Settings;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A real provider on a driver that a test supplies. Pass it to {@code Accelerator.builder()}. */
public abstract class FakeProvider implements AcceleratorProvider {
  private final AcceleratorProvider real;
  private final Function<Settings, Backend> opener;
  private final @Nullable FakeDriver probed;

  /** With a {@code probed} fake, its backends can also lose a device and count objects. */
  protected FakeProvider(
      AcceleratorProvider real, Function<Settings, Backend> opener, @Nullable FakeDriver probed) {
    this.real = real;
    this.opener = opener;
    this.probed = probed;
  }

  @Override
  public String name() {
    return real.name();
  }

  @Override
  public int priority() {
    return real.priority();
  }

  @Override
  public List<Setting<?>> settings() {
    return real.settings();
  }

  @Override
  public Backend open(Settings settings) {
    Backend backend = opener.apply(settings);
    return probed == null
        ? backend
        : Interceptor.aroundSpi(Backend.class, backend, new FakeProbes(probed));
  }
}
