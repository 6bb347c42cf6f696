package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.cuda.binding.Status;
import io.accelerator.cuda.binding.Structs;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.HostMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Optional;

/** Asks the driver what lies at an address, whoever allocated it. Nothing here needs a context. */
public final class PointerClassifier {
  /** The attributes, in the order of their values in a slot. The first five classify. */
  private static final ByteBuffer ATTRIBUTES =
      nativeInts(
          Cu.POINTER_ATTRIBUTE_MEMORY_TYPE,
          Cu.POINTER_ATTRIBUTE_CONTEXT,
          Cu.POINTER_ATTRIBUTE_IS_MANAGED,
          Cu.POINTER_ATTRIBUTE_DEVICE_ORDINAL,
          Cu.POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
          Cu.POINTER_ATTRIBUTE_BUFFER_ID,
          Cu.POINTER_ATTRIBUTE_RANGE_START_ADDR,
          Cu.POINTER_ATTRIBUTE_RANGE_SIZE,
          Cu.POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE);

  private static final long ATTRIBUTES_ADDRESS = HostMemory.addressOf(ATTRIBUTES);
  private static final int TO_CLASSIFY = 5;
  private static final int ALL = 9;

  // Offsets in a slot.
  private static final int TYPE = 0;
  private static final int CONTEXT = 8;
  private static final int MANAGED = 16;
  private static final int ORDINAL = 24;
  private static final int POOL = 32;
  private static final int BUFFER_ID = 40;
  private static final int RANGE_START = 48;
  private static final int RANGE_SIZE = 56;
  private static final int EXPORTABLE = 64;
  private static final int VALUE_POINTERS = 72;
  private static final int ACCESS_FLAGS = 144;
  private static final int ACCESS_LOCATION = 152;

  private final CudaDriver driver;
  private final List<DeviceContext> devices;
  private final int deviceCount;

  public PointerClassifier(CudaDriver driver, List<DeviceContext> devices) {
    this.driver = driver;
    this.devices = List.copyOf(devices);
    this.deviceCount = devices.size();
  }

  private static ByteBuffer nativeInts(int... values) {
    ByteBuffer buffer = ByteBuffer.allocateDirect(values.length * Integer.BYTES);
    buffer.order(ByteOrder.nativeOrder()).asIntBuffer().put(values);
    return buffer;
  }

  public AddressInfo classify(long address) {
    long slot = NativeScratch.claim();
    try {
      MemoryKind kind = query(slot, address, TO_CLASSIFY);
      if (kind == MemoryKind.HOST || kind == MemoryKind.PINNED) {
        return AddressInfo.onHost(kind);
      }
      if (kind != MemoryKind.MANAGED && NativeScratch.getInt(slot + TYPE) == Cu.MEMORYTYPE_HOST) {
        return classifyOnHost(slot, address, kind);
      }
      return AddressInfo.onDevice(kind, deviceOf(slot, address));
    } finally {
      NativeScratch.release(slot);
    }
  }

  /** Fills a slot with the first {@code count} attributes, and returns the kind that they show. */
  private MemoryKind query(long slot, long address, int count) {
    for (int offset = 0; offset < count * Long.BYTES; offset += Long.BYTES) {
      // The values differ in width, so the bytes that the driver leaves alone must be zero.
      NativeScratch.putLong(slot + offset, 0);
      NativeScratch.putLong(slot + VALUE_POINTERS + offset, slot + offset);
    }
    Status.TABLE.check(
        driver.cuPointerGetAttributes(count, ATTRIBUTES_ADDRESS, slot + VALUE_POINTERS, address),
        "cuPointerGetAttributes");
    int type = NativeScratch.getInt(slot + TYPE);
    if (type == 0) {
      return MemoryKind.HOST;
    } else if (NativeScratch.getInt(slot + MANAGED) != 0) {
      return MemoryKind.MANAGED;
    } else if (NativeScratch.getLong(slot + CONTEXT) != 0) {
      return type == Cu.MEMORYTYPE_HOST ? MemoryKind.PINNED : MemoryKind.DEVICE;
    }
    return NativeScratch.getLong(slot + POOL) != 0 ? MemoryKind.POOL : MemoryKind.VMM;
  }

  private int deviceOf(long slot, long address) {
    int ordinal = NativeScratch.getInt(slot + ORDINAL);
    if (ordinal >= 0 && ordinal < deviceCount) {
      return ordinal;
    }
    // Memory that was imported from a GPU which this process does not see belongs to its importer.
    for (DeviceContext device : devices) {
      if (device.hasHandle(NativeScratch.getLong(slot + CONTEXT))) {
        return device.properties().index();
      }
    }
    throw new AcceleratorException(
        Kind.UNSUPPORTED,
        "0x%x is memory of a GPU that this process does not see. Add that GPU to CUDA_VISIBLE_DEVICES."
            .formatted(address));
  }

