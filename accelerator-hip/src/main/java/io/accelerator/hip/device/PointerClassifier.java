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

  /** Memory that is not pageable host memory. */
  record Found(AddressInfo info, Allocation allocation) {}

  public AddressInfo classify(long address) {
    return find(address).map(Found::info).orElse(AddressInfo.HOST);
  }

  public Optional<Allocation> allocationAt(long address) {
    return find(address).map(Found::allocation);
  }

  /** Returns the bytes from an address to the end of its allocation, or 0 for pageable memory. */
  long bytesLeftAt(long address) {
    return allocationAt(address).map(range -> range.base() + range.size() - address).orElse(0L);
  }

  Optional<Found> find(long address) {
    return askRuntime(address).flatMap(found -> PoolBlocks.correct(address, found));
  }

  /** Returns the runtime's own answer, in which pool memory is device memory even once freed. */
  Optional<Found> askRuntime(long address) {
    if (address == 0) {
      return Optional.empty(); // HIP 6 calls this an error.
    }
    return OutParams.with(
        slot -> {
          int status = calls.query(slot, out -> query(out, address));
          long size = NativeScratch.getLong(slot + SIZE);
          // Bytes that only the kernel driver has mapped, such as those after an allocation or in a
          // freed one, are said to be device memory with a size of SIZE_MAX.
          if (status == Hip.ERROR_NOT_FOUND || (status == Hip.SUCCESS && size <= 0)) {
            return Optional.empty();
          }
          Status.TABLE.check(status, "Asking HIP about an address");
          int device = NativeScratch.getInt(slot + Structs.POINTER_DEVICE);
          AddressInfo info =
              switch (NativeScratch.getInt(slot + Structs.POINTER_TYPE)) {
                case Hip.MEMORY_TYPE_HOST -> AddressInfo.PINNED;
                case Hip.MEMORY_TYPE_MANAGED -> AddressInfo.onDevice(MemoryKind.MANAGED, device);
                default -> AddressInfo.onDevice(MemoryKind.DEVICE, device);
              };
          long id = Integer.toUnsignedLong(NativeScratch.getInt(slot + ID));
          return Optional.of(
              new Found(info, Allocation.of(NativeScratch.getLong(slot + BASE), size, id)));
        });
  }

  private int query(long slot, long address) {
    HipDriver driver = calls.driver();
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
    // The range of registered memory comes without its base. Asking for another's would map it.
    int count = NativeScratch.getLong(slot + BASE) == 0 ? 2 : 1;
    status = driver.hipDrvPointerGetAttributes(count, attributes, attributes + 8, address);
    // Another thread may have freed it since the first call.
    return status == Hip.SUCCESS && NativeScratch.getInt(slot + ID) == 0
        ? Hip.ERROR_NOT_FOUND
        : status;
  }
}
