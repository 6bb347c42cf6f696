package io.accelerator.opencl.device;

import static io.accelerator.opencl.binding.Cl.CL_MEM_ALLOC_HOST_PTR;
import static io.accelerator.opencl.binding.Cl.CL_MEM_READ_WRITE;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.opencl.binding.Cl;
import io.accelerator.opencl.binding.OpenClDriver;
import io.accelerator.opencl.binding.Status;
import io.accelerator.spi.Memory;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * {@code DEVICE} memory is coarse-grained SVM. {@code PINNED} memory is a buffer that the driver
 * allocates on the host, and that stays mapped: copies see only its host address.
 */
public final class OpenClMemory implements Memory {
  private static final Set<MemoryKind> KINDS = Set.of(MemoryKind.DEVICE, MemoryKind.PINNED);

  private final OpenClDriver cl;
  private final DeviceContext context;
  private final DeviceProperties device;
  private final AddressInfo onDevice;
  private final AddressTable addresses;
  private final AtomicLong free;
  private final Map<Long, Long> buffersByAddress = new ConcurrentHashMap<>();

  public OpenClMemory(
      OpenClDriver cl,
      DeviceContext context,
      DeviceProperties device,
      int index,
      AddressTable addresses) {
    this.cl = cl;
    this.context = context;
    this.device = device;
    this.onDevice = AddressInfo.onDevice(MemoryKind.DEVICE, index);
    this.addresses = addresses;
    this.free = new AtomicLong(device.info().totalMemory());
  }

  @Override
  public Set<MemoryKind> kinds() {
    return KINDS;
  }

  @Override
  public long memAlloc(MemoryKind kind, long size) {
    if (!KINDS.contains(kind)) {
      throw new AcceleratorException(
          Kind.UNSUPPORTED, "OpenCL devices have no " + kind + " memory. Use DEVICE or PINNED.");
    }
    if (size > device.largestAllocation()) {
      throw outOfMemory(
          size, "its driver allows " + device.largestAllocation() + " in one allocation");
    }
    // Outside the try, since a context that cannot be made has a remedy of its own.
    long handle = context.handle();
    try {
      long address =
          kind == MemoryKind.PINNED ? allocatePinned(handle, size) : allocateOnDevice(size);
      return listed(kind, address, size);
    } catch (AcceleratorException e) {
      if (!meansNoMemory(e)) {
        throw e;
      }
      throw new AcceleratorException(
          Kind.OUT_OF_MEMORY,
          refusal(size, "its driver answered " + Status.TABLE.describe(e.nativeCode())),
          e.nativeCode(),
          e);
    }
  }

  private long listed(MemoryKind kind, long address, long size) {
    try {
      addresses.add(address, size, kind == MemoryKind.PINNED ? AddressInfo.PINNED : onDevice);
      return address;
    } catch (RuntimeException | Error e) {
      release(kind, address, size);
      throw e;
    }
  }

  /**
   * A driver that allocates lazily reports a lack of memory as a failed command, which otherwise
   * means a lost device.
   */
  private static boolean meansNoMemory(AcceleratorException failure) {
    int code = failure.nativeCode();
    return code == Cl.CL_MEM_OBJECT_ALLOCATION_FAILURE
        || code == Cl.CL_OUT_OF_HOST_MEMORY
        || code == Cl.CL_MAP_FAILURE
        || (code == Cl.CL_OUT_OF_RESOURCES && failure.kind() != Kind.DEVICE_LOST);
  }

  private long allocateOnDevice(long size) {
    // A driver may promise more than the device has, and fail or page when it is used.
    long before = free.getAndUpdate(bytes -> bytes < size ? bytes : bytes - size);
    if (before < size) {
      throw outOfMemory(size, "at most " + before + " are free");
    }
    try {
      long address = context.allocateTouched(size);
      if (address == 0) {
        throw outOfMemory(size, "clSVMAlloc refused");
      }
      return address;
    } catch (RuntimeException | Error e) {
      free.addAndGet(size);
      throw e;
    }
  }

  private long allocatePinned(long handle, long size) {
    int[] status = {0};
    long[] address = {0};
    long flags = CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR;
    long buffer = cl.clCreateBuffer(handle, flags, size, 0, status);
    Status.TABLE.check(status[0], "clCreateBuffer");
    context.runInternal(
        queue -> address[0] = queue.map(buffer, size), () -> cl.clReleaseMemObject(buffer));
    buffersByAddress.put(address[0], buffer);
    return address[0];
  }

  @Override
  public void memRelease(MemoryKind kind, long address, long size) {
    addresses.remove(address);
    release(kind, address, size);
  }

  private void release(MemoryKind kind, long address, long size) {
    if (kind == MemoryKind.PINNED) {
      releasePinned(address);
    } else {
      SvmAllocator.free(cl, context.handle(), address);
      free.addAndGet(size);
    }
  }

  private void releasePinned(long address) {
    long buffer = Objects.requireNonNull(buffersByAddress.remove(address));
    Runnable release = () -> cl.clReleaseMemObject(buffer);
    context.runInternal(queue -> queue.unmap(buffer, address), release);
    release.run();
  }

  /** OpenCL has no such query, so this subtracts only what this backend has allocated. */
  @Override
  public long freeMemory() {
    return free.get();
  }

  private AcceleratorException outOfMemory(long size, String why) {
    return new AcceleratorException(Kind.OUT_OF_MEMORY, refusal(size, why));
  }

  private String refusal(long size, String why) {
    return "Cannot allocate %s bytes for %s: %s. Close buffers, or ask for less."
        .formatted(size, device.info().name(), why);
  }
}
