package io.accelerator.hip;

import io.accelerator.spi.Setting;

/** The settings of the HIP provider. */
final class HipSettings {
  static final Setting<String> LIBRARY =
      Setting.ofText(
          "accelerator.hip.library",
          "",
          "The HIP runtime's library, by name or path, in place of libamdhip64.so.7 or .so.6.");

  private HipSettings() {}
}
