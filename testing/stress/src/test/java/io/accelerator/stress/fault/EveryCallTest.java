package io.accelerator.stress.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.accelerator.Accelerator;
import io.accelerator.internal.util.Poll;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.Capability;
import io.accelerator.stress.SharedFiles;
import io.accelerator.stress.Tasks;
import io.accelerator.stress.TestScale;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Fails each SPI call of each scenario in turn, and races each with {@code close()}. */
class EveryCallTest {
  /** The brief form runs one in this many trials, by a fixed draw. */
  private static final int ONE_IN = Integer.getInteger("stress.one-in", TestScale.of(16, 1));

  private static final int MAX_POLLS = 4;
  private static final AtomicInteger TRIALS = new AtomicInteger();

  @BeforeAll
  static void hideTheExpectedWarnings() {
    HiddenWarnings.fromNowOn();
  }

  @AfterAll
  static void reportAndFindNoSharedMemoryLeft() throws InterruptedException {
    System.out.println(TRIALS + " faults were injected.");
    Poll.until(() -> SharedFiles.mapped().isEmpty(), Tasks.PATIENCE);
    assertThat(SharedFiles.mapped()).isEmpty();
  }

  @TestFactory
  List<DynamicTest> everyCall() {
    String only = System.getProperty("stress.only", "");
    List<DynamicTest> tests = new ArrayList<>();
    for (ProviderSetup setup : ProviderSetup.values()) {
      Set<Capability> offered;
      try (Accelerator accelerator = setup.builder(setup.audited(setup.newDriver())).open()) {
        offered = accelerator.device(0).capabilities();
      }
      Stream.of(ApiScenarios.ALL, PoolScenarios.ALL, TransferScenarios.ALL, ChannelScenarios.ALL)
          .flatMap(List::stream)
          .filter(scenario -> TestScale.LONG || !scenario.isSlow())
          .filter(scenario -> offered.containsAll(scenario.needs()))
          .filter(scenario -> (setup + ": " + scenario.name()).matches(".*(" + only + ").*"))
          .forEach(
              s -> tests.add(dynamicTest(setup + ": " + s.name(), () -> injectFaults(setup, s))));
    }
    return tests;
  }

  private static void injectFaults(ProviderSetup setup, Scenario scenario) {
    Map<String, AssertionError> failures = new LinkedHashMap<>();
    SplittableRandom draw = new SplittableRandom((setup + scenario.name()).hashCode());
    Map<String, Integer> calls = new TreeMap<>(FaultTrial.callsOf(setup, scenario));
    assertThat(calls).isNotEmpty();
    for (Map.Entry<String, Integer> made : calls.entrySet()) {
      String call = made.getKey();
      int count = call.startsWith("query") ? Math.min(made.getValue(), MAX_POLLS) : made.getValue();
      for (int nth = 1; nth <= count; nth++) {
        for (InjectedFault fault : InjectedFault.values()) {
          FaultTrial trial =
              new FaultTrial(
                  setup,
                  scenario,
                  new FaultTrial.Site(call, nth),
                  fault,
                  draw.nextInt(FaultTrial.VICTIMS));
          // Exhaustion and thread starts have few sites, so all are tried.
          if (fault.appliesTo(call)
              && (draw.nextInt(ONE_IN) == 0
                  || fault == InjectedFault.EXHAUSTION
                  || call.equals(InjectedFault.THREAD_START))) {
            try {
              TRIALS.addAndGet(trial.run() ? 1 : 0);
            } catch (AssertionError e) {
              failures.put(trial + ": " + e.getMessage(), e);
            }
          }
        }
      }
    }
    if (!failures.isEmpty()) {
      throw new AssertionError(
          setup + ": " + scenario.name() + "\n" + String.join("\n", failures.keySet()),
          failures.values().iterator().next());
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFailureWhileOpeningClosesTheBackend(ProviderSetup setup) {
    for (int nth = 1; ; nth++) {
      AtomicInteger left = new AtomicInteger(nth);
      AcceleratorException injected =
          new AcceleratorException(AcceleratorException.Kind.DRIVER, "Injected.");
      AuditingProvider provider = setup.audited(setup.newDriver());
      provider.faultInjector = call -> left.decrementAndGet() == 0 ? injected : null;
      Throwable thrown = catchThrowable(() -> setup.builder(provider).open().close());
      provider.requireClean();
      if (left.get() > 0) {
        assertThat(nth).isGreaterThan(20);
        return;
      }
      if (thrown != null) {
        assertThat(thrown)
            .isInstanceOf(AcceleratorException.class)
            .hasMessageContaining("Injected");
      }
    }
  }
}
