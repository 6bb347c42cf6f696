// A libamdhip64 that runs on an NVIDIA GPU. It exports the functions of HipDriver with the ABI and
// the answers of HIP 6.4, over the inline functions in AMD's HIP-on-NVIDIA headers. It shows that
// the provider's calls, lifetimes and order hold on a real GPU, and nothing about AMD's runtime.

#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <mutex>
#include <unordered_map>

// AMD's functions have the names that this file exports, so none may leave a symbol of its own.
#define inline inline __attribute__((always_inline))
#include <hip/hip_runtime_api.h>
#undef inline

static_assert(HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR == 7, "Use the headers of HIP 5.7.");
static_assert(CUDA_VERSION / 1000 == 12, "Use CUDA 12: HIP 5.7 does not compile on 13.");

// These pass through untranslated, so they must have the values of HIP 6.
static_assert(hipDeviceAttributeManagedMemory == 24);
static_assert(hipDeviceAttributeCanUseStreamWaitValue == 10013);
static_assert(HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS == 6 && HIP_POINTER_ATTRIBUTE_BUFFER_ID == 7);
static_assert(HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR == 11);
static_assert(hipMemcpyDefault == 4 && hipMemAttachGlobal == 1);
static_assert(hipHostRegisterPortable == 1 && hipHostRegisterReadOnly == 8);
static_assert(hipHostMallocPortable == 1 && hipHostMallocMapped == 2);
static_assert(sizeof(hipIpcMemHandle_t) == 64 && hipIpcMemLazyEnablePeerAccess == 1);
static_assert(hipStreamNonBlocking == 1 && hipEventDisableTiming == 2);
static_assert(hipStreamCaptureModeRelaxed == 2 && hipStreamWaitValueGte == 0);

#define TRY(call) \
  if (hipError_t failure = (call)) return failure

namespace shim {

constexpr int VERSION = 6'04'00000;

thread_local hipError_t lastError = hipSuccess;

bool hasDevice() {
  static const bool found = [] {
    CUresult status = cuInit(0);
    if (status != CUDA_SUCCESS && status != CUDA_ERROR_NO_DEVICE) {
      std::fprintf(stderr, "hip_on_cuda: cuInit failed with %d.\n", status);
    }
    return status == CUDA_SUCCESS;
  }();
  return found;
}

// The CUDA runtime gives a thread its context on demand. The driver's own functions do not.
hipError_t bindContext() {
  CUcontext context = nullptr;
  TRY(hipCUResultTohipError(cuCtxGetCurrent(&context)));
  if (context != nullptr) return hipSuccess;
  int device;
  TRY(hipGetDevice(&device));
  return hipSetDevice(device);
}

// HIP 6 numbers these otherwise than HIP 5.
enum MemoryType { UNREGISTERED, HOST, DEVICE, MANAGED };

struct PointerAttributes {
  MemoryType type;
  int device;
  const void* devicePointer;
  const void* hostPointer;
  int isManaged;
  unsigned allocationFlags;
};
static_assert(sizeof(PointerAttributes) == 32);

struct Allocation {
  MemoryType type = UNREGISTERED;
  int device = hipInvalidDeviceId;
  void* base = nullptr;
  size_t size = 0;
  uint64_t id = 0;
};

// The header's hipPointerGetAttributes refuses an unknown pointer, and has no range or id.
hipError_t find(const void* pointer, Allocation* found) {
  Allocation answer;
  unsigned type = 0;
  unsigned managed = 0;
  hipPointer_attribute asked[] = {
      HIP_POINTER_ATTRIBUTE_MEMORY_TYPE,    HIP_POINTER_ATTRIBUTE_IS_MANAGED,
      HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR,
      HIP_POINTER_ATTRIBUTE_RANGE_SIZE,     HIP_POINTER_ATTRIBUTE_BUFFER_ID};
  void* values[] = {&type, &managed, &answer.device, &answer.base, &answer.size, &answer.id};
  TRY(hipDrvPointerGetAttributes(sizeof asked / sizeof *asked, asked, values,
                                 reinterpret_cast<hipDeviceptr_t>(pointer)));
  answer.type = managed ? MANAGED : type == CU_MEMORYTYPE_HOST ? HOST : DEVICE;
  // The driver may give a range even for an address that it does not know.
  *found = type == 0 ? Allocation() : answer;
  return hipSuccess;
}

hipError_t fits(size_t size, size_t limit) {
  return size <= limit ? hipSuccess : hipErrorOutOfMemory;
}

// CUDA takes a blocking stream for idle while it only waits for the default stream, and AMD's
// runtime does not. Each blocking stream has an event, with which the shim makes up for that.
std::mutex markersLock;
auto& markers = *new std::unordered_map<hipStream_t, hipEvent_t>;  // It outlives exit().

// Returns null for any other stream.
hipEvent_t markerOf(hipStream_t stream) {
  std::lock_guard lock(markersLock);
  auto found = markers.find(stream);
  return found == markers.end() ? nullptr : found->second;
}

// On an idle stream, CUDA reads a small pinned source during the call, even if the default stream
// has yet to write it. A wait for an event makes the stream busy.
hipError_t orderUpload(const void* src, hipStream_t stream) {
  hipEvent_t marker = markerOf(stream);
  if (marker == nullptr) return hipSuccess;
  Allocation from;
  TRY(find(src, &from));
  if (from.type == DEVICE) return hipSuccess;
  TRY(hipEventRecord(marker, stream));
  return hipStreamWaitEvent(stream, marker, 0);
}

}  // namespace shim

