package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.internal.util.DaemonThreads;
import io.accelerator.internal.util.Uninterruptibly;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Gets the kernel that copies blocks ready, in two steps that each run on a thread of their own.
 *
 * <ol>
 *   <li>The first use starts to compile it, which is slow but holds nothing up.
 *   <li>A later use loads it. That is quick on an idle device, but it waits for every stream, and
 *       meanwhile the driver holds up the calls of all other threads. So it is put off until the
 *       caller's stream is idle. The driver has no harmless way to ask about the other streams.
 * </ol>
 *
 * <p>The loader has its own reference to the primary context. If the device closes while the driver
 * is still loading, the thread unloads the kernel and gives up that reference when it can.
 */
final class KernelLoader {
  private static final String KERNEL = "copy_blocks";
  private static final DaemonThreads THREADS = new DaemonThreads("accelerator-cuda-loader");

  /** Ample time to compile. A load that takes longer is waiting for another library's work. */
  private static final Duration CLOSE_WAIT = Duration.ofSeconds(1);

  /** Ample time to load on an idle device. */
  private static final Duration LOAD_WAIT = Duration.ofMillis(20);

  /** A stream may never be idle. After this many calls, one pause costs less than going without. */
  private static final int MAX_BUSY_CALLS = 128;

  /** How long after running out of memory or threads a load is tried again. */
  private static final Duration RETRY_DELAY = Duration.ofSeconds(1);

  private final DeviceContext context;
  private final CudaDriver.Kernels calls;
  private volatile long function;

  // Guarded by this. While there is a thread, it alone uses the code and the module.
  private @Nullable Thread thread;
  private byte @Nullable [] code;
  private long module;
  private int busyCalls;
  private long nextTry = System.nanoTime();
  private boolean failedForGood;
  private boolean reported;
  private boolean closed;

  KernelLoader(DeviceProperties properties, CudaDriver.Kernels calls) {
    this.context = new DeviceContext(properties);
    this.calls = calls;
  }

  /** Returns the kernel, or 0 if it is not loaded. */
  long function() {
    return function;
  }

  /** Starts the next step if it is due, and returns {@link #function()}. */
  long advance(BooleanSupplier streamIsIdle) {
    Thread loading = startIfDue(streamIsIdle);
    if (loading != null) {
      // Work that the caller queued before the load began would prolong it.
      Uninterruptibly.await(LOAD_WAIT, nanos -> hasEnded(loading, nanos));
    }
    return function;
  }

  /** Returns the thread if it has just started to load. */
  private synchronized @Nullable Thread startIfDue(BooleanSupplier streamIsIdle) {
    if (function != 0 || thread != null || failedForGood || System.nanoTime() - nextTry < 0) {
      return null;
    }
    byte[] compiled = code;
    if (compiled == null) {
      start(() -> code = new KernelCompiler(context, calls).compile(KERNEL + ".ptx"));
      return null;
    }
    if (streamIsIdle.getAsBoolean() || ++busyCalls > MAX_BUSY_CALLS) {
      start(() -> load(compiled));
    }
    return thread;
  }

  private void start(Runnable step) {
    try {
      Thread started = THREADS.newThread(() -> run(step));
      started.start();
      thread = started;
    } catch (OutOfMemoryError noThread) {
      noteFailure(noThread);
    }
  }

  private void run(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | OutOfMemoryError e) {
      noteFailure(e);
    } finally {
      finish();
    }
  }

  private void load(byte[] compiled) {
    module = KernelCompiler.inNativeMemory(compiled, this::loadModule);
    function =
        KernelCompiler.inNativeMemory(
            KERNEL.getBytes(StandardCharsets.US_ASCII), this::findFunction);
  }

  private long loadModule(long image) {
    return context.create("cuModuleLoadData", out -> calls.cuModuleLoadData(out, image));
  }

  private long findFunction(long name) {
    return context.create(
        "cuModuleGetFunction", out -> calls.cuModuleGetFunction(out, module, name));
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
