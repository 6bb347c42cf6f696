package io.accelerator.cuda.binding;

/** Constants of {@code cuda.h}. Each has its name there without {@code CU_} or {@code CUDA_}. */
public final class Cu {
  public static final int SUCCESS = 0;
  public static final int ERROR_INVALID_VALUE = 1;
  public static final int ERROR_OUT_OF_MEMORY = 2;
  public static final int ERROR_STUB_LIBRARY = 34;
  public static final int ERROR_NO_DEVICE = 100;
  public static final int ERROR_INVALID_DEVICE = 101;
  public static final int ERROR_INVALID_CONTEXT = 201;
  public static final int ERROR_PEER_ACCESS_UNSUPPORTED = 217;
  public static final int ERROR_INVALID_HANDLE = 400;
  public static final int ERROR_NOT_READY = 600;
  public static final int ERROR_PEER_ACCESS_ALREADY_ENABLED = 704;
  public static final int ERROR_CONTEXT_IS_DESTROYED = 709;
  public static final int ERROR_TOO_MANY_PEERS = 711;
  public static final int ERROR_HOST_MEMORY_ALREADY_REGISTERED = 712;
  public static final int ERROR_NOT_SUPPORTED = 801;
  public static final int ERROR_STREAM_CAPTURE_UNSUPPORTED = 900;
  public static final int ERROR_STREAM_CAPTURE_IMPLICIT = 906;

  public static final int COMPUTEMODE_PROHIBITED = 2;

  public static final int DEVICE_ATTRIBUTE_INTEGRATED = 18;
  public static final int DEVICE_ATTRIBUTE_COMPUTE_MODE = 20;
  public static final int DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36;
  public static final int DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37;
  public static final int DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING = 41;
  public static final int DEVICE_ATTRIBUTE_MANAGED_MEMORY = 83;
  public static final int DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED = 99;
  public static final int DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = 102;
  public static final int DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115;
  public static final int DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED = 125;
  public static final int DEVICE_ATTRIBUTE_HOST_NUMA_ID = 134;
  public static final int DEVICE_ATTRIBUTE_HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = 141;
  public static final int DEVICE_ATTRIBUTE_HOST_NUMA_MEMORY_POOLS_SUPPORTED = 142;

  public static final int POINTER_ATTRIBUTE_CONTEXT = 1;
  public static final int POINTER_ATTRIBUTE_MEMORY_TYPE = 2;
  public static final int POINTER_ATTRIBUTE_DEVICE_POINTER = 3;
  public static final int POINTER_ATTRIBUTE_SYNC_MEMOPS = 6;
  public static final int POINTER_ATTRIBUTE_BUFFER_ID = 7;
  public static final int POINTER_ATTRIBUTE_IS_MANAGED = 8;
  public static final int POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9;
  public static final int POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE = 10;
  public static final int POINTER_ATTRIBUTE_RANGE_START_ADDR = 11;
  public static final int POINTER_ATTRIBUTE_RANGE_SIZE = 12;
  public static final int POINTER_ATTRIBUTE_ACCESS_FLAGS = 16;
  public static final int POINTER_ATTRIBUTE_MEMPOOL_HANDLE = 17;
  public static final int POINTER_ATTRIBUTE_ACCESS_FLAG_READ = 1;
  public static final int POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE = 3;

  public static final int MEMORYTYPE_HOST = 1;
  public static final int MEMORYTYPE_UNIFIED = 4;
  public static final int MEM_ATTACH_GLOBAL = 1;
  public static final int MEMHOSTALLOC_PORTABLE = 1;
  public static final int MEMHOSTALLOC_DEVICEMAP = 2;
  public static final int MEMHOSTREGISTER_PORTABLE = 1;
  public static final int MEMHOSTREGISTER_READ_ONLY = 8;
  public static final int MEM_LOCATION_TYPE_DEVICE = 1;
  public static final int MEM_LOCATION_TYPE_HOST_NUMA = 3;
  public static final int MEM_ALLOCATION_TYPE_PINNED = 1;
  public static final int MEM_ALLOC_GRANULARITY_MINIMUM = 0;
  public static final int MEM_ACCESS_FLAGS_PROT_READWRITE = 3;
  public static final int MEMPOOL_ATTR_RELEASE_THRESHOLD = 4;
  public static final int IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 1;
  public static final int IPC_HANDLE_SIZE = 64;
  public static final int JIT_INPUT_PTX = 1;

  public static final int STREAM_DEFAULT = 0;
  public static final int STREAM_NON_BLOCKING = 1;
  public static final int STREAM_WAIT_VALUE_GEQ = 0;
  public static final int STREAM_CAPTURE_MODE_RELAXED = 2;
  public static final int STREAM_CAPTURE_STATUS_NONE = 0;
  public static final long STREAM_LEGACY = 1;
  public static final long STREAM_PER_THREAD = 2;

  public static final int EVENT_DEFAULT = 0;
  public static final int EVENT_DISABLE_TIMING = 2;
  public static final int EVENT_INTERPROCESS = 4;

  private Cu() {}
}