using namespace shim;

// Begins an exported function.
#define EXPORT(name, parameters) \
  __attribute__((visibility("default"))) hipError_t export_##name parameters asm(#name); \
  hipError_t export_##name parameters

// Exports the body that follows. In HIP 6 every call sets the last error, even on success.
#define TRANSLATE(name, parameters, arguments) \
  static hipError_t translate_##name parameters; \
  EXPORT(name, parameters) { \
    return lastError = hasDevice() ? translate_##name arguments : hipErrorNoDevice; \
  } \
  static hipError_t translate_##name parameters

// Exports the header's function as it is.
#define FORWARD(name, parameters, arguments) \
  TRANSLATE(name, parameters, arguments) { return name arguments; }

// The runtime and its devices.

EXPORT(hipRuntimeGetVersion, (int* version)) {
  *version = VERSION;
  return lastError = hipSuccess;
}

FORWARD(hipGetDeviceCount, (int* count), (count))
FORWARD(hipDeviceGetName, (char* text, int length, int device), (text, length, device))
FORWARD(hipDeviceTotalMem, (size_t* bytes, int device), (bytes, device))
FORWARD(hipDeviceGetPCIBusId, (char* text, int length, int device), (text, length, device))
FORWARD(hipDeviceCanAccessPeer, (int* answer, int device, int peer), (answer, device, peer))

TRANSLATE(hipDeviceGetAttribute, (int* value, hipDeviceAttribute_t attribute, int device),
          (value, attribute, device)) {
  if (attribute != hipDeviceAttributeCanUseStreamWaitValue) {
    return hipDeviceGetAttribute(value, attribute, device);
  }
  *value = 1;  // Every device of CUDA 12 can.
  return hipSuccess;
}

// AMD's UUID is 16 hexadecimal digits. The header's function would stop at a zero byte.
TRANSLATE(hipDeviceGetUuid, (char* digits, int device), (digits, device)) {
  CUuuid uuid;
  TRY(hipCUResultTohipError(cuDeviceGetUuid(&uuid, device)));
  for (int i = 0; i < 16; i++) {
    digits[i] = "0123456789abcdef"[uuid.bytes[i / 2] >> (i % 2 == 0 ? 4 : 0) & 15];
  }
  return hipSuccess;
}

// The calling thread's state.

FORWARD(hipGetDevice, (int* device), (device))
FORWARD(hipSetDevice, (int device), (device))

