package io.accelerator.hip;

import io.accelerator.fixtures.Interceptor;
import io.accelerator.fixtures.Invocation;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.fake.FakeHip;
import io.accelerator.hip.fake.FakeHip.ThreadState;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** Another library, which sets up each thread before an SPI call and looks at it afterwards. */
final class Bystander implements Interceptor {
  /** The error that it can leave unread, which comes from choosing a device that is not there. */
  static final int UNREAD = 101;

  /** Each call that left the thread in another state. */
  final List<String> disturbances = new CopyOnWriteArrayList<>();

  final Set<String> callsSeen = ConcurrentHashMap.newKeySet();
  private final ThreadLocal<Boolean> inCall = ThreadLocal.withInitial(() -> false);
  private final FakeHip fake;
  private final HipDriver driver;
  private final ThreadState wanted;

  Bystander(FakeHip fake, ThreadState wanted) {
    this.fake = fake;
    this.driver = fake.driver();
    this.wanted = wanted;
  }

  @Override
  public Object intercept(Invocation call) throws Throwable {
    callsSeen.add(call.name());
    if (inCall.get()) {
      return call.proceed();
    }
    driver.hipGetLastError();
    driver.hipSetDevice(wanted.device());
    HipFixture.setCaptureMode(driver, wanted.captureMode());
    if (wanted.lastError() == UNREAD) {
      driver.hipSetDevice(99);
    }
    inCall.set(true);
    try {
      return call.proceed();
    } finally {
      inCall.set(false);
      if (!fake.threadState().equals(wanted)) {
        disturbances.add(call.name() + " left " + fake.threadState());
      }
    }
  }
}
