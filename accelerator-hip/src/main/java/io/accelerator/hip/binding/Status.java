package io.accelerator.hip.binding;

import static io.accelerator.model.AcceleratorException.Kind.BUSY;
import static io.accelerator.model.AcceleratorException.Kind.DEVICE_LOST;
import static io.accelerator.model.AcceleratorException.Kind.DRIVER;
import static io.accelerator.model.AcceleratorException.Kind.INVALID;
import static io.accelerator.model.AcceleratorException.Kind.UNAVAILABLE;
import static io.accelerator.model.AcceleratorException.Kind.UNSUPPORTED;

import io.accelerator.jna.StatusTable;
import io.accelerator.model.AcceleratorException.Kind;
import java.util.List;

/** What each {@code hipError_t} means to a user. */
public final class Status {
  /** Turns a {@code hipError_t} into an exception. The names are those of the header. */
  public static final StatusTable TABLE =
      StatusTable.builder(code -> "a HIP error (" + code + ")", Status::adviceFor)
          .add(1, "hipErrorInvalidValue", INVALID)
          .add(2, "hipErrorOutOfMemory", Kind.OUT_OF_MEMORY)
          .add(3, "hipErrorNotInitialized", UNAVAILABLE)
          .add(4, "hipErrorDeinitialized", DEVICE_LOST, "The process is exiting.")
          .add(17, "hipErrorInvalidDevicePointer", INVALID)
          .add(35, "hipErrorInsufficientDriver", UNAVAILABLE, "Update the amdgpu driver.")
          .add(100, "hipErrorNoDevice", UNAVAILABLE)
          .add(101, "hipErrorInvalidDevice", UNAVAILABLE)
          .add(201, "hipErrorInvalidContext", INVALID)
          .add(214, "hipErrorECCNotCorrectable", DEVICE_LOST)
          .add(304, "hipErrorOperatingSystem", DRIVER)
          .add(400, "hipErrorInvalidHandle", INVALID)
          .add(500, "hipErrorNotFound", INVALID)
          .add(600, "hipErrorNotReady", BUSY, "Wait for the work first.")
          .add(700, "hipErrorIllegalAddress", DEVICE_LOST)
          .add(702, "hipErrorLaunchTimeOut", DEVICE_LOST)
          // AMD's runtime says this of a destroyed stream, and the device still works.
          .add(709, "hipErrorContextIsDestroyed", INVALID)
          .add(710, "hipErrorAssert", DEVICE_LOST)
          .add(712, "hipErrorHostMemoryAlreadyRegistered", INVALID)
          .add(713, "hipErrorHostMemoryNotRegistered", INVALID)
          .add(719, "hipErrorLaunchFailure", DEVICE_LOST)
          .add(801, "hipErrorNotSupported", UNSUPPORTED)
          .add(900, "hipErrorStreamCaptureUnsupported", BUSY)
          .add(901, "hipErrorStreamCaptureInvalidated", BUSY)
          .add(905, "hipErrorStreamCaptureIsolation", BUSY)
          .add(906, "hipErrorStreamCaptureImplicit", BUSY)
          .add(907, "hipErrorCapturedEvent", INVALID, "Record the event outside a graph capture.")
          .add(999, "hipErrorUnknown", DRIVER)
          .adviseAfter(List.of("hipHostMalloc"), 2, "Close pinned buffers, or ask for less.")
          .adviseAfter(
              List.of("hipHostRegister"),
              1,
              "Register only writable memory that is not a file on disk. If it is that, close other"
                  + " registrations, or raise the limit on locked memory.")
          .build();

  private Status() {}

  private static String adviceFor(Kind kind) {
    return switch (kind) {
      case DEVICE_LOST ->
          "The device is lost to this process, perhaps through another library's kernel. Restart"
              + " the process.";
      case UNAVAILABLE ->
          "HIP sees no usable AMD GPU. Check rocminfo, HIP_VISIBLE_DEVICES, and that this user may"
              + " open /dev/kfd and /dev/dri. Start a container with both.";
      case BUSY -> "Other code is capturing a graph. Use another stream, or wait until it ends.";
      case OUT_OF_MEMORY -> "Close buffers, or ask for less.";
      case INVALID -> "Check that each raw address and handle is live, and covers the range.";
      case UNSUPPORTED -> "This device or runtime cannot do that.";
      default -> "Run with AMD_LOG_LEVEL=1, and check the system's log.";
    };
  }
}
