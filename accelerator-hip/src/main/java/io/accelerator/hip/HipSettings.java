package io.accelerator.hip;

import io.accelerator.spi.Setting;

/** The settings of the HIP provider. */
final class HipSettings {
  static final Setting<String> LIBRARY =
      Setting.ofText(
          "accelerator.hip.library",
          "",
          "The HIP runtime's library, by name or path, in place of libamdhip64.so.7 or .so.6.");
  static final Setting<Long> POOL_CACHE =
      Setting.ofBytes(
          "accelerator.hip.pool-cache",
          4L << 30,
          0,
          Long.MAX_VALUE,
          "The size up to which a device's pool keeps freed memory for the next allocation.");

  private HipSettings() {}
}
