package io.accelerator.fakegpu;

import io.accelerator.fixtures.Interceptor;
import io.accelerator.fixtures.Invocation;
import io.accelerator.internal.util.DaemonThreads;
import io.accelerator.spi.Probes;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A driver that is as late as one may be: queued work runs only when something waits for it or
 * polls it. Each instance stands for a process. Its parts implement the driver's functions by name,
 * under one lock, and fail by throwing a {@link FakeDriverError}.
 */
public abstract class FakeDriver {
  /** A call as the driver saw it. {@code device} is the thread's current one, or -1. */
  public record Call(String name, int device) {}

  /** How a capture ended: the status that ending it gave, and the calls that it took. */
  public record Graph(int status, int nodes) {}

  private record Handler(Object part, Method method) {}

  protected final Object lock = new Object();
  protected final FakeScheduler work = new FakeScheduler(lock);
  private final Map<String, Handler> handlers = new HashMap<>();
  private final Map<String, Deque<Integer>> injected = new HashMap<>();
  private final List<Call> calls = new ArrayList<>();
  private boolean logging = true;

  protected final void addParts(Object... parts) {
    for (Object part : parts) {
      for (Method method : part.getClass().getDeclaredMethods()) {
        method.setAccessible(true);
        handlers.put(method.getName(), new Handler(part, method));
      }
    }
  }

  /** From now on it also runs work that nobody waits for or polls, and keeps no list of calls. */
  protected final void start() {
    logging = false;
    new DaemonThreads("fake-gpu")
        .newThread(
            () -> {
              while (true) {
                LockSupport.parkNanos(20_000_000);
                synchronized (lock) {
                  work.advanceAll();
                }
              }
            })
        .start();
  }

  /**
   * The fake implements no interface of the driver, so it is the target of Object's methods only.
   */
  @SuppressWarnings("unchecked")
  protected final <T> T proxy(Class<T> type) {
    return type.cast(Interceptor.around((Class<Object>) type, this, this::answer));
  }

  /** Answers a method of the driver's interface with its status. */
  protected Object answer(Invocation call) throws Throwable {
    synchronized (lock) {
      if (logging) {
        calls.add(new Call(call.name(), currentDevice()));
      }
      Deque<Integer> planned = injected.get(call.name());
      int status = planned == null || planned.isEmpty() ? 0 : planned.remove();
      try {
        return status != 0 ? status : run(call.name(), call.arguments());
      } catch (FakeDriverError refusal) {
        return refusal.status;
      }
    }
  }

  /** Runs a function that has no injected status, with the lock held. */
  protected int run(String name, @Nullable Object[] arguments) throws Throwable {
    Handler handler = Objects.requireNonNull(handlers.get(name), name);
    try {
      return handler.method().invoke(handler.part(), arguments) instanceof Integer status
          ? status
          : 0;
    } catch (InvocationTargetException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }

  /** Returns the calling thread's device, or -1. */
  protected abstract int currentDevice();

  /** Makes the next calls of a function return these statuses. 0 lets one through. */
  public void inject(String function, int... statuses) {
    if (!handlers.containsKey(function)) {
      throw new IllegalArgumentException("There is no function " + function);
    }
    synchronized (lock) {
      Arrays.stream(statuses)
          .forEach(injected.computeIfAbsent(function, f -> new ArrayDeque<>())::add);
    }
  }

  /** Returns whether the process outlives a fault on a device, and so can be made to lose one. */
  public boolean survivesFaults() {
    return true;
  }

  /** Makes every call fail from now on, those that are waiting too. */
  public void lose(int status) {
    synchronized (lock) {
      work.sticky = status;
    }
  }

  /** Starts to capture a graph in global mode, as PyTorch does. */
  public abstract void beginCapture(long stream);

  public abstract Graph endCapture(long stream);

  /** Counts a device's objects, if the driver can. */
  public abstract OptionalLong countLive(int ordinal, Probes.Resource type);

  protected static <T> OptionalLong count(Collection<T> objects, Predicate<T> wanted) {
    return OptionalLong.of(objects.stream().filter(wanted).count());
  }

  /** Lists all that was made and not released. */
  public abstract List<String> leftovers();

  /** Returns the calls since the last time that it was asked. */
  public List<Call> takeCalls() {
    synchronized (lock) {
      List<Call> taken = List.copyOf(calls);
      calls.clear();
      return taken;
    }
  }

  public List<String> takeCallNames() {
    return takeCalls().stream().map(Call::name).toList();
  }
}
