package io.accelerator.sim.internal.memory;

import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.sim.internal.SimDeviceState;
import io.accelerator.sim.internal.SimErrors;
import java.nio.ByteBuffer;
import java.util.function.Supplier;

/**
 * The source or destination of an operation, validated when the operation is queued. It stays bound
 * to the allocation that it had then, so a free is detected even if the address has been reused.
 */
public record CheckedRange(SimDeviceState device, Supplier<BackingStorage> storage, long start) {

  /** Checks that a device may read a range, and that the memory is of the kind described. */
  public static CheckedRange toRead(
      SimDeviceState device, long address, AddressInfo described, long size) {
    return resolve(device, address, described, size, false);
  }

  /** Checks that a device may write a range, and that the memory is of the kind described. */
  public static CheckedRange toWrite(
      SimDeviceState device, long address, AddressInfo described, long size) {
    return resolve(device, address, described, size, true);
  }

  public static CheckedRange of(SimDeviceState device, ByteBuffer bytes) {
    BackingStorage storage = (offset, length) -> bytes.slice((int) offset, length);
    return new CheckedRange(device, () -> storage, 0);
  }

  public static void requireHost(long address, long size) {
    SimErrors.requirePositive(size);
    if (address <= 0 || size > AddressSpace.DEVICE_START - address) {
      throw SimErrors.invalid("The " + SimErrors.range(address, size) + " are not host memory.");
    }
  }

  private static CheckedRange resolve(
      SimDeviceState device, long address, AddressInfo described, long size, boolean write) {
    SimErrors.requirePositive(size);
    if (!described.isDevice()) {
      requireHost(address, size);
    }
    MemoryRegion region = AddressSpace.at(address);
    if (region != null && !region.origin().isRegistration() && !region.covers(address, size)) {
      throw SimErrors.invalid(
          "The " + SimErrors.range(address, size) + " run past the end of the " + region + ".");
    }
    if (described.isDevice() || described.kind() == MemoryKind.PINNED) {
      // Pinned memory may be several registrations back to back.
      for (long next = address; next - address < size; ) {
        MemoryRegion part = requireUsable(device, next, described, write);
        next = part.base() + part.size();
      }
    }
    if (region != null && (described != AddressInfo.HOST || !region.origin().isRegistration())) {
      return new CheckedRange(
          device, write ? region::access : region::accessToRead, address - region.base());
    }
    BackingStorage pageable = new HostStorage(address, false);
    return new CheckedRange(device, () -> pageable, 0);
  }

  private static MemoryRegion requireUsable(
      SimDeviceState device, long address, AddressInfo described, boolean write) {
    MemoryRegion region = AddressSpace.at(address);
    if (region == null || region.isReleased()) {
      throw SimErrors.invalid(
          "There is no live " + described + " memory at " + SimErrors.hex(address) + ".");
    }
    if (region.info() != described) {
      throw SimErrors.invalid("The " + region + " were described as " + described + ".");
    }
    if (!device.sharesContextWith(region.device())) {
      throw SimErrors.invalid(
          "The "
              + region
              + " belong to "
              + region.device()
              + ", outside the context of "
              + device
              + ".");
    }
    if (write && region.origin() == MemoryRegion.Origin.REGISTERED_READ_ONLY) {
      throw SimErrors.invalid("The " + region + " were registered read-only.");
    }
    if (region.storage().isStale()) {
      throw SimErrors.invalid("The exporter of the " + region + " has freed them.");
    }
    return region;
  }

  public CheckedRange plus(long offset) {
    return new CheckedRange(device, storage, start + offset);
  }

  public void copyTo(CheckedRange dst, long size) {
    forEachPiece(
        size,
        (done, left) -> {
          BackingStorage from = storage.get();
          BackingStorage to = dst.storage.get();
          int length =
              Math.min(
                  left,
                  Math.min(
                      from.contiguousBytes(start + done), to.contiguousBytes(dst.start + done)));
          from.copyTo(start + done, to, dst.start + done, length);
          return length;
        });
  }

  public void fill(long size, byte value) {
    forEachPiece(
        size,
        (done, left) -> {
          BackingStorage to = storage.get();
          int length = Math.min(left, to.contiguousBytes(start + done));
          to.fill(start + done, length, value);
          return length;
        });
  }

  /** Passes each contiguous piece of the range to a visitor, which must not keep the view. */
  public void forEachView(long size, Visitor visitor) {
    forEachPiece(
        size,
        (done, left) -> {
          BackingStorage bytes = storage.get();
          int length = Math.min(left, bytes.contiguousBytes(start + done));
          visitor.visit(done, bytes.view(start + done, length));
          return length;
        });
  }

  public interface Visitor {
    void visit(long offset, ByteBuffer view);
  }

  private interface PieceHandler {
    /** Handles up to {@code left} bytes from {@code done} on, and returns how many. */
    int next(long done, int left);
  }

  private void forEachPiece(long size, PieceHandler handler) {
    long[] done = {0};
    while (done[0] < size) {
      MemoryAccessLock.shared(
          () -> {
            // A device loss ends all waits, after which the caller may free host memory at once.
            device.requireAlive();
            done[0] += handler.next(done[0], (int) Math.min(size - done[0], BackingStorage.PAGE));
          });
    }
  }
}
