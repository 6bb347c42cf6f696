package io.accelerator.tck.mutation;

import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Settings;
import io.accelerator.tck.internal.harness.ExporterProcess;
import io.accelerator.tck.internal.harness.ProviderUnderTest;
import io.accelerator.tck.internal.process.RequestChannel;
import io.accelerator.tck.internal.rules.RuleCatalogue;
import io.accelerator.tck.internal.runner.ExporterService;
import io.accelerator.tck.internal.runner.RuleExecutor;
import io.accelerator.tck.internal.runner.RuleVerdict;
import io.accelerator.tck.reference.ReferenceMachine;
import io.accelerator.tck.reference.ReferenceProcess;
import io.accelerator.tck.reference.ReferenceProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Runs a rule on the reference provider in this JVM. A second {@link ReferenceProcess} stands in
 * for the second process. Several threads may run rules at once.
 */
public final class InProcessRunner {

  public static final Duration LONG_DEADLINE = Duration.ofSeconds(60);

  /** These watch the whole JVM, so they would blame the provider for what another rule does. */
  private static final Set<String> RUN_ALONE = Set.of("LIFE-9", "LEAK-4", "LEAK-5");

  private static final ReadWriteLock JVM = new ReentrantReadWriteLock(true);

  private record LocalChannel(ExporterService service) implements RequestChannel {
    @Override
    public List<String> call(List<String> request) {
      return service.serve(request);
    }

    @Override
    public void close() {}
  }

  private final Path sysfs;
  private final long seed;

  /** Lists the reference device in a folder, as sysfs would. */
  public InProcessRunner(Path sysfs) throws IOException {
    this(sysfs, ProviderUnderTest.DEFAULT_SEED);
    Path entry = Files.createDirectory(sysfs.resolve(ReferenceProvider.PCI_ADDRESS));
    Files.writeString(entry.resolve("class"), "0x030200\n");
    Files.writeString(entry.resolve("numa_node"), "1\n");
  }

  private InProcessRunner(Path sysfs, long seed) {
    this.sysfs = sysfs;
    this.seed = seed;
  }

  InProcessRunner withSeed(long other) {
    return new InProcessRunner(sysfs, other);
  }

  public RuleVerdict execute(
      String rule,
      ReferenceMachine.Scheduling scheduling,
      List<Mutation> mutations,
      Duration deadline) {
    Lock lock = RUN_ALONE.contains(rule) ? JVM.writeLock() : JVM.readLock();
    lock.lock();
    try (ReferenceMachine machine = new ReferenceMachine(scheduling)) {
      ExporterProcess exporter =
          new ExporterProcess(
              () ->
                  new LocalChannel(
                      new ExporterService(openInNewProcess(machine, mutations, null, deadline))));
      return new RuleExecutor(openInNewProcess(machine, mutations, exporter, deadline))
          .execute(RuleCatalogue.select(List.of(rule)).get(0));
    } finally {
      lock.unlock();
    }
  }

  private ProviderUnderTest openInNewProcess(
      ReferenceMachine machine,
      List<Mutation> mutations,
      ExporterProcess exporter,
      Duration deadline) {
    AcceleratorProvider provider = Mutation.provider(new ReferenceProcess(machine), mutations);
    Settings settings = Settings.of(Map.of());
    return new ProviderUnderTest(
        provider,
        settings,
        provider.open(settings),
        exporter,
        deadline,
        sysfs,
        seed,
        false,
        sentence -> {});
  }
}
