package io.accelerator.tck.internal.rules.history;

import static io.accelerator.tck.internal.harness.DeviceResources.PAGE;
import static io.accelerator.tck.internal.harness.Expect.expectEqual;
import static io.accelerator.tck.internal.harness.Expect.expectRefused;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Probes.Placement;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.TestRegion;
import io.accelerator.tck.internal.rules.history.AddressModel.Block;
import io.accelerator.tck.internal.rules.history.AddressModel.Extent;
import io.accelerator.tck.internal.rules.history.AddressSteps.Op;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The ways in which a process gets memory. Each gives nothing if the device does not offer it. */
final class MemorySources {
  /**
   * Memory in a slot.
   *
   * @param exportable what {@code canExport} must say, where the SPI settles that
   * @param release releases it, on the thread of the given step
   */
  record Held(
      Block block,
      RuleContext device,
      Contents contents,
      Optional<Boolean> exportable,
      Consumer<Step<Op>> release) {}

  /** A stream on which to allocate or free, with an event for it. */
  private record PoolStream(long stream, long event, Runnable openGate) {}

  /** One for each of {@link AddressSteps#OTHER_SLOTS}. */
  private static final List<Integer> SIZES =
      List.of(64, 1001, 1001, 1024, 4096, 70_001, 1 << 16, Mappings.OWN_BLOCK);

  private static final int PINNABLE_PAGES = 4;

  private final RuleContext on;
  private final Callers callers;
  private final AddressModel model;
  private final TestRegion pages;
  private final Map<Integer, List<PoolStream>> idleByDevice = new HashMap<>();
  private final Set<Block> pinnedByOthers = new HashSet<>();

  MemorySources(RuleContext on, Callers callers, AddressModel model) {
    this.on = on;
    this.callers = callers;
    this.model = model;
    pages = on.allocatePages(PINNABLE_PAGES);
  }

  Optional<Held> allocate(Step<Op> step) {
    SplittableRandom choices = step.choices();
    RuleContext device = device(choices);
    MemoryKind kind =
        choices.nextInt(3) == 0 ? MemoryKind.DEVICE : Step.pick(choices, device.kinds());
    int size = SIZES.get(step.otherSlot());
    String call = "memAlloc(%s, %s)".formatted(kind, size);
    TestRegion region = make(step, device, call, () -> device.allocate(kind, size));
    boolean plain = kind == MemoryKind.DEVICE;
    return Optional.of(
        new Held(
            model.add(name(step), region, plain ? Extent.EXACT : Extent.ROUNDED),
            device,
            new Contents(),
            plain ? Optional.of(true) : Optional.empty(),
            releaser("memRelease", region)));
  }

  Optional<Held> allocateForeign(Step<Op> step) {
    SplittableRandom choices = step.choices();
    RuleContext device = device(choices);
    List<Placement> offered =
        device.hasGates() && on.backend().knowsForeignAddresses()
            ? device.probes().foreignPlacements().stream().sorted().toList()
            : List.of();
    if (offered.isEmpty()) {
      return allocate(step);
    }
    Placement placement = Step.pick(choices, offered);
    String call = "allocateForeign(" + placement + ")";
    TestRegion region = make(step, device, call, () -> device.foreign(placement));
    Block block = model.add(name(step), region, extentOf(placement));
    if (placement == Placement.PINNED) {
      pinnedByOthers.add(block);
    }
    Contents contents = new Contents();
    contents.isReachable = placement != Placement.HOST_POOL && placement != Placement.HOST_VMM;
    return Optional.of(
        new Held(
            block, device, contents, Optional.empty(), releaser("ForeignMemory.close", region)));
  }

  private static Extent extentOf(Placement placement) {
    return switch (placement) {
      case DEVICE -> Extent.EXACT;
      case VMM_CHUNKS -> Extent.THIRDS;
      case MANAGED, PINNED, POOL, VMM -> Extent.ROUNDED;
      case HOST_POOL, HOST_POOL_DEVICE_ACCESS, HOST_VMM, HOST_VMM_DEVICE_ACCESS ->
          Extent.UNSPECIFIED;
    };
  }

  Optional<Held> allocateOnStream(Step<Op> step) {
    SplittableRandom choices = step.choices();
    RuleContext device = device(choices);
    if (device.device().orderedMemory().isEmpty()) {
      return Optional.empty();
    }
    int size = SIZES.get(step.otherSlot());
    PoolStream pool = choosePoolStream(device, choices);
    long stream = pool.stream();
    long address =
        make(
            step,
            device,
            "memAllocStream(" + size + ")",
            () -> device.orderedMemory().memAllocStream(stream, size));
    TestRegion region = new TestRegion(address, size, device.infoOf(MemoryKind.POOL));
    device.releaseAtEnd(
        region,
        () -> {
          device.orderedMemory().memReleaseStream(stream, address, size);
          device.sync(stream);
        });
    awaitStream(step, device, pool, region);
    return Optional.of(
        new Held(
            model.add(name(step), region, Extent.ROUNDED),
            device,
            new Contents(),
            Optional.empty(),
            release -> releaseOnStream(release, device, region)));
  }

  private void releaseOnStream(Step<Op> step, RuleContext device, TestRegion region) {
    SplittableRandom choices = step.choices();
    PoolStream pool = choosePoolStream(device, choices);
    long stream = pool.stream();
    device.cancelRelease(region);
    callers.run(
        step.thread(),
        "memReleaseStream(" + name(step) + ")",
        () -> device.orderedMemory().memReleaseStream(stream, region.address(), region.size()));
    awaitStream(step, device, pool, region.as(AddressInfo.HOST));
  }

