package io.accelerator.hip.binding;

/** The offsets of the fields that the provider uses. Each structure fits in a scratch slot. */
public final class Structs {
  // hipPointerAttribute_t: type and device.
  public static final int POINTER_TYPE = 0;
  public static final int POINTER_DEVICE = 4;

  private Structs() {}
}
