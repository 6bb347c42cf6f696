package io.accelerator;

import static io.accelerator.model.ProviderStatus.State.ABSENT;
import static io.accelerator.model.ProviderStatus.State.BROKEN;
import static io.accelerator.model.ProviderStatus.State.EXCLUDED;
import static io.accelerator.model.ProviderStatus.State.OUTRANKED;
import static io.accelerator.model.ProviderStatus.State.SELECTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.ProviderStatus;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Backend;
import io.accelerator.spi.ProviderAbsentException;
import io.accelerator.spi.Setting;
import io.accelerator.spi.SettingGroup;
import io.accelerator.spi.Settings;
import io.accelerator.testing.FakeBackend;
import io.accelerator.testing.FakeProvider;
import io.accelerator.testing.LogCapture;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.List;
import java.util.Optional;
import java.util.logging.Level;
import org.assertj.core.api.ThrowableAssertAlternative;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Finding providers through real services files, and choosing one. */
public class SelectionTest {
  private static final List<FakeBackend> OPENED = new ArrayList<>();
  private static final Setting<Integer> DEPTH =
      Setting.ofInt("accelerator.high.depth", 4, 1, 9, "How deep.");
  private static final Setting<Boolean> LOUD =
      Setting.ofFlag("accelerator.library.loud", false, "Whether it is loud.");

  @RegisterExtension final LogCapture logs = new LogCapture();
  @TempDir Path classPath;

  private static Backend newBackend() {
    FakeBackend backend = new FakeBackend(0);
    OPENED.add(backend);
    return backend;
  }

  public static class Low extends FakeProvider {
    public Low() {
      super("low", 0, SelectionTest::newBackend);
    }
  }

  public static final class LowAgain extends Low {}

  public static final class High extends FakeProvider {
    public High() {
      super("high", 10, SelectionTest::newBackend);
    }

    @Override
    public List<Setting<?>> settings() {
      return List.of(DEPTH);
    }
  }

  public static final class Rival extends FakeProvider {
    public Rival() {
      super("rival", 10, SelectionTest::newBackend);
    }
  }

  public static final class Shy extends FakeProvider {
    public Shy() {
      super("shy", -1, SelectionTest::newBackend);
    }
  }

  public static final class Absent extends FakeProvider {
    public Absent() {
      super("absent", 10, null);
    }

    @Override
    public Backend open(Settings settings) {
      throw new ProviderAbsentException("No device. Buy one.", 100);
    }
  }

  public static final class Unlikely extends FakeProvider {
    public Unlikely() {
      super("unlikely", 30, SelectionTest::newBackend);
    }

    @Override
    public Optional<String> whyAbsent(Settings settings) {
      return Optional.of("No sign of it.");
    }
  }

  public static final class Experimental extends FakeProvider {
    public Experimental() {
      super("experimental", -1, null);
    }

    @Override
    public Optional<String> whyAbsent(Settings settings) {
      return Optional.of("It is new.");
    }
  }

  public static final class Unready extends FakeProvider {
    public Unready() {
      super("unready", -1, null);
    }

    @Override
    public Optional<String> whyAbsent(Settings settings) {
      throw new NoClassDefFoundError("Driver");
    }
  }

  public static final class Broken extends FakeProvider {
    public Broken() {
      super("broken", 40, null);
    }

    @Override
    public Backend open(Settings settings) {
      throw new Error("wrong\nversion", new IOException("the cause"));
    }
  }

  public static final class Misnamed extends FakeProvider {
    public Misnamed() {
      super("auto", 50, SelectionTest::newBackend);
    }
  }

  /** The test's class loader hides its superclass. */
  public static final class Orphan extends Low {}

  public static final class Library implements SettingGroup {
    @Override
    public List<Setting<?>> settings() {
      return List.of(LOUD);
    }
  }

  @AfterEach
  void everyBackendThatOpenedWasClosedOnce() {
    List<FakeBackend> opened = List.copyOf(OPENED);
    OPENED.clear();
    assertThat(opened).allMatch(backend -> backend.closes() == 1);
  }

