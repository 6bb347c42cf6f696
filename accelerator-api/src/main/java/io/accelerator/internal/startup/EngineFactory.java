package io.accelerator.internal.startup;

import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.util.CallbackExecutor;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Setting;
import io.accelerator.spi.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes an engine from a builder's values: it discovers the providers, reads the settings and
 * selects a provider.
 */
public final class EngineFactory {
  private final @Nullable AcceleratorProvider provider;
  private final ProviderDiscovery discovery;
  private final Settings settings;

  /** Finds the providers and reads the settings, which loads no driver. */
  public EngineFactory(
      Map<String, String> values,
      @Nullable AcceleratorProvider provider,
      @Nullable ClassLoader loader) {
    this.provider = provider;
    List<ClassLoader> loaders = loader == null ? defaultLoaders() : List.of(loader);
    discovery = new ProviderDiscovery(loaders);
    List<Setting<?>> declared = new ArrayList<>(provider == null ? List.of() : provider.settings());
    declared.addAll(discovery.settings());
    settings =
        SettingsLoader.load(values, System.getProperties(), System.getenv(), loaders, declared);
  }

  public Settings settings() {
    return settings;
  }

  public Engine open(CallbackExecutor callbackExecutor) {
    ProviderSelector selector = new ProviderSelector(discovery, settings);
    ProviderSelection selection = provider == null ? selector.select() : selector.select(provider);
    try {
      return new Engine(selection, settings, callbackExecutor);
    } catch (RuntimeException | Error e) {
      Cleanup.releaseOrWarn(selection.name(), selection.backend()::close);
      throw e;
    }
  }

  /**
   * Returns the context class loader and the API's own, since in a container the first may see no
   * providers.
   */
  private static List<ClassLoader> defaultLoaders() {
    return Stream.of(
            Thread.currentThread().getContextClassLoader(), EngineFactory.class.getClassLoader())
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }
}
