package io.accelerator.stress.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.Blocks;
import io.accelerator.BufferPool;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.internal.util.ElasticPool;
import io.accelerator.internal.util.Poll;
import io.accelerator.sim.SimProvider;
import io.accelerator.sim.SimulatedDevice;
import io.accelerator.stress.Tasks;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The library's threads and caches keep nothing of an application that has been undeployed. */
class GuestTest {
  /** An application. With no accelerator given, it opens and closes its own. */
  public static final class Application implements Function<Object, Thread> {
    public Application() {}

    @Override
    public Thread apply(Object given) {
      if (given != null) {
        return use((Accelerator) given);
      }
      try (Accelerator own =
          Accelerator.builder().provider("sim").callbackExecutor(task -> task.run()).open()) {
        Thread callbackThread = use(own);
        if (!own.close(Duration.ofMinutes(1))) {
          throw new AssertionError("An idle accelerator did not close in time.");
        }
        return callbackThread;
      }
    }

    /** Returns the thread on which a callback ran. */
    private static Thread use(Accelerator accelerator) {
      Device device = accelerator.device(0);
      CompletableFuture<Thread> callback = new CompletableFuture<>();
      try (DeviceBuffer buffer = device.allocate(4 << 20);
          DeviceStream stream = device.createStream()) {
        buffer.copyFrom(new byte[4 << 20]);
        device.openIpc(buffer.ipcHandle()).close();
        usePoolAndBlocks(stream, buffer);
        SimulatedDevice.Hold hold = SimulatedDevice.of(device).hold(stream);
        var unused = stream.whenDone().thenRun(() -> callback.complete(Thread.currentThread()));
        hold.close();
        return callback.join();
      }
    }

    /** The hook and the launch are classes of the application, and so is the callback. */
    private static void usePoolAndBlocks(DeviceStream stream, DeviceBuffer buffer) {
      try (BufferPool<DeviceBuffer> pool = stream.device().createPool(256)) {
        DeviceBuffer first = pool.allocate(256);
        pool.onExhausted(wanted -> first.close());
        stream.copyBlocks(Blocks.of(buffer, 128, new int[] {3, 1}), Blocks.of(first));
        for (DeviceBuffer each : List.of(pool.allocate(256), stream.device().allocate(256))) {
          stream.submit(List.of(each), nativeStream -> {});
          each.closeAsync().thenRun(() -> {}).join();
        }
      }
    }
  }

  @Test
  void anApplicationThatBringsTheLibraryIsCollected() throws Exception {
    Path[] jars =
        Stream.of(Application.class, Accelerator.class, SimProvider.class)
            .map(GuestTest::locationOf)
            .toArray(Path[]::new);
    requireCollected(
        deploy(jars, ClassLoader.getPlatformClassLoader(), null, new ArrayList<>()), () -> {});
  }

  @Test
  void anApplicationThatUsesTheContainersAcceleratorIsCollected() throws Exception {
    ClassLoader container =
        new ClassLoader(getClass().getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith(GuestTest.class.getName())) {
              throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
          }
        };
    try (Accelerator shared = Accelerator.open("sim")) {
      List<Thread> kept = new ArrayList<>();
      WeakReference<ClassLoader> loader =
          deploy(new Path[] {locationOf(Application.class)}, container, shared, kept);

      // A thread that has timed out refers to nothing, so the thread is kept at work meanwhile.
      try (DeviceStream stream = shared.device(0).createStream()) {
        requireCollected(loader, () -> completeAFuture(stream));
      }
      assertThat(kept.get(0).getContextClassLoader()).isNotInstanceOf(URLClassLoader.class);
    }
  }

  @Test
  @SuppressWarnings("ThreadPriorityCheck") // It checks that the priority is not inherited.
  void aThreadTakesNothingFromItsStarterAndIgnoresInterrupts() {
    InheritableThreadLocal<String> local = new InheritableThreadLocal<>();
    CompletableFuture<Thread> started = new CompletableFuture<>();
    CompletableFuture<Void> interrupted = new CompletableFuture<>();
    CompletableFuture<List<Object>> seen = new CompletableFuture<>();
    Runnable task =
        () -> {
          Thread self = Thread.currentThread();
          started.complete(self);
          interrupted.join();
          seen.complete(
              Arrays.asList(
                  local.get(),
                  self.getThreadGroup().getParent(),
                  self.getPriority(),
                  self.isInterrupted()));
        };
    ElasticPool pool = new ElasticPool("guest", 1);
    Runnable starter =
        () -> {
          local.set("the application's");
          Thread.currentThread().setPriority(Thread.MIN_PRIORITY);
          pool.execute(task);
        };
    new Thread(new ThreadGroup("application"), starter).start();

    Tasks.finish(started).interrupt();
    interrupted.complete(null);
    assertThat(Tasks.finish(seen)).containsExactly(null, null, Thread.NORM_PRIORITY, false);
    pool.shutdown();
  }

  private static WeakReference<ClassLoader> deploy(
      Path[] classPath, ClassLoader parent, Accelerator shared, List<Thread> callbackThreads)
      throws IOException, ReflectiveOperationException {
    URL[] urls = new URL[classPath.length];
    for (int i = 0; i < urls.length; i++) {
      urls[i] = classPath[i].toUri().toURL();
    }
    Thread self = Thread.currentThread();
    ClassLoader before = self.getContextClassLoader();
    try (URLClassLoader loader = new URLClassLoader(urls, parent)) {
      self.setContextClassLoader(loader);
      Class<?> type = loader.loadClass(Application.class.getName());
      assertThat(type.getClassLoader()).isSameAs(loader);
      @SuppressWarnings("unchecked") // It is another copy of Application.
      Function<Object, Thread> application =
          (Function<Object, Thread>) type.getConstructor().newInstance();
      callbackThreads.add(application.apply(shared));
      return new WeakReference<>(loader);
    } finally {
      self.setContextClassLoader(before);
    }
  }

  private static void requireCollected(WeakReference<ClassLoader> loader, Runnable meanwhile)
      throws InterruptedException {
    BooleanSupplier collected =
        () -> {
          meanwhile.run();
          System.gc();
          return loader.get() == null;
        };
    assertThat(Poll.until(collected, Tasks.PATIENCE)).as("the class loader is collected").isTrue();
  }

  private static void completeAFuture(DeviceStream stream) {
    SimulatedDevice.Hold hold = SimulatedDevice.of(stream.device()).hold(stream);
    CompletableFuture<Void> done = stream.whenDone();
    hold.close();
    done.join();
  }

  private static Path locationOf(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }
}
