package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.binding.Status;
import io.accelerator.hip.binding.Structs;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.MemoryKind;
import java.util.Optional;

/** Tells what is at an address, whichever library allocated it. */
public record PointerClassifier(CallScope calls) {
  /** Where a query puts its results in a slot, after the {@code hipPointerAttribute_t}. */
  private static final int BASE = 64;

  private static final int SIZE = 72;
  private static final int ID = 80;
  private static final int ARGUMENTS = 88;

  /** It allocates nothing. */
  public AddressInfo classify(long address) {
    long slot = NativeScratch.claim();
    try {
      return lookUp(slot, address);
    } finally {
      NativeScratch.release(slot);
    }
  }

  public Optional<Allocation> allocationAt(long address) {
    return OutParams.with(slot -> range(slot, lookUp(slot, address)));
  }

  /** Returns the bytes from an address to the end of its allocation, or 0 for pageable memory. */
  long bytesLeftAt(long address) {
    return allocationAt(address).map(range -> range.base() + range.size() - address).orElse(0L);
  }

  private static Optional<Allocation> range(long slot, AddressInfo info) {
    return info.kind() == MemoryKind.HOST
        ? Optional.empty()
        : Optional.of(
            Allocation.of(
                NativeScratch.getLong(slot + BASE),
                NativeScratch.getLong(slot + SIZE),
                NativeScratch.getLong(slot + ID)));
  }

  private AddressInfo lookUp(long slot, long address) {
    AddressInfo info = askRuntime(slot, address);
    long base = NativeScratch.getLong(slot + BASE);
    PoolBlocks.Use block = info.kind() == MemoryKind.DEVICE ? PoolBlocks.inUse(base) : null;
    if (block == null) {
      return info;
    } else if (address - base >= block.size()) {
      return AddressInfo.HOST;
    }
    NativeScratch.putLong(slot + SIZE, block.size());
    NativeScratch.putLong(slot + ID, block.bufferId());
    return AddressInfo.onDevice(MemoryKind.POOL, info.deviceIndex());
  }

  private AddressInfo askRuntime(long slot, long address) {
    // HIP 6 calls address 0 an error.
    int status =
        address == 0
            ? Hip.ERROR_NOT_FOUND
            : calls.run(CallScope.NO_DEVICE, PointerClassifier::query, slot, address);
    if (status == Hip.ERROR_NOT_FOUND) {
      return AddressInfo.HOST;
    }
    Status.TABLE.check(status, "Asking HIP about an address");
    int device = NativeScratch.getInt(slot + Structs.POINTER_DEVICE);
    // Bytes that only the kernel driver has mapped, such as those after an allocation, are said to
    // be device memory with a size of SIZE_MAX. No id means that another thread has just freed it.
    if (NativeScratch.getLong(slot + ID) == 0 || NativeScratch.getLong(slot + SIZE) <= 0) {
      return AddressInfo.HOST;
    }
    return switch (NativeScratch.getInt(slot + Structs.POINTER_TYPE)) {
      case Hip.MEMORY_TYPE_HOST -> pinned(slot, address, device);
      case Hip.MEMORY_TYPE_MANAGED -> AddressInfo.onDevice(MemoryKind.MANAGED, device);
      default -> AddressInfo.onDevice(MemoryKind.DEVICE, device);
    };
  }

  /** A device may see registered memory at another address, which the CPU cannot use. */
  private static AddressInfo pinned(long slot, long address, int device) {
    long shift = address - NativeScratch.getLong(slot + Structs.POINTER_HOST);
    NativeScratch.putLong(slot + BASE, NativeScratch.getLong(slot + BASE) + shift);
    return shift == 0 ? AddressInfo.PINNED : AddressInfo.onDevice(MemoryKind.DEVICE, device);
  }

  private static int query(HipDriver driver, long slot, long address) {
    NativeScratch.putLong(slot + ID, 0); // The runtime writes only 32 bits.
    int status = driver.hipPointerGetAttributes(slot, address);
    if (status != Hip.SUCCESS
        || NativeScratch.getInt(slot + Structs.POINTER_TYPE) == Hip.MEMORY_TYPE_UNREGISTERED) {
      return status;
    }
    status = driver.hipMemGetAddressRange(slot + BASE, slot + SIZE, address);
    if (status != Hip.SUCCESS) {
      return status;
    }
    long attributes = slot + ARGUMENTS;
    NativeScratch.putInt(attributes, Hip.POINTER_ATTRIBUTE_BUFFER_ID);
    NativeScratch.putInt(attributes + 4, Hip.POINTER_ATTRIBUTE_RANGE_START_ADDR);
    NativeScratch.putLong(attributes + 8, slot + ID);
    NativeScratch.putLong(attributes + 16, slot + BASE);
    // The range of registered memory comes without its base. Asking that of any other memory would
    // map it on the current device.
    boolean lacksBase =
        NativeScratch.getLong(slot + BASE) == 0 && NativeScratch.getLong(slot + SIZE) > 0;
    return driver.hipDrvPointerGetAttributes(
        lacksBase ? 2 : 1, attributes, attributes + 8, address);
  }
}
