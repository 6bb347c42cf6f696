package io.accelerator.tck;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.TestExecutionResult.Status.ABORTED;
import static org.junit.platform.engine.TestExecutionResult.Status.FAILED;
import static org.junit.platform.engine.TestExecutionResult.Status.SUCCESSFUL;

import io.accelerator.fixtures.AllowedSkips;
import io.accelerator.model.Capability;
import io.accelerator.spi.AcceleratorProvider;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.reporting.ReportEntry;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the static classes below as a provider's build would, and looks at what JUnit reports. */
class AcceleratorTckTest {
  private record Reported(String name, TestExecutionResult.Status status, String message) {}

  private final Map<String, String> published = new HashMap<>();

  static class MinimalConformance extends AcceleratorTck {
    @Override
    protected AcceleratorProvider provider() {
      return new MinimalProvider();
    }
  }

  static class Crashing extends MinimalConformance {
    @Override
    protected List<String> jvmOptions() {
      return List.of("-Daccelerator.minimal.fault=crashes");
    }
  }

  static class Hanging extends MinimalConformance {
    @Override
    protected Map<String, String> settings() {
      return Map.of("accelerator.minimal.fault", "hangs");
    }

    @Override
    protected Duration deadline() {
      return Duration.ofSeconds(1);
    }
  }

  static class MayDeclineRows extends MinimalConformance {
    @RegisterExtension static final AllowedSkips SKIPS = new AllowedSkips("tryCopyRows");
  }

  static class OnAnyMachine extends MinimalConformance {
    @Override
    protected boolean hardwareIsOptional() {
      return true;
    }
  }

  static class Demanding extends MinimalConformance {
    @Override
    protected Set<Capability> requiredCapabilities() {
      return Set.of(Capability.DEVICE_MEMORY, Capability.TIMING);
    }

    @Override
    protected ConformanceLevel requiredLevel() {
      return ConformanceLevel.FULL;
    }
  }

