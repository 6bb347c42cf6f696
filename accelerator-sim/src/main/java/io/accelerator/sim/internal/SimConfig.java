package io.accelerator.sim.internal;

import io.accelerator.spi.Setting;
import io.accelerator.spi.Settings;
import java.nio.file.Path;
import java.util.List;

/** The settings of one simulator. */
public record SimConfig(
    int devices,
    long memory,
    boolean sharedContext,
    boolean fillAndRows,
    boolean blocking,
    boolean highAddresses,
    Ipc ipc,
    Path ipcDirectory,
    OnHazard hazards) {

  public enum Ipc {
    ON,
    OFF,
    OPEN_FAILS
  }

  public enum OnHazard {
    IGNORE,
    WARN,
    FAIL
  }

  private static final Setting<Integer> DEVICES =
      Setting.ofInt("accelerator.sim.devices", 2, 1, 1024, "How many devices to simulate.");
  private static final Setting<Long> MEMORY =
      Setting.ofBytes(
          "accelerator.sim.memory",
          8L << 30,
          1,
          1L << 40,
          "Each device's memory. Only the pages that are written take host memory.");
  private static final Setting<Boolean> SHARED_CONTEXT =
      Setting.ofFlag(
          "accelerator.sim.shared-context",
          true,
          "Whether the devices are peers that can use each other's memory and events.");
  private static final Setting<Boolean> FILL_AND_ROWS =
      Setting.ofFlag(
          "accelerator.sim.fill-and-rows",
          true,
          "Whether streams fill, and copy rows and blocks, themselves or leave that to the API.");
  private static final Setting<Boolean> BLOCKING =
      Setting.ofFlag(
          "accelerator.sim.blocking",
          false,
          "Whether frees, pageable copies and the default stream wait wherever a driver's may.");
  private static final Setting<Boolean> HIGH_ADDRESSES =
      Setting.ofFlag(
          "accelerator.sim.high-addresses",
          false,
          "Whether device addresses have the top bit set, and so are negative as a long.");
  private static final Setting<Ipc> IPC =
      Setting.ofEnum(
          "accelerator.sim.ipc",
          Ipc.ON,
          "Whether IPC works, is not offered, or is offered but fails to open any handle.");
  private static final Setting<Path> IPC_DIRECTORY =
      Setting.of(
          "accelerator.sim.ipc-directory",
          "a directory",
          "",
          "Where exported memory is kept, the same for every process. Unset means java.io.tmpdir.",
          Path::of);
  private static final Setting<OnHazard> HAZARDS =
      Setting.ofEnum(
          "accelerator.sim.hazards",
          OnHazard.IGNORE,
          "What to do about a race between streams, or a kernel's buffer that is closed too"
              + " early.");

  public static final List<Setting<?>> SETTINGS =
      List.of(
          DEVICES,
          MEMORY,
          SHARED_CONTEXT,
          FILL_AND_ROWS,
          BLOCKING,
          HIGH_ADDRESSES,
          IPC,
          IPC_DIRECTORY,
          HAZARDS);

  public static SimConfig from(Settings settings) {
    Path directory =
        settings.isSet(IPC_DIRECTORY)
            ? settings.get(IPC_DIRECTORY)
            : Path.of(System.getProperty("java.io.tmpdir"));
    return new SimConfig(
        settings.get(DEVICES),
        settings.get(MEMORY),
        settings.get(SHARED_CONTEXT),
        settings.get(FILL_AND_ROWS),
        settings.get(BLOCKING),
        settings.get(HIGH_ADDRESSES),
        settings.get(IPC),
        directory.toAbsolutePath(),
        settings.get(HAZARDS));
  }
}
