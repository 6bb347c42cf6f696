package io.accelerator.cli.bench;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.cli.command.ByteSizeConverter;
import io.accelerator.cli.command.CannotRunException;
import io.accelerator.cli.command.CommandContext;
import io.accelerator.cli.command.ExitStatus;
import io.accelerator.cli.command.Subcommand;
import io.accelerator.cli.output.CommonMessages;
import io.accelerator.cli.output.Terminal;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code accelerator bench}: runs the chosen suites, and prints their report. */
@Command(
    name = "bench",
    description = "Measure latency and bandwidth by size, and verify the data.")
public final class BenchCommand extends Subcommand {
  enum Suite {
    COPY,
    BLOCKS,
    FILE,
    POOL,
    CHANNEL,
    PATHS
  }

  /** The data is checked in Java arrays. */
  private static final long MAX_SIZE = 1 << 30;

  private static final int MAX_MILLIS = 60_000;

  @Option(
      names = "--suite",
      paramLabel = "NAME",
      split = ",",
      defaultValue = "copy",
      description =
          "Within this process: copy (the default), blocks, file, pool."
              + " To a second process: channel, paths.")
  private List<Suite> suites = List.of();

  @Option(
      names = "--sizes",
      paramLabel = "BYTES",
      split = ",",
      converter = ByteSizeConverter.class,
      defaultValue = "8,512,4k,64k,1m,16m",
      description = "From 1 byte to 1 GiB. Default: ${DEFAULT-VALUE}.")
  private List<Long> sizes = List.of();

  @Option(
      names = "--time",
      paramLabel = "MILLIS",
      description =
          "How long to measure each size, after as long a warm-up. Default: ${DEFAULT-VALUE}.")
  private int millis = 60;

  @Override
  public ExitStatus run(CommandContext context) {
    if (suites.isEmpty()) {
      throw new CannotRunException(
          "--suite names no suite. Use copy, blocks, file, pool, channel or paths.");
    }
    Terminal terminal = context.terminal();
    BenchPlan plan = new BenchPlan(checkedSizes(), sampler(), new BenchReport(), terminal);
    String provider;
    try (Accelerator accelerator = context.builder().open()) {
      provider = accelerator.name();
      CommonMessages.unusableDevices(accelerator).forEach(plan.report()::note);
      if (!context.wantsJson()) {
        terminal.print(CommonMessages.provider(accelerator));
        terminal.print("Measured on " + CommonMessages.device(accelerator.defaultDevice()) + ".");
      }
      for (Suite suite : EnumSet.copyOf(suites)) {
        run(suite, plan, context, accelerator);
      }
    } finally {
      terminal.clearProgress();
    }
    if (context.wantsJson()) {
      context.printJson(plan.report().toJson(provider));
    } else {
      plan.report().printTo(terminal);
    }
    plan.report().problems().forEach(terminal::printError);
    return ExitStatus.of(plan.report().problems().isEmpty());
  }

  private static void run(
      Suite suite, BenchPlan plan, CommandContext context, Accelerator accelerator) {
    Device device = accelerator.defaultDevice();
    switch (suite) {
      case COPY -> new CopySuite(plan).run(device);
      case BLOCKS -> new BlocksSuite(plan).run(device);
      case FILE -> new FileSuite(plan).run(device);
      case POOL -> new PoolSuite(plan).run(device);
      case CHANNEL -> new ChannelSuite(plan, context, accelerator.name()).runProtocols();
      case PATHS -> new ChannelSuite(plan, context, accelerator.name()).runPaths();
    }
  }

  private List<Integer> checkedSizes() {
    if (sizes.isEmpty() || sizes.stream().anyMatch(size -> size < 1 || size > MAX_SIZE)) {
      throw new CannotRunException(
          "--sizes takes sizes from 1 byte to 1 GiB, unlike " + sizes + ".");
    }
    return sizes.stream().map(Long::intValue).sorted().distinct().toList();
  }

  private Sampler sampler() {
    if (millis < 1 || millis > MAX_MILLIS) {
      throw new CannotRunException(
          "--time takes 1 to %s milliseconds, not %s.".formatted(MAX_MILLIS, millis));
    }
    return new Sampler(Duration.ofMillis(millis), System::nanoTime);
  }
}
