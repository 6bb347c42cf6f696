package io.accelerator.tck.mutation;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.internal.util.DaemonThreads;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.rules.RuleCatalogue;
import io.accelerator.tck.internal.runner.RuleVerdict;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Every rule catches a subtly broken provider, for the reason that it was broken. */
@Tag("slow")
class MutantTest {
  /** Many mutants are caught by a wait that runs out, so it is short unless the machine is slow. */
  private static final List<Duration> DEADLINES =
      List.of(Duration.ofMillis(1500), Duration.ofSeconds(10), InProcessRunner.LONG_DEADLINE);

  private static final List<Mutant> MUTANTS =
      Stream.of(
              LifecycleMutants.all(),
              MemoryMutants.all(),
              AddressMutants.all(),
              CopyMutants.all(),
              BlockMutants.all(),
              StreamMutants.all(),
              EventMutants.all(),
              PendingEventMutants.all(),
              ContextMutants.all(),
              IpcMutants.all(),
              GeneratedCaseMutants.all(),
              HistoryMutants.all())
          .flatMap(List::stream)
          .toList();

  @Test
  void everyRuleHasAMutant() {
    assertThat(MUTANTS.stream().map(Mutant::rule).distinct())
        .containsExactlyInAnyOrderElementsOf(RuleCatalogue.RULES.stream().map(Rule::id).toList());
  }

  @TestFactory
  Stream<DynamicTest> noMutantSurvivesItsRule(@TempDir Path sysfs) throws IOException {
    InProcessRunner runner = new InProcessRunner(sysfs);
    ExecutorService pool = Executors.newFixedThreadPool(6, new DaemonThreads("mutants"));
    List<DynamicTest> tests = new ArrayList<>();
    for (Mutant mutant : MUTANTS) {
      Future<RuleVerdict> verdict = pool.submit(() -> execute(runner, mutant));
      String name = mutant.rule() + " catches a provider that " + mutant.fault();
      tests.add(
          DynamicTest.dynamicTest(
              name,
              () -> {
                assertThat(verdict.get().isFailure()).as(name).isTrue();
                assertThat(verdict.get().detail()).as(name).containsPattern(mutant.evidence());
              }));
    }
    pool.shutdown();
    return tests.stream();
  }

  /** Only a wrong reason gets another try. A mutant that passes once has survived. */
  private static RuleVerdict execute(InProcessRunner runner, Mutant mutant) {
    RuleVerdict verdict = null;
    // A short deadline cuts ladders and histories short.
    boolean needsTime =
        mutant.rule().matches("(COUNT|LONG)-.*|LEAK-[45]") || mutant.evidence().contains("Shrunk");
    for (Duration deadline : needsTime ? List.of(Duration.ofMinutes(5)) : DEADLINES) {
      verdict = runner.execute(mutant.rule(), mutant.scheduling(), mutant.mutations(), deadline);
      if (!verdict.isFailure()
          || Pattern.compile(mutant.evidence()).matcher(verdict.detail()).find()) {
        break;
      }
    }
    return verdict;
  }
}