  static class Debugged extends MinimalConformance {
    @Override
    protected List<String> jvmOptions() {
      try {
        return List.of(SecondProcessesTest.debugger());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  static class WithAParameter extends MinimalConformance {
    WithAParameter(TestInfo unused) {}
  }

  @AfterEach
  void clearProperties() {
    List.of("tck.only", "tck.seed", "tck.thorough").forEach(System::clearProperty);
    System.clearProperty(MinimalProvider.FAULT.key());
  }

  @Test
  void aMinimalProviderGetsANamedTestForEachRuleAndFailsNone() {
    List<Reported> tests = run(MinimalConformance.class);

    assertThat(tests).filteredOn(test -> test.status() == FAILED).isEmpty();
    assertThat(tests)
        .extracting(Reported::name)
        .isEqualTo(
            TckRunner.rules().stream().map(rule -> rule.id() + " " + rule.sentence()).toList());
    assertThat(tests).filteredOn(test -> test.status() == SUCCESSFUL).hasSizeGreaterThan(80);
    assertThat(tests)
        .extracting(Reported::message)
        .contains("PIN-1 is not claimed. It needs PINNING.");
    assertThat(ProcessHandle.current().children()).isEmpty();
    assertThat(published).containsEntry("level", "basic").containsEntry("thorough", "false");
    assertThat(published.get("unchecked").lines())
        .doesNotHaveDuplicates()
        .anyMatch(sentence -> sentence.startsWith("Device 0 offers no Probes"))
        .anyMatch(sentence -> sentence.startsWith("Counts of objects"));
  }

  @Test
  void whatIsRequiredAndMissingFailsOneMoreTest() {
    System.setProperty("tck.only", "PEER-1");

    List<Reported> tests = run(Demanding.class);

    assertThat(tests).extracting(Reported::status).containsExactly(SUCCESSFUL, FAILED);
    assertThat(tests.get(1).message().lines())
        .startsWith(
            "The level full is required, but this run's is partial.",
            "TIMING is required, but device 0 does not claim it.");
  }

  @Test
  void theSecondProcessStartsBesideAChildThatIsBeingDebugged() {
    System.setProperty("tck.only", "DEV-8");

    assertThat(run(Debugged.class)).extracting(Reported::status).containsExactly(SUCCESSFUL);
  }

  @Test
  void aCrashFailsOneTestWhichSaysHowToRunItAlone() {
    System.setProperty("tck.only", "PEER-1, peer-2");
    System.setProperty("tck.seed", "99");
    System.setProperty("tck.thorough", "");

    List<Reported> tests = run(Crashing.class);

    assertThat(tests).extracting(Reported::status).containsExactly(FAILED, SUCCESSFUL);
    assertThat(tests.get(0).message())
        .startsWith("PEER-1 A device is not its own peer.\nExpected: ")
        .contains("\nSeen: the JVM ended with status 139")
        .endsWith(
            "mvn test '-Dtest=AcceleratorTckTest$Crashing' -Dtck.seed=99 -Dtck.thorough"
                + " -Dtck.only=PEER-1");
  }

  @Test
  void settingsOutrankPropertiesAndTheDeadlineIsKept() {
    System.setProperty("tck.only", "PEER-1");
    System.setProperty(MinimalProvider.FAULT.key(), "absent");

    expectOneFailure(Hanging.class, "within 1000 ms");
  }

  @Test
  void absentHardwareFailsUnlessItIsOptional() {
    System.setProperty(MinimalProvider.FAULT.key(), "absent");

    expectOneFailure(MinimalConformance.class, "Nothing was verified");
    assertThat(run(OnAnyMachine.class))
        .hasSameSizeAs(TckRunner.rules())
        .allSatisfy(
            test -> {
              assertThat(test.status()).isEqualTo(ABORTED);
              assertThat(test.message())
                  .contains("Nothing was verified", "There is no minimal card.");
            });
  }

  @Test
  void aSkipFailsUnlessItsReasonIsAllowed() {
    System.setProperty("tck.only", "ROWS-1,BLOCKS-1");

    List<Reported> tests = run(MayDeclineRows.class);

    assertThat(tests).extracting(Reported::status).containsExactly(ABORTED, FAILED);
    assertThat(tests.get(1).message()).contains("may not be skipped", "declined tryCopyBlocks");
  }

  @Test
  void aBrokenProviderFailsThoughHardwareIsOptional() {
    System.setProperty(MinimalProvider.FAULT.key(), "broken");

    expectOneFailure(OnAnyMachine.class, "The minimal driver is too old.");
  }

  @Test
  void aTestClassThatTheChildCannotMakeIsToldWhy() {
    expectOneFailure(WithAParameter.class, "a constructor without parameters");
  }

  @ParameterizedTest
  @CsvSource({
    "tck.only, '', No rule is named",
    "tck.only, ADDR-99, There is no rule ADDR-99",
    "tck.seed, 1.5, for tck.seed. Use a whole number",
    "tck.thorough, very, for tck.thorough. Use true or false"
  })
  void aBadPropertyIsAnError(String property, String value, String words) {
    System.setProperty(property, value);

    expectOneFailure(MinimalConformance.class, words);
  }

  private void expectOneFailure(Class<?> testClass, String words) {
    List<Reported> tests = run(testClass);
    assertThat(tests).extracting(Reported::status).containsExactly(FAILED);
    assertThat(tests.get(0).message()).contains(words);
  }

  /** Returns each test, and each container that did not succeed. */
  private List<Reported> run(Class<?> testClass) {
    List<Reported> reported = new ArrayList<>();
    TestExecutionListener listener =
        new TestExecutionListener() {
          @Override
          public void reportingEntryPublished(TestIdentifier test, ReportEntry entry) {
            published.putAll(entry.getKeyValuePairs());
          }

          @Override
          public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            if (test.isTest() || result.getStatus() != SUCCESSFUL) {
              reported.add(
                  new Reported(
                      test.getDisplayName(),
                      result.getStatus(),
                      result.getThrowable().map(Throwable::getMessage).orElse("")));
            }
          }
        };
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClass(testClass))
                .build(),
            listener);
    return reported;
  }
}
