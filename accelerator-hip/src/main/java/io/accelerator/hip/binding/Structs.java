package io.accelerator.hip.binding;

/** The offsets of the fields that the provider uses. Each structure fits in a scratch slot. */
public final class Structs {
  // hipPointerAttribute_t: type and device.
  public static final int POINTER_TYPE = 0;
  public static final int POINTER_DEVICE = 4;

  // hipMemPoolProps: allocType, location.type and location.id.
  public static final int POOL_ALLOC_TYPE = 0;
  public static final int POOL_LOCATION_TYPE = 8;
  public static final int POOL_LOCATION_ID = 12;

  private Structs() {}
}
