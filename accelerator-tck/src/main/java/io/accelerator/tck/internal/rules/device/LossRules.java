package io.accelerator.tck.internal.rules.device;

import static io.accelerator.model.AcceleratorException.Kind.DEVICE_LOST;
import static io.accelerator.tck.internal.harness.Expect.expect;
import static io.accelerator.tck.internal.harness.Expect.expectRefused;
import static io.accelerator.tck.internal.harness.Need.PROBES;
import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.EventOption;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.StreamOption;
import io.accelerator.tck.internal.harness.BlockCopies;
import io.accelerator.tck.internal.harness.CallerThread;
import io.accelerator.tck.internal.harness.CallingContext;
import io.accelerator.tck.internal.harness.Expect;
import io.accelerator.tck.internal.harness.ExporterClient;
import io.accelerator.tck.internal.harness.HeldStream;
import io.accelerator.tck.internal.harness.MemorySource;
import io.accelerator.tck.internal.harness.PreparedCopy;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.StreamSource;
import io.accelerator.tck.internal.harness.TestRegion;
import io.accelerator.tck.internal.harness.Violation;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A lost device. Each rule loses the device of a backend of its own. */
public final class LossRules {
  private LossRules() {}

  public static List<Rule> all() {
    return List.of(
        lossRule(
            "LOST-1",
            "Asking about work that a lost device never ran fails as DEVICE_LOST: it is neither"
                + " done nor pending.",
            LossRules::queries),
        lossRule(
            "LOST-2",
            "A loss ends every wait that is in progress, as DEVICE_LOST.",
            LossRules::waits),
        lossRule(
            "LOST-3",
            "Every call on a lost device, releases included, succeeds or fails as DEVICE_LOST, and"
                + " new work is never reported as done.",
            LossRules::everyCall));
  }

  private static Rule lossRule(String id, String sentence, Consumer<RuleContext> check) {
    return rule(
            id,
            sentence,
            needs(PROBES),
            on -> {
              on.withAnotherBackend(check);
              PreparedCopy.onDevice(on).complete(on.newStream());
            })
        .since("0.2");
  }

  /** Returns the events of every kind, and the streams of every kind, all behind one gate. */
  private static Pending holdEverything(RuleContext on) {
    PreparedCopy work = PreparedCopy.onDevice(on);
    Pending pending = new Pending(new LinkedHashMap<>(), new LinkedHashMap<>());
    StreamSource.all(on)
        .forEach(source -> pending.streams.put(source.name(), source.open(on).stream()));
    on.eventOptions()
        .forEach(
            options ->
                pending.events.put(
                    "an event with " + options, on.newEvent(options.toArray(EventOption[]::new))));
    HeldStream held = HeldStream.of(on, work, on.newStream());
    pending.events.values().forEach(event -> on.record(event, held.stream()));
    for (long stream : pending.streams.values()) {
      on.events().waitEvent(held.event(), stream);
      work.queue(stream);
      on.streams().flush(stream);
    }
    return pending;
  }

  /** Handles, by their descriptions. */
  private record Pending(Map<String, Long> events, Map<String, Long> streams) {
    Map<String, Runnable> waits(RuleContext on) {
      Map<String, Runnable> waits = new LinkedHashMap<>();
      events.forEach(
          (name, event) -> waits.put("syncEvent on " + name, () -> on.events().syncEvent(event)));
      streams.forEach((name, stream) -> waits.put("syncStream on " + name, () -> on.sync(stream)));
      return waits;
    }
  }

  private static void queries(RuleContext on) {
    Pending pending = holdEverything(on);
    on.loseDevice();
    // The second round finds a provider that reports a loss only once.
    for (int round = 0; round < 2; round++) {
      pending.events.forEach(
          (name, event) -> expectPollFails(on, "queryEvent on " + name, () -> on.isDone(event)));
      pending.streams.forEach(
          (name, stream) -> expectPollFails(on, "queryStream on " + name, () -> on.isIdle(stream)));
      pending.waits(on).forEach((name, wait) -> expectRefused(DEVICE_LOST, name, wait));
    }
  }

  /** A driver may need a moment to notice the loss. */
  private static void expectPollFails(RuleContext on, String what, BooleanSupplier isDone) {
    expectRefused(DEVICE_LOST, what, () -> on.eventually(what + " to fail as DEVICE_LOST", isDone));
  }

  private static void waits(RuleContext on) {
    Map<String, CallerThread> waiters = new LinkedHashMap<>();
    holdEverything(on)
        .waits(on)
        .forEach(
            (name, wait) ->
                waiters.put(
                    name, CallerThread.start(() -> expectRefused(DEVICE_LOST, name, wait))));
    Expect.pause(Duration.ofMillis(20));
    on.loseDevice();
    waiters.forEach(
        (name, waiter) -> {
          on.eventually(name + " to end", waiter::isDone);
          waiter.join();
        });
  }

