package io.accelerator.tck;

import io.accelerator.tck.internal.rules.Catalogue;
import io.accelerator.tck.internal.rules.Rule;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Runs the kit on a provider that {@link java.util.ServiceLoader} can find. It needs nothing of
 * JUnit. The provider is only ever loaded in a child JVM, which gets this one's class path,
 * environment, and {@code accelerator.*} and {@code jna.*} system properties.
 *
 * <p>A runner is configured and run by one thread at a time, and may be run again.
 */
public final class TckRunner {
  private final String provider;
  private List<Path> providerPath = List.of();
  private Map<String, String> settings = Map.of();
  private List<Rule> selected = Catalogue.RULES;
  private Duration deadline = Recipe.DEFAULT_DEADLINE;

  private TckRunner(String provider) {
    this.provider = provider;
  }

  /** Returns every rule, in the order in which they run. */
  public static List<TckRule> rules() {
    return Catalogue.RULES.stream().map(TckRule::new).toList();
  }

  /** Starts from the name of one provider, such as {@code cuda}, and every rule. */
  public static TckRunner forProvider(String name) {
    return new TckRunner(name.strip());
  }

  /**
   * Sets the jars and class folders that the child's class path also has.
   *
   * @throws IllegalArgumentException if one does not exist
   */
  public TckRunner providerPath(List<Path> entries) {
    for (Path entry : entries) {
      if (!Files.exists(entry)) {
        throw new IllegalArgumentException(
            Printable.of(
                "The provider path has "
                    + entry
                    + ", which does not exist. Name a jar or a folder of classes."));
      }
    }
    providerPath = List.copyOf(entries);
    return this;
  }

  /** Sets values that outrank system properties, the environment and the configuration file. */
  public TckRunner settings(Map<String, String> values) {
    settings = new TreeMap<>(values);
    return this;
  }

  /**
   * Runs only the rules with these ids, in any letter case.
   *
   * @throws IllegalArgumentException if there is no id, or one is unknown
   */
  public TckRunner only(Collection<String> ids) {
    selected = Catalogue.select(ids);
    return this;
  }

  /**
   * Sets how long a rule may take on one device: from a second to a day, and 30 s by default. After
   * two rules have run out of time, the rest get at most 4 s.
   *
   * @throws IllegalArgumentException if it is out of that range
   */
  public TckRunner deadline(Duration perRule) {
    Recipe.requireInRange(perRule);
    deadline = perRule;
    return this;
  }

  /**
   * Runs the rules, and returns when the last child JVM has ended. A provider that hangs or crashes
   * fails that rule, and the rest still run.
   *
   * @param listener gets each result as it comes, on the calling thread
   * @throws IllegalArgumentException if there is no such provider, or a setting has a bad value
   * @throws IllegalStateException if the thread is interrupted; it keeps the flag
   * @throws java.io.UncheckedIOException if no JVM can be started
   */
  public TckReport run(Consumer<? super RuleResult> listener) {
    String classPath = Inheritance.classPath(TckRunner.class, providerPath);
    Recipe recipe =
        new Recipe(
            Recipe.Source.SERVICE,
            provider,
            settings,
            classPath,
            Inheritance.properties(),
            deadline);
    try (Supervisor supervisor = new Supervisor(recipe, this::commandFor)) {
      Opening opening = supervisor.open();
      if (opening.state() == Opening.State.MISTAKE) {
        throw new IllegalArgumentException(opening.reason());
      }
      if (opening.state() != Opening.State.OPEN) {
        return new TckReport(provider, List.of(), opening.nothingVerified());
      }
      List<RuleResult> results = new ArrayList<>();
      for (Rule rule : selected) {
        RuleResult result = supervisor.run(rule);
        results.add(result);
        listener.accept(result);
      }
      return new TckReport(provider, results, null);
    }
  }

  private String commandFor(String id) {
    List<String> words = new ArrayList<>(List.of("bin/accelerator", "tck", "--provider", provider));
    if (!providerPath.isEmpty()) {
      words.add("--provider-path");
      words.add(
          providerPath.stream()
              .map(Path::toString)
              .collect(Collectors.joining(File.pathSeparator)));
    }
    settings.forEach((key, value) -> words.addAll(List.of("--set", key + "=" + value)));
    if (!deadline.equals(Recipe.DEFAULT_DEADLINE)) {
      long secondsRoundedUp = deadline.plusSeconds(1).minusNanos(1).toSeconds();
      words.addAll(List.of("--deadline", Long.toString(secondsRoundedUp)));
    }
    words.addAll(List.of("--only", id));
    return Printable.command(words);
  }
}
