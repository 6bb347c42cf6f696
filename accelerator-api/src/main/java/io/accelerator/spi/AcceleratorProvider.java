package io.accelerator.spi;

import java.util.List;
import java.util.Optional;

/**
 * The entry point of a provider, found by {@link java.util.ServiceLoader}. Its constructor and
 * static initialiser must not load native code; only {@link #open} may. Its name, priority and
 * settings never change.
 */
public interface AcceleratorProvider {
  /** Returns the name that selects it: a lower-case letter, then letters, digits and dashes. */
  String name();

  /**
   * Returns the provider's priority in automatic selection, where the highest wins. A provider with
   * a negative priority is used only when asked for by name.
   */
  int priority();

  /**
   * Returns the settings that the provider reads, with no duplicates. Their keys start with {@code
   * accelerator.<name>.}.
   */
  default List<Setting<?>> settings() {
    return List.of();
  }

  /**
   * Looks for a sign of the driver without loading anything, so that {@code auto} stays quick and
   * silent on a machine that has none. A provider that is asked for by name is opened regardless.
   * If the priority is negative, the text is only shown, after the advice to name the provider.
   *
   * @return why the provider cannot work here and what to do about it, which must not be blank; or
   *     empty if {@link #open} should be tried
   */
  default Optional<String> whyAbsent(Settings settings) {
    return Optional.empty();
  }

  /**
   * Loads the driver and lists the devices, without creating a context. Each call returns an
   * independent backend: closing one leaves the others working, and all describe their devices
   * alike. Any exception other than {@link ProviderAbsentException} marks the provider as broken,
   * so its message should give the reason and a remedy.
   *
   * @throws ProviderAbsentException if this machine has no driver or no device for it
   */
  Backend open(Settings settings);
}
