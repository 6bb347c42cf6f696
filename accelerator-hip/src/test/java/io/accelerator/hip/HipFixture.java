package io.accelerator.hip;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.fakegpu.RawPointers;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.fake.FakeHip;
import io.accelerator.hip.fake.HipRelease;
import io.accelerator.jna.OutParams;
import io.accelerator.model.AcceleratorException;
import io.accelerator.spi.AcceleratorProvider;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongToIntFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs each test on both forms of the fake runtime, and then looks for leaks. */
@ParameterizedClass
@EnumSource(HipRelease.class)
abstract class HipFixture {
  static final int KIB = 1 << 10;

  @Parameter HipRelease release;

  FakeHip fake;

  /** The runtime, as another library in the process has it. */
  HipDriver theirs;

  Accelerator accelerator;
  Device device;

  private final Deque<AutoCloseable> resources = new ArrayDeque<>();

  @BeforeEach
  void openProvider() {
    fake = new FakeHip(release);
    theirs = fake.driver();
    accelerator = keep(open(new FakeHipProvider(fake)));
    device = accelerator.device(0);
  }

  @AfterEach
  void closeAndLookForLeaks() throws Exception {
    while (!resources.isEmpty()) {
      resources.pop().close();
    }
    assertThat(fake.leftovers()).isEmpty();
  }

  static Accelerator open(AcceleratorProvider provider) {
    return Accelerator.builder().provider(provider).set("accelerator.leaks", "fail").open();
  }

  /** Closes a thing after the test, in reverse order. */
  <T extends AutoCloseable> T keep(T resource) {
    resources.push(resource);
    return resource;
  }

  /** Returns the handle or the address that a call of the other library writes. */
  static long result(LongToIntFunction call) {
    return OutParams.with(
        out -> {
          assertThat(call.applyAsInt(out)).isZero();
          return RawPointers.getLong(out);
        });
  }

  long theirStream(boolean blocking) {
    long stream = result(out -> theirs.hipStreamCreateWithFlags(out, blocking ? 0 : 1));
    keep(() -> assertThat(theirs.hipStreamDestroy(stream)).isZero());
    return stream;
  }

  static void setCaptureMode(HipDriver driver, int mode) {
    result(
        slot -> {
          RawPointers.putInt(slot, mode);
          return driver.hipThreadExchangeStreamCaptureMode(slot);
        });
  }

  static void onNewThread(Runnable action) {
    CompletableFuture.runAsync(action, task -> new Thread(task).start()).join();
  }

  static AcceleratorException fails(AcceleratorException.Kind kind, Executable call) {
    AcceleratorException failure = Assertions.assertThrows(AcceleratorException.class, call);
    assertThat(failure.kind()).as(failure.getMessage()).isEqualTo(kind);
    return failure;
  }
}
