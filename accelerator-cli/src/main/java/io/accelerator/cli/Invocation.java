package io.accelerator.cli;

import com.google.gson.GsonBuilder;
import io.accelerator.Accelerator;
import io.accelerator.spi.Setting;
import io.accelerator.spi.Settings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.URLClassLoader;
import java.util.LinkedHashMap;
import java.util.Map;

/** One run of a command: what the common options ask for, and where its output goes. */
final class Invocation implements AutoCloseable {
  private final Terminal terminal;
  private final boolean json;
  private final Map<String, String> given;
  private final ProviderPath providerPath;
  private final URLClassLoader loader;

  Invocation(CommonOptions options, Terminal terminal) {
    this.terminal = terminal;
    json = options.json();
    given = options.settings();
    providerPath = ProviderPath.parse(options.providerPath());
    loader = providerPath.newLoader();
  }

  Terminal terminal() {
    return terminal;
  }

  boolean wantsJson() {
    return json;
  }

  ProviderPath providerPath() {
    return providerPath;
  }

  /** Returns the values that won, so that another JVM agrees on them without reading a file. */
  Map<String, String> settingsForChild() {
    Settings settings = builder().settings();
    Map<String, String> values = new LinkedHashMap<>(given);
    for (Setting<?> setting : settings.declared()) {
      // Another spelling of the key, on the command line, must not compete with this one.
      values.keySet().removeIf(key -> Settings.of(Map.of(key, "any")).isSet(setting));
      if (settings.isSet(setting)) {
        values.put(setting.key(), settings.text(setting));
      }
    }
    // An unset name would let the other JVM fall back on a file that this one passed over.
    values.replace(CommonOptions.CONFIG, Redirect.DISCARD.file().getPath());
    return values;
  }

  Accelerator.Builder builder() {
    Accelerator.Builder builder = Accelerator.builder().classLoader(loader);
    given.forEach(builder::set);
    return builder;
  }

  /** Prints a record, whose components are the keys, as JSON. */
  void printJson(Record result) {
    new GsonBuilder()
        .setPrettyPrinting()
        .serializeNulls()
        .disableHtmlEscaping()
        .create()
        .toJson(result, terminal.out());
    terminal.out().println();
  }

  @Override
  public void close() {
    try {
      loader.close();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot close the jars in --provider-path: " + e + ".", e);
    }
  }
}
