package io.accelerator.hip.device;

import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.binding.IpcToken;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.IpcMemory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Shares whole allocations with other processes. A token is the runtime's handle and then the
 * buffer id, without which a later allocation at the same address could have the same token.
 */
public record HipIpcMemory(DeviceContext context, HipDriver driver, PointerClassifier pointers)
    implements IpcMemory {
  private static final int TOKEN_BYTES = Hip.IPC_HANDLE_SIZE + Long.BYTES;
  private static final String OPEN = "hipIpcOpenMemHandle";

  /** The exporter's buffer id, or 0 if the token had none, and how often it is open. */
  private record Mapping(long bufferId, int count) {}

  /** The process's mappings by address. The runtime cannot tell one from this process's memory. */
  private static final Map<Long, Mapping> MAPPINGS = new ConcurrentHashMap<>();

  @Override
  public boolean canExport(long address) {
    return exportable(address).isPresent();
  }

  private Optional<Allocation> exportable(long address) {
    boolean isOurs =
        pointers.classify(address).equals(AddressInfo.onDevice(MemoryKind.DEVICE, context.index()));
    return pointers
        .allocationAt(address)
        .filter(allocation -> isOurs && !MAPPINGS.containsKey(allocation.base()));
  }

  @Override
  public byte[] getIpcHandle(long base) {
    Optional<Allocation> allocation = exportable(base);
    if (allocation.isEmpty()) {
      throw new AcceleratorException(
          Kind.UNSUPPORTED,
          "Device %s cannot export 0x%x, which is %s: only DEVICE memory that this process allocated on it can be. Copy it into such a buffer."
              .formatted(context.index(), base, pointers.classify(base)));
    }
    byte[] token =
        context.exportToken(
            "hipIpcGetMemHandle", TOKEN_BYTES, out -> driver.hipIpcGetMemHandle(out, base));
    return ByteBuffer.wrap(token).putLong(Hip.IPC_HANDLE_SIZE, allocation.get().bufferId()).array();
  }

  @Override
  public Allocation openIpcHandle(byte[] handle) {
    if (handle.length != TOKEN_BYTES && handle.length != Hip.IPC_HANDLE_SIZE) {
      throw new IllegalArgumentException(
          "A HIP IPC handle has %s bytes, or %s from another library, not %s. Pass the whole handle."
              .formatted(TOKEN_BYTES, Hip.IPC_HANDLE_SIZE, handle.length));
    }
    IpcToken token = new IpcToken();
    token.reserved = Arrays.copyOf(handle, Hip.IPC_HANDLE_SIZE);
    int flags = Hip.IPC_MEM_LAZY_ENABLE_PEER_ACCESS;
    long base = context.openToken(OPEN, out -> driver.hipIpcOpenMemHandle(out, token, flags));
    try {
      Allocation mapping =
          pointers
              .allocationAt(base)
              .orElseThrow(() -> context.tokenFailure(Hip.ERROR_NOT_FOUND, OPEN));
      long id = ByteBuffer.wrap(Arrays.copyOf(handle, TOKEN_BYTES)).getLong(Hip.IPC_HANDLE_SIZE);
      MAPPINGS.merge(base, new Mapping(id, 1), HipIpcMemory::reopen);
      return mapping;
    } catch (RuntimeException | Error e) {
      context.cleanUp("hipIpcCloseMemHandle", () -> driver.hipIpcCloseMemHandle(base));
      throw e;
    }
  }

  /** HIP 7 answers with an open mapping if the exporter's new memory has that one's address. */
  private static Mapping reopen(Mapping open, Mapping again) {
    if (open.bufferId != again.bufferId && open.bufferId != 0 && again.bufferId != 0) {
      throw new AcceleratorException(
          Kind.BUSY, "An older mapping is in the way. Close it, and try again.");
    }
    return new Mapping(Math.max(open.bufferId, again.bufferId), open.count + 1);
  }

  @Override
  public void closeIpcHandle(long base) {
    context.call("hipIpcCloseMemHandle", () -> driver.hipIpcCloseMemHandle(base));
    MAPPINGS.computeIfPresent(
        base,
        (unused, open) -> open.count == 1 ? null : new Mapping(open.bufferId, open.count - 1));
  }

  @Override
  public boolean enableSyncMemops(long address) {
    return OutParams.with(
        on -> {
          NativeScratch.putInt(on, 1);
          return context.isAccepted(
              "hipPointerSetAttribute",
              () -> driver.hipPointerSetAttribute(on, Hip.POINTER_ATTRIBUTE_SYNC_MEMOPS, address));
        });
  }
}
