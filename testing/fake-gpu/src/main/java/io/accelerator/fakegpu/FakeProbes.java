package io.accelerator.fakegpu;

import io.accelerator.fixtures.Interceptor;
import io.accelerator.fixtures.Invocation;
import io.accelerator.spi.Backend;
import io.accelerator.spi.Probes.Resource;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Adds to one backend the probes that only a fake driver can offer. As in CUDA and HIP, a loss hits
 * the whole process. Closing the backend undoes it, and repeats the releases that it made fail.
 */
final class FakeProbes implements Interceptor {
  private static final int ILLEGAL_ADDRESS = 700;
  private static final Set<String> CLEAN_UP =
      Set.of(
          "syncStream",
          "destroyStream",
          "destroyEvent",
          "memRelease",
          "memReleaseStream",
          "hostUnregister",
          "closeIpcHandle");

  private final FakeDriver fake;
  private final Queue<Invocation> failed = new ConcurrentLinkedQueue<>();
  private volatile boolean lost;

  FakeProbes(FakeDriver fake) {
    this.fake = fake;
  }

  @Override
  public @Nullable Object intercept(Invocation call) throws Throwable {
    if (call.name().equals("lose") && fake.survivesFaults()) {
      lost = true;
      fake.lose(ILLEGAL_ADDRESS);
      return true;
    }
    if (call.name().equals("countLive")) {
      return fake.countLive(call.device(), (Resource) Objects.requireNonNull(call.arguments()[0]));
    }
    if (lost && call.name().equals("close") && call.target() instanceof Backend) {
      lost = false;
      fake.lose(0);
      for (Invocation release : failed) {
        release.proceed();
      }
    } else if (lost && CLEAN_UP.contains(call.name())) {
      failed.add(call);
    }
    return call.proceed();
  }
}