  /** Pool or VMM memory on the host belongs to the first device that may read and write it. */
  private AddressInfo classifyOnHost(long slot, long address, MemoryKind kind) {
    for (int ordinal = 0; ordinal < deviceCount; ordinal++) {
      if (devices.get(ordinal).properties().isUsable()
          && canReadAndWrite(ordinal, slot, address, kind)) {
        return AddressInfo.onDevice(kind, ordinal);
      }
    }
    return AddressInfo.onHost(kind);
  }

  private boolean canReadAndWrite(int ordinal, long slot, long address, MemoryKind kind) {
    long location = slot + ACCESS_LOCATION;
    Structs.location(location, Cu.MEM_LOCATION_TYPE_DEVICE, ordinal);
    long flags = slot + ACCESS_FLAGS;
    NativeScratch.putLong(flags, 0);
    boolean pooled = kind == MemoryKind.POOL;
    int status =
        pooled
            ? driver.cuMemPoolGetAccess(flags, NativeScratch.getLong(slot + POOL), location)
            : driver.cuMemGetAccess(flags, location, address);
    // Its owner may have freed it since the first query.
    if (status != Cu.ERROR_INVALID_VALUE && status != Cu.ERROR_NOT_SUPPORTED) {
      Status.TABLE.check(status, pooled ? "cuMemPoolGetAccess" : "cuMemGetAccess");
    }
    return NativeScratch.getLong(flags) == Cu.MEM_ACCESS_FLAGS_PROT_READWRITE;
  }

  public Optional<Allocation> allocationAt(long address) {
    return OutParams.with(
        slot -> {
          MemoryKind kind = query(slot, address, ALL);
          return kind == MemoryKind.HOST
              ? Optional.empty()
              : Optional.of(allocation(slot, address, kind));
        });
  }

  /**
   * Finds an allocation's bounds. The driver's range is the whole reservation for VMM memory, and
   * has no start for a pool on the host. {@code cuMemGetAddressRange} needs a context and fails on
   * the host too, so there the ends are found where the buffer id changes.
   */
  private Allocation allocation(long slot, long address, MemoryKind kind) {
    long id = NativeScratch.getLong(slot + BUFFER_ID);
    long start = NativeScratch.getLong(slot + RANGE_START);
    long size = NativeScratch.getLong(slot + RANGE_SIZE);
    if (hasReliableRange(slot, address, kind)) {
      return Allocation.of(start, size, id);
    }
    long first = lastAddressWith(id, slot, address, Math.max(0, address - size));
    long last = lastAddressWith(id, slot, address, address + size);
    return Allocation.of(first, last - first + 1, id);
  }

  private static boolean hasReliableRange(long slot, long address, MemoryKind kind) {
    long offset = address - NativeScratch.getLong(slot + RANGE_START);
    return kind != MemoryKind.VMM
        && offset >= 0
        && offset < NativeScratch.getLong(slot + RANGE_SIZE);
  }

  /**
   * Bisects between an address inside a buffer and one outside it, for the last that has its id.
   */
  private long lastAddressWith(long id, long slot, long inside, long outside) {
    while (Math.abs(outside - inside) > 1) {
      long middle = inside + (outside - inside) / 2;
      if (query(slot, middle, ALL) != MemoryKind.HOST
          && NativeScratch.getLong(slot + BUFFER_ID) == id) {
        inside = middle;
      } else {
        outside = middle;
      }
    }
    return inside;
  }

  /** Returns how many bytes from an address on were allocated or pinned together with it, or 0. */
  long bytesLeftAt(long address) {
    long slot = NativeScratch.claim();
    try {
      MemoryKind kind = query(slot, address, ALL);
      if (kind == MemoryKind.HOST) {
        return 0;
      }
      long size = NativeScratch.getLong(slot + RANGE_SIZE);
      if (hasReliableRange(slot, address, kind)) {
        return NativeScratch.getLong(slot + RANGE_START) + size - address;
      }
      long id = NativeScratch.getLong(slot + BUFFER_ID);
      return lastAddressWith(id, slot, address, address + size) - address + 1;
    } finally {
      NativeScratch.release(slot);
    }
  }

  /** Returns the context that allocated or opened the memory at an address, or 0. */
  long contextAt(long address) {
    long slot = NativeScratch.claim();
    try {
      query(slot, address, TO_CLASSIFY);
      return NativeScratch.getLong(slot + CONTEXT);
    } finally {
      NativeScratch.release(slot);
    }
  }

  boolean isExportable(long address, DeviceProperties owner) {
    return OutParams.with(
        slot ->
            query(slot, address, ALL) == MemoryKind.DEVICE
                && NativeScratch.getInt(slot + ORDINAL) == owner.index()
                && NativeScratch.getInt(slot + EXPORTABLE) != 0);
  }
}
