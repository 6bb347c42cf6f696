package io.accelerator.hip.binding;

/**
 * Constants of HIP 6 and later. Each has its name in the header without {@code hip} or {@code
 * HIP_}, in upper case: {@code ERROR_NOT_READY} is {@code hipErrorNotReady}.
 */
public final class Hip {
  public static final int SUCCESS = 0;
  public static final int ERROR_INVALID_VALUE = 1;
  public static final int ERROR_OUT_OF_MEMORY = 2;
  public static final int ERROR_INVALID_PITCH_VALUE = 12;
  public static final int ERROR_NO_DEVICE = 100;
  public static final int ERROR_NOT_FOUND = 500;
  public static final int ERROR_NOT_READY = 600;
  public static final int ERROR_CONTEXT_IS_DESTROYED = 709;
  public static final int ERROR_HOST_MEMORY_ALREADY_REGISTERED = 712;
  public static final int ERROR_NOT_SUPPORTED = 801;
  public static final int ERROR_STREAM_CAPTURE_UNSUPPORTED = 900;

  public static final int DEVICE_ATTRIBUTE_MANAGED_MEMORY = 24;
  public static final int DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE = 10013;

  public static final int POINTER_ATTRIBUTE_SYNC_MEMOPS = 6;
  public static final int POINTER_ATTRIBUTE_BUFFER_ID = 7;
  public static final int POINTER_ATTRIBUTE_RANGE_START_ADDR = 11;

  public static final int MEMORY_TYPE_UNREGISTERED = 0;
  public static final int MEMORY_TYPE_HOST = 1;
  public static final int MEMORY_TYPE_DEVICE = 2;
  public static final int MEMORY_TYPE_MANAGED = 3;
  public static final int MEMCPY_DEFAULT = 4;
  public static final int MEM_ATTACH_GLOBAL = 1;
  public static final int HOST_MALLOC_PORTABLE = 1;
  public static final int HOST_MALLOC_MAPPED = 2;
  public static final int HOST_REGISTER_PORTABLE = 1;
  public static final int IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 1;
  public static final int IPC_HANDLE_SIZE = 64;

  public static final int STREAM_DEFAULT = 0;
  public static final int STREAM_NON_BLOCKING = 1;
  public static final int STREAM_WAIT_VALUE_GTE = 0;
  public static final int STREAM_CAPTURE_MODE_RELAXED = 2;
  public static final int STREAM_CAPTURE_STATUS_NONE = 0;
  public static final long STREAM_LEGACY = 1;
  public static final long STREAM_PER_THREAD = 2;

  public static final int EVENT_DEFAULT = 0;
  public static final int EVENT_DISABLE_TIMING = 2;

  private Hip() {}
}
