package io.accelerator.internal.startup;

import io.accelerator.internal.lifetime.LeakPolicy;
import io.accelerator.spi.Setting;
import java.util.List;

/** The settings that belong to no provider. */
public final class CoreSettings {
  public static final Setting<String> CONFIG =
      Setting.ofText(
          "accelerator.config",
          "",
          "A settings file, read in place of accelerator.properties on the class path.");

  public static final Setting<ProviderChoice> PROVIDER =
      Setting.of(
          "accelerator.provider",
          "auto, a name, a list like cuda,null or exclusions like ^cuda,opencl",
          "auto",
          "Which provider to open.",
          ProviderChoice::parse);

  public static final Setting<DeviceChoice> DEVICE =
      Setting.of(
          "accelerator.device",
          "an index, a UUID or a PCI address",
          "",
          "The default device. Unset, it is the first that can be used.",
          DeviceChoice::parse);

  public static final Setting<LeakPolicy> LEAKS =
      Setting.ofEnum(
          "accelerator.leaks",
          LeakPolicy.WARN,
          "What to do about resources that are still open when the accelerator closes.");

  public static final Setting<Boolean> TRACE =
      Setting.ofFlag("accelerator.trace", false, "Logs every call into the provider.");

  public static final Setting<Long> STAGING_MEMORY =
      Setting.ofBytes(
          "accelerator.staging.memory",
          64 << 20,
          64 << 10,
          4L << 30,
          "The most pinned memory that each device keeps for arrays, ByteBuffers and files.");

  public static final Setting<Integer> STAGING_THREADS =
      Setting.ofInt(
          "accelerator.staging.threads",
          12,
          1,
          256,
          "The most threads for one large array or file copy. Never more than there are cores.");

  static final List<Setting<?>> ALL =
      List.of(CONFIG, PROVIDER, DEVICE, LEAKS, TRACE, STAGING_MEMORY, STAGING_THREADS);

  private CoreSettings() {}
}
