package io.accelerator.stress.fault;

import io.accelerator.Accelerator;
import io.accelerator.model.Capability;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A short program that checks its own results, and leaves the closing to its {@link
 * ScenarioContext}.
 */
record Scenario(
    String name,
    Set<Capability> needs,
    boolean isSlow,
    Consumer<Accelerator.Builder> options,
    Script script) {
  interface Script {
    void run(ScenarioContext on) throws Exception;
  }

  static Scenario of(String name, Script script, Capability... needs) {
    return new Scenario(name, Set.of(needs), false, builder -> {}, script);
  }

  /** Marks one that moves megabytes, which the brief form of the test leaves out. */
  Scenario slow() {
    return new Scenario(name, needs, true, options, script);
  }

  Scenario with(Consumer<Accelerator.Builder> option) {
    return new Scenario(name, needs, isSlow, options.andThen(option), script);
  }

  Scenario with(String key, String value) {
    return with(builder -> builder.set(key, value));
  }
}
