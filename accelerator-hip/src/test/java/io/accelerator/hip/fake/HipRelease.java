package io.accelerator.hip.fake;

/** The two forms of the fake. Where releases of one major version differ, it is the harsher. */
public enum HipRelease {
  HIP_6(60_443_484),
  HIP_7(70_253_211);

  final int version;

  HipRelease(int version) {
    this.version = version;
  }
}
