package io.accelerator.testing;

import io.accelerator.fixtures.Interceptor;
import io.accelerator.fixtures.Invocation;
import io.accelerator.internal.util.Threads;
import io.accelerator.internal.util.Uninterruptibly;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.Capability;
import io.accelerator.spi.Backend;
import io.accelerator.spi.DeviceBackend;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;

/**
 * A backend as strict and as lazy as the SPI allows. Work runs only when someone asks after it, and
 * only as far as was asked, so a missing wait shows as wrong bytes. Whatever the SPI rules out is
 * noted as a violation. One monitor, this object's, guards all its state.
 */
public final class FakeBackend implements Backend {
  /** A call to one of a device's facets. */
  public record Call(int device, String name, List<Object> arguments) {}

  private static final Set<String> MAY_BLOCK =
      Set.of(
          "syncStream",
          "syncEvent",
          "memAlloc",
          "memRelease",
          "freeMemory",
          "createStream",
          "createEvent",
          "hostRegister",
          "hostUnregister",
          "openIpcHandle",
          "closeIpcHandle",
          "callCurrent");
  private static final Set<String> GIVES_BACK =
      Set.of(
          "memRelease",
          "memReleaseStream",
          "destroyStream",
          "destroyEvent",
          "unwrapStream",
          "hostUnregister",
          "releaseIpcHandle",
          "closeIpcHandle");

  // What the backend is like. Set these before it is opened.
  public final Set<Capability> capabilities = EnumSet.complementOf(EnumSet.of(Capability.PROBES));
  public boolean oneContext = true;
  public boolean hasDefaultStream = true;
  public boolean fills = true;
  public boolean copiesRows = true;
  public boolean copiesBlocks = true;
  public long largestAllocation = 1L << 40;
  public OptionalInt currentDevice = OptionalInt.empty();

  public final FakeBackendMemory memory = new FakeBackendMemory(this);
  final Map<Long, FakeStream> streams = new HashMap<>();
  final Map<Long, FakeDevice.Event> events = new HashMap<>();
  final List<FakeStream> everyStream = new ArrayList<>();
  private final List<FakeDevice> devices = new ArrayList<>();
  private final List<String> violations = new CopyOnWriteArrayList<>();
  private final List<Call> calls = new ArrayList<>();
  private final Map<String, Deque<Runnable>> injected = new HashMap<>();
  private final Map<String, Runnable> hooks = new ConcurrentHashMap<>();
  private long lastHandle = 100;
  private int closes;

  public FakeBackend(int deviceCount) {
    for (int index = 0; index < deviceCount; index++) {
      devices.add(new FakeDevice(this, index));
    }
  }

  public FakeDevice device(int index) {
    return devices.get(index);
  }

  @Override
  public List<DeviceBackend> devices() {
    return List.copyOf(devices);
  }

  @Override
  public synchronized AddressInfo checkAddr(long address) {
    return memory.classify(address);
  }

  @Override
  public synchronized Optional<Allocation> getAddressRange(long address) {
    return memory.allocationAt(address);
  }

  @Override
  public boolean knowsForeignAddresses() {
    return capabilities.contains(Capability.FOREIGN_ADDRESSES);
  }

  @Override
  public OptionalInt getDevice() {
    return currentDevice;
  }

  @Override
  public boolean deviceCanAccessPeer(int from, int to) {
    return from <= to;
  }

  @Override
  public boolean sharesContext(int a, int b) {
    return oneContext || a == b;
  }

  @Override
  public synchronized void close() {
    closes++;
    List<String> left = live();
    check(left.isEmpty(), "closed with " + left);
  }

  public synchronized int closes() {
    return closes;
  }

  /** Returns all that the API has made and not given back. */
  public synchronized List<String> live() {
    List<String> live = memory.live();
    streams.keySet().stream()
        .filter(handle -> !streams.get(handle).foreign)
        .forEach(handle -> live.add("stream " + handle));
    streams.values().stream().filter(s -> s.wrappers != 0).forEach(s -> live.add("a wrapper"));
    events.keySet().forEach(handle -> live.add("event " + handle));
    return live;
  }

  public List<String> violations() {
    return violations;
  }

  public synchronized List<Call> calls() {
    return List.copyOf(calls);
  }

  public List<Call> calls(String name) {
    return calls().stream().filter(call -> call.name().equals(name)).toList();
  }

  public int count(String name) {
    return calls(name).size();
  }

  public synchronized void forgetCalls() {
    calls.clear();
  }

  /** Fails one call, after letting some of that name pass. */
  public synchronized AcceleratorException fail(String name, int passing, Kind kind) {
    AcceleratorException failure = new AcceleratorException(kind, name + " failed.", 42);
    Deque<Runnable> steps = injected.computeIfAbsent(name, unused -> new ArrayDeque<>());
    for (int i = 0; i < passing; i++) {
      steps.add(() -> {});
    }
    steps.add(
        () -> {
          throw failure;
        });
    return failure;
  }

  public AcceleratorException failNext(String name, Kind kind) {
    return fail(name, 0, kind);
  }

  /** Runs an action, outside the monitor, as the next call of that name begins. */
  public void beforeNext(String name, Runnable action) {
    hooks.put(name, action);
  }

  /** Opens every gate, so that a failed test does not hang as well. */
  public synchronized void openGates() {
    everyStream.forEach(FakeStream::openGates);
  }

  long nextHandle() {
    return ++lastHandle;
  }

  void check(boolean holds, String otherwise) {
    if (!holds) {
      violations.add(otherwise);
      throw new AssertionError("The API broke the SPI's contract: " + otherwise);
    }
  }

  void checkMayBlock(String call) {
    check(!Threads.isVirtual(), call + " held a virtual thread's carrier");
  }

  synchronized void waitUntil(BooleanSupplier condition) {
    Uninterruptibly.await(
        unlimited -> {
          while (!condition.getAsBoolean()) {
            wait();
          }
          return true;
        });
  }

  /** Returns a facet of a device whose calls are noted, and can be made to fail. */
  <T> T observe(Class<T> facet, FakeDevice device) {
    return Interceptor.around(facet, facet.cast(device), call -> intercept(device, call));
  }

  private Object intercept(FakeDevice device, Invocation call) throws Throwable {
    String name = call.name();
    Runnable hook = hooks.remove(name);
    if (hook != null) {
      hook.run();
    }
    if (name.equals("kinds")) {
      return call.proceed();
    }
    admit(device, name, call.arguments());
    if (name.equals("callCurrent")) {
      return call.proceed();
    }
    synchronized (this) {
      Object result = call.proceed();
      if (GIVES_BACK.contains(name)) {
        device.requireAlive();
      }
      return result;
    }
  }

  private synchronized void admit(FakeDevice device, String name, Object[] arguments) {
    check(closes == 0, name + " after close");
    if (MAY_BLOCK.contains(name)) {
      checkMayBlock(name);
    }
    calls.add(new Call(device.index, name, Arrays.asList(arguments)));
    if (!GIVES_BACK.contains(name)) {
      device.requireAlive();
    }
    Deque<Runnable> steps = injected.get(name);
    if (steps != null && !steps.isEmpty()) {
      steps.remove().run();
    }
  }
}
