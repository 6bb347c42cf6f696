package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.cuda.binding.IpcToken;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.Allocation;
import io.accelerator.spi.IpcMemory;

/** Shares whole allocations with other processes. */
public record CudaIpcMemory(DeviceContext context, CudaDriver.Ipc calls, PointerClassifier pointers)
    implements IpcMemory {
  @Override
  public boolean canExport(long address) {
    return pointers.isExportable(address, context.properties());
  }

  @Override
  public byte[] getIpcHandle(long base) {
    if (!canExport(base)) {
      throw new AcceleratorException(
          Kind.UNSUPPORTED,
          "Device %s cannot export 0x%x, which is %s: only DEVICE memory that this process allocated on it can be. Copy it into such a buffer."
              .formatted(context.properties().index(), base, pointers.classify(base)));
    }
    return context.exportToken(
        "cuIpcGetMemHandle", Cu.IPC_HANDLE_SIZE, out -> calls.cuIpcGetMemHandle(out, base));
  }

  @Override
  public Allocation openIpcHandle(byte[] handle) {
    IpcToken token = IpcToken.of(handle);
    long base =
        context.openToken(
            "cuIpcOpenMemHandle",
            out -> calls.cuIpcOpenMemHandle_v2(out, token, Cu.IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    try {
      return pointers
          .allocationAt(base)
          .orElseThrow(
              () -> context.tokenFailure(Cu.ERROR_INVALID_VALUE, "Measuring the opened memory"));
    } catch (RuntimeException | Error e) {
      context.cleanUp("cuIpcCloseMemHandle", () -> calls.cuIpcCloseMemHandle(base));
      throw e;
    }
  }

  @Override
  public void closeIpcHandle(long base) {
    context.call("cuIpcCloseMemHandle", () -> calls.cuIpcCloseMemHandle(base));
  }

  @Override
  public boolean enableSyncMemops(long address) {
    int status =
        OutParams.with(
            on -> {
              NativeScratch.putInt(on, 1);
              CudaDriver driver = context.driver();
              return context.run(
                  () ->
                      driver.cuPointerSetAttribute(on, Cu.POINTER_ATTRIBUTE_SYNC_MEMOPS, address));
            });
    return context.isAccepted(status, "cuPointerSetAttribute");
  }
}
