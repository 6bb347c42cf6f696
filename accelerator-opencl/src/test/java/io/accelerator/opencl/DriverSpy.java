package io.accelerator.opencl;

import io.accelerator.fixtures.Interceptor;
import io.accelerator.fixtures.Invocation;
import io.accelerator.jna.NativeScratch;
import io.accelerator.opencl.binding.OpenClDriver;
import io.accelerator.spi.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** Stands between the provider and the real driver, counts references, and replaces answers. */
final class DriverSpy implements Interceptor {
  final OpenClDriver real = OpenClProvider.load(Settings.of(Map.of()));
  final OpenClDriver cl = Interceptor.around(OpenClDriver.class, real, this);

  private final Map<String, Integer> references = new ConcurrentHashMap<>();
  private final Map<String, Function<Object[], Object>> answers = new ConcurrentHashMap<>();

  private volatile Consumer<String> beforeEachCall = call -> {};

  /** Returns how many references the provider holds, by kind of object. */
  Map<String, Integer> held() {
    return Map.copyOf(references);
  }

  /** Makes a call fail with a status, without reaching the driver. */
  void refuse(String call, int code) {
    answers.put(
        call,
        arguments -> {
          if (arguments[arguments.length - 1] instanceof int[] status) {
            status[0] = code;
            return 0L;
          }
          return call.equals("clSVMAlloc") ? (Object) 0L : (Object) code;
        });
  }

  /** Makes only the next {@code clSVMAlloc} fail, as one does that loses a race. */
  void refuseOneSvmAllocation() {
    answers.put(
        "clSVMAlloc",
        arguments -> {
          answers.remove("clSVMAlloc");
          return 0L;
        });
  }

  /** Makes every command look as if it had ended abnormally. */
  void failCommands(int code) {
    answers.put(
        "clGetEventInfo",
        arguments -> {
          NativeScratch.putInt((long) arguments[3], code);
          return 0;
        });
  }

  /** Replaces each fill with a marker, and lists its address, pattern size and size. */
  List<List<Object>> divertFills() {
    List<List<Object>> fills = new ArrayList<>();
    answers.put(
        "clEnqueueSVMMemFill",
        arguments -> {
          fills.add(List.of(arguments[1], arguments[3], arguments[4]));
          return cl.clEnqueueMarkerWithWaitList((long) arguments[0], 0, 0, (long) arguments[7]);
        });
    return fills;
  }

  /** Runs an action before each call. It may throw, in which case the driver is not reached. */
  void beforeEachCall(Consumer<String> action) {
    beforeEachCall = action;
  }

  void reset() {
    beforeEachCall = call -> {};
    answerTruly();
  }

  void answerTruly() {
    answers.clear();
  }

  @Override
  public Object intercept(Invocation invocation) throws Throwable {
    String call = invocation.name();
    beforeEachCall.accept(call);
    Function<Object[], Object> answer = answers.get(call);
    if (answer != null) {
      return answer.apply(invocation.arguments());
    }
    Object result = invocation.proceed();
    switch (call) {
      case "clCreateContext" -> count("context", 1);
      case "clReleaseContext" -> count("context", -1);
      case "clSVMAlloc" -> count("svm", 1);
      case "clSVMFree" -> count("svm", -1);
      case "clCreateBuffer" -> count("buffer", 1);
      case "clReleaseMemObject" -> count("buffer", -1);
      case "clCreateCommandQueueWithProperties", "clRetainCommandQueue" -> count("queue", 1);
      case "clReleaseCommandQueue" -> count("queue", -1);
      case "clCreateUserEvent", "clRetainEvent" -> count("event", 1);
      case "clReleaseEvent" -> count("event", -1);
      default -> count("event", call.startsWith("clEnqueue") ? 1 : 0);
    }
    return result;
  }

  private void count(String kind, int change) {
    references.compute(
        kind,
        (key, before) -> {
          int after = (before == null ? 0 : before) + change;
          return after == 0 ? null : after;
        });
  }
}
