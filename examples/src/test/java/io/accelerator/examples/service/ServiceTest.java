package io.accelerator.examples.service;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.examples.service.Service.Budget;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.MemoryKind;
import io.accelerator.sim.SimulatedDevice;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ServiceTest {
  private static final Duration LONG = Duration.ofMinutes(1);
  private static final int STATE = 1024;

  private final Accelerator accelerator =
      Accelerator.builder()
          .provider("sim")
          .set("accelerator.sim.hazards", "fail")
          .set("accelerator.leaks", "fail")
          .open();
  private final Device device = accelerator.defaultDevice();
  private final SimulatedDevice sim = SimulatedDevice.of(device);

  /** The device has room for one of the two sessions. */
  private final Service service =
      new Service(device, new SimKernel(device), new Budget(STATE, STATE, 2 * STATE, 4 * STATE));

  private final Session first = service.open();
  private final Session second = service.open();

  @AfterEach
  void nothingIsLeft() throws InterruptedException {
    assertThat(service.shutDown(LONG)).isTrue();
    assertThat(sim.bytesInUse()).isZero();
    accelerator.close();
  }

  @Test
  void aSpilledStateComesBackUnchanged() throws Exception {
    assertThat(service.step(first, 5, 0, 3, LONG)).containsExactly(5, 6, 7);
    assertThat(service.step(second, 9, 1, 2, LONG)).containsExactly(10, 11);
    assertThat(service.step(first, 0, 0, 3, LONG)).containsExactly(155, 187, 219);

    assertThat(service.metrics()).isEqualTo(new Service.Metrics(3, 0, 2, 0));
    assertThat(device.statistics().peakBytes(MemoryKind.DEVICE)).isEqualTo(STATE);
  }

  @Test
  void aHungKernelTimesOutAndTheSessionGoesOn() throws Exception {
    SimulatedDevice.Hold hold = sim.hold(first.stream);
    try (hold) {
      assertThatThrownBy(() -> service.step(first, 1, 0, 1, Duration.ofMillis(10)))
          .isInstanceOf(TimeoutException.class);
    }
    assertThat(service.step(first, 0, 0, 1, LONG)).containsExactly(31);
    assertThat(service.metrics().timeouts()).isOne();
  }

  @Test
  void aRequestThatGetsNoMemoryChangesNothing() throws Exception {
    SimulatedDevice.Hold hold = sim.hold(first.stream);
    try (hold) {
      timeOut(first);
      assertFails(Kind.OUT_OF_MEMORY, () -> service.step(second, 7, 0, 1, Duration.ofMillis(10)));
    }
    assertThat(service.step(second, 2, 0, 1, LONG)).containsExactly(2);
    assertThat(service.step(first, 0, 0, 1, LONG)).containsExactly(31);
  }

  @Test
  void aFailedSpillLosesNoState() throws Exception {
    service.step(first, 1, 0, 1, LONG);
    sim.failNextCopies(1);
    assertFails(Kind.DRIVER, () -> service.step(second, 7, 0, 1, LONG));

    assertThat(service.step(second, 2, 0, 1, LONG)).containsExactly(2);
    assertThat(service.step(first, 0, 0, 1, LONG)).containsExactly(31);
  }

  @Test
  void aFailedUploadGivesItsMemoryBack() throws Exception {
    sim.failNextCopies(1);
    assertFails(Kind.DRIVER, () -> service.step(first, 7, 0, 1, LONG));
    assertThat(service.step(first, 2, 0, 1, LONG)).containsExactly(2);
  }

  @Test
  void theHostBudgetLimitsTheSessions() throws Exception {
    service.step(first, 1, 0, 1, LONG);
    assertFails(Kind.OUT_OF_MEMORY, service::open);
    service.close(first);
    assertThat(service.step(service.open(), 4, 0, 1, LONG)).containsExactly(4);
  }

  @Test
  void aBadRequestChangesNothing() throws Exception {
    assertThatThrownBy(() -> service.step(first, 7, STATE / 4, 1, LONG))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> service.step(first, 7, 0, 1, Duration.ofNanos(-1)));
    assertThat(service.step(first, 2, 0, 1, LONG)).containsExactly(2);
  }

  @Test
  void shuttingDownFreesNothingUnderAHungKernel() throws Exception {
    SimulatedDevice.Hold hold = sim.hold(first.stream);
    try (hold) {
      timeOut(first);
      assertThat(service.shutDown(ZERO)).isFalse();
      assertThat(sim.bytesInUse()).isEqualTo(STATE);
      assertThatIllegalStateException()
          .isThrownBy(() -> service.step(second, 0, 0, 1, LONG))
          .withMessage("The service is shutting down.");
    }
    assertThat(service.shutDown(LONG)).isTrue();
  }

  @Test
  void aLostDeviceFailsRequestsAndStillShutsDown() throws Exception {
    service.step(first, 1, 0, 1, LONG);
    sim.lose();
    assertFails(Kind.DEVICE_LOST, () -> service.step(second, 0, 0, 1, LONG));
  }

  private void timeOut(Session session) {
    assertThatThrownBy(() -> service.step(session, 1, 0, 1, ZERO))
        .isInstanceOf(TimeoutException.class);
  }

  private static void assertFails(Kind kind, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            AcceleratorException.class, e -> assertThat(e.kind()).isEqualTo(kind));
  }
}
