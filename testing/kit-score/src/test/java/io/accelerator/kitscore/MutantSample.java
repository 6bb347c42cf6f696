package io.accelerator.kitscore;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.auto.service.AutoService;
import java.util.Collection;
import java.util.UUID;
import java.util.regex.Pattern;
import org.pitest.bytecode.analysis.ClassTree;
import org.pitest.mutationtest.build.InterceptorParameters;
import org.pitest.mutationtest.build.InterceptorType;
import org.pitest.mutationtest.build.MutationInterceptor;
import org.pitest.mutationtest.build.MutationInterceptorFactory;
import org.pitest.mutationtest.engine.Mutater;
import org.pitest.mutationtest.engine.MutationDetails;
import org.pitest.plugin.Feature;

/**
 * A PIT plugin that keeps one mutant in {@code score.one-in}. It chooses by a hash of the mutant's
 * identity, so the sample is the same on every run and has nothing to do with what survives. Each
 * {@code score.sample} below {@code score.one-in} has other mutants.
 */
@AutoService(MutationInterceptorFactory.class)
public final class MutantSample implements MutationInterceptorFactory, MutationInterceptor {
  private final int oneIn = Integer.getInteger("score.one-in", 1);
  private final int sample = Integer.getInteger("score.sample", 0);
  private final Pattern only = Pattern.compile(System.getProperty("score.only", ".*"));

  @Override
  public Collection<MutationDetails> intercept(
      Collection<MutationDetails> mutants, Mutater mutater) {
    return mutants.stream().filter(this::isInSample).filter(this::isAskedFor).toList();
  }

  private boolean isInSample(MutationDetails mutant) {
    UUID hash = UUID.nameUUIDFromBytes(mutant.getId().toString().getBytes(UTF_8));
    return Math.floorMod(hash.getLeastSignificantBits(), oneIn) == Math.floorMod(sample, oneIn);
  }

  private boolean isAskedFor(MutationDetails mutant) {
    return only.matcher(mutant.getFilename() + ":" + mutant.getLineNumber()).matches();
  }

  @Override
  public InterceptorType type() {
    return InterceptorType.FILTER;
  }

  @Override
  public void begin(ClassTree type) {}

  @Override
  public void end() {}

  @Override
  public MutationInterceptor createInterceptor(InterceptorParameters parameters) {
    return this;
  }

  @Override
  public Feature provides() {
    return Feature.named("SAMPLE").withOnByDefault(true).withDescription(description());
  }

  @Override
  public String description() {
    return "Keeps a fixed sample of the mutants";
  }
}
