package io.accelerator.cuda.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeScheduler;
import io.accelerator.fakegpu.FakeScheduler.Queue;
import io.accelerator.fakegpu.RawPointers;
import io.accelerator.spi.HostMemory;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Modules, and launches of the one kernel that the provider has. */
final class FakeKernels {
  private static final int INVALID_PTX = 218;
  private static final int UNSUPPORTED_PTX_VERSION = 222;
  private static final int NOT_FOUND = 500;
  private static final int ILLEGAL_ADDRESS = 700;

  /** What release 470 can compile, which is the oldest driver that the provider supports. */
  private static final double NEWEST_PTX = 7.4;

  private static final int THREADS = 256;

  record Module(long context, String ptx) {}

  /** A module's kernel has the handle after the module's own. */
  final Map<Long, Module> modules = new HashMap<>();

  final Map<Long, StringBuilder> links = new HashMap<>();
  private final Map<Long, ByteBuffer> linked = new HashMap<>();
  private final FakeDevices devices;
  private final FakeAddressSpace space;
  private final FakeStreams streams;
  private final FakeScheduler work;
  private long nextHandle = 0x6b00_0000_0000L;

  FakeKernels(
      FakeDevices devices, FakeAddressSpace space, FakeStreams streams, FakeScheduler work) {
    this.devices = devices;
    this.space = space;
    this.streams = streams;
    this.work = work;
  }

  void cuLinkCreate_v2(int optionCount, long options, long optionValues, long out) {
    devices.context();
    nextHandle += 2;
    links.put(nextHandle, new StringBuilder());
    RawPointers.putLong(out, nextHandle);
  }

  void cuLinkAddData_v2(
      long link,
      int type,
      long data,
      long size,
      long name,
      int optionCount,
      long options,
      long optionValues) {
    String ptx = RawPointers.getString(data);
    FakeDriverError.unlessValid(type == 1 && size == ptx.length() + 1);
    Matcher version = Pattern.compile("(?m)^\\.version (\\S+)$").matcher(ptx);
    FakeDriverError.unless(version.find(), INVALID_PTX);
    FakeDriverError.unless(
        Double.parseDouble(version.group(1)) <= NEWEST_PTX, UNSUPPORTED_PTX_VERSION);
    links.get(link).append(ptx);
  }

  /** The machine code is the same text, which lives as long as the link. */
  void cuLinkComplete(long link, long codeOut, long sizeOut) {
    byte[] text = links.get(link).toString().getBytes(StandardCharsets.US_ASCII);
    ByteBuffer code = ByteBuffer.allocateDirect(text.length).put(0, text);
    linked.put(link, code);
    RawPointers.putLong(codeOut, HostMemory.addressOf(code));
    RawPointers.putLong(sizeOut, text.length);
  }

  void cuLinkDestroy(long link) {
    FakeDriverError.ifNull(links.remove(link), FakeDriverError.INVALID_HANDLE);
    linked.remove(link);
  }

  /** Unlike the real driver, this lets other threads' calls through while it waits. */
  void cuModuleLoadData(long out, long image) {
    long context = devices.context();
    String ptx = RawPointers.getString(image);
    work.awaitDevice(devices.current());
    nextHandle += 2;
    modules.put(nextHandle, new Module(context, ptx));
    RawPointers.putLong(out, nextHandle);
  }

  void cuModuleGetFunction(long out, long module, long name) {
    String entry = ".entry " + RawPointers.getString(name) + "(";
    FakeDriverError.unless(module(module).ptx().contains(entry), NOT_FOUND);
    RawPointers.putLong(out, module + 1);
  }

  void cuModuleUnload(long module) {
    FakeDriverError.unless(
        module(module).context() == devices.context(), FakeDriverError.INVALID_CONTEXT);
    work.awaitDevice(devices.current());
    modules.remove(module);
  }

  private Module module(long handle) {
    return FakeDriverError.ifNull(modules.get(handle), FakeDriverError.INVALID_HANDLE);
  }

  /** The arguments are read during the call, and the table only when the kernel runs. */
  void cuLaunchKernel(
      long function,
      int gridX,
      int gridY,
      int gridZ,
      int blockX,
      int blockY,
      int blockZ,
      int sharedBytes,
      long stream,
      long arguments,
      long extra) {
    long context = module(function - 1).context();
    FakeDriverError.unless(context == devices.context(), FakeDriverError.INVALID_HANDLE);
    Queue queue = streams.queue(stream);
    FakeDriverError.unless(
        context == FakeDevices.primaryIfGreen(queue.context), FakeDriverError.INVALID_HANDLE);
    FakeDriverError.unlessValid(gridX > 0 && gridY == 1 && gridZ == 1 && extra == 0);
    FakeDriverError.unlessValid(
        blockX == THREADS && blockY == 1 && blockZ == 1 && sharedBytes == 0);
    long src = RawPointers.getLong(RawPointers.getLong(arguments));
    long dst = RawPointers.getLong(RawPointers.getLong(arguments + 8));
    long table = RawPointers.getLong(RawPointers.getLong(arguments + 16));
    int count = RawPointers.getInt(RawPointers.getLong(arguments + 24));
    int perBlock = RawPointers.getInt(RawPointers.getLong(arguments + 32));
    queue.add(
        () -> {
          FakeDriverError.unless(modules.containsKey(function - 1), ILLEGAL_ADDRESS);
          // A block's pieces must fit its shared memory, and no block may start past the end.
          FakeDriverError.unless(
              perBlock <= THREADS && (gridX - 1L) * perBlock <= count, ILLEGAL_ADDRESS);
          copyBlocks(queue.device, src, dst, table, Math.min(count, (long) gridX * perBlock));
        });
  }

  private void copyBlocks(int device, long src, long dst, long table, long count) {
    int bytes = Math.toIntExact(24 * count);
    LongBuffer pieces =
        RawPointers.at(reach(table, bytes, device, FakeAddressSpace.READ), bytes).asLongBuffer();
    while (pieces.hasRemaining()) {
      long from = src + pieces.get();
      long to = dst + pieces.get();
      int size = (int) pieces.get();
      HostMemory.move(
          reach(from, size, device, FakeAddressSpace.READ),
          reach(to, size, device, FakeAddressSpace.READ_WRITE),
          size);
    }
  }

  /** Returns where a range's bytes really are. Unlike a copy, a kernel may cross pinned ranges. */
  private long reach(long address, long size, int device, int access) {
    for (long at = address; at < address + size; ) {
      FakeAllocation region = FakeDriverError.ifNull(space.at(at), ILLEGAL_ADDRESS);
      FakeDriverError.unless(
          (space.kernelAccess(region, device) & access) == access
              && space.kernelAddress(at, device) == at,
          ILLEGAL_ADDRESS);
      at = region.base + region.size;
    }
    return space.at(address).onHost && space.at(address).hasContext()
        ? address
        : space.resolve(address, size, device);
  }
}
