package io.accelerator.hip.binding;

import com.sun.jna.Structure;

/** A {@code hipIpcMemHandle_t}, which the runtime takes by value. */
@Structure.FieldOrder("reserved")
public final class IpcToken extends Structure implements Structure.ByValue {
  /** The handle's bytes, under the field's name in the header. */
  public byte[] reserved = new byte[Hip.IPC_HANDLE_SIZE];

  /** For JNA. */
  public IpcToken() {}
}
