package io.accelerator.cuda;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.model.AcceleratorException;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.util.List;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * Runs the kit and the provider's tests on the real driver, or only those that the arguments name.
 * The exit status is 0 if all passed, 1 if one failed, and 2 if they could not run.
 */
public final class GpuTests {
  static final String KIT = "kit";
  static final String PROVIDER = "provider";

  /** The part of the provider's tests that is quick enough to run under compute-sanitizer. */
  static final String KERNEL = "kernel";

  /** Named one by one, since scanning would load tests whose libraries the jar leaves out. */
  static final List<Class<?>> CLASSES =
      List.of(
          CudaConformanceTest.class,
          BlockAlignmentTest.class,
          BlockKernelTest.class,
          KernelLoadingTest.class,
          CaptureTest.class,
          ContextsTest.class,
          ForeignContextsTest.class,
          PoolReclaimTest.class,
          CopyCompletionTest.class,
          CopyingTest.class,
          HostRegistrationTest.class,
          IpcHandlesTest.class,
          PointerClassificationTest.class);

  private GpuTests() {}

  public static void main(String[] arguments) {
    List<String> parts = arguments.length == 0 ? List.of(KIT, PROVIDER) : List.of(arguments);
    if (!List.of(KIT, PROVIDER, KERNEL).containsAll(parts)) {
      System.err.println(
          "Unknown part in " + parts + ". Name kit, provider, kernel, or nothing for all.");
      System.exit(2);
    }
    System.setProperty(CudaFixture.REAL, "true");
    TestExecutionSummary summary;
    try (Accelerator accelerator = Accelerator.open("cuda")) {
      Device first = accelerator.device(0);
      System.out.println("Java " + Runtime.version() + ", " + accelerator.selection().get(0));
      // This also keeps the context alive, which takes a large part of a second to make.
      System.out.println(first + " has " + first.freeMemory() + " bytes free.");
      summary = run(parts);
    } catch (AcceleratorException | IllegalArgumentException e) {
      System.err.println("Nothing was tested. " + e.getMessage());
      System.exit(2);
      return;
    }
    summary.printFailuresTo(new PrintWriter(System.out, true, Charset.defaultCharset()), 25);
    System.out.printf(
        "%d passed, %d failed, %d skipped.%n",
        summary.getTestsSucceededCount(),
        summary.getTotalFailureCount(),
        summary.getTestsAbortedCount());
    System.exit(
        summary.getTotalFailureCount() > 0 || summary.getTestsSucceededCount() == 0 ? 1 : 0);
  }

  private static TestExecutionSummary run(List<String> parts) {
    SummaryGeneratingListener summary = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(CLASSES.stream().map(type -> selectClass(type)).toList())
                .filters(TagFilter.includeTags(parts))
                .configurationParameter("junit.jupiter.execution.timeout.default", "3m")
                .build(),
            summary,
            new ResultPrinter());
    return summary.getSummary();
  }

  private static final class ResultPrinter implements TestExecutionListener {
    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
      if (test.isTest()) {
        String why = result.getThrowable().map(t -> "\n    " + t.getMessage()).orElse("");
        System.out.println(result.getStatus() + " " + test.getDisplayName() + why);
      }
    }
  }
}
