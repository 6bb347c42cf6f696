package io.accelerator.transfer.internal.handshake;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.CRC32;

/**
 * Identifies this machine in a greeting. An IPC handle means nothing on another machine, and could
 * even name unrelated memory there. Linux's boot id is the same in all of a machine's containers.
 */
final class MachineId {
  static final int UNKNOWN = 0;
  static final int LOCAL = read();

  private MachineId() {}

  private static int read() {
    try (InputStream in = new FileInputStream("/proc/sys/kernel/random/boot_id")) {
      CRC32 crc = new CRC32();
      crc.update(in.readAllBytes());
      return (int) crc.getValue();
    } catch (IOException notLinux) {
      return UNKNOWN;
    }
  }
}
