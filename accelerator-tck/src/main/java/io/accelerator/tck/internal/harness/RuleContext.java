package io.accelerator.tck.internal.harness;

import static io.accelerator.tck.internal.harness.Expect.expect;

import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Backend;
import io.accelerator.tck.internal.harness.CleanupStack.Step;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * What a rule's check receives: one device and its resources, with the conditions of the run, its
 * cases and gates, and the second process.
 */
public final class RuleContext extends DeviceResources {
  private final ProviderUnderTest underTest;

  public RuleContext(ProviderUnderTest underTest, CleanupStack cleanup, int index) {
    this(underTest, cleanup, underTest.backend(), index);
  }

  private RuleContext(
      ProviderUnderTest underTest, CleanupStack cleanup, Backend backend, int index) {
    super(cleanup, backend, index);
    this.underTest = underTest;
  }

  public ProviderUnderTest underTest() {
    return underTest;
  }

  public long seed() {
    return underTest.seed();
  }

  public boolean isThorough() {
    return underTest.thorough();
  }

  /**
   * Returns whether to try every generated case on this device. A default run does so on the first
   * usable device only, since the others run the same code.
   */
  public boolean triesEveryCase() {
    if (isThorough() || otherUsableDevices().allMatch(other -> other > index())) {
      return true;
    }
    noteUnchecked(
        "Only the first device ran the whole of each table and ladder. A thorough run has them all"
            + " do so.");
    return false;
  }

  /** Notes, in a whole sentence, something that this run could not show. */
  public void noteUnchecked(String sentence) {
    underTest.unchecked().accept(sentence);
  }

  public RuleContext onDevice(int index) {
    return new RuleContext(underTest, cleanup, backend(), index);
  }

  /** Returns the next usable device, or this one if there is no other. */
  public RuleContext nextDevice() {
    return onDevice(otherUsableDevices().findFirst().orElse(index()));
  }

  /**
   * Opens a second backend and runs an action on the same device of it. Then it releases what the
   * action created, and returns that backend, closed.
   */
  public Backend withAnotherBackend(Consumer<RuleContext> action) {
    CleanupStack own = new CleanupStack();
    Backend another = underTest.provider().open(underTest.settings());
    own.add(Step.RELEASE, "a second backend", another::close);
    runAndCleanUp(own, another, action);
    return another;
  }

  /**
   * Runs one of a rule's many cases, and then releases what it created. A failure names the case.
   */
  public void inCase(String name, Consumer<RuleContext> action) {
    Expect.within(name, () -> runAndCleanUp(new CleanupStack(), backend(), action));
  }

  private void runAndCleanUp(CleanupStack own, Backend backend, Consumer<RuleContext> action) {
    List<Violation> failures;
    try {
      action.accept(new RuleContext(underTest, own, backend, index()));
    } finally {
      failures = own.runAll();
    }
    Violation.throwFirst(failures);
  }

  /**
   * Loses the device, which must be of {@linkplain #withAnotherBackend another backend}.
   *
   * @throws Declined if the probes do not offer that
   */
  public void loseDevice() {
    if (!probes().lose()) {
      noteUnchecked("What a lost device does is unchecked, since the probes cannot lose one.");
      throw new Declined("Probes.lose");
    }
    cleanup.expectLoss();
  }

  /** Returns a client for the second process, which has the same provider open on this device. */
  public ExporterClient exporter() {
    ExporterClient exporter = new ExporterClient(underTest.exporter(), index());
    releaseAtEnd("the second process's resources", exporter::reset);
    return exporter;
  }

  /**
   * Blocks a stream with a gate until the returned action runs or the rule ends. A device without
   * gates gets a backlog of copies instead, which exposes an ordering fault as wrong bytes, but not
   * on every run.
   */
  public Runnable hold(long stream) {
    if (!hasGates()) {
      queueBacklog(stream);
      return () -> {};
    }
    WatchedGate hold = new WatchedGate(probes().hold(stream));
    Object key = handle("gate", System.identityHashCode(hold));
    cleanup.add(Step.OPEN_GATE, key, hold::open);
    hold.watch(Thread.currentThread(), underTest.waitLimit());
    return () -> cleanup.runFor(key);
  }

  private void queueBacklog(long stream) {
    TestRegion src = allocate(MemoryKind.DEVICE, 1 << 21);
    TestRegion dst = allocate(MemoryKind.DEVICE, src.size());
    for (int i = 0; i < 32; i++) {
      copy(stream, src, dst);
    }
  }

  /**
   * Polls until something has happened. It fails sooner than a gate's watchdog fires, so that the
   * watchdog cannot make the condition true.
   */
  public void eventually(String what, BooleanSupplier happened) {
    Duration limit = underTest.waitLimit().multipliedBy(3).dividedBy(4);
    long start = System.nanoTime();
    while (!happened.getAsBoolean()) {
      expect(
          System.nanoTime() - start < limit.toNanos(), what, "not in " + limit.toMillis() + " ms");
      Expect.pause(Duration.ofNanos(200_000));
    }
  }
}
