package io.accelerator.internal.startup;

import io.accelerator.internal.lifetime.Cleanup;
import io.accelerator.internal.util.Log;
import io.accelerator.internal.util.Printable;
import io.accelerator.internal.util.Throwables;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.ProviderStatus;
import io.accelerator.model.ProviderStatus.State;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Backend;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.ProviderAbsentException;
import io.accelerator.spi.Settings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Opens the one provider that the settings ask for, and keeps a reason for each of the others. */
final class ProviderSelector {
  /**
   * The project's own providers. If a setting names one whose jar is missing, that is not warned of
   * as a typing error.
   */
  private static final Set<String> OUR_PROVIDERS = Set.of("cuda", "hip", "opencl", "sim", "null");

  private record Opened(ProviderCandidate candidate, Backend backend, List<String> notes) {}

  private final Settings settings;
  private final ProviderDiscovery discovery;
  private final List<ProviderCandidate> undecided;
  private final List<ProviderStatus> statuses = new ArrayList<>();
  private final List<Throwable> failuresToOpen = new ArrayList<>();

  ProviderSelector(ProviderDiscovery discovery, Settings settings) {
    this.settings = settings;
    this.discovery = discovery;
    undecided = new ArrayList<>(discovery.candidates());
    undecided.sort(
        Comparator.comparingInt(ProviderCandidate::priority)
            .reversed()
            .thenComparing(ProviderCandidate::name)
            .thenComparing(ProviderCandidate::className));
  }

  /** Opens the provider that the program gave, whatever the settings ask for. */
  ProviderSelection select(AcceleratorProvider provider) {
    ProviderCandidate given = ProviderCandidate.of(provider);
    undecided.removeIf(candidate -> candidate.name().equals(given.name()));
    Opened winner = tryOpen(given, false);
    decideRest(State.EXCLUDED, "The program gave its own provider to the builder.");
    return finish(winner, "provider '" + given.name() + "'", "The program gave it to the builder.");
  }

  ProviderSelection select() {
    ProviderChoice choice = settings.get(CoreSettings.PROVIDER);
    String setting =
        "accelerator.provider=%s, from %s"
            .formatted(
                Printable.escape(settings.text(CoreSettings.PROVIDER)),
                settings.source(CoreSettings.PROVIDER));
    return choice.automatic()
        ? byPriority(choice.names(), setting)
        : byName(choice.names(), setting);
  }

  private ProviderSelection byName(List<String> names, String setting) {
    Opened winner = null;
    for (String name : names) {
      List<ProviderCandidate> named = take(name);
      if (named.isEmpty()) {
        addMissingStatus(name);
      } else if (winner != null) {
        addStatus(name, State.OUTRANKED, outranked(winner, name));
      } else if (named.size() > 1) {
        addStatus(
            name,
            State.BROKEN,
            "Several classes have this name: " + classes(named) + ". Keep one on the class path.");
      } else {
        winner = tryOpen(named.get(0), false);
      }
    }
    decideRest(State.EXCLUDED, "It is not named in " + setting + ". Name it there to use it.");
    String wanted = names.size() == 1 ? "provider '" + names.get(0) + "'" : "any of " + names;
    return finish(winner, wanted, "It is named in " + setting + ".");
  }

  private ProviderSelection byPriority(List<String> excluded, String setting) {
    for (String name : excluded) {
      if (take(name).isEmpty()) {
        warnIfMistyped(name);
      } else {
        addStatus(
            name, State.EXCLUDED, "It is ruled out by " + setting + ". Remove it there to use it.");
      }
    }
    Opened winner = null;
    for (ProviderCandidate candidate : List.copyOf(undecided)) {
      String name = candidate.name();
      if (candidate.priority() < 0) {
        addStatus(name, State.EXCLUDED, onlyByName(candidate));
      } else if (winner != null && candidate.priority() < winner.candidate().priority()) {
        addStatus(name, State.OUTRANKED, outranked(winner, name));
      } else {
        winner = soleWinner(winner, tryOpen(candidate, true));
      }
    }
    return finish(winner, "any provider", "It has the highest priority of those that open.");
  }

  private String onlyByName(ProviderCandidate candidate) {
    String how = "It is used only by name: set accelerator.provider=" + candidate.name() + ".";
    try {
      return candidate.provider().whyAbsent(settings).map(why -> how + " " + why).orElse(how);
    } catch (RuntimeException | Error e) {
      // A provider that nobody asked for must not spoil the selection.
      Log.debug("Provider '" + candidate.name() + "' failed: " + ProviderDiscovery.describe(e));
      return how;
    }
  }

  private @Nullable Opened soleWinner(@Nullable Opened first, @Nullable Opened second) {
    if (first == null || second == null) {
      return first == null ? second : first;
    }
    Cleanup.releaseOrWarn(first.candidate().name(), first.backend()::close);
    Cleanup.releaseOrWarn(second.candidate().name(), second.backend()::close);
    throw new AcceleratorException(
        Kind.UNAVAILABLE,
        "Cannot choose between '%s' and '%s' (%s): both open, and both have priority %s. Name one in accelerator.provider."
            .formatted(
                first.candidate().name(),
                second.candidate().name(),
                classes(List.of(first.candidate(), second.candidate())),
                first.candidate().priority()));
  }

