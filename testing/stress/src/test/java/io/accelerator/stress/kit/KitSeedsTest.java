package io.accelerator.stress.kit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.accelerator.cuda.FakeCudaProvider;
import io.accelerator.hip.FakeHipProvider;
import io.accelerator.hip.fake.HipRelease;
import io.accelerator.opencl.OpenClProvider;
import io.accelerator.sim.SimProvider;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Backend;
import io.accelerator.spi.Settings;
import io.accelerator.tck.internal.harness.ExporterProcess;
import io.accelerator.tck.internal.harness.ProviderUnderTest;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.process.RequestChannel;
import io.accelerator.tck.internal.rules.RuleCatalogue;
import io.accelerator.tck.internal.runner.ExporterService;
import io.accelerator.tck.internal.runner.RuleExecutor;
import io.accelerator.tck.internal.runner.RuleVerdict;
import io.accelerator.tck.reference.ReferenceMachine;
import io.accelerator.tck.reference.ReferenceMachine.Scheduling;
import io.accelerator.tck.reference.ReferenceProcess;
import io.accelerator.tck.reference.ReferenceProvider;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * No seed makes the kit fail a correct provider. The rules run in this JVM, and a second instance
 * of the provider stands in for the second process.
 */
@Tag("long")
class KitSeedsTest {
  private static final int SEEDS = Integer.getInteger("stress.seeds", 50);

  /** Long enough that a busy machine cuts no history short. */
  private static final Duration DEADLINE = Duration.ofMinutes(5);

  /** The rules that read the seed. */
  private static final List<String> SEEDED =
      List.of("PCI-10", "BLOCKS-1", "HISTORY-1", "HISTORY-2", "HISTORY-3", "HISTORY-4");

  private static final Settings SETTINGS =
      Settings.of(Map.of("accelerator.opencl.device-types", "cpu"));

  private record LocalChannel(ExporterService service) implements RequestChannel {
    @Override
    public List<String> call(List<String> request) {
      return service.serve(request);
    }

    @Override
    public void close() {}
  }

  @TestFactory
  Stream<DynamicTest> onTheEagerReference() {
    return onReference(Scheduling.EAGER);
  }

  @TestFactory
  Stream<DynamicTest> onTheLazyReference() {
    return onReference(Scheduling.LAZY);
  }

  @TestFactory
  Stream<DynamicTest> onSim() {
    return everySeed(SimProvider::new, SEEDED);
  }

  @TestFactory
  Stream<DynamicTest> onTheFakeCudaDriver() {
    return everySeed(FakeCudaProvider::new, SEEDED);
  }

  /** HIP declines blocks, and shares no events. */
  @TestFactory
  Stream<DynamicTest> onTheFakeHipRuntimes() {
    List<String> ids = List.of("PCI-10", "HISTORY-1", "HISTORY-2", "HISTORY-3");
    return Stream.of(HipRelease.values())
        .flatMap(release -> everySeed(() -> new FakeHipProvider(release), ids));
  }

  /** OpenCL has no IPC, declines blocks, and gives no PCI address as text. */
  @TestFactory
  Stream<DynamicTest> onPocl() {
    return everySeed(OpenClProvider::new, List.of("HISTORY-1", "HISTORY-2"));
  }

  private static Stream<DynamicTest> onReference(Scheduling scheduling) {
    return everySeed(
        seed -> {
          try (ReferenceMachine machine = new ReferenceMachine(scheduling)) {
            AcceleratorProvider first = new ReferenceProvider(new ReferenceProcess(machine));
            passes(first, new ReferenceProvider(new ReferenceProcess(machine)), SEEDED, seed);
          }
        });
  }

  private static Stream<DynamicTest> everySeed(
      Supplier<AcceleratorProvider> providers, List<String> ids) {
    AcceleratorProvider first = providers.get();
    AcceleratorProvider second = providers.get();
    return everySeed(seed -> passes(first, second, ids, seed));
  }

  private static Stream<DynamicTest> everySeed(LongConsumer check) {
    return LongStream.rangeClosed(1, SEEDS)
        .mapToObj(seed -> dynamicTest("seed " + seed, () -> check.accept(seed)));
  }

  private static void passes(
      AcceleratorProvider first, AcceleratorProvider second, List<String> ids, long seed) {
    try (Backend ours = first.open(SETTINGS);
        Backend theirs = second.open(SETTINGS)) {
      ExporterService service = new ExporterService(describe(second, theirs, null, seed));
      ExporterProcess exporter = new ExporterProcess(() -> new LocalChannel(service));
      RuleExecutor executor = new RuleExecutor(describe(first, ours, exporter, seed));
      for (Rule rule : RuleCatalogue.select(ids)) {
        RuleVerdict verdict = executor.execute(rule);
        assertThat(verdict.kind())
            .as("%s with seed %s: %s", rule.id(), seed, verdict.detail())
            .isEqualTo(RuleVerdict.Kind.PASSED);
      }
    }
  }

  private static ProviderUnderTest describe(
      AcceleratorProvider provider, Backend backend, ExporterProcess exporter, long seed) {
    Path sysfs = Path.of("/sys/bus/pci/devices");
    return new ProviderUnderTest(
        provider, SETTINGS, backend, exporter, DEADLINE, sysfs, seed, false, unchecked -> {});
  }
}
