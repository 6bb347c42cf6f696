package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.NativeLibrary;
import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.cuda.binding.DriverBinding;
import io.accelerator.cuda.binding.Status;
import io.accelerator.cuda.fake.FakeCuda;
import io.accelerator.internal.util.Poll;
import io.accelerator.internal.util.Uninterruptibly;
import io.accelerator.jna.DriverLibrary;
import io.accelerator.jna.OutParams;
import io.accelerator.model.AcceleratorException;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Backend;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Settings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.function.Executable;

/** Opens the provider for each test: on the fake driver, or on the real one in {@link GpuTests}. */
abstract class CudaFixture {
  static final String REAL = "cuda.tests.real";
  static final int KIB = 1 << 10;
  static final int MIB = 1 << 20;

  /** Null on the real driver. */
  final FakeCuda fake = isReal() ? null : new FakeCuda();

  Accelerator accelerator;
  Device device;

  /** Stands for another library on the same driver. */
  Backend other;

  /** The driver, behind the provider's back. */
  CudaDriver driver;

  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private Settings settings;
  private boolean lost;

  static boolean isReal() {
    return Boolean.getBoolean(REAL);
  }

  @BeforeEach
  void openProvider() {
    accelerator = open(Map.of());
    device = accelerator.device(0);
    settings = accelerator.settings();
    other = keep(openBackend());
    driver =
        isReal()
            ? DriverBinding.bind(
                DriverLibrary.load(library(), ""), settings.get(CudaSettings.BINDING))
            : fake.driver();
  }

  @AfterEach
  void closeAndLookForLeaks() throws Exception {
    while (!resources.isEmpty()) {
      resources.pop().close();
    }
    if (!isReal() && !lost) {
      assertThat(fake.leftovers()).isEmpty();
    }
  }

  private AcceleratorProvider provider() {
    return isReal() ? new CudaProvider() : new FakeCudaProvider(fake);
  }

  Backend openBackend() {
    return provider().open(settings);
  }

  private String library() {
    return CudaProvider.library(settings);
  }

  Accelerator open(Map<String, String> values) {
    Accelerator.Builder builder = Accelerator.builder().provider(provider());
    values.forEach(builder::set);
    return keep(builder.set("accelerator.leaks", "fail").open());
  }

  /** Closes a thing after the test, in reverse order. */
  <T extends AutoCloseable> T keep(T resource) {
    resources.push(resource);
    return resource;
  }

  /** Says that the test leaves things behind that can no longer be given back. */
  void expectLeftovers() {
    lost = true;
  }

  /** Creates a stream behind the provider's back, in the context that is current. */
  long rawStream(int flags) {
    long stream =
        OutParams.readLong(
            Status.TABLE, "cuStreamCreate", out -> driver.cuStreamCreate(out, flags));
    keep(() -> assertThat(driver.cuStreamDestroy_v2(stream)).isZero());
    return stream;
  }

  /** Ruins the fake devices, after which nothing can be given back to them. */
  void lose(int status) {
    expectLeftovers();
    fake.lose(status);
  }

  Device secondDevice() {
    assumeTrue(accelerator.devices().size() > 1, "It needs a second GPU.");
    return accelerator.device(1);
  }

  Probes probes(int index) {
    return other.devices().get(index).probes().orElseThrow();
  }

  /** Calls the provider's own block copy, and returns whether it took the pieces. */
  boolean tryCopyBlocks(long stream, long src, long dst, long... pieces) {
    return other
        .devices()
        .get(0)
        .streams()
        .tryCopyBlocks(
            stream,
            src,
            other.checkAddr(src),
            dst,
            other.checkAddr(dst),
            pieces,
            pieces.length / 3);
  }

  /** Returns when {@link #tryCopyBlocks} has its kernel. */
  void loadKernel() {
    try (DeviceBuffer buffer = device.allocate(4);
        DeviceStream stream = device.createStream()) {
      long address = buffer.address();
      BooleanSupplier taken =
          () -> tryCopyBlocks(stream.nativeHandle(), address, address, 0, 1, 1, 2, 3, 1);
      assertThat(
              Uninterruptibly.await(
                  Duration.ofSeconds(20), nanos -> Poll.until(taken, Duration.ofNanos(nanos))))
          .as("The kernel was loaded")
          .isTrue();
      stream.synchronize();
    }
  }

  Probes.ForeignMemory foreign(Probes.Placement placement, long size) {
    return keep(probes(0).allocateForeign(placement, size));
  }

  /** Runs with a context current that is no primary one, as some other libraries have. */
  void underForeignContext(Runnable action) {
    long context = isReal() ? createContext() : FakeCuda.FOREIGN_CONTEXT;
    assertThat(driver.cuCtxPushCurrent_v2(context)).isZero();
    try {
      action.run();
      assertThat(currentContext()).isEqualTo(context);
    } finally {
      OutParams.readLong(Status.TABLE, "cuCtxPopCurrent", driver::cuCtxPopCurrent_v2);
      if (isReal()) {
        callReal("cuCtxDestroy_v2", context);
      }
    }
    assertThat(currentContext()).isZero();
  }

  long createContext() {
    OutParams.readLong(Status.TABLE, "cuCtxCreate", out -> callReal("cuCtxCreate_v2", out, 0, 0));
    return OutParams.readLong(Status.TABLE, "cuCtxPopCurrent", driver::cuCtxPopCurrent_v2);
  }

  int callReal(String symbol, Object... arguments) {
    return NativeLibrary.getInstance(library()).getFunction(symbol).invokeInt(arguments);
  }

  long currentContext() {
    return OutParams.readLong(Status.TABLE, "cuCtxGetCurrent", driver::cuCtxGetCurrent);
  }

  static void onNewThread(Runnable action) {
    CompletableFuture.runAsync(action, task -> new Thread(task).start()).join();
  }

  static byte[] pattern(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  static byte[] read(MemoryBuffer buffer) {
    byte[] bytes = new byte[Math.toIntExact(buffer.size())];
    buffer.copyTo(bytes);
    return bytes;
  }

  /** Says where arrays differ, where AssertJ would print megabytes. */
  static void assertHolds(MemoryBuffer buffer, byte[] expected) {
    Assertions.assertArrayEquals(expected, read(buffer));
  }

  /** Gives a buffer the pattern of its size. */
  static <T extends MemoryBuffer> T patterned(T buffer) {
    buffer.copyFrom(pattern(Math.toIntExact(buffer.size())));
    return buffer;
  }

  static AcceleratorException fails(AcceleratorException.Kind kind, Executable call) {
    AcceleratorException failure = Assertions.assertThrows(AcceleratorException.class, call);
    assertThat(failure.kind()).as(failure.getMessage()).isEqualTo(kind);
    return failure;
  }
}