  private @Nullable Opened tryOpen(ProviderCandidate candidate, boolean checkPresence) {
    Backend backend = null;
    try {
      Optional<String> absence =
          checkPresence ? candidate.provider().whyAbsent(settings) : Optional.empty();
      if (absence.isPresent()) {
        addStatus(candidate.name(), State.ABSENT, absence.get());
        return null;
      }
      backend = Objects.requireNonNull(candidate.provider().open(settings), "open returned null");
      // A provider that cannot describe its devices counts as broken.
      backend.devices().forEach(device -> Objects.requireNonNull(device.info(), "info is null"));
      requireAUsableDevice(backend.devices());
      return new Opened(candidate, backend, List.copyOf(backend.notes()));
    } catch (RuntimeException | Error e) {
      if (backend != null) {
        Cleanup.releaseOrWarn(candidate.name(), backend::close);
      }
      failuresToOpen.add(e);
      addStatus(
          candidate.name(),
          e instanceof ProviderAbsentException ? State.ABSENT : State.BROKEN,
          e instanceof AcceleratorException
              ? Throwables.messageOf(e)
              : "It failed to open: %s. Report this to its authors, or rule it out with accelerator.provider=^%s."
                  .formatted(ProviderDiscovery.describe(e), candidate.name()));
      return null;
    }
  }

  /** A provider that has no devices at all is usable: it runs on the host. */
  private static void requireAUsableDevice(List<DeviceBackend> devices) {
    StringBuilder reasons = new StringBuilder();
    for (int index = 0; index < devices.size(); index++) {
      Optional<String> reason = devices.get(index).whyUnusable();
      if (reason.isEmpty()) {
        return;
      }
      reasons.append(" Device ").append(index).append(": ").append(reason.get());
    }
    if (!devices.isEmpty()) {
      throw new AcceleratorException(
          Kind.UNAVAILABLE, "None of its devices can be used." + reasons);
    }
  }

  private ProviderSelection finish(@Nullable Opened winner, String wanted, String whyItWon) {
    statuses.addAll(discovery.failures());
    if (winner == null) {
      throw nothingOpened(wanted);
    }
    for (ProviderStatus status : statuses) {
      String passingOver = "Passing over provider '" + status.name() + "': " + status.reason();
      if (status.state() == State.BROKEN) {
        Log.warn(passingOver);
      } else if (status.state() == State.ABSENT) {
        Log.debug(passingOver);
      }
    }
    List<String> reasons = new ArrayList<>(List.of(whyItWon));
    reasons.addAll(winner.notes());
    String name = winner.candidate().name();
    statuses.add(
        0, ProviderStatus.of(name, State.SELECTED, Printable.escape(String.join(" ", reasons))));
    return new ProviderSelection(name, winner.backend(), List.copyOf(statuses));
  }

  private AcceleratorException nothingOpened(String wanted) {
    List<Throwable> causes = failuresToOpen.isEmpty() ? discovery.causes() : failuresToOpen;
    Throwable cause = causes.isEmpty() ? null : causes.get(0);
    String advice =
        discovery.candidates().isEmpty() && failuresToOpen.isEmpty()
            ? " No provider was found. " + classPathAdvice("accelerator-cuda or accelerator-null")
            : "";
    return new AcceleratorException(
        Kind.UNAVAILABLE,
        "Cannot open " + wanted + "." + advice + ProviderSelection.list(statuses),
        cause instanceof AcceleratorException known ? known.nativeCode() : 0,
        cause);
  }

  private void addMissingStatus(String name) {
    List<String> found =
        discovery.candidates().stream().map(ProviderCandidate::name).sorted().toList();
    String jar = OUR_PROVIDERS.contains(name) ? "accelerator-" + name : "its jar";
    addStatus(
        name,
        State.ABSENT,
        "No provider has this name; those found are " + found + ". " + classPathAdvice(jar));
    warnIfMistyped(name);
  }

  private static String classPathAdvice(String jar) {
    return "Put %s on the class path. In a fat jar, merge the META-INF/services files instead of keeping one."
        .formatted(jar);
  }

  private void warnIfMistyped(String name) {
    ProviderChoice choice = settings.get(CoreSettings.PROVIDER);
    boolean selectionFailsAnyway = !choice.automatic() && choice.names().size() == 1;
    if (!OUR_PROVIDERS.contains(name) && !selectionFailsAnyway) {
      Log.warn("accelerator.provider names '" + name + "', but no such provider was found.");
    }
  }

  private static String outranked(Opened winner, String name) {
    return "'%s' comes first. Set accelerator.provider=%s to use this one."
        .formatted(winner.candidate().name(), name);
  }

  private static String classes(List<ProviderCandidate> candidates) {
    return candidates.stream().map(ProviderCandidate::className).collect(Collectors.joining(", "));
  }

  private List<ProviderCandidate> take(String name) {
    List<ProviderCandidate> named = undecided.stream().filter(c -> c.name().equals(name)).toList();
    // Not removeAll: on JDK 17, calling a record's equals keeps its class loader alive.
    undecided.removeIf(c -> c.name().equals(name));
    return named;
  }

  private void decideRest(State state, String reason) {
    undecided.forEach(candidate -> addStatus(candidate.name(), state, reason));
  }

  private void addStatus(String name, State state, String reason) {
    statuses.add(ProviderStatus.of(name, state, Printable.escape(reason)));
  }
}
