package io.accelerator.tck.mutation;

import static io.accelerator.model.AcceleratorException.Kind.OUT_OF_MEMORY;
import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.MANAGED;
import static io.accelerator.model.MemoryKind.PINNED;
import static io.accelerator.model.MemoryKind.POOL;
import static io.accelerator.model.MemoryKind.VMM;
import static io.accelerator.tck.mutation.Mutant.TOO_EARLY;
import static io.accelerator.tck.mutation.Mutant.WRONG_BYTES;
import static io.accelerator.tck.mutation.Mutant.mutant;
import static io.accelerator.tck.mutation.Mutation.alter;
import static io.accelerator.tck.mutation.Mutation.answer;
import static io.accelerator.tck.mutation.Mutation.failing;
import static io.accelerator.tck.mutation.Mutation.skip;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.PciAddress;
import io.accelerator.model.StreamOption;
import io.accelerator.spi.DeviceInfo;
import io.accelerator.spi.Probes.Placement;
import io.accelerator.tck.internal.harness.RuleContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Faults that need scale, one cell of a table, a lost device, a count or the driver's own text. */
final class GeneratedCaseMutants {
  private static final long LOW_32 = 0xffff_ffffL;

  private GeneratedCaseMutants() {}

  static List<Mutant> all() {
    return Stream.of(tables(), memory(), sizes(), counts(), probes())
        .flatMap(List::stream)
        .toList();
  }

