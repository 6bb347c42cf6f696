package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.binding.Status;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.jna.Sysfs;
import io.accelerator.model.MemoryKind;
import io.accelerator.model.PciAddress;
import io.accelerator.spi.DeviceInfo;
import java.util.List;
import java.util.function.LongToIntFunction;

/** What the runtime says about a device. Its structure for that changes size, so it is not used. */
public record DeviceProperties(CallScope calls, int runtimeVersion, int index, DeviceInfo info) {
  private static final int TEXT_BYTES = NativeScratch.SLOT_BYTES - 1;

  static DeviceProperties describe(CallScope calls, int version, int index, List<String> notes) {
    HipDriver driver = calls.driver();
    String name =
        text(calls, "hipDeviceGetName", out -> driver.hipDeviceGetName(out, TEXT_BYTES, index));
    long bytes =
        OutParams.readLong(
            Status.TABLE,
            "hipDeviceTotalMem",
            slot -> calls.query(slot, out -> driver.hipDeviceTotalMem(out, index)));
    // The name comes from a table of boards, which may lack this one.
    DeviceInfo info = DeviceInfo.of(name.isBlank() ? "HIP device " + index : name.strip(), bytes);
    // The UUID is text too, and is "XX" for every GPU that has none.
    String uuid = text(calls, "hipDeviceGetUuid", out -> driver.hipDeviceGetUuid(out, index));
    if (uuid.matches("\\p{XDigit}{16}")) {
      info = info.withUuid("GPU-" + uuid);
    }
    try {
      info = Sysfs.locate(info, PciAddress.parse(pciText(calls, index)));
    } catch (IllegalArgumentException e) {
      notes.add("Device " + index + " has no PCI address: " + e.getMessage());
    }
    return new DeviceProperties(calls, version, index, info);
  }

  private static String text(CallScope calls, String name, LongToIntFunction call) {
    return OutParams.read(
        Status.TABLE,
        name,
        out -> calls.query(out, call),
        out -> NativeScratch.getString(out, TEXT_BYTES));
  }

  public String pciText() {
    return pciText(calls, index);
  }

  private static String pciText(CallScope calls, int index) {
    return text(
        calls,
        "hipDeviceGetPCIBusId",
        out -> calls.driver().hipDeviceGetPCIBusId(out, TEXT_BYTES, index));
  }

  public boolean has(int attribute) {
    return calls.readInt(
            "hipDeviceGetAttribute",
            out -> calls.driver().hipDeviceGetAttribute(out, attribute, index))
        != 0;
  }

  /** Refuses a size that cannot fit, since it could overflow when the runtime rounds it up. */
  void requireCapacity(MemoryKind kind, long size) {
    boolean onHost = kind == MemoryKind.PINNED || kind == MemoryKind.MANAGED;
    if (size > (onHost ? 1L << 46 : info.totalMemory())) {
      throw Status.TABLE.failure(
          Hip.ERROR_OUT_OF_MEMORY,
          "Allocating %s bytes of %s memory on device %s".formatted(size, kind, index));
    }
  }
}