// The header has it only under nvcc.
TRANSLATE(hipThreadExchangeStreamCaptureMode, (cudaStreamCaptureMode* mode), (mode)) {
  return hipCUDAErrorTohipError(cudaThreadExchangeStreamCaptureMode(mode));
}

TRANSLATE(hipPeekAtLastError, (), ()) { return lastError; }

EXPORT(hipGetLastError, ()) {
  hipError_t error = export_hipPeekAtLastError();
  lastError = hipSuccess;
  return error;
}

// Pointers.

TRANSLATE(hipPointerGetAttributes, (PointerAttributes* attributes, const void* pointer),
          (attributes, pointer)) {
  if (pointer == nullptr) return hipErrorInvalidValue;
  Allocation found;
  TRY(find(pointer, &found));
  *attributes = {found.type,
                 found.device,
                 found.type == UNREGISTERED ? nullptr : pointer,
                 found.type == HOST || found.type == MANAGED ? pointer : nullptr,
                 found.type == MANAGED,
                 0};
  return hipSuccess;
}

TRANSLATE(hipDrvPointerGetAttributes,
          (unsigned count, hipPointer_attribute* attributes, void** values, const void* pointer),
          (count, attributes, values, pointer)) {
  if (count == 0 || pointer == nullptr) return hipErrorInvalidValue;
  Allocation found;
  TRY(find(pointer, &found));
  for (unsigned i = 0; i < count; i++) {
    switch (attributes[i]) {
      case HIP_POINTER_ATTRIBUTE_BUFFER_ID:
        *static_cast<uint32_t*>(values[i]) = static_cast<uint32_t>(found.id);
        break;
      case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *static_cast<void**>(values[i]) = found.base;
        break;
      default:
        std::fprintf(stderr, "hip_on_cuda: add pointer attribute %d.\n", attributes[i]);
        return hipErrorNotSupported;
    }
  }
  return hipSuccess;
}

// The header lacks it.
TRANSLATE(hipPointerSetAttribute,
          (const void* value, hipPointer_attribute attribute, hipDeviceptr_t pointer),
          (value, attribute, pointer)) {
  TRY(bindContext());
  return hipCUResultTohipError(cuPointerSetAttribute(value, attribute, pointer));
}

TRANSLATE(hipMemGetAddressRange, (void** base, size_t* size, const void* pointer),
          (base, size, pointer)) {
  Allocation found;
  TRY(find(pointer, &found));
  if (found.type == UNREGISTERED) return hipErrorNotFound;
  *base = found.base;
  *size = found.size;
  return hipSuccess;
}

// Memory.

FORWARD(hipMemGetInfo, (size_t* free, size_t* total), (free, total))
FORWARD(hipMalloc, (void** pointer, size_t size), (pointer, size))

// More managed memory than is free can hang an NVIDIA GPU.
TRANSLATE(hipMallocManaged, (void** pointer, size_t size, unsigned flags), (pointer, size, flags)) {
  size_t free, total;
  TRY(hipMemGetInfo(&free, &total));
  TRY(fits(size, free));
  return hipMallocManaged(pointer, size, flags);
}

