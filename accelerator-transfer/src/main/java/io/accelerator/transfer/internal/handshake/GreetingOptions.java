package io.accelerator.transfer.internal.handshake;

import io.accelerator.spi.Settings;
import io.accelerator.transfer.internal.TransferSettings;
import io.accelerator.transfer.internal.TransferSettings.SharedMemory;
import io.accelerator.transfer.internal.wire.Frame;
import org.jspecify.annotations.Nullable;

/**
 * What version 2 adds to a greeting. A peer of version 1 refuses a later header or a longer body,
 * but ignores the frame's value and sequence number, so those two carry it.
 *
 * @param version the highest that the end speaks
 * @param stagingBytes the largest device buffer that the end stages through
 */
record GreetingOptions(int version, int machine, boolean sharedMemory, long stagingBytes) {
  private static final long VERSION_BITS = 0xffff;
  private static final long SHARED_MEMORY_BIT = 1 << 16;
  private static final int STAGING_SHIFT = 24;
  private static final String EARLIER_RELEASE = "the peer runs an earlier release";

  static GreetingOptions of(Settings settings) {
    return new GreetingOptions(
        Frame.VERSION,
        MachineId.LOCAL,
        settings.get(TransferSettings.SHARED_MEMORY) == SharedMemory.AUTO,
        settings.get(TransferSettings.DEVICE_STAGING));
  }

  static GreetingOptions in(Frame hello) {
    long value = hello.value();
    return new GreetingOptions(
        Math.max(1, (int) (value & VERSION_BITS)),
        hello.sequence(),
        (value & SHARED_MEMORY_BIT) != 0,
        value >>> STAGING_SHIFT);
  }

  long value() {
    return version | (sharedMemory ? SHARED_MEMORY_BIT : 0) | (stagingBytes << STAGING_SHIFT);
  }

  boolean isOnSameMachineAs(GreetingOptions theirs) {
    return theirs.version > 1 && machine != MachineId.UNKNOWN && machine == theirs.machine;
  }

  /** Returns the paths that both ends allow. Rings that are allowed are still to be set up. */
  LocalPaths pathsWith(GreetingOptions theirs, @Nullable String whyNoIpc) {
    String whyNoStaging = whyNoIpc != null ? whyNoIpc : whyNoStaging(theirs);
    long agreedBytes = whyNoStaging.isEmpty() ? Math.min(stagingBytes, theirs.stagingBytes) : 0;
    return new LocalPaths(null, whyNoRings(theirs), agreedBytes, whyNoStaging);
  }

  private String whyNoRings(GreetingOptions theirs) {
    if (theirs.version == 1) {
      return EARLIER_RELEASE;
    }
    if (!sharedMemory || !theirs.sharedMemory) {
      return TransferSettings.SHARED_MEMORY + " is off";
    }
    if (machine == MachineId.UNKNOWN || theirs.machine == MachineId.UNKNOWN) {
      return "an end cannot tell which machine it is on, which needs Linux";
    }
    return machine == theirs.machine ? "" : "the peer is on another machine";
  }

  private String whyNoStaging(GreetingOptions theirs) {
    if (theirs.version == 1) {
      return EARLIER_RELEASE;
    }
    return stagingBytes == 0 || theirs.stagingBytes == 0
        ? TransferSettings.DEVICE_STAGING + " is 0"
        : "";
  }
}
