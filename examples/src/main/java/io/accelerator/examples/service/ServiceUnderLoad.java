package io.accelerator.examples.service;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceStatistics;
import io.accelerator.examples.service.Service.Budget;
import io.accelerator.model.MemoryKind;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;

/** Runs the service with device memory for a tenth of its clients, and checks its bounds. */
public final class ServiceUnderLoad {
  private static final boolean VIRTUAL_THREADS = Runtime.version().feature() >= 21;
  private static final Duration SHUTDOWN = Duration.ofSeconds(10);
  private static final int MAX_PLATFORM_THREADS = 200;
  private static final int REPORT_SECONDS = 30;

  private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
  private final List<String> failures = new ArrayList<>();
  private final Device device;
  private final int clientCount;
  private final Budget budget;
  private final Service service;

  private ServiceUnderLoad(Device device, int clientCount, int stateBytes) {
    this.device = device;
    this.clientCount = clientCount;
    long demand = (long) clientCount * stateBytes;
    budget = new Budget(stateBytes, demand / 10, demand, 64L * stateBytes);
    service = new Service(device, loadKernel(device), budget);
  }

  /** Takes the seconds to run, the number of clients, and each one's state in KiB. */
  public static void main(String[] arguments) throws Exception {
    if (!String.join(" ", arguments).matches("\\d{1,9} [1-9]\\d{1,5} [1-9]\\d{0,5}")) {
      throw new IllegalArgumentException(
          "Give SECONDS, CLIENTS (10 to 999999) and STATE_KIB (1 to 999999), such as: 10 100 64");
    }
    int[] numbers = Arrays.stream(arguments).mapToInt(Integer::parseInt).toArray();
    Accelerator accelerator = Accelerator.builder().set("accelerator.leaks", "fail").open();
    ServiceUnderLoad test;
    try {
      test = new ServiceUnderLoad(accelerator.defaultDevice(), numbers[1], numbers[2] * 1024);
      test.run(Duration.ofSeconds(numbers[0]));
    } catch (Exception e) {
      closeAfter(e, accelerator);
      throw e;
    }
    test.check(accelerator.close(SHUTDOWN), "the accelerator closed in time, with no leak");
    if (!test.failures.isEmpty()) {
      throw new IllegalStateException("These did not hold: " + test.failures);
    }
  }

  /** A try-with-resources would call the plain close(), which waits for a hung kernel for ever. */
  private static void closeAfter(Exception failure, Accelerator accelerator) {
    try {
      accelerator.close(SHUTDOWN);
    } catch (RuntimeException leaks) {
      failure.addSuppressed(leaks);
    }
  }

  private static Kernel loadKernel(Device device) {
    return switch (device.accelerator().name()) {
      case "cuda" -> new CudaKernel(device);
      case "opencl" -> new OpenClKernel(device);
      case "sim" -> new SimKernel(device);
      default ->
          throw new IllegalStateException(
              "There is no kernel for " + device + ". Try -Daccelerator.provider=sim.");
    };
  }

  private void run(Duration time) throws Exception {
    System.out.printf(
        "%d clients on %s threads want %d bytes of %s, and get %d%n",
        clientCount,
        VIRTUAL_THREADS ? "virtual" : "platform",
        budget.host(),
        device,
        budget.device());
    threads.resetPeakThreadCount();
    List<Client> clients =
        IntStream.range(0, clientCount)
            .mapToObj(seed -> new Client(service, budget.state() / Integer.BYTES, seed))
            .toList();
    ScheduledExecutorService reporter = Executors.newSingleThreadScheduledExecutor();
    try {
      var unused =
          reporter.scheduleAtFixedRate(this::report, REPORT_SECONDS, REPORT_SECONDS, SECONDS);
      Deadline deadline = new Deadline(time);
      inParallel(clients, client -> client.runUntil(deadline));
      inParallel(clients, Client::finish);
    } finally {
      reporter.shutdownNow();
    }
    report();
    System.out.printf(
        "all %d answers were right, and %d requests got no memory in time%n",
        service.metrics().answers(), clients.stream().mapToLong(Client::refusals).sum());
    check(service.shutDown(SHUTDOWN), "the service shut down in time");
    checkBounds();
  }

  private void report() {
    DeviceStatistics statistics = device.statistics();
    System.out.printf(
        "%s, %d MiB on the device, %d MiB up, %d MiB down, %d platform threads%n",
        service.metrics(),
        statistics.bytesInUse(MemoryKind.DEVICE) >> 20,
        statistics.bytesToDevice() >> 20,
        statistics.bytesFromDevice() >> 20,
        threads.getThreadCount());
  }

  private void checkBounds() {
    DeviceStatistics end = device.statistics();
    long peak = end.peakBytes(MemoryKind.DEVICE);
    check(peak <= budget.device(), "device memory peaked at " + peak + " of " + budget.device());

    int peakThreads = threads.getPeakThreadCount() - (VIRTUAL_THREADS ? 0 : clientCount);
    check(
        peakThreads < MAX_PLATFORM_THREADS,
        "platform threads, other than clients, peaked at " + peakThreads);

    long spills = service.metrics().spills();
    check(spills > 0, "states were spilled " + spills + " times");

    long bytes = Arrays.stream(MemoryKind.values()).mapToLong(end::bytesInUse).sum();
    check(
        bytes + end.buffers() + end.streams() + end.events() == 0,
        "%d bytes, %d buffers, %d streams and %d events are left"
            .formatted(bytes, end.buffers(), end.streams(), end.events()));
  }

  private void check(boolean holds, String what) {
    System.out.println((holds ? "ok: " : "FAILED: ") + what);
    if (!holds) {
      failures.add(what);
    }
  }

  private interface Task {
    void run(Client client) throws Exception;
  }

  /** Runs a task for each client, each on a thread of its own, and throws the first failure. */
  private static void inParallel(List<Client> clients, Task task)
      throws ExecutionException, InterruptedException, ReflectiveOperationException {
    List<Callable<Client>> calls = new ArrayList<>();
    for (Client client : clients) {
      calls.add(
          () -> {
            task.run(client);
            return client;
          });
    }
    ExecutorService executor = threadPerTask();
    try {
      for (Future<Client> result : executor.invokeAll(calls)) {
        result.get();
      }
    } finally {
      executor.shutdownNow();
    }
  }

  /** Uses reflection only because the examples compile for Java 17. */
  private static ExecutorService threadPerTask() throws ReflectiveOperationException {
    return VIRTUAL_THREADS
        ? (ExecutorService)
            Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null)
        : Executors.newCachedThreadPool();
  }
}
