package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.internal.util.DaemonThreads;
import io.accelerator.internal.util.Uninterruptibly;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.spi.HostMemory;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Loads the kernel that copies blocks on first use. Loading compiles it, and waits for every stream
 * of the device, so it runs on a thread of its own.
 *
 * <p>The loader has its own reference to the primary context. If the device closes while the driver
 * is still loading, the thread unloads the kernel and gives up that reference when it can.
 */
final class KernelLoader {
  private static final String KERNEL = "copy_blocks";
  private static final DaemonThreads THREADS = new DaemonThreads("accelerator-cuda-loader");

  /** Ample time to compile. A load that takes longer is waiting for another library's work. */
  private static final Duration CLOSE_WAIT = Duration.ofSeconds(1);

  /** How long after running out of memory or threads a load is tried again. */
  private static final Duration RETRY_DELAY = Duration.ofSeconds(1);

  private final DeviceContext context;
  private final CudaDriver.Kernels calls;
  private volatile long function;

  // Guarded by this. While there is a thread, it alone uses the module.
  private @Nullable Thread thread;
  private long module;
  private long nextTry = System.nanoTime();
  private boolean failedForGood;
  private boolean reported;
  private boolean closed;

  KernelLoader(DeviceProperties properties, CudaDriver.Kernels calls) {
    this.context = new DeviceContext(properties);
    this.calls = calls;
  }

  /** Returns the kernel. Until it is there, this returns 0 and sees that it is being loaded. */
  long functionOrZero() {
    if (function == 0) {
      startIfDue();
    }
    return function;
  }

  private synchronized void startIfDue() {
    if (function == 0 && thread == null && !failedForGood && System.nanoTime() - nextTry >= 0) {
      try {
        Thread started = THREADS.newThread(this::load);
        started.start();
        thread = started;
      } catch (OutOfMemoryError noThread) {
        noteFailure(noThread);
      }
    }
  }

  private void load() {
    try {
      module = withText(readPtx(), this::loadModule);
      function = withText(KERNEL.getBytes(StandardCharsets.US_ASCII), this::findFunction);
    } catch (RuntimeException | OutOfMemoryError e) {
      noteFailure(e);
    } finally {
      finish();
    }
  }

  private long loadModule(long ptx) {
    return context.create("cuModuleLoadData", out -> calls.cuModuleLoadData(out, ptx));
  }

  private long findFunction(long name) {
    return context.create(
        "cuModuleGetFunction", out -> calls.cuModuleGetFunction(out, module, name));
  }

  private static byte[] readPtx() {
    try (InputStream in = KernelLoader.class.getResourceAsStream(KERNEL + ".ptx")) {
      return Objects.requireNonNull(in, "The provider's jar lacks its PTX file.").readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Makes a call with the address of a C string. */
  private static long withText(byte[] text, LongUnaryOperator call) {
    long address = HostMemory.allocate(text.length + 1L);
    try {
      HostMemory.asByteBuffer(address, text.length + 1).put(text).put((byte) 0);
      return call.applyAsLong(address);
    } finally {
      HostMemory.free(address);
    }
  }

  private synchronized void noteFailure(Throwable failure) {
    failedForGood =
        !(failure instanceof OutOfMemoryError
            || (failure instanceof AcceleratorException e && e.kind() == Kind.OUT_OF_MEMORY));
    nextTry = System.nanoTime() + RETRY_DELAY.toNanos();
    if (!reported && !closed) {
      reported = true;
      System.getLogger(DeviceContext.LOGGER_NAME)
          .log(
              Level.WARNING,
              () ->
                  "Device %s copies blocks one by one, which is slower, because its kernel did not load. %s"
                      .formatted(context.properties().index(), failure.getMessage()));
    }
  }

  private void finish() {
    if (function == 0) {
      unload();
    }
    boolean abandoned;
    synchronized (this) {
      thread = null;
      abandoned = closed;
    }
    if (abandoned) {
      release();
    }
  }

  void close() {
    Thread loading;
    synchronized (this) {
      closed = true;
      loading = thread;
    }
    if (loading == null) {
      release();
    } else {
      Uninterruptibly.await(CLOSE_WAIT, nanos -> hasEnded(loading, nanos));
    }
  }

  private static boolean hasEnded(Thread thread, long nanos) throws InterruptedException {
    TimeUnit.NANOSECONDS.timedJoin(thread, nanos);
    return !thread.isAlive();
  }

  private void release() {
    try {
      unload();
    } finally {
      context.close();
    }
  }

  private void unload() {
    long loaded = module;
    function = 0;
    module = 0;
    if (loaded != 0) {
      context.cleanUp("cuModuleUnload", () -> calls.cuModuleUnload(loaded));
    }
  }
}
