package io.accelerator.cuda.fake;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** One fake device. A test may change what it says about itself before the provider opens. */
public final class FakeGpu {
  public String name = "NVIDIA Fake 1GB";
  public String pciText;

  /** The last byte of its UUID. */
  public int serial;

  /** The status with which it fails to give its name, or 0. */
  public int fault;

  /** Whether its kernels see registered memory at another address than the host does. */
  public boolean remapsRegisteredMemory;

  /** By the numbers of {@code CUdevice_attribute}. The driver refuses one that is not here. */
  public final Map<Integer, Integer> attributes =
      new HashMap<>(Map.of(36, 2_619_000, 37, 5120, 41, 1, 83, 1, 99, 1, 134, 0));

  final int ordinal;
  final Set<Integer> peers = new HashSet<>();
  int retains;
  int resets;
  boolean everRetained;

  FakeGpu(int ordinal) {
    this.ordinal = ordinal;
    this.serial = ordinal;
    this.pciText = "FA4E:0" + ordinal + ":06.0";
    attributes.putAll(Map.of(102, 1, 115, 1, 125, 1, 141, 1, 142, 1));
  }

  public boolean everHadAContext() {
    return everRetained;
  }
}
