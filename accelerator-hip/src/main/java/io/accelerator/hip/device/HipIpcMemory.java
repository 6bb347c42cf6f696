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
public final class HipIpcMemory implements IpcMemory {
  private static final int TOKEN_BYTES = Hip.IPC_HANDLE_SIZE + Long.BYTES;
  private static final String OPEN = "hipIpcOpenMemHandle";

  private final DeviceContext context;
  private final HipDriver driver;
  private final PointerClassifier pointers;

  /** How often each mapping is open. The runtime cannot tell one from this process's memory. */
  private final Map<Long, Integer> mappings = new ConcurrentHashMap<>();

  public HipIpcMemory(DeviceContext context, PointerClassifier pointers) {
    this.context = context;
    this.driver = context.driver();
    this.pointers = pointers;
  }

  @Override
  public boolean canExport(long address) {
    return exportable(address).isPresent();
  }

  private Optional<Allocation> exportable(long address) {
    boolean isOurs =
        pointers.classify(address).equals(AddressInfo.onDevice(MemoryKind.DEVICE, context.index()));
    return pointers
        .allocationAt(address)
        .filter(allocation -> isOurs && !mappings.containsKey(allocation.base()));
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
      mappings.merge(base, 1, Integer::sum);
      return mapping;
    } catch (RuntimeException | Error e) {
      context.cleanUp("hipIpcCloseMemHandle", () -> driver.hipIpcCloseMemHandle(base));
      throw e;
    }
  }

  @Override
  public void closeIpcHandle(long base) {
    context.call("hipIpcCloseMemHandle", () -> driver.hipIpcCloseMemHandle(base));
    mappings.computeIfPresent(base, (unused, count) -> count == 1 ? null : count - 1);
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
