package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.cuda.binding.IpcToken;
import io.accelerator.spi.IpcEvents;

/** Shares events with other processes. */
public record CudaIpcEvents(DeviceContext context, CudaDriver.EventIpc calls) implements IpcEvents {
  @Override
  public byte[] getIpcEventHandle(long event) {
    return context.exportToken(
        "cuIpcGetEventHandle", Cu.IPC_HANDLE_SIZE, out -> calls.cuIpcGetEventHandle(out, event));
  }

  @Override
  public long openIpcEventHandle(byte[] handle) {
    IpcToken token = IpcToken.of(handle);
    return context.openToken("cuIpcOpenEventHandle", out -> calls.cuIpcOpenEventHandle(out, token));
  }
}
