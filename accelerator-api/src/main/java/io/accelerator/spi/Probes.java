package io.accelerator.spi;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.PciAddress;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Test hooks for the conformance kit, which alone calls them. They let it check what it cannot
 * bring about or see through the other facets: ordering, memory that other libraries allocated, a
 * lost device and leaks.
 */
public interface Probes {
  /**
   * Pauses a stream: work queued from now on does not run until {@link Gate#close()} is called. The
   * caller does not wait.
   */
  Gate hold(long stream);

  /**
   * Returns whether {@link IpcEvents#openIpcEventHandle} refuses the token of an event that its
   * exporter has destroyed. Return false only if the driver cannot tell.
   */
  default boolean refusesStaleEventTokens() {
    return true;
  }

  /** Returns the placements that {@link #allocateForeign} offers. */
  default Set<Placement> foreignPlacements() {
    return Set.of();
  }

  /**
   * Allocates at least {@code size} bytes as another library would: directly from the driver,
   * without the provider's bookkeeping. The memory is usable at once.
   *
   * @throws AcceleratorException {@code UNSUPPORTED} for a placement that is not offered
   */
  default ForeignMemory allocateForeign(Placement placement, long size) {
    throw new AcceleratorException(
        AcceleratorException.Kind.UNSUPPORTED,
        "This provider cannot allocate foreign " + placement + " memory.");
  }

  /**
   * Parses text as if the driver had returned it as this device's PCI address. The provider must
   * accept and refuse the same texts as {@link PciAddress#parse}.
   *
   * @return the parsed address, or empty if the driver does not report addresses as text
   * @throws IllegalArgumentException if the provider refuses the text
   */
  default Optional<PciAddress> parsePciAddress(String raw) {
    return Optional.empty();
  }

  /**
   * Returns this device's PCI address as the driver words it, fetched from the driver and not
   * rebuilt from {@link DeviceBackend#info()}. It is empty if the driver does not report it as
   * text.
   */
  default Optional<String> rawPciAddress() {
    return Optional.empty();
  }

  /**
   * Makes this device unusable, as a fault in a kernel would. Only a simulated driver may offer
   * this; real hardware is never lost for a test. The kit calls it on a backend that it opened for
   * the purpose. Once that backend is closed, the others must work as they did before.
   *
   * @return false if this is not offered; then nothing has changed
   */
  default boolean lose() {
    return false;
  }

  /**
   * Returns how many objects of one type the driver holds for this device, or empty if it cannot
   * say. The count comes from the driver, not from the provider's bookkeeping. It may include
   * objects that the provider keeps for itself, such as a pool of up to a hundred spare events.
   */
  default OptionalLong countLive(Resource type) {
    return OptionalLong.empty();
  }

  /** The types of object that {@link #countLive} counts. */
  enum Resource {
    /** Streams. */
    STREAM,
    /** Events, including those opened from another process. */
    EVENT,
    /** Allocations, pinned ranges and mappings of another process's memory. */
    MEMORY,
    /** Handles of other processes' memory that are open. */
    IPC_HANDLE
  }

  /** Keeps a stream paused. */
  interface Gate extends AutoCloseable {
    /**
     * Lets the stream continue, without waiting for it. Any thread may call this, more than once.
     */
    @Override
    void close();
  }

  /** Memory that the provider did not allocate. */
  interface ForeignMemory extends AutoCloseable {
    /** Returns the address of the first byte. */
    long address();

    /** Returns how many bytes are mapped. */
    long size();

    /** Frees the memory, as its owner would. */
    @Override
    void close();
  }

  /**
   * Where and how foreign memory is allocated. Each constant says what {@link Backend#checkAddr}
   * answers for it, if the backend {@linkplain Backend#knowsForeignAddresses knows foreign
   * addresses}.
   */
  enum Placement {
    /** Plain memory on this device. It is {@code onDevice(DEVICE, index)}. */
    DEVICE,
    /** Managed memory. It is {@code onDevice(MANAGED, index)}. */
    MANAGED,
    /** Pinned host memory. It is {@code AddressInfo.PINNED}. */
    PINNED,
    /** Pool memory on this device. It is {@code onDevice(POOL, index)}. */
    POOL,
    /** One VMM chunk on this device. It is {@code onDevice(VMM, index)}. */
    VMM,
    /**
     * Three equal VMM chunks back to back, then addresses that are reserved but not mapped. Each
     * chunk is {@code onDevice(VMM, index)} and a range of its own; the rest is {@code HOST}.
     */
    VMM_CHUNKS,
    /** Pool memory on the host that no device may access. It is {@code onHost(POOL)}. */
    HOST_POOL,
    /**
     * Pool memory on the host that this device alone may read and write. It is {@code
     * onDevice(POOL, index)}.
     */
    HOST_POOL_DEVICE_ACCESS,
    /** VMM memory on the host that no device may access. It is {@code onHost(VMM)}. */
    HOST_VMM,
    /**
     * VMM memory on the host that this device alone may read and write. It is {@code onDevice(VMM,
     * index)}.
     */
    HOST_VMM_DEVICE_ACCESS
  }
}