  private void register(Class<?> service, List<String> classNames) {
    try {
      Path folder = Files.createDirectories(classPath.resolve("META-INF/services"));
      Files.write(folder.resolve(service.getName()), classNames);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ClassLoader loaderWith(Class<?>... providers) {
    register(AcceleratorProvider.class, Arrays.stream(providers).map(Class::getName).toList());
    try {
      return new URLClassLoader(
          new URL[] {classPath.toUri().toURL()}, SelectionTest.class.getClassLoader());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Accelerator.Builder among(Class<?>... providers) {
    return Accelerator.builder().classLoader(loaderWith(providers));
  }

  private static List<ProviderStatus> select(Accelerator.Builder builder) {
    try (Accelerator accelerator = builder.open()) {
      assertThat(accelerator.name()).isEqualTo(accelerator.selection().get(0).name());
      return accelerator.selection();
    }
  }

  private static ThrowableAssertAlternative<AcceleratorException> assertUnavailable(
      Accelerator.Builder builder) {
    return assertThatExceptionOfType(AcceleratorException.class)
        .isThrownBy(builder::open)
        .matches(e -> e.kind() == Kind.UNAVAILABLE);
  }

  @Test
  void autoTakesTheHighestThatOpensAndAccountsForTheRest() {
    List<ProviderStatus> statuses =
        select(among(Low.class, Shy.class, High.class, Absent.class, Unlikely.class, Broken.class));

    assertThat(statuses)
        .extracting(ProviderStatus::name, ProviderStatus::state)
        .containsExactly(
            tuple("high", SELECTED),
            tuple("broken", BROKEN),
            tuple("unlikely", ABSENT),
            tuple("absent", ABSENT),
            tuple("low", OUTRANKED),
            tuple("shy", EXCLUDED));
    assertThat(statuses.get(4).reason())
        .isEqualTo("'high' comes first. Set accelerator.provider=low to use this one.");
    assertThat(logs.warnings())
        .singleElement()
        .asString()
        .contains("'broken'", "caused by java.io.IOException: the cause", "provider=^broken")
        .doesNotContain("\n");
    assertThat(logs.at(Level.FINE))
        .containsExactly(
            "Passing over provider 'unlikely': No sign of it.",
            "Passing over provider 'absent': No device. Buy one.");
    assertThat(OPENED).hasSize(1);
  }

  @Test
  void aProviderThatIsUsedOnlyByNameMayAddToTheAdviceButNotSpoilIt() {
    assertThat(select(among(Low.class, Experimental.class, Unready.class)))
        .filteredOn(status -> status.state() == EXCLUDED)
        .extracting(ProviderStatus::reason)
        .containsExactly(
            "It is used only by name: set accelerator.provider=experimental. It is new.",
            "It is used only by name: set accelerator.provider=unready.");
    assertThat(logs.warnings()).isEmpty();
  }

  @Test
  void aTieBetweenTwoThatOpenIsAnError() {
    assertUnavailable(among(Rival.class, High.class, Low.class))
        .withMessageContainingAll("'high' and 'rival'", Rival.class.getName(), "priority 10");
  }

  @Test
  void aNameOpensItsProviderHoweverUnlikelyOrShy() {
    Accelerator.Builder builder = among(High.class, Shy.class, Unlikely.class);

    assertThat(select(builder.provider(" \"SHY\" ")))
        .extracting(ProviderStatus::name, ProviderStatus::state)
        .containsExactly(
            tuple("shy", SELECTED), tuple("unlikely", EXCLUDED), tuple("high", EXCLUDED));
    assertThat(select(builder.provider("unlikely")).get(0))
        .hasToString(
            "unlikely (selected): It is named in accelerator.provider=unlikely, from the program.");
  }

  @Test
  void aNameNeverFallsBack() {
    assertUnavailable(among(Absent.class, Low.class).provider("absent"))
        .withMessageStartingWith("Cannot open provider 'absent'.")
        .withMessageContainingAll("absent (absent): No device. Buy one.", "low (excluded)")
        .withCauseInstanceOf(ProviderAbsentException.class)
        .matches(e -> e.nativeCode() == 100);
    assertThat(OPENED).isEmpty();
  }

  @Test
  void aListTakesTheFirstThatOpens() {
    Accelerator.Builder builder = among(Absent.class, Low.class, High.class);

    assertThat(select(builder.provider("cuda, absent, low, low, high")))
        .extracting(ProviderStatus::name, ProviderStatus::state)
        .containsExactly(
            tuple("low", SELECTED),
            tuple("cuda", ABSENT),
            tuple("absent", ABSENT),
            tuple("high", OUTRANKED));
    assertUnavailable(builder.provider("absent,cuda"))
        .withMessageStartingWith("Cannot open any of [absent, cuda].");
    assertThat(logs.warnings()).isEmpty();
  }

  @Test
  void aCaretRulesOutEveryNameAfterIt() {
    Accelerator.Builder builder = among(Rival.class, High.class, Low.class);

    for (String exclusions : List.of("^high,rival", "^high, ^rival")) {
      assertThat(select(builder.provider(exclusions)))
          .extracting(ProviderStatus::name, ProviderStatus::state)
          .containsExactly(
              tuple("low", SELECTED), tuple("high", EXCLUDED), tuple("rival", EXCLUDED));
    }
    assertUnavailable(builder.provider("^high,rival,low"))
        .withMessageStartingWith("Cannot open any provider.\n");
  }

  @Test
  void aMistypedNameThatSelectionSurvivesIsAWarning() {
    select(among(Low.class).provider("^hihg"));
    select(among(Low.class).provider("cdua,low"));

    assertThat(logs.warnings())
        .containsExactly(
            "accelerator.provider names 'hihg', but no such provider was found.",
            "accelerator.provider names 'cdua', but no such provider was found.");
  }

  @Test
  void aMalformedSelectionIsABadValue() {
    for (String selection : List.of("low,^high", ",", "^", "low high", "auto,low")) {
      assertThatIllegalArgumentException()
          .isThrownBy(among(Low.class).provider(selection)::open)
          .withMessageStartingWith("Bad value '" + selection + "' for accelerator.provider");
    }
  }

  @Test
  void aFatJarThatKeptOneServicesFileIsToldToMergeThem() {
    assertUnavailable(among(Low.class).provider("cuda"))
        .withMessageContainingAll(
            "those found are [low]", "Put accelerator-cuda on", "merge the META-INF/services");
    assertUnavailable(among(Low.class).provider("acme")).withMessageContaining("Put its jar on");
    assertUnavailable(among()).withMessageContainingAll("No provider was found.", "fat jar");
    assertThat(logs.warnings()).isEmpty();
  }

  @Test
  void twoClassesWithOneNameAreBothNamed() {
    assertUnavailable(among(Low.class, LowAgain.class).provider("low"))
        .withMessageContaining(Low.class.getName() + ", " + LowAgain.class.getName());
  }

  @Test
  void aProviderThatFailsToLoadHidesNoOther() {
    ClassLoader loader =
        new ClassLoader(loaderWith()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals(Orphan.class.getName())) {
              throw new NoClassDefFoundError("acme/MissingBase");
            }
            return super.loadClass(name, resolve);
          }
        };
    register(
        AcceleratorProvider.class,
        List.of(
            Orphan.class.getName(), "acme.Gone", Misnamed.class.getName(), Low.class.getName()));

    List<ProviderStatus> statuses = select(Accelerator.builder().classLoader(loader));
    assertThat(statuses)
        .extracting(ProviderStatus::name, ProviderStatus::state)
        .containsExactly(
            tuple("low", SELECTED),
            tuple("(unnamed)", BROKEN),
            tuple("acme.Gone", BROKEN),
            tuple(Misnamed.class.getName(), BROKEN));
    assertThat(statuses.get(1).reason()).contains("acme/MissingBase");
    assertThat(statuses.get(3).reason()).contains("calls itself 'auto'");
    assertThat(logs.warnings()).hasSize(3);
  }

  @Test
  void aLoaderWhoseEveryLookUpThrowsEndsDiscoveryWithTheCause() {
    RuntimeException cause = new IllegalStateException("The jar was closed.");
    ClassLoader loader =
        new ClassLoader(null) {
          @Override
          public URL getResource(String name) {
            throw cause;
          }

          @Override
          public Enumeration<URL> getResources(String name) {
            throw cause;
          }
        };

    assertUnavailable(Accelerator.builder().classLoader(loader))
        .withMessageContaining("The jar was closed.")
        .withCause(cause);
    assertThat(logs.warnings()).singleElement().asString().contains("accelerator.properties");
  }

  @Test
  void theContextLoaderIsSearchedByDefault() {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(loaderWith(Low.class, Shy.class));
    try (Accelerator automatic = Accelerator.open();
        Accelerator named = Accelerator.open("shy")) {
      assertThat(List.of(automatic.name(), named.name())).containsExactly("low", "shy");
    } finally {
      thread.setContextClassLoader(before);
    }
  }

  @Test
  void theLastProviderGivenToTheBuilderWins() {
    Accelerator.Builder builder = among(High.class, Low.class).provider("high").provider(new Low());

    assertThat(select(builder))
        .extracting(ProviderStatus::name, ProviderStatus::state)
        .containsExactly(tuple("low", SELECTED), tuple("high", EXCLUDED));
    assertThat(select(builder.provider("high")).get(0).name()).isEqualTo("high");
    assertUnavailable(among().provider(new Absent()))
        .withMessage("Cannot open provider 'absent'.\n  absent (absent): No device. Buy one.");
  }

  @Test
  void aBackendThatCannotDescribeItsDevicesIsBrokenAndClosed() {
    FakeBackend backend = new FakeBackend(1);
    backend.device(0).info = null;

    assertUnavailable(among().provider(FakeProvider.of(backend)))
        .withMessageContaining("fake (broken)");
    assertThat(backend.closes()).isEqualTo(1);
  }

  @Test
  void theSettingsCanBeReadWhereNoProviderWouldOpen() {
    Accelerator.Builder builder = among(High.class).provider("missing").set(DEPTH.key(), "7");

    assertThat(builder.settings().get(DEPTH)).isEqualTo(7);
    assertThatIllegalArgumentException()
        .isThrownBy(builder.set(DEPTH.key(), "10")::settings)
        .withMessageContaining(DEPTH.key());
  }

  @Test
  void settingsOfProvidersAndLibrariesAreCheckedAndListed() {
    register(SettingGroup.class, List.of(Library.class.getName()));
    Accelerator.Builder builder =
        among(High.class).set("ACCELERATOR_HIGH_DEPTH", "1").set("accelerator.high.depth", "7");

    try (Accelerator accelerator = builder.open()) {
      assertThat(accelerator.settings().declared()).contains(DEPTH, LOUD);
      assertThat(accelerator.settings().get(DEPTH)).isEqualTo(7);
      assertThat(builder.settings().declared()).isEqualTo(accelerator.settings().declared());
    }
    assertThatIllegalArgumentException()
        .isThrownBy(among().provider(new High()).set(DEPTH.key(), "10")::open)
        .withMessageContaining(DEPTH.key());
    assertThat(logs.warnings()).isEmpty();
  }
}
