package io.accelerator.tck.internal.harness;

import static io.accelerator.model.AcceleratorException.Kind.UNSUPPORTED;
import static io.accelerator.tck.internal.harness.Expect.expect;
import static io.accelerator.tck.internal.harness.Expect.expectEqual;
import static io.accelerator.tck.internal.harness.Expect.expectRefused;

import io.accelerator.model.Capability;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.Probes.Placement;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A capability that a rule needs. A rule's needs are checked in order.
 *
 * @param isClaimed whether the device says that it has the capability
 * @param refusal checks that a device which does not claim the capability also refuses its use
 */
public record Need(String name, Predicate<RuleContext> isClaimed, Consumer<RuleContext> refusal) {
  public static final Need A_DEVICE = withoutRefusal("a device", on -> on.deviceCount() > 0);
  public static final Need SECOND_DEVICE =
      withoutRefusal("a second device", on -> on.otherUsableDevices().findAny().isPresent());
  public static final Need SHARED_CONTEXT =
      withoutRefusal(
          "a second device in the same context", on -> deviceInSameContext(on).isPresent());
  public static final Need UUID =
      withoutRefusal("a UUID", on -> on.device().info().uuid().isPresent());
  public static final Need PCI_ADDRESS =
      withoutRefusal("a PCI address", on -> on.device().info().pciAddress().isPresent());
  public static final Need FOREIGN_ADDRESSES =
      withoutRefusal(
          Capability.FOREIGN_ADDRESSES.name(), on -> on.backend().knowsForeignAddresses());

  public static final Need PINNED_MEMORY = kind(MemoryKind.PINNED);
  public static final Need MANAGED_MEMORY = kind(MemoryKind.MANAGED);
  public static final Need POOL_MEMORY = kind(MemoryKind.POOL);

  public static final Need PINNING = facet(Capability.PINNING, DeviceBackend::pinning);
  public static final Need ORDERED_MEMORY =
      facet(Capability.ORDERED_MEMORY, DeviceBackend::orderedMemory);
  public static final Need IPC_MEMORY = facet(Capability.IPC_MEMORY, DeviceBackend::ipcMemory);
  public static final Need IPC_EVENTS = facet(Capability.IPC_EVENTS, DeviceBackend::ipcEvents);
  public static final Need TIMING = facet(Capability.TIMING, DeviceBackend::timing);
  public static final Need INTEROP = facet(Capability.INTEROP, DeviceBackend::interop);
  public static final Need PROBES = facet(Capability.PROBES, DeviceBackend::probes);

  /** A rule must list {@link #INTEROP} before this. */
  public static final Need DEFAULT_STREAM =
      withoutRefusal("a default stream", on -> on.interop().defaultStream().isPresent());

  /** A rule must list {@link #PROBES} before this. */
  public static final Need PCI_TEXT =
      new Need(
          "PCI addresses as text",
          on -> on.probes().parsePciAddress("0000:3b:00.0").isPresent(),
          on ->
              expectEqual(
                  "any other text", Optional.empty(), on.probes().parsePciAddress("0000:00:06.0")));

  public static final Need RANGES =
      new Need(
          "address ranges",
          on -> hasRange(on, MemoryKind.DEVICE),
          on -> on.kinds().forEach(k -> expect(!hasRange(on, k), "no ranges", "one for " + k)));

  /**
   * Needs the probes to allocate with this placement. A rule must list {@link #PROBES} before it.
   */
  public static Need foreign(Placement placement) {
    return new Need(
        "foreign " + placement,
        on -> on.probes().foreignPlacements().contains(placement),
        on ->
            expectRefused(
                UNSUPPORTED, "allocating foreign " + placement, () -> on.foreign(placement)));
  }

  public static OptionalInt deviceInSameContext(RuleContext on) {
    return on.otherUsableDevices()
        .filter(other -> on.backend().sharesContext(on.index(), other))
        .findFirst();
  }

  private static boolean hasRange(RuleContext on, MemoryKind kind) {
    return on.backend().getAddressRange(on.allocate(kind).address()).isPresent();
  }

  private static Need kind(MemoryKind kind) {
    return new Need(
        Capability.toAllocate(kind).name(),
        on -> on.memory().kinds().contains(kind),
        on -> expectRefused(UNSUPPORTED, "allocating " + kind, () -> on.allocate(kind)));
  }

  private static Need facet(Capability capability, Function<DeviceBackend, Optional<?>> facet) {
    return withoutRefusal(capability.name(), on -> facet.apply(on.device()).isPresent());
  }

  /**
   * Makes a need that leaves no call to refuse when it is absent. The check is then only that it
   * stays absent after the device has been used.
   */
  public static Need withoutRefusal(String name, Predicate<RuleContext> isClaimed) {
    return new Need(
        name,
        isClaimed,
        on -> {
          if (on.deviceCount() > 0) {
            on.allocate(MemoryKind.DEVICE);
          }
          expect(!isClaimed.test(on), name + " to stay absent", "it appeared");
        });
  }
}