  private static Object openFile() {
    try {
      return Files.newByteChannel(Path.of("pom.xml"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<Mutant> tables() {
    return List.of(
        mutant(
            "TABLE-1",
            "takes the current device for the owner of VMM memory",
            "another device current",
            answer("checkAddr", c -> AddressInfo.onDevice(VMM, c.process.current.get().getAsInt()))
                .when(
                    c ->
                        c.isAt(VMM)
                            && c.process.current.get().isPresent()
                            && !c.isForeign(Placement.HOST_VMM))),
        mutant(
            "TABLE-1",
            "ignores an address's top byte",
            "inside its range",
            alter("checkAddr", "address", address -> address & ~(1L << 62))),
        mutant(
            "TABLE-2",
            "drops a managed copy on an interrupted thread",
            "interrupted",
            skip("memCopyAsync")
                .when(c -> c.copies(DEVICE, MANAGED) && Thread.currentThread().isInterrupted())),
        mutant(
            "TABLE-3",
            "ends a fill with its VMM chunk",
            WRONG_BYTES + ".*VMM_CHUNKS",
            answer(
                "tryFill",
                c ->
                    c.with(
                            "size",
                            Math.min(
                                c.size(),
                                c.process.blockAt(c.number("dst")).orElseThrow().end()
                                    - c.number("dst")))
                        .proceed())),
        mutant(
            "TABLE-4",
            "drops the last row from a pool",
            WRONG_BYTES,
            alter("tryCopyRows", "rows", rows -> rows - 1).when(c -> c.copies(POOL, DEVICE))),
        mutant(
            "TABLE-4",
            "drops the rows past the end of the first pinned range",
            WRONG_BYTES + ".*pinned as two ranges",
            alter("tryCopyRows", "rows", rows -> 1)
                .when(
                    c ->
                        c.copies(PINNED, DEVICE)
                            && c.process.blockAt(c.number("src")).orElseThrow().end()
                                < c.number("src") + (c.number("rows") - 1) * c.number("srcPitch"))),
        mutant(
            "TABLE-5",
            "has no path from pool to VMM memory",
            WRONG_BYTES,
            skip("memCopyAsync").when(c -> c.copies(POOL, VMM))),
        mutant(
            "TABLE-6",
            "copies managed memory at once",
            WRONG_BYTES,
            answer("memCopyAsync", MutatedCall::runOnAnotherStream)
                .when(c -> c.copies(MANAGED, DEVICE) && c.number("size") == RuleContext.SIZE)),
        mutant(
            "TABLE-7",
            "reads only one option of a stream",
            TOO_EARLY,
            answer("createStream", c -> c.with("options", Set.of(StreamOption.TIMING)).proceed())
                .when(c -> ((Set<?>) c.get("options")).size() == 2)),
        mutant(
            "TABLE-8",
            "clears the interrupt flag",
            "interrupt flag",
            Mutation.before(
                "elapsedNanos",
                c -> {
                  boolean unused = Thread.interrupted();
                })));
  }

  private static List<Mutant> memory() {
    return List.of(
        mutant(
            "TABLE-1",
            "takes a pool allocation's address for its id",
            "an id of its own",
            answer(
                    "getAddressRange",
                    c -> c.block().map(b -> Allocation.of(b.base(), b.range.size(), b.base())))
                .when(c -> c.isAt(POOL))),
        mutant(
            "TABLE-3",
            "drops the last two bytes of an aligned fill",
            WRONG_BYTES,
            alter("tryFill", "size", size -> size - 2)
                .when(c -> c.number("dst") % 4 == 0 && c.size() % 4 == 2)),
        mutant(
            "TABLE-6",
            "does tiny copies at once",
            WRONG_BYTES,
            answer("memCopyAsync", MutatedCall::runOnAnotherStream)
                .when(c -> c.copies(PINNED, DEVICE) && c.size() < 8)),
        mutant(
            "TABLE-9",
            "learns about VMM memory only after a backend's first query",
            "first byte of .*VMM",
            answer("checkAddr", c -> AddressInfo.onDevice(DEVICE, 0))
                .when(c -> c.count(c.device) == 1 && c.isAt(VMM))),
        mutant(
            "ORDER-8",
            "frees large pool memory at once",
            "unmapped memory",
            answer("memReleaseStream", MutatedCall::runOnAnotherStream)
                .when(c -> c.size() > 1 << 20)),
        mutant(
            "PIN-10",
            "looks only at the first page of a range",
            "after hostRegister",
            answer(
                "hostRegister",
                c -> c.with("size", Math.min(c.size(), RuleContext.PAGE)).proceed())));
  }

  private static List<Mutant> sizes() {
    return List.of(
        mutant(
            "SIZE-1",
            "keeps a managed allocation's offsets in an int",
            "byte 2147483648 of",
            answer("checkAddr", c -> AddressInfo.HOST)
                .when(
                    c ->
                        c.isAt(MANAGED)
                            && c.address() - c.block().orElseThrow().base() > Integer.MAX_VALUE)),
        mutant(
            "SIZE-8",
            "keeps the size of a fill of pool memory in 32 bits",
            WRONG_BYTES,
            alter("tryFill", "size", size -> size & LOW_32)
                .when(c -> ((AddressInfo) c.get("to")).kind() == POOL)),
        mutant(
            "SIZE-1",
            "keeps a pool allocation's offsets in 32 bits",
            "byte 4294967296 of",
            answer("checkAddr", c -> AddressInfo.HOST)
                .when(c -> c.isAt(POOL) && c.address() - c.block().orElseThrow().base() > LOW_32)),
        mutant(
            "SIZE-2",
            "keeps a destination's offset in 32 bits",
            WRONG_BYTES,
            answer(
                    "memCopyAsync",
                    c -> {
                      long base = c.process.blockAt(c.number("dst")).orElseThrow().base();
                      return c.with("dst", base + ((c.number("dst") - base) & LOW_32)).proceed();
                    })
                .when(c -> c.copies(DEVICE, DEVICE))),
        mutant(
            "SIZE-2",
            "maps at most 32 MiB of another process's memory",
            "a mapping of all",
            answer(
                "openIpcHandle",
                c -> {
                  Allocation all = (Allocation) c.proceed();
                  return Allocation.of(all.base(), Math.min(all.size(), 1 << 25), all.bufferId());
                })),
        mutant(
            "SIZE-3",
            "keeps a copy's size in 32 bits",
            WRONG_BYTES,
            alter("memCopyAsync", "size", size -> size & LOW_32)),
        mutant(
            "SIZE-4",
            "keeps a fill's size in an int",
            WRONG_BYTES,
            alter("tryFill", "size", size -> (int) size)),
        mutant(
            "SIZE-5",
            "keeps a pitch in 32 bits",
            WRONG_BYTES,
            alter("tryCopyRows", "dstPitch", pitch -> pitch & LOW_32)),
        mutant(
            "SIZE-5",
            "copies at most 65,535 rows",
            WRONG_BYTES,
            alter("tryCopyRows", "rows", rows -> Math.min(rows, 0xffff))),
        mutant(
            "SIZE-6",
            "overflows when it rounds an ordered size",
            "OUT_OF_MEMORY",
            alter("memAllocStream", "size", size -> (size + 255) & -256)),
        mutant(
            "SIZE-7",
            "reports constant free memory",
            "to rise",
            answer("freeMemory", c -> 1L << 32)));
  }

  private static List<Mutant> counts() {
    return List.of(
        mutant(
            "COUNT-1",
            "forgets allocations once its table is full",
            "a live allocation",
            answer("checkAddr", c -> AddressInfo.HOST).when(c -> c.process.blocks.size() > 0xffff)),
        mutant(
            "COUNT-2",
            "keeps an event's handle in 16 bits",
            "only event 0",
            alter("queryEvent", "event", event -> event & 0xffff)),
        mutant(
            "COUNT-3",
            "keeps a stream's handle in 8 bits",
            "only stream",
            alter("queryStream", "stream", stream -> stream & 0xff).when(c -> c.stream() > 0x102)),
        mutant(
            "COUNT-4",
            "loses the recording at which a counter wraps",
            TOO_EARLY,
            Mutation.instead("recordEvent", c -> c.recording().set(null))
                .when(c -> c.count("recordings") == 1 << 16)),
        mutant(
            "COUNT-5",
            "loses the copy at which a counter wraps",
            WRONG_BYTES,
            skip("memCopyAsync").when(c -> c.size() == 1 && c.count("copies") == 1 << 16)),
        mutant(
            "COUNT-6",
            "keeps an id in 16 bits",
            "an id that no earlier",
            answer(
                "getAddressRange",
                c ->
                    c.block()
                        .map(
                            block ->
                                Allocation.of(
                                    block.base(),
                                    block.range.size(),
                                    block.range.bufferId() & 0xffff)))),
        mutant(
            "COUNT-7",
            "runs out of handles",
            "events in turn",
            failing("createEvent", AcceleratorException.Kind.DRIVER)
                .when(c -> c.count("events") > 0xffff)),
        mutant(
            "COUNT-8",
            "counts a token's mappings in a byte",
            "mappings of one token",
            failing("openIpcHandle", AcceleratorException.Kind.INVALID)
                .when(c -> c.count("opens") > 0xff)),
        mutant(
            "LONG-1",
            "keeps nanoseconds in an int",
            " ns",
            answer("elapsedNanos", c -> (long) ((Long) c.proceed()).intValue())));
  }

  private static List<Mutant> probes() {
    return List.of(
        mutant("LEAK-1", "never unwraps a stream", "a wrapped stream", skip("unwrapStream")),
        mutant(
            "LEAK-2",
            "keeps an event that is destroyed while pending",
            "a pending event",
            skip("destroyEvent")
                .when(c -> c.recording().get() != null && !c.recording().get().done)),
        mutant(
            "LEAK-3",
            "keeps the event of a copy to pinned memory",
            "PINNED memory",
            Mutation.before("memCopyAsync", c -> c.device.createEvent(Set.of()))
                .when(c -> c.copies(DEVICE, PINNED))),
        mutant(
            "LEAK-3",
            "keeps an event for each large free in stream order",
            "bytes of stream-ordered memory",
            Mutation.before("memReleaseStream", c -> c.device.createEvent(Set.of()))
                .when(c -> c.size() > 1 << 24)),
        mutant(
            "LEAK-4",
            "forgets pinned memory without freeing it",
            "host's memory after .* PINNED",
            Mutation.instead("memRelease", c -> c.process.remove(c.address()))
                .when(c -> c.isAt(PINNED))),
        mutant(
            "LEAK-4",
            "forgets pinned memory, unseen for the first 64 MiB",
            "host's memory after .* PINNED",
            Mutation.instead("memRelease", c -> c.process.remove(c.address()))
                .when(c -> c.isAt(PINNED) && c.count("pinned releases") > 16)),
        mutant(
            "LEAK-5",
            "keeps a file open for each backend that exported memory",
            "no more open files",
            Mutation.before(
                "getIpcHandle", c -> c.remember(c.device, GeneratedCaseMutants::openFile))),
        mutant(
            "IPCEVENT-8",
            "keeps a recorded event, and its token, when it is destroyed",
            "opening a destroyed event",
            skip("destroyEvent").when(c -> c.recording().get() != null)),
        mutant(
            "LOST-1",
            "reads a lost device as not ready",
            "queryEvent.* DEVICE_LOST",
            answer("queryEvent", c -> c.proceedOr(lost -> false))),
        mutant(
            "LOST-2",
            "ends a wait silently on a loss",
            "syncStream.* to be refused",
            answer("syncStream", c -> c.proceedOr(lost -> null))),
        mutant(
            "LOST-3",
            "reports a loss as a lack of memory",
            "memAlloc of",
            failing("memAlloc", OUT_OF_MEMORY).when(c -> c.device.lost)),
        mutant(
            "PCI-9",
            "cuts the domain in info alone",
            "10001:80:05.0",
            answer(
                "info",
                c -> ((DeviceInfo) c.proceed()).withPciAddress(PciAddress.of(1, 0x80, 5, 0)))),
        mutant(
            "PCI-10",
            "accepts a sign, as parseInt does",
            "to be refused",
            answer(
                "parsePciAddress",
                c -> c.with("raw", ((String) c.get("raw")).replace('+', '0')).proceed())),
        mutant(
            "LIFE-10",
            "gives each backend another NUMA node",
            "NUMA node \\d+.*\\nSeen: .*NUMA node",
            answer("info", c -> ((DeviceInfo) c.proceed()).withNumaNode((int) c.count("infos")))));
  }
}
