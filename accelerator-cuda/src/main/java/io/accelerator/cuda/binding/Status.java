package io.accelerator.cuda.binding;

import static io.accelerator.model.AcceleratorException.Kind.BUSY;
import static io.accelerator.model.AcceleratorException.Kind.DEVICE_LOST;
import static io.accelerator.model.AcceleratorException.Kind.DRIVER;
import static io.accelerator.model.AcceleratorException.Kind.INVALID;
import static io.accelerator.model.AcceleratorException.Kind.UNAVAILABLE;
import static io.accelerator.model.AcceleratorException.Kind.UNSUPPORTED;

import io.accelerator.jna.StatusTable;
import io.accelerator.model.AcceleratorException.Kind;
import java.util.List;

/** What each {@code CUresult} means to a user. */
public final class Status {
  /** Turns a {@code CUresult} into an exception. The names are those of {@code cuda.h}. */
  public static final StatusTable TABLE =
      StatusTable.builder(code -> "a CUDA error (" + code + ")", Status::adviceFor)
          .add(1, "CUDA_ERROR_INVALID_VALUE", INVALID)
          .add(2, "CUDA_ERROR_OUT_OF_MEMORY", Kind.OUT_OF_MEMORY)
          .add(3, "CUDA_ERROR_NOT_INITIALIZED", UNAVAILABLE)
          .add(
              4,
              "CUDA_ERROR_DEINITIALIZED",
              DEVICE_LOST,
              "The process is exiting, and the driver has shut down.")
          .add(
              34,
              "CUDA_ERROR_STUB_LIBRARY",
              UNAVAILABLE,
              "The library is the CUDA toolkit's stub, not a driver. Install the NVIDIA driver, and"
                  + " take the toolkit's stubs folder off the library path.")
          .add(
              36, "CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER", UNSUPPORTED, "Update the NVIDIA driver.")
          .add(
              46,
              "CUDA_ERROR_DEVICE_UNAVAILABLE",
              BUSY,
              "Another process has the device to itself, or its compute mode forbids use. See"
                  + " nvidia-smi.")
          .add(
              100,
              "CUDA_ERROR_NO_DEVICE",
              UNAVAILABLE,
              "The NVIDIA driver sees no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES, and start"
                  + " a container with its GPUs.")
          .add(101, "CUDA_ERROR_INVALID_DEVICE", INVALID, "Check CUDA_VISIBLE_DEVICES.")
          .add(
              102,
              "CUDA_ERROR_DEVICE_NOT_LICENSED",
              UNAVAILABLE,
              "Give this virtual GPU a licence.")
          .add(201, "CUDA_ERROR_INVALID_CONTEXT", INVALID)
          .add(205, "CUDA_ERROR_MAP_FAILED", DRIVER)
          .add(
              208,
              "CUDA_ERROR_ALREADY_MAPPED",
              BUSY,
              "An older mapping is in the way. Close it, and try again.")
          .add(214, "CUDA_ERROR_ECC_UNCORRECTABLE", DEVICE_LOST)
          .add(
              217,
              "CUDA_ERROR_PEER_ACCESS_UNSUPPORTED",
              UNSUPPORTED,
              "Copy through host memory instead.")
          .add(218, "CUDA_ERROR_INVALID_PTX", DRIVER, "Update the NVIDIA driver.")
          .add(220, "CUDA_ERROR_NVLINK_UNCORRECTABLE", DEVICE_LOST)
          .add(
              221,
              "CUDA_ERROR_JIT_COMPILER_NOT_FOUND",
              UNSUPPORTED,
              "Install libnvidia-ptxjitcompiler, which is part of the NVIDIA driver.")
          .add(222, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION", UNSUPPORTED, "Update the NVIDIA driver.")
          .add(
              223,
              "CUDA_ERROR_JIT_COMPILATION_DISABLED",
              UNSUPPORTED,
              "Unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT.")
          .add(226, "CUDA_ERROR_CONTAINED", DEVICE_LOST)
          .add(
              304,
              "CUDA_ERROR_OPERATING_SYSTEM",
              DRIVER,
              "Check the limit on locked memory, and access to /dev/nvidia*.")
          .add(400, "CUDA_ERROR_INVALID_HANDLE", INVALID)
          .add(401, "CUDA_ERROR_ILLEGAL_STATE", DRIVER)
          .add(500, "CUDA_ERROR_NOT_FOUND", INVALID)
          .add(600, "CUDA_ERROR_NOT_READY", BUSY)
          .add(700, "CUDA_ERROR_ILLEGAL_ADDRESS", DEVICE_LOST)
          .add(702, "CUDA_ERROR_LAUNCH_TIMEOUT", DEVICE_LOST)
          .add(
              709,
              "CUDA_ERROR_CONTEXT_IS_DESTROYED",
              DEVICE_LOST,
              "Other code reset the device, which freed all of its memory and streams. Close this"
                  + " accelerator before any reset, and open another afterwards.")
          .add(710, "CUDA_ERROR_ASSERT", DEVICE_LOST)
          .add(711, "CUDA_ERROR_TOO_MANY_PEERS", DRIVER)
          .add(712, "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", INVALID)
          .add(713, "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED", INVALID)
          .add(714, "CUDA_ERROR_HARDWARE_STACK_ERROR", DEVICE_LOST)
          .add(715, "CUDA_ERROR_ILLEGAL_INSTRUCTION", DEVICE_LOST)
          .add(716, "CUDA_ERROR_MISALIGNED_ADDRESS", DEVICE_LOST)
          .add(717, "CUDA_ERROR_INVALID_ADDRESS_SPACE", DEVICE_LOST)
          .add(718, "CUDA_ERROR_INVALID_PC", DEVICE_LOST)
          .add(719, "CUDA_ERROR_LAUNCH_FAILED", DEVICE_LOST)
          .add(721, "CUDA_ERROR_TENSOR_MEMORY_LEAK", DEVICE_LOST)
          .add(800, "CUDA_ERROR_NOT_PERMITTED", DRIVER)
          .add(801, "CUDA_ERROR_NOT_SUPPORTED", UNSUPPORTED)
          .add(
              802,
              "CUDA_ERROR_SYSTEM_NOT_READY",
              UNAVAILABLE,
              "Start the driver's daemons, such as nvidia-fabricmanager.")
          .add(
              803,
              "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
              UNAVAILABLE,
              "The library and the kernel module differ in version. Reboot after updating the"
                  + " driver.")
          .add(
              804,
              "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE",
              UNAVAILABLE,
              "Take CUDA's compatibility package off the library path.")
          .add(
              805,
              "CUDA_ERROR_MPS_CONNECTION_FAILED",
              UNAVAILABLE,
              "Check the MPS daemon and CUDA_MPS_PIPE_DIRECTORY.")
          .add(
              806,
              "CUDA_ERROR_MPS_RPC_FAILURE",
              DRIVER,
              "The MPS server did not answer. Check that it runs, and read server.log in"
                  + " CUDA_MPS_LOG_DIRECTORY.")
          .add(
              807,
              "CUDA_ERROR_MPS_SERVER_NOT_READY",
              BUSY,
              "The MPS server is starting, or recovering from a fault. Try again shortly.")
          .add(
              808,
              "CUDA_ERROR_MPS_MAX_CLIENTS_REACHED",
              BUSY,
              "The MPS server has no room for another client. Run fewer processes on this GPU.")
          .add(
              809,
              "CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED",
              BUSY,
              "MPS has no device connections left. Lower CUDA_DEVICE_MAX_CONNECTIONS, or run fewer"
                  + " processes on this GPU.")
          .add(
              810,
              "CUDA_ERROR_MPS_CLIENT_TERMINATED",
              DEVICE_LOST,
              "The MPS server has ended this client. Restart the process.")
          .add(
              900,
              "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED",
              BUSY,
              "Other code is capturing a graph. Call again when the capture has ended.")
          .add(
              901,
              "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED",
              BUSY,
              "A graph capture on this stream has failed. Call again when its owner has ended it.")
          .add(
              902,
              "CUDA_ERROR_STREAM_CAPTURE_MERGE",
              BUSY,
              "The call would join two graph captures. Call again when one has ended.")
          .add(
              903,
              "CUDA_ERROR_STREAM_CAPTURE_UNMATCHED",
              INVALID,
              "End a graph capture on the stream on which it began.")
          .add(
              904,
              "CUDA_ERROR_STREAM_CAPTURE_UNJOINED",
              INVALID,
              "Make the capturing stream wait for each stream that joined its capture, before"
                  + " ending it.")
          .add(
              905,
              "CUDA_ERROR_STREAM_CAPTURE_ISOLATION",
              BUSY,
              "A stream that is capturing a graph cannot wait for work outside it. Call again when"
                  + " the capture has ended.")
          .add(
              906,
              "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT",
              BUSY,
              "The default stream takes no work while a blocking stream is capturing a graph. Use a"
                  + " stream from createStream, or call again when the capture has ended.")
          .add(
              907,
              "CUDA_ERROR_CAPTURED_EVENT",
              INVALID,
              "The event was last recorded inside a graph capture. Record it again outside one.")
          .add(
              908,
              "CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD",
              INVALID,
              "End a graph capture on the thread that began it.")
          .add(911, "CUDA_ERROR_EXTERNAL_DEVICE", DEVICE_LOST)
          .add(999, "CUDA_ERROR_UNKNOWN", DRIVER)
          .adviseAfter(
              List.of("cuMemHostAlloc", "cuMemHostRegister"),
              2,
              "The host has no more memory to pin. Close pinned buffers and registrations, or raise"
                  + " the process's limits on memory and locked memory.")
          .adviseAfter(
              List.of("cuInit"),
              2,
              "The driver could not reserve host memory or address space. Raise the process's"
                  + " limits on memory, such as ulimit -v.")
          .adviseAfter(
              List.of("cuDevicePrimaryCtxRetain"),
              2,
              "The GPU has no room for this process's context. See in nvidia-smi which processes"
                  + " fill it.")
          .adviseAfter(
              List.of("cuStreamCreate", "cuEventCreate"),
              2,
              "Close streams and events that are no longer needed, or free some device memory.")
          .adviseAfter(List.of("cuIpcOpen"), 2, "Close buffers and events that were imported.")
          .adviseAfter(
              List.of("cuMemAllocManaged"),
              2,
              "Managed memory is limited by the host's memory too. Close buffers, or ask for less.")
          .adviseAfter(
              List.of("cuMemHostRegister"),
              1,
              "Register only writable host memory, and not a shared mapping of a file on disk.")
          .adviseAfter(
              List.of("cuMemHostAlloc", "cuMemHostRegister"),
              801,
              "This system cannot pin that memory. Use ordinary host memory.")
          .adviseAfter(
              List.of("cuIpc"),
              304,
              "Run both processes as one user, with the same /dev/shm and the same IPC and PID"
                  + " namespaces.")
          .adviseAfter(
              List.of("cuInit"),
              304,
              "Check that this user may open /dev/nvidia*, and that no sandbox forbids it.")
          .build();

  private Status() {}

  private static String adviceFor(Kind kind) {
    return switch (kind) {
      case DEVICE_LOST ->
          "The device is lost to this process, perhaps through another library's kernel. Restart"
              + " the process.";
      case OUT_OF_MEMORY -> "Close buffers, or ask for less.";
      case INVALID -> "Check that each raw address and handle is live, and covers the range.";
      case UNSUPPORTED -> "This device or driver cannot do that.";
      default -> "Check nvidia-smi and the system's log.";
    };
  }
}
