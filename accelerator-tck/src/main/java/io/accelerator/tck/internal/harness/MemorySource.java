package io.accelerator.tck.internal.harness;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.HOST;
import static io.accelerator.model.MemoryKind.PINNED;
import static io.accelerator.model.MemoryKind.POOL;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.Probes.Placement;
import java.util.ArrayList;
import java.util.List;

/**
 * One of the ways in which memory comes to be: a kind, and who made it.
 *
 * @param info what {@code checkAddr} should answer for it
 */
public record MemorySource(String name, Origin origin, AddressInfo info, Allocator allocator) {
  /** Who made the memory. */
  public enum Origin {
    OWN,
    STREAM_ORDERED,
    REGISTERED,
    REGISTERED_READ_ONLY,
    FOREIGN,
    PEER,
    IMPORTED
  }

  /** Makes at least {@code size} bytes, with the provider's calls in a context. */
  public interface Allocator {
    TestRegion allocate(RuleContext on, long size, CallingContext context);
  }

  /** Returns every source that this device offers, and pageable host memory. */
  public static List<MemorySource> all(RuleContext on) {
    List<MemorySource> all = new ArrayList<>(List.of(own(on, HOST)));
    on.kinds().forEach(kind -> all.add(own(on, kind)));
    if (on.device().orderedMemory().isPresent()) {
      all.add(
          new MemorySource(
              "stream-ordered memory",
              Origin.STREAM_ORDERED,
              on.infoOf(POOL),
              (each, size, context) -> inStreamOrder(each, each.newStream(), size, context)));
    }
    if (on.device().pinning().isPresent()) {
      all.add(registered("registered memory", Origin.REGISTERED));
      all.add(registered("read-only registered memory", Origin.REGISTERED_READ_ONLY));
    }
    if (on.hasGates()) {
      on.probes().foreignPlacements().stream().sorted().forEach(each -> all.add(foreign(on, each)));
    }
    Need.deviceInSameContext(on)
        .ifPresent(
            peer -> on.onDevice(peer).kinds().forEach(kind -> all.add(ofPeer(on, peer, kind))));
    if (on.device().ipcMemory().isPresent()) {
      all.add(
          new MemorySource(
              "another process's memory",
              Origin.IMPORTED,
              on.infoOf(DEVICE),
              MemorySource::imported));
    }
    return all;
  }

  /** Returns the sources whose memory a stream may read and write. */
  public static List<MemorySource> copyable(RuleContext on) {
    return all(on).stream().filter(MemorySource::isCopyable).toList();
  }

  /**
   * Returns host memory whose halves differ, which the SPI allows in a copy. Its {@link #info} is
   * how a copy describes it, and not what {@code checkAddr} says of each byte.
   */
  public static List<MemorySource> unevenlyPinned(RuleContext on) {
    return on.device().pinning().isEmpty()
        ? List.of()
        : List.of(
            inHalves("memory pinned as two ranges", true, true),
            inHalves("memory whose first half is pinned", true, false),
            inHalves("memory whose second half is pinned", false, true));
  }

  public static MemorySource own(RuleContext on, MemoryKind kind) {
    return new MemorySource(
        kind + " memory",
        Origin.OWN,
        on.infoOf(kind),
        (each, size, context) -> context.call(each, () -> each.allocate(kind, size)));
  }

  public static MemorySource ofPeer(RuleContext on, int peer, MemoryKind kind) {
    return new MemorySource(
        "another device's " + kind + " memory",
        Origin.PEER,
        on.onDevice(peer).infoOf(kind),
        (each, size, context) ->
            context.call(each, () -> each.onDevice(peer).allocate(kind, size)));
  }

  public TestRegion allocate(RuleContext on, long size) {
    return allocate(on, size, CallingContext.PLAIN);
  }

  public TestRegion allocate(RuleContext on, long size, CallingContext context) {
    return allocator.allocate(on, size, context);
  }

  /** Returns whether {@code checkAddr} must know this memory. */
  public boolean isKnown(RuleContext on) {
    return origin != Origin.FOREIGN || on.backend().knowsForeignAddresses();
  }

  public boolean isOnThisDevice(RuleContext on) {
    return info.deviceIndex() == on.index();
  }

  public boolean isRegistered() {
    return origin == Origin.REGISTERED || origin == Origin.REGISTERED_READ_ONLY;
  }

  public boolean isCopyable() {
    boolean reachable = info.isDevice() || info.kind() == HOST || info.kind() == PINNED;
    return reachable && origin != Origin.REGISTERED_READ_ONLY;
  }

  /** Opens another process's token until the rule ends. */
  public static TestRegion map(RuleContext on, byte[] token) {
    Allocation mapped = on.ipcMemory().openIpcHandle(token);
    TestRegion region = new TestRegion(mapped.base(), mapped.size(), on.infoOf(DEVICE));
    on.releaseAtEnd(region, () -> on.ipcMemory().closeIpcHandle(mapped.base()));
    return region;
  }

  /** Allocates on a stream, and waits until the stream has got there. Its release waits too. */
  public static TestRegion inStreamOrder(
      RuleContext on, long stream, long size, CallingContext context) {
    long address = context.call(on, () -> on.orderedMemory().memAllocStream(stream, size));
    TestRegion region = new TestRegion(address, size, on.infoOf(POOL));
    on.releaseAtEnd(
        region,
        () -> {
          on.orderedMemory().memReleaseStream(stream, address, size);
          on.sync(stream);
        });
    on.sync(stream);
    return region;
  }

  private static TestRegion imported(RuleContext on, long size, CallingContext context) {
    byte[] token = on.exporter().export(size, 1).token();
    TestRegion mapping = context.call(on, () -> map(on, token));
    Expect.expect(mapping.size() >= size, "a mapping of all " + size + " bytes", mapping);
    return mapping;
  }

  private static MemorySource registered(String name, Origin origin) {
    return new MemorySource(
        name,
        origin,
        AddressInfo.PINNED,
        (on, size, context) -> {
          TestRegion pages = on.allocatePages(Math.toIntExact((size - 1) / RuleContext.PAGE + 1));
          return context.call(on, () -> on.pin(pages, origin == Origin.REGISTERED_READ_ONLY));
        });
  }

  private static MemorySource inHalves(String name, boolean pinFirst, boolean pinSecond) {
    AddressInfo info = pinFirst && pinSecond ? AddressInfo.PINNED : AddressInfo.HOST;
    return new MemorySource(
        name,
        Origin.REGISTERED,
        info,
        (on, size, context) -> {
          int count = Math.toIntExact(Math.max(2, (size - 1) / RuleContext.PAGE + 1));
          TestRegion pages = on.allocatePages(count);
          long half = (long) (count / 2) * RuleContext.PAGE;
          if (pinFirst) {
            on.pin(pages.slice(0, half), false);
          }
          if (pinSecond) {
            on.pin(pages.slice(half, pages.size() - half), false);
          }
          return pages.as(info);
        });
  }

  private static MemorySource foreign(RuleContext on, Placement placement) {
    return new MemorySource(
        "foreign " + placement + " memory",
        Origin.FOREIGN,
        on.infoOf(placement),
        (each, size, context) -> context.call(each, () -> each.foreign(placement, size)));
  }

  @Override
  public String toString() {
    return name;
  }
}
