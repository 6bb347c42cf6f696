package io.accelerator.opencl.device;

import static io.accelerator.opencl.binding.Cl.CL_DEVICE_AVAILABLE;
import static io.accelerator.opencl.binding.Cl.CL_DEVICE_EXTENSIONS;
import static io.accelerator.opencl.binding.Cl.CL_DEVICE_GLOBAL_MEM_SIZE;
import static io.accelerator.opencl.binding.Cl.CL_DEVICE_MAX_MEM_ALLOC_SIZE;
import static io.accelerator.opencl.binding.Cl.CL_DEVICE_NAME;
import static io.accelerator.opencl.binding.Cl.CL_DEVICE_PCI_BUS_INFO_KHR;
import static io.accelerator.opencl.binding.Cl.CL_DEVICE_TYPE;
import static io.accelerator.opencl.binding.Cl.CL_DEVICE_UUID_KHR;
import static io.accelerator.opencl.binding.Cl.CL_DEVICE_VENDOR_ID;
import static io.accelerator.opencl.binding.Cl.CL_FALSE;

import io.accelerator.jna.Sysfs;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.PciAddress;
import io.accelerator.opencl.binding.InfoReader;
import io.accelerator.opencl.binding.OpenClDriver;
import io.accelerator.spi.DeviceInfo;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/** What the driver says about one device, and why it cannot be used, if that is so. */
public record DeviceProperties(
    long platform,
    long id,
    long type,
    long largestAllocation,
    boolean isNvidia,
    DeviceInfo info,
    Optional<String> whyUnusable) {
  private static final int NVIDIA = 0x10DE;

  /**
   * Reads the properties. If an extension gives a bad answer, that property stays empty and a note
   * is added.
   */
  static DeviceProperties read(OpenClDriver cl, long platform, long id, Consumer<String> notes) {
    InfoReader device = InfoReader.ofDevice(cl, id);
    DeviceInfo info =
        DeviceInfo.of(device.text(CL_DEVICE_NAME), device.int64(CL_DEVICE_GLOBAL_MEM_SIZE));
    List<String> extensions = List.of(device.text(CL_DEVICE_EXTENSIONS).split(" "));
    try {
      info = extensions.contains("cl_khr_device_uuid") ? withUuid(info, device) : info;
    } catch (AcceleratorException e) {
      notes.accept("has no UUID: " + e.getMessage());
    }
    try {
      info = extensions.contains("cl_khr_pci_bus_info") ? withPciAddress(info, device) : info;
    } catch (AcceleratorException | IllegalArgumentException e) {
      notes.accept("has no PCI address: " + e.getMessage());
    }
    return new DeviceProperties(
        platform,
        id,
        device.int64(CL_DEVICE_TYPE),
        device.int64(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        isNvidia(device),
        info,
        device.int32(CL_DEVICE_AVAILABLE) == CL_FALSE
            ? Optional.of("Its driver says that it is not available. Check it with clinfo.")
            : Optional.empty());
  }

  /** Describes a device that failed a query, with the little that is known of it. */
  static DeviceProperties failed(long platform, long id, long type, String name, String reason) {
    return new DeviceProperties(
        platform, id, type, 0, false, DeviceInfo.of(name, 0), Optional.of(reason));
  }

  /** Returns whether another platform's device is the same hardware, as far as drivers say. */
  boolean isTwinOf(DeviceProperties other) {
    if (platform == other.platform) {
      return false;
    }
    if (info.uuid().isPresent() && other.info.uuid().isPresent()) {
      return info.uuid().equals(other.info.uuid());
    }
    return info.pciAddress().isPresent()
        && info.pciAddress().equals(other.info.pciAddress())
        && info.name().equals(other.info.name());
  }

  private static boolean isNvidia(InfoReader device) {
    return device.int32(CL_DEVICE_VENDOR_ID) == NVIDIA;
  }

  private static DeviceInfo withUuid(DeviceInfo info, InfoReader device) {
    ByteBuffer bytes = device.bytes(CL_DEVICE_UUID_KHR, 16).order(ByteOrder.BIG_ENDIAN);
    UUID uuid = new UUID(bytes.getLong(), bytes.getLong());
    if (uuid.equals(new UUID(0, 0))) {
      return info;
    }
    return info.withUuid((isNvidia(device) ? "GPU-" : "") + uuid);
  }

  private static DeviceInfo withPciAddress(DeviceInfo info, InfoReader device) {
    ByteBuffer fields = device.bytes(CL_DEVICE_PCI_BUS_INFO_KHR, 4 * Integer.BYTES);
    long domain = Integer.toUnsignedLong(fields.getInt());
    PciAddress address = PciAddress.of(domain, fields.getInt(), fields.getInt(), fields.getInt());
    return Sysfs.locate(info, address);
  }
}