  /** Chooses a stream. Half the time, it records an event there and then holds the stream. */
  private PoolStream choosePoolStream(RuleContext device, SplittableRandom choices) {
    PoolStream idle =
        Step.pick(
            choices,
            idleByDevice.computeIfAbsent(
                device.index(), index -> List.of(newPoolStream(device), newPoolStream(device))));
    if (!device.hasGates() || choices.nextBoolean()) {
      return idle;
    }
    callers.note("thread 0: recordEvent on the stream of the next call, sync it, and hold it");
    device.record(idle.event(), idle.stream());
    device.sync(idle.stream());
    return new PoolStream(idle.stream(), idle.event(), device.hold(idle.stream()));
  }

  private static PoolStream newPoolStream(RuleContext device) {
    return new PoolStream(device.newStream(), device.newEvent(), () -> {});
  }

  /**
   * Waits for an allocation or a free. Any answer is right before the stream has got there, but it
   * must not be remembered, and the stream must not be reported done.
   */
  private void awaitStream(Step<Op> step, RuleContext device, PoolStream pool, TestRegion after) {
    if (step.variant() % 3 == 0) {
      callers.run(
          step.thread(),
          "recordEvent, and ask about " + name(step) + " if the event or the stream is done",
          () -> {
            boolean wasIdle = device.isIdle(pool.stream());
            device.record(pool.event(), pool.stream());
            if (wasIdle || device.isDone(pool.event())) {
              device.expectClassified(after);
            }
          });
    } else {
      callers.runOnEach(
          "ask about " + name(step) + ", and accept any answer",
          () -> {
            on.backend().checkAddr(after.address());
            on.backend().getAddressRange(after.address());
          });
    }
    pool.openGate().run();
    callers.run(
        step.thread(), "let the stream run, and syncStream", () -> device.sync(pool.stream()));
  }

  /** Pins one or two of a few pages, so that later ranges abut and straddle earlier ones. */
  Optional<Held> pin(Step<Op> step) {
    SplittableRandom choices = step.choices();
    RuleContext device = device(choices);
    long first = step.otherSlot() % (PINNABLE_PAGES - 1);
    long count = 1L + choices.nextInt(2);
    TestRegion range = pages.slice(first * PAGE, count * PAGE);
    if (device.device().pinning().isEmpty() || !model.isFree(range)) {
      return Optional.empty();
    }
    Contents contents = new Contents();
    contents.isReadOnly = choices.nextInt(3) == 0;
    String call =
        "hostRegister(%s pages from page %s, readOnly %s)"
            .formatted(count, first, contents.isReadOnly);
    TestRegion region = make(step, device, call, () -> device.pin(range, contents.isReadOnly));
    return Optional.of(
        new Held(
            model.add(name(step), region, Extent.ROUNDED),
            device,
            contents,
            Optional.empty(),
            releaser("hostUnregister", region)));
  }

  void useAnotherBackend(Step<Op> step) {
    if (!on.backend().knowsForeignAddresses()) {
      return;
    }
    on.withAnotherBackend(
        another -> {
          String name = "another backend's memory";
          TestRegion region =
              callers.get(
                  step.thread(), "allocate " + name, () -> another.allocate(MemoryKind.DEVICE));
          Runnable ask =
              () -> {
                model.checkKind(region.address());
                model.checkRange(region.address());
              };
          Block block = model.add(name, region, Extent.EXACT);
          callers.run(step.thread(), "ask about it", ask);
          callers.run(step.thread(), "free it", () -> another.release(region));
          model.remove(block);
          callers.run(step.thread(), "ask about it", ask);
        });
  }

  /** Pins what another library has pinned, if the slot holds that, or else allocates too much. */
  void beRefused(Step<Op> step, Optional<Held> held) {
    if (held.isPresent()
        && pinnedByOthers.contains(held.get().block())
        && held.get().device().device().pinning().isPresent()) {
      TestRegion theirs = held.get().block().region;
      RuleContext device = held.get().device();
      String call = "hostRegister(" + name(step) + ")";
      expectEqual(
          call,
          false,
          callers.get(
              step.thread(),
              call,
              () -> device.pinning().hostRegister(theirs.address(), theirs.size(), false)));
    } else {
      String call = "memAlloc(DEVICE, 1 PiB)";
      Runnable tooMuch = () -> on.allocate(MemoryKind.DEVICE, 1L << 50);
      callers.run(
          step.thread(),
          call,
          () -> expectRefused(AcceleratorException.Kind.OUT_OF_MEMORY, call, tooMuch));
    }
  }

  static String name(Step<Op> step) {
    return "m" + step.slot();
  }

  private RuleContext device(SplittableRandom choices) {
    return choices.nextInt(4) == 0 ? on.nextDevice() : on;
  }

  private <T> T make(Step<Op> step, RuleContext device, String call, Supplier<T> source) {
    return callers.get(
        step.thread(), "%s = %s on device %s".formatted(name(step), call, device.index()), source);
  }

  private Consumer<Step<Op>> releaser(String call, TestRegion region) {
    return step ->
        callers.run(step.thread(), call + "(" + name(step) + ")", () -> on.release(region));
  }
}
