package io.accelerator.hip.binding;

/** The offsets of the fields that the provider uses. Each structure fits in a scratch slot. */
public final class Structs {
  // hipPointerAttribute_t: type, device and hostPointer.
  public static final int POINTER_TYPE = 0;
  public static final int POINTER_DEVICE = 4;
  public static final int POINTER_HOST = 16;

  private Structs() {}
}
