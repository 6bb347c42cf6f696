package io.accelerator.hip.binding;

import io.accelerator.jna.annotation.Hot;
import io.accelerator.jna.annotation.NativeDriver;

/**
 * The runtime's functions, with no checks. Each method has the exact name of its symbol, and
 * returns a {@code hipError_t}. Every pointer, handle and size is a {@code long}. HIP 6.0 has them
 * all.
 */
@NativeDriver
public interface HipDriver {
  int hipRuntimeGetVersion(long versionOut);

  int hipGetDeviceCount(long countOut);

  int hipDeviceGetName(long textOut, int length, int device);

  int hipDeviceTotalMem(long bytesOut, int device);

  int hipDeviceGetAttribute(long valueOut, int attribute, int device);

  int hipDeviceGetUuid(long uuidOut, int device);

  int hipDeviceGetPCIBusId(long textOut, int length, int device);

  int hipDeviceCanAccessPeer(long answerOut, int device, int peer);

  // The calling thread's state.

  @Hot
  int hipGetDevice(long deviceOut);

  @Hot
  int hipSetDevice(int device);

  @Hot
  int hipPeekAtLastError();

  @Hot
  int hipGetLastError();

  @Hot
  int hipThreadExchangeStreamCaptureMode(long modeInOut);

  // Memory.

  @Hot
  int hipPointerGetAttributes(long attributesOut, long address);

  @Hot
  int hipDrvPointerGetAttributes(int count, long attributes, long valuesOut, long address);

  int hipPointerSetAttribute(long value, int attribute, long address);

  @Hot
  int hipMemGetAddressRange(long baseOut, long sizeOut, long address);

  int hipMemGetInfo(long freeOut, long totalOut);

  int hipMalloc(long addressOut, long size);

  int hipMallocManaged(long addressOut, long size, int flags);

  int hipFree(long address);

  int hipHostMalloc(long addressOut, long size, int flags);

  int hipHostFree(long address);

  int hipHostRegister(long address, long size, int flags);

  int hipHostUnregister(long address);

  int hipIpcGetMemHandle(long tokenOut, long address);

  int hipIpcOpenMemHandle(long addressOut, IpcToken token, int flags);

  int hipIpcCloseMemHandle(long address);

  // Streams and their work. Stream 0 is the default stream of the thread's current device.

  int hipStreamCreateWithFlags(long streamOut, int flags);

  int hipStreamDestroy(long stream);

  int hipStreamGetDevice(long stream, long deviceOut);

  @Hot
  int hipStreamIsCapturing(long stream, long statusOut);

  @Hot
  int hipStreamQuery(long stream);

  @Hot
  int hipStreamSynchronize(long stream);

  @Hot
  int hipStreamWaitEvent(long stream, long event, int flags);

  int hipStreamWaitValue32(long stream, long address, int value, int flags, int mask);

  @Hot
  int hipMemcpyAsync(long dst, long src, long size, int kind, long stream);

  int hipMemcpy2DAsync(
      long dst,
      long dstPitch,
      long src,
      long srcPitch,
      long width,
      long rows,
      int kind,
      long stream);

  int hipMemsetAsync(long dst, int value, long size, long stream);

  // Events.

  int hipEventCreateWithFlags(long eventOut, int flags);

  int hipEventDestroy(long event);

  @Hot
  int hipEventRecord(long event, long stream);

  @Hot
  int hipEventQuery(long event);

  int hipEventElapsedTime(long millisOut, long start, long end);
}
