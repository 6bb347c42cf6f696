package io.accelerator.transfer.internal;

import com.google.auto.service.AutoService;
import io.accelerator.spi.Setting;
import io.accelerator.spi.SettingGroup;
import java.util.List;

/** The settings under {@code accelerator.transfer.}. */
@AutoService(SettingGroup.class)
public final class TransferSettings implements SettingGroup {
  /** Whether channels use IPC. */
  public enum Ipc {
    AUTO,
    OFF,
    REQUIRED
  }

  /** Whether channels use shared memory. */
  public enum SharedMemory {
    AUTO,
    OFF
  }

  public static final int DEFAULT_EAGER = 256 << 10;
  public static final long MAX_DEVICE_STAGING = 64L << 30;
  public static final int MAX_EAGER = 16 << 20;
  public static final int MIN_CHUNK = 1 << 10;
  public static final int MAX_CHUNK = 64 << 20;

  private static final String PREFIX = "accelerator.transfer.";

  public static final Setting<Integer> EVENT_MAX =
      Setting.ofInt(
          PREFIX + "event-max", 400, 1, 65_536, "How many offers each lane of a copy queue holds.");
  public static final Setting<Boolean> REGISTER_MEMORY =
      Setting.ofFlag(PREFIX + "register-memory", true, "Whether a host registry pins its ranges.");
  public static final Setting<Boolean> REGISTER_WARNING =
      Setting.ofFlag(
          PREFIX + "register-warning", true, "Whether a failure to pin is logged as a warning.");
  public static final Setting<Boolean> SYNC_MEMOPS =
      Setting.ofFlag(
          PREFIX + "sync-memops",
          true,
          "Whether other libraries' synchronous copies on a segment finish before they return.");
  public static final Setting<Ipc> IPC =
      Setting.ofEnum(
          PREFIX + "ipc",
          Ipc.AUTO,
          "Whether channels use IPC where it works, never, or fail rather than stage device"
              + " memory.");
  public static final Setting<SharedMemory> SHARED_MEMORY =
      Setting.ofEnum(
          PREFIX + "shared-memory",
          SharedMemory.AUTO,
          "Whether channels between one user's processes on one machine use shared memory.");
  public static final Setting<Long> DEVICE_STAGING =
      Setting.ofBytes(
          PREFIX + "device-staging",
          128 << 20,
          0,
          MAX_DEVICE_STAGING,
          "The largest device buffer through which a channel sends memory that has no IPC handle. 0"
              + " turns that off.");
  public static final Setting<Long> EAGER_LIMIT =
      Setting.ofBytes(
          PREFIX + "eager-limit",
          DEFAULT_EAGER,
          0,
          MAX_EAGER,
          "The largest message that a channel sends without waiting for its receiver.");
  public static final Setting<Long> CHUNK_SIZE =
      Setting.ofBytes(
          PREFIX + "chunk-size",
          512 << 10,
          MIN_CHUNK,
          MAX_CHUNK,
          "The size of the pieces in which a channel stages a message.");
  public static final Setting<Long> MAX_MESSAGE =
      Setting.ofBytes(
          PREFIX + "max-message",
          1L << 40,
          0,
          Long.MAX_VALUE,
          "The largest message that a channel sends or accepts.");
  public static final Setting<Integer> CACHE_ENTRIES =
      Setting.ofInt(
          PREFIX + "cache-entries",
          256,
          0,
          1 << 20,
          "How many allocations an importer or a channel keeps mapped. 0 turns the cache off.");
  public static final Setting<Long> CACHE_BYTES =
      Setting.ofBytes(
          PREFIX + "cache-bytes",
          1L << 30,
          0,
          Long.MAX_VALUE,
          "How much of other processes' memory an importer or a channel keeps mapped.");
  public static final Setting<Integer> SPIN_MICROS =
      Setting.ofInt(
          PREFIX + "spin-micros",
          1000,
          0,
          1_000_000,
          "How many microseconds a call on a channel polls its peer or its copy before it sleeps.");

  /** For {@link java.util.ServiceLoader}. */
  public TransferSettings() {}

  @Override
  public List<Setting<?>> settings() {
    return List.of(
        EVENT_MAX,
        REGISTER_MEMORY,
        REGISTER_WARNING,
        SYNC_MEMOPS,
        IPC,
        SHARED_MEMORY,
        DEVICE_STAGING,
        EAGER_LIMIT,
        CHUNK_SIZE,
        MAX_MESSAGE,
        CACHE_ENTRIES,
        CACHE_BYTES,
        SPIN_MICROS);
  }
}
