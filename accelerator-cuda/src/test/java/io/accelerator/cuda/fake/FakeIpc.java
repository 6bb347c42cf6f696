package io.accelerator.cuda.fake;

import io.accelerator.cuda.binding.IpcToken;
import io.accelerator.fakegpu.FakeAllocation;
import io.accelerator.fakegpu.FakeAllocation.Kind;
import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeIpcFile;
import io.accelerator.fakegpu.RawPointers;
import java.util.Arrays;

/** Sharing with other processes, and with other fakes in this one. */
final class FakeIpc {
  private final FakeDevices devices;
  private final FakeAddressSpace space;
  private final FakeStreams streams;

  FakeIpc(FakeDevices devices, FakeAddressSpace space, FakeStreams streams) {
    this.devices = devices;
    this.space = space;
    this.streams = streams;
  }

  void cuIpcGetMemHandle(long out, long address) {
    devices.context();
    FakeAllocation region = space.at(address);
    FakeDriverError.unlessValid(region != null && region.kind == Kind.DEVICE);
    RawPointers.at(out, 64).put(space.export(region));
  }

  void cuIpcOpenMemHandle_v2(long out, IpcToken token, int flags) {
    int device = devices.current();
    FakeDriverError.unlessValid(flags == 1);
    FakeAllocation region =
        space.regions.values().stream()
            .filter(known -> known.file != null && known.file.isOpenedBy(token.reserved))
            .findFirst()
            .orElseGet(() -> map(FakeIpcFile.open(FakeIpcFile.MEMORY, token.reserved), device));
    FakeDriverError.unless(region.kind == Kind.OPENED, FakeDriverError.INVALID_CONTEXT);
    region.opens++;
    RawPointers.putLong(out, region.base);
  }

  private FakeAllocation map(FakeIpcFile file, int device) {
    FakeAllocation region = space.allocate(Kind.OPENED, file.bytes.capacity(), device, false);
    region.file = file;
    region.onUnseenGpu = devices.gpus.stream().noneMatch(gpu -> gpu.serial == file.gpuSerial());
    return region;
  }

  void cuIpcCloseMemHandle(long address) {
    devices.context();
    FakeAllocation region = space.startingAt(address, Kind.OPENED);
    if (--region.opens == 0) {
      space.free(region);
    }
  }

  void cuIpcGetEventHandle(long out, long event) {
    devices.context();
    if (!(streams.event(event) instanceof FakeIpcEvent shared)) {
      throw new FakeDriverError(FakeDriverError.INVALID_HANDLE);
    }
    RawPointers.at(out, 64).put(shared.file.token);
  }

  void cuIpcOpenEventHandle(long out, IpcToken token) {
    long context = devices.context();
    for (FakeStreams.Event event : streams.events.values()) {
      if (event instanceof FakeIpcEvent own && !own.opened) {
        FakeDriverError.unless(
            !Arrays.equals(own.file.token, token.reserved), FakeDriverError.INVALID_CONTEXT);
      }
    }
    RawPointers.putLong(out, streams.add(FakeIpcEvent.open(context, token.reserved)));
  }
}
