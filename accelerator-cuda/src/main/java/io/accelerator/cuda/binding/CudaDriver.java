package io.accelerator.cuda.binding;

import io.accelerator.jna.annotation.Hot;
import io.accelerator.jna.annotation.MayBeMissing;
import io.accelerator.jna.annotation.NativeDriver;
import io.accelerator.jna.annotation.OlderSymbol;
import java.util.Optional;

/**
 * The driver's functions, with no checks. Each method has the exact name of its symbol, follows the
 * contract that {@code cuda.h} gives it, and returns a {@code CUresult}. Every pointer, handle and
 * size is a {@code long}.
 *
 * <p>The provider cannot work without the functions that come first. Optional functions and groups
 * follow, where a missing symbol disables only that function or its group.
 */
@NativeDriver
public interface CudaDriver {
  // The driver and its devices. None needs a context.

  int cuInit(int flags);

  int cuDriverGetVersion(long versionOut);

  int cuDeviceGetCount(long countOut);

  int cuDeviceGet(long deviceOut, int ordinal);

  int cuDeviceGetName(long textOut, int length, int device);

  int cuDeviceTotalMem_v2(long bytesOut, int device);

  int cuDeviceGetAttribute(long valueOut, int attribute, int device);

  // Contexts.

  int cuDevicePrimaryCtxRetain(long contextOut, int device);

  int cuDevicePrimaryCtxRelease_v2(int device);

  @Hot
  int cuCtxPushCurrent_v2(long context);

  @Hot
  int cuCtxPopCurrent_v2(long contextOut);

  int cuCtxGetCurrent(long contextOut);

  int cuCtxGetDevice(long deviceOut);

  // Memory.

  @Hot(onVirtualThreads = true) // It is never called with a context pushed.
  int cuPointerGetAttributes(int count, long attributes, long valuesOut, long address);

  int cuMemGetInfo_v2(long freeOut, long totalOut);

  int cuMemAlloc_v2(long addressOut, long size);

  int cuMemFree_v2(long address);

  int cuMemHostAlloc(long addressOut, long size, int flags);

  int cuMemFreeHost(long address);

  // Streams and their work. A call on the legacy default stream needs a context.

  int cuStreamCreate(long streamOut, int flags);

  int cuStreamDestroy_v2(long stream);

  @Hot
  int cuStreamQuery(long stream);

  @Hot
  int cuStreamSynchronize(long stream);

  @Hot
  int cuStreamWaitEvent(long stream, long event, int flags);

  @Hot
  int cuMemcpyAsync(long dst, long src, long size, long stream);

  // Events.

  int cuEventCreate(long eventOut, int flags);

  int cuEventDestroy_v2(long event);

  @Hot
  int cuEventRecord(long event, long stream);

  @Hot
  int cuEventQuery(long event);

  @Hot
  int cuEventSynchronize(long event);

  // Optional functions.

  /** Returns whether the library has a function. */
  boolean has(String symbol);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuDeviceGetUuid_v2(long uuidOut, int device);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuDeviceGetPCIBusId(long textOut, int length, int device);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuDeviceCanAccessPeer(long answerOut, int device, int peer);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuCtxEnablePeerAccess(long peerContext, int flags);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuMemcpyPeerAsync(
      long dst, long dstContext, long src, long srcContext, long size, long stream);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuPointerGetAttribute(long valueOut, int attribute, long address);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuPointerSetAttribute(long value, int attribute, long address);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuMemAllocManaged(long addressOut, long size, int flags);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuMemHostRegister_v2(long address, long size, int flags);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuMemHostUnregister(long address);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuStreamGetCtx(long stream, long contextOut);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  @Hot
  int cuCtxGetId(long context, long idOut);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  @Hot(critical = true) // It only swaps a thread-local value.
  int cuThreadExchangeStreamCaptureMode(long modeInOut);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  @Hot
  int cuStreamIsCapturing(long stream, long statusOut);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  @Hot
  int cuMemcpy2DAsync_v2(long copy, long stream);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuMemsetD8Async(long dst, byte value, long size, long stream);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuMemPoolSetAttribute(long pool, int attribute, long value);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuMemPoolTrimTo(long pool, long bytesToKeep);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuMemPoolGetAccess(long flagsOut, long pool, long location);

  @MayBeMissing(Cu.ERROR_NOT_SUPPORTED)
  int cuMemGetAccess(long flagsOut, long location, long address);

  // The optional groups, each empty if the library lacks one of its symbols.

  Optional<Pools> pools();

  Optional<Vmm> vmm();

  Optional<Ipc> ipc();

  Optional<EventIpc> eventIpc();

  Optional<Timer> timer();

  Optional<Waits> waits();

  Optional<Kernels> kernels();

  /** Stream-ordered memory pools. */
  interface Pools {
    int cuMemPoolCreate(long poolOut, long properties);

    int cuMemPoolDestroy(long pool);

    int cuMemPoolSetAccess(long pool, long descriptors, long count);

    @Hot
    int cuMemAllocFromPoolAsync(long addressOut, long size, long pool, long stream);

    @Hot
    int cuMemFreeAsync(long address, long stream);
  }

  /** Virtual memory management. */
  interface Vmm {
    int cuMemGetAllocationGranularity(long bytesOut, long properties, int option);

    int cuMemAddressReserve(long addressOut, long size, long alignment, long hint, long flags);

    int cuMemAddressFree(long address, long size);

    int cuMemCreate(long handleOut, long size, long properties, long flags);

    int cuMemRelease(long handle);

    int cuMemMap(long address, long size, long offset, long handle, long flags);

    int cuMemUnmap(long address, long size);

    int cuMemSetAccess(long address, long size, long descriptors, long count);
  }

  /** Sharing memory with other processes. Each call needs a context. */
  interface Ipc {
    int cuIpcGetMemHandle(long tokenOut, long address);

    int cuIpcOpenMemHandle_v2(long addressOut, IpcToken token, int flags);

    int cuIpcCloseMemHandle(long address);
  }

  /** Sharing events with other processes. Each call needs a context. */
  interface EventIpc {
    int cuIpcGetEventHandle(long tokenOut, long event);

    int cuIpcOpenEventHandle(long eventOut, IpcToken token);
  }

  /** Timing events. */
  interface Timer {
    @OlderSymbol("cuEventElapsedTime") // Before CUDA 12.8.
    int cuEventElapsedTime_v2(long millisOut, long start, long end);
  }

  /** Compiling, loading and launching kernels. Each call needs a context. */
  interface Kernels {
    int cuLinkCreate_v2(int optionCount, long options, long optionValues, long linkOut);

    int cuLinkAddData_v2(
        long link,
        int type,
        long data,
        long size,
        long name,
        int optionCount,
        long options,
        long optionValues);

    int cuLinkComplete(long link, long codeOut, long sizeOut);

    int cuLinkDestroy(long link);

    int cuModuleLoadData(long moduleOut, long image);

    int cuModuleGetFunction(long functionOut, long module, long name);

    int cuModuleUnload(long module);

    int cuLaunchKernel(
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
        long extra);
  }

  /** Holding a stream until a word in memory changes, from CUDA 11.7 on. */
  interface Waits {
    int cuStreamWaitValue32_v2(long stream, long address, int value, int flags);
  }
}