  private static void everyCall(RuleContext on) {
    BlockCopies.warmUp(on);
    List<TestRegion> memory = on.kinds().stream().map(on::allocate).toList();
    PreparedCopy work = PreparedCopy.onDevice(on);
    long stream = on.newStream();
    long event = on.newEvent();
    Map<String, Runnable> calls = new LinkedHashMap<>();
    addMemoryCalls(on, stream, memory, calls);
    addStreamCalls(on, stream, event, work, calls);
    addOptionalCalls(on, stream, event, work.src(), calls);
    on.loseDevice();
    calls.forEach(LossRules::expectSuccessOrLoss);
    expectRefused(
        DEVICE_LOST,
        "a copy and the wait for it",
        () -> {
          work.queue(stream);
          on.sync(stream);
        });
  }

  private static void addMemoryCalls(
      RuleContext on, long stream, List<TestRegion> memory, Map<String, Runnable> calls) {
    calls.put("info", () -> on.device().info());
    calls.put("getDevice", () -> on.backend().getDevice());
    calls.put("freeMemory", () -> on.memory().freeMemory());
    for (TestRegion region : memory) {
      MemoryKind kind = region.info().kind();
      calls.put("memAlloc of " + kind, () -> on.allocate(kind));
      calls.put("checkAddr of " + kind, () -> on.expectClassified(region));
      calls.put("getAddressRange of " + kind, () -> on.backend().getAddressRange(region.address()));
    }
    if (on.device().orderedMemory().isPresent()) {
      MemorySource.inStreamOrder(on, stream, RuleContext.SIZE, CallingContext.PLAIN);
      calls.put(
          "memAllocStream",
          () -> MemorySource.inStreamOrder(on, stream, RuleContext.SIZE, CallingContext.PLAIN));
    }
    if (on.device().pinning().isPresent()) {
      TestRegion pages = on.allocatePages(2);
      on.pin(pages.slice(0, RuleContext.PAGE), false);
      calls.put(
          "hostRegister", () -> on.pin(pages.slice(RuleContext.PAGE, RuleContext.PAGE), false));
    }
  }

  private static void addStreamCalls(
      RuleContext on, long stream, long event, PreparedCopy work, Map<String, Runnable> calls) {
    long src = work.src().address();
    long dst = work.dst().address();
    AddressInfo info = work.dst().info();
    calls.put("createStream", on::newStream);
    calls.put("createEvent", on::newEvent);
    calls.put("memCopyAsync", () -> work.queue(stream));
    calls.put("tryFill", () -> on.streams().tryFill(stream, dst, info, 8, (byte) 1));
    calls.put(
        "tryCopyRows", () -> on.streams().tryCopyRows(stream, src, info, 8, dst, info, 8, 4, 2));
    calls.put(
        "tryCopyBlocks",
        () -> BlockCopies.queue(on, stream, work.src(), work.dst(), 0, 8, 4, 8, 0, 4));
    calls.put("flush", () -> on.streams().flush(stream));
    calls.put("recordEvent", () -> on.record(event, stream));
    calls.put("waitEvent", () -> on.events().waitEvent(event, stream));
  }

  private static void addOptionalCalls(
      RuleContext on, long stream, long event, TestRegion region, Map<String, Runnable> calls) {
    on.device()
        .interop()
        .ifPresent(
            interop -> {
              calls.put("nativeEvent", () -> interop.nativeEvent(event));
              calls.put("wrapStream", () -> StreamSource.wrap(on, stream));
              calls.put("defaultStream", interop::defaultStream);
              calls.put("callCurrent", () -> interop.callCurrent(() -> true));
            });
    on.device()
        .timing()
        .ifPresent(
            timing -> {
              long timed = on.newEvent(EventOption.TIMING);
              on.record(timed, on.newStream(StreamOption.TIMING));
              on.events().syncEvent(timed);
              calls.put("elapsedNanos", () -> timing.elapsedNanos(timed, timed));
            });
    on.device()
        .ipcMemory()
        .ifPresent(
            ipc -> {
              ExporterClient exporter = on.exporter();
              MemorySource.map(on, exporter.export(RuleContext.SIZE, 1).token());
              byte[] token = exporter.export(RuleContext.SIZE, 1).token();
              calls.put("canExport", () -> ipc.canExport(region.address()));
              calls.put("getIpcHandle", () -> on.export(region));
              calls.put("enableSyncMemops", () -> ipc.enableSyncMemops(region.address()));
              calls.put("openIpcHandle", () -> MemorySource.map(on, token));
            });
    on.device()
        .ipcEvents()
        .ifPresent(
            ipc -> {
              long shared = on.newEvent(EventOption.INTERPROCESS);
              byte[] token = on.exporter().exportEvent().token();
              calls.put("getIpcEventHandle", () -> ipc.getIpcEventHandle(shared));
              calls.put("openIpcEventHandle", () -> on.ownEvent(ipc.openIpcEventHandle(token)));
            });
  }

  private static void expectSuccessOrLoss(String name, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      expect(
          Expect.hasKind(DEVICE_LOST, e),
          name + " to succeed, or to fail as DEVICE_LOST",
          Violation.describe(e));
    }
  }
}
