package io.accelerator.benchmarks.measure;

import io.accelerator.benchmarks.results.Figure;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * One JMH run, in this JVM. A fork for each benchmark would spend most of its time starting the
 * driver, and would let the JIT compiler specialise the library for one call, as a real program
 * does not.
 */
final class JmhRun {
  static final int SAMPLES = 7;
  static final int SAMPLE_MILLIS = 20;

  private final ChainedOptionsBuilder options;
  private int threads = 1;
  private String suffix = "";

  /** Chooses the methods of a class that match a regular expression. */
  JmhRun(Class<?> benchmarks, String methods) {
    options =
        new OptionsBuilder()
            .include(benchmarks.getName() + "\\.(" + methods + ")$")
            .forks(0)
            .syncIterations(false)
            .mode(Mode.Throughput)
            .timeUnit(TimeUnit.NANOSECONDS)
            .warmupIterations(2)
            .warmupTime(TimeValue.milliseconds(SAMPLE_MILLIS))
            .measurementIterations(SAMPLES)
            .measurementTime(TimeValue.milliseconds(SAMPLE_MILLIS))
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT);
  }

  /** Warms up for long enough to compile code that has not run yet. */
  JmhRun longWarmUp() {
    options.warmupIterations(30);
    return this;
  }

  JmhRun threads(int count) {
    threads = count;
    options.threads(count).syncIterations(true);
    return labelled("threads");
  }

  JmhRun with(String parameter, Object value) {
    options.param(parameter, value.toString());
    return labelled(value.toString());
  }

  JmhRun labelled(String label) {
    suffix += "/" + label;
    return this;
  }

  /** Returns a figure for each method: the time of a call on one thread. */
  List<Figure> run(String who) throws RunnerException {
    List<Figure> figures = new ArrayList<>();
    for (RunResult result : new Runner(options.build()).run()) {
      String name = result.getParams().getBenchmark();
      List<Double> nanos =
          result.getAggregatedResult().getIterationResults().stream()
              .map(iteration -> threads / iteration.getPrimaryResult().getScore())
              .toList();
      figures.add(new Figure(who, name.substring(name.lastIndexOf('.') + 1) + suffix, "ns", nanos));
    }
    return figures;
  }
}
