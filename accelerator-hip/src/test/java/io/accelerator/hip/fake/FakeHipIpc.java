package io.accelerator.hip.fake;

import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeIpcFile;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.FakeScheduler;
import io.accelerator.fakegpu.RawPointers;
import io.accelerator.hip.binding.IpcToken;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Sharing memory with other processes, and with other fakes in this one. A handle has the kernel
 * driver's 32 bytes, the size, an offset and the exporter's process id, and in 7 its device. The
 * rest is never written.
 */
final class FakeHipIpc {
  private static final int SIZE = 32;
  private static final int OFFSET = 40;
  private static final int PROCESS = 48;
  private static final int DEVICE = 52;
  private static final int INVALID_DEVICE_POINTER = 17;

  private final int processId = ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE);
  private final HipRelease release;
  private final FakeHipDevices devices;
  private final FakeScheduler work;
  private final FakeMemory memory;

  FakeHipIpc(HipRelease release, FakeHipDevices devices, FakeScheduler work, FakeMemory memory) {
    this.release = release;
    this.devices = devices;
    this.work = work;
    this.memory = memory;
  }

  void hipIpcGetMemHandle(long out, long address) {
    FakeAllocation region = memory.at(address);
    FakeDriverError.unlessValid(region != null && !region.onHost);
    RawPointers.at(out, SIZE).put(memory.export(region), 0, SIZE);
    RawPointers.putLong(out + SIZE, region.size);
    RawPointers.putLong(out + OFFSET, address - region.base);
    RawPointers.putInt(out + PROCESS, processId);
    if (release == HipRelease.HIP_7) {
      RawPointers.putInt(out + DEVICE, devices.current());
    }
  }

  /** The mapping counts as memory of the current device, whichever device has it. */
  void hipIpcOpenMemHandle(long out, IpcToken token, int flags) {
    ByteBuffer handle = ByteBuffer.wrap(token.reserved).order(ByteOrder.nativeOrder());
    FakeDriverError.unlessValid(flags == 1 && handle.getLong(SIZE) != 0);
    FakeDriverError.unless(handle.getInt(PROCESS) != processId, FakeDriverError.INVALID_CONTEXT);
    FakeDriverError.unlessValid(
        release == HipRelease.HIP_6 || Integer.compareUnsigned(handle.getInt(DEVICE), 2) < 0);
    byte[] name = Arrays.copyOf(Arrays.copyOf(token.reserved, SIZE), token.reserved.length);
    FakeAllocation region =
        memory.regions.values().stream()
            .filter(known -> known.kind == Kind.OPENED && known.file.isOpenedBy(name))
            .findFirst()
            .orElseGet(() -> map(name));
    region.opens++;
    RawPointers.putLong(out, region.base + handle.getLong(OFFSET));
  }

  private FakeAllocation map(byte[] name) {
    FakeIpcFile file;
    try {
      file = FakeIpcFile.open(FakeIpcFile.MEMORY, name);
    } catch (FakeDriverError gone) {
      throw new FakeDriverError(INVALID_DEVICE_POINTER);
    }
    FakeAllocation region =
        memory.allocate(Kind.OPENED, file.bytes.capacity(), devices.current(), false);
    region.file = file;
    return region;
  }

  void hipIpcCloseMemHandle(long address) {
    FakeAllocation region = memory.at(address);
    FakeDriverError.unlessValid(region != null && region.kind == Kind.OPENED);
    work.awaitDevice(region.ordinal);
    if (--region.opens == 0) {
      memory.free(region);
    }
  }
}