// AMD's refuses more than the host has before it pins anything.
TRANSLATE(hipHostMalloc, (void** pointer, size_t size, unsigned flags), (pointer, size, flags)) {
  TRY(fits(size, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
  return hipHostMalloc(pointer, size, flags);
}

FORWARD(hipFree, (void* pointer), (pointer))
FORWARD(hipHostFree, (void* pointer), (pointer))
FORWARD(hipHostRegister, (void* pointer, size_t size, unsigned flags), (pointer, size, flags))
FORWARD(hipHostUnregister, (void* pointer), (pointer))

FORWARD(hipIpcGetMemHandle, (hipIpcMemHandle_t* token, void* pointer), (token, pointer))
FORWARD(hipIpcOpenMemHandle, (void** pointer, hipIpcMemHandle_t token, unsigned flags),
        (pointer, token, flags))
FORWARD(hipIpcCloseMemHandle, (void* pointer), (pointer))

// Streams and their work. Handles 0, 1 and 2 mean the same streams on both sides.

TRANSLATE(hipStreamCreateWithFlags, (hipStream_t* stream, unsigned flags), (stream, flags)) {
  TRY(hipStreamCreateWithFlags(stream, flags));
  if (flags & hipStreamNonBlocking) return hipSuccess;
  hipEvent_t marker;
  if (hipError_t failure = hipEventCreateWithFlags(&marker, hipEventDisableTiming)) {
    TRY(hipStreamDestroy(*stream));
    return failure;
  }
  std::lock_guard lock(markersLock);
  markers[*stream] = marker;
  return hipSuccess;
}

TRANSLATE(hipStreamDestroy, (hipStream_t stream), (stream)) {
  if (hipEvent_t marker = markerOf(stream)) {
    TRY(hipEventDestroy(marker));
    std::lock_guard lock(markersLock);
    markers.erase(stream);
  }
  return hipStreamDestroy(stream);
}

TRANSLATE(hipStreamSynchronize, (hipStream_t stream), (stream)) {
  if (hipEvent_t marker = markerOf(stream)) TRY(hipEventSynchronize(marker));
  return hipStreamSynchronize(stream);
}

FORWARD(hipStreamQuery, (hipStream_t stream), (stream))
FORWARD(hipStreamWaitEvent, (hipStream_t stream, hipEvent_t event, unsigned flags),
        (stream, event, flags))

TRANSLATE(hipStreamGetDevice, (hipStream_t stream, int* device), (stream, device)) {
  TRY(bindContext());
  return hipStreamGetDevice(stream, device);
}

// The header has the next two only under nvcc.
TRANSLATE(hipStreamIsCapturing, (hipStream_t stream, cudaStreamCaptureStatus* status),
          (stream, status)) {
  return hipCUDAErrorTohipError(cudaStreamIsCapturing(stream, status));
}

TRANSLATE(hipStreamWaitValue32,
          (hipStream_t stream, CUdeviceptr pointer, uint32_t value, unsigned flags, uint32_t mask),
          (stream, pointer, value, flags, mask)) {
  if (mask != UINT32_MAX) return hipErrorNotSupported;  // CUDA has no mask.
  TRY(bindContext());
  return hipCUResultTohipError(cuStreamWaitValue32(stream, pointer, value, flags));
}

TRANSLATE(hipMemcpyAsync,
          (void* dst, const void* src, size_t size, hipMemcpyKind kind, hipStream_t stream),
          (dst, src, size, kind, stream)) {
  TRY(orderUpload(src, stream));
  return hipMemcpyAsync(dst, src, size, kind, stream);
}

// AMD's runtime takes pinned memory for either kind of memory, and CUDA need not.
TRANSLATE(hipMemcpy2DAsync,
          (void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width, size_t rows,
           [[maybe_unused]] hipMemcpyKind kind, hipStream_t stream),
          (dst, dstPitch, src, srcPitch, width, rows, kind, stream)) {
  TRY(orderUpload(src, stream));
  return hipMemcpy2DAsync(dst, dstPitch, src, srcPitch, width, rows, hipMemcpyDefault, stream);
}

FORWARD(hipMemsetAsync, (void* dst, int value, size_t size, hipStream_t stream),
        (dst, value, size, stream))

// Events.

FORWARD(hipEventCreateWithFlags, (hipEvent_t* event, unsigned flags), (event, flags))
FORWARD(hipEventDestroy, (hipEvent_t event), (event))
FORWARD(hipEventQuery, (hipEvent_t event), (event))
FORWARD(hipEventElapsedTime, (float* millis, hipEvent_t start, hipEvent_t end),
        (millis, start, end))

// The marker comes first, so that it is done whenever the event is.
TRANSLATE(hipEventRecord, (hipEvent_t event, hipStream_t stream), (event, stream)) {
  if (hipEvent_t marker = markerOf(stream)) TRY(hipEventRecord(marker, stream));
  return hipEventRecord(event, stream);
}
