package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.device.DeviceContext;
import io.accelerator.internal.util.DaemonThreads;
import io.accelerator.spi.Probes;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How the kernel is compiled and loaded in the background. */
@Tag(GpuTests.PROVIDER)
class KernelLoadingTest extends CudaFixture {
  private final Logger logger = Logger.getLogger(DeviceContext.LOGGER_NAME);
  private final List<String> logged = new CopyOnWriteArrayList<>();
  private DeviceStream stream;
  private DeviceBuffer buffer;

  @BeforeEach
  void prepare() {
    stream = keep(device.createStream());
    buffer = patterned(keep(device.allocate(KIB)));
    logger.setFilter(record -> !logged.add(record.getMessage()));
    keep(() -> logger.setFilter(null));
  }

  private boolean tryCopy() {
    return tryCopyBlocks(
        stream.nativeHandle(), buffer.address(), buffer.address(), 0, 1, 1, 2, 3, 1);
  }

  private static List<Thread> loaders() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("accelerator-cuda-loader"))
        .toList();
  }

  private static void awaitLoaders() throws InterruptedException {
    for (Thread loader : loaders()) {
      loader.join();
    }
  }

  /** Holds a stream as another library would, which closing {@code other} does not undo. */
  private Probes.Gate holdAnotherStream() {
    long held = keep(device.createStream()).nativeHandle();
    return keep(keep(openBackend()).devices().get(0).probes().orElseThrow().hold(held));
  }

  private void compile() throws InterruptedException {
    assertThat(tryCopy()).isFalse();
    awaitLoaders();
  }

  @Test
  void itDoesNotLoadBehindTheCallersOwnWork() throws InterruptedException {
    HostBuffer result = keep(device.allocatePinned(KIB));
    Probes.Gate gate = keep(probes(0).hold(stream.nativeHandle()));
    compile();
    assertThat(tryCopy()).isFalse();
    assertThat(loaders()).isEmpty();
    stream.copy(buffer, result);
    gate.close();
    stream.synchronize();
    loadKernel();
  }

  @Test
  void itLoadsInTheEndOnAStreamThatIsNeverIdle() throws InterruptedException {
    assumeFalse(isReal(), "The real driver would hold up the test's own calls.");
    Probes.Gate gate = keep(probes(0).hold(stream.nativeHandle()));
    compile();
    for (int call = 0; call < 200; call++) {
      assertThat(tryCopy()).isFalse();
    }
    gate.close();
    awaitLoaders();
    keep(probes(0).hold(stream.nativeHandle()));
    assertThat(tryCopy()).isTrue();
  }

  @Test
  @Tag("slow")
  void closingReturnsWhileItWaitsForAnotherLibrarysStream() throws InterruptedException {
    Probes.Gate gate = holdAnotherStream();
    compile();
    assertThat(tryCopy()).isFalse();
    other.close();
    assertThat(loaders()).hasSize(1);
    gate.close();
    awaitLoaders();
    assertThat(logged).isEmpty();
  }

  @Test
  void closingAtOnceLeavesNoThread() {
    assertThat(tryCopy()).isFalse();
    other.close();
    assertThat(loaders()).isEmpty();
  }

  @Test
  void aDriverWithNoCompilerIsAskedOnceAndSaysWhy() throws InterruptedException {
    assumeFalse(isReal(), "It needs the fake driver.");
    fake.inject("cuLinkAddData_v2", 221);
    for (int call = 0; call < 3; call++) {
      assertThat(tryCopy()).isFalse();
      awaitLoaders();
    }
    assertThat(fake.takeCallNames()).containsOnlyOnce("cuLinkAddData_v2");
    assertThat(logged)
        .singleElement()
        .asString()
        .contains("one by one", "CUDA_ERROR_JIT_COMPILER_NOT_FOUND", "libnvidia-ptxjitcompiler");
  }

  @Test
  @Tag("slow")
  void aLackOfThreadsOrMemoryOnlyDelaysIt() {
    assumeFalse(isReal(), "It needs the fake driver.");
    Runnable restore =
        DaemonThreads.beforeEachThread(
            prefix -> {
              throw new OutOfMemoryError("unable to create native thread");
            });
    try {
      assertThat(tryCopy()).isFalse();
    } finally {
      restore.run();
    }
    fake.inject("cuModuleGetFunction", Cu.ERROR_OUT_OF_MEMORY);
    loadKernel();
    assertThat(logged).singleElement().asString().contains("native thread");
  }
}
