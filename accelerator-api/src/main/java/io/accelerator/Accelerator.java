package io.accelerator;

import io.accelerator.internal.startup.CoreSettings;
import io.accelerator.internal.startup.Engine;
import io.accelerator.internal.startup.EngineFactory;
import io.accelerator.internal.util.CallbackExecutor;
import io.accelerator.internal.util.SettingText;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.ProviderStatus;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Settings;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * An open provider. It lists the devices, and owns every buffer, stream and event made from it.
 * Most programs open one accelerator and share it between all their threads.
 *
 * <p>Opening it, listing its devices and classifying addresses create no driver context. A device's
 * context is created when the device is first used.
 */
public final class Accelerator implements AutoCloseable {
  private final Engine engine;
  private final List<Device> devices;
  private final Device defaultDevice;

  private Accelerator(Engine engine) {
    this.engine = engine;
    List<Device> all =
        engine.devices.stream().map(device -> new Device(this, engine, device)).toList();
    devices = all.stream().filter(device -> device.index() >= 0).toList();
    defaultDevice = all.get(engine.devices.indexOf(engine.defaultDevice));
  }

  /**
   * Opens the provider that the settings choose. By default that is the one with the highest
   * priority that works on this machine.
   *
   * @throws IllegalArgumentException if a setting has a bad value
   * @throws AcceleratorException {@code UNAVAILABLE}, with each provider's reason, if none opens
   */
  public static Accelerator open() {
    return builder().open();
  }

  /**
   * Like {@link #open()}, with a value for {@code accelerator.provider}: {@code auto}, a name such
   * as {@code cuda}, a list such as {@code cuda,null}, or exclusions such as {@code ^opencl}.
   */
  public static Accelerator open(String selection) {
    return builder().provider(selection).open();
  }

  /** Returns a builder, with which a program can give settings, a provider or a class loader. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the provider's name, such as {@code cuda}. */
  public String name() {
    return engine.selection.name();
  }

  /**
   * Returns whether each provider was selected or passed over, and why. The selected one comes
   * first.
   */
  public List<ProviderStatus> selection() {
    return engine.selection.statuses();
  }

  /** Returns the settings as they were when this accelerator was opened. */
  public Settings settings() {
    return engine.settings;
  }

  /** Returns the devices in the driver's order. Under the null provider there are none. */
  public List<Device> devices() {
    engine.guard.requireOpen();
    return devices;
  }

  /**
   * Returns the device at an index of {@link #devices()}.
   *
   * @throws IndexOutOfBoundsException if there is no such device
   */
  public Device device(int index) {
    if (index < 0 || index >= devices().size()) {
      throw new IndexOutOfBoundsException(
          "There is no device %s: provider '%s' has %s. Use devices(), or defaultDevice(), which always works."
              .formatted(index, name(), devices.size()));
    }
    return devices.get(index);
  }

  /**
   * Returns the device that {@code accelerator.device} names, or else the first usable one. If the
   * provider has no devices, it returns a stand-in device with index -1, whose buffers are host
   * memory and whose work is done immediately. The same program thus runs with or without a GPU.
   */
  public Device defaultDevice() {
    engine.guard.requireOpen();
    return defaultDevice;
  }

  /** Returns the device that another library has made current on the calling thread, if any. */
  public Optional<Device> currentDevice() {
    OptionalInt index = engine.guard.use(engine.backend::getDevice);
    return index.isPresent() ? Optional.of(device(index.getAsInt())) : Optional.empty();
  }

  /**
   * Returns the kind of memory at any address, and its device. It allocates nothing on the Java
   * heap. An unknown address, such as 0 or freed memory, is reported as host memory. Memory that
   * other libraries allocated is recognised if the devices have {@link
   * io.accelerator.model.Capability#FOREIGN_ADDRESSES}.
   *
   * @throws AcceleratorException if the driver's query fails, or {@code UNSUPPORTED} if the memory
   *     is on a device that the provider does not list
   */
  public AddressInfo checkAddress(long address) {
    int slot = engine.guard.enter();
    try {
      return engine.backend.checkAddr(address);
    } finally {
      engine.guard.leave(slot);
    }
  }

  /** Returns the allocation that contains an address, or empty if the provider knows of none. */
  public Optional<Allocation> allocationAt(long address) {
    return engine.guard.use(() -> engine.backend.getAddressRange(address));
  }

  /**
   * Allocates uninitialised, pageable host memory, aligned to 64 bytes.
   *
   * @throws IllegalArgumentException if the size is negative
   * @throws AcceleratorException {@code OUT_OF_MEMORY}
   */
  public HostBuffer allocateHost(long size) {
    return new HostBuffer(engine, engine.guard.use(() -> engine.allocator.onHost(size)));
  }

  /**
   * Wraps host memory that other code allocated. <b>The library cannot track its lifetime:</b> the
   * memory must stay valid until the returned buffer is closed. On JDK 22 and later, reading or
   * writing it with the CPU needs native access ({@code --enable-native-access}).
   *
   * @throws IllegalArgumentException if the range is device memory, or is not a valid range of
   *     addresses
   */
  public HostBuffer wrapHost(long address, long size) {
    return wrapHost(address, size, () -> {});
  }

  /**
   * Like {@link #wrapHost(long, long)}, with an action that runs once, after the returned buffer is
   * closed and the work queued on it has ended. If wrapping fails, the action does not run.
   */
  public HostBuffer wrapHost(long address, long size, Runnable onRelease) {
    Objects.requireNonNull(onRelease, "onRelease");
    return new HostBuffer(
        engine, engine.guard.use(() -> engine.wrapper.host(address, size, onRelease)));
  }

  /**
   * Wraps a direct buffer from its position to its limit, and changes neither. The garbage
   * collector will not free the memory while it is wrapped, but <b>an arena or pool that owns it
   * must not free it</b> until the returned buffer is closed.
   *
   * <p>A read-only buffer can only be copied from. Memory of a confined arena needs native access
   * once another thread touches it, which a provider's own threads may do.
   *
   * @throws IllegalArgumentException if the buffer is not direct
   */
  public HostBuffer wrapHost(ByteBuffer buffer) {
    return wrapHost(buffer, () -> {});
  }

  /**
   * Like {@link #wrapHost(ByteBuffer)}, with an action that runs once, after the returned buffer is
   * closed and the work queued on it has ended. If wrapping fails, the action does not run.
   */
  public HostBuffer wrapHost(ByteBuffer buffer, Runnable onRelease) {
    Objects.requireNonNull(onRelease, "onRelease");
    return new HostBuffer(engine, engine.guard.use(() -> engine.wrapper.host(buffer, onRelease)));
  }

  /** Returns true until {@link #close()} is called, even if that call has not yet returned. */
  public boolean isOpen() {
    return engine.guard.isOpen();
  }

  /**
   * Returns a new future that completes when {@link #close()} has released everything. Cancel it
   * when it is no longer wanted: the accelerator then forgets it, and stays open. If {@link
   * #close(Duration)} runs out of time, the future fails with {@code BUSY}.
   */
  public CompletableFuture<Void> whenClosed() {
    return engine.closer.whenClosed();
  }

  /**
   * Waits for all queued work, releases whatever is still open, and reports those leaks as {@code
   * accelerator.leaks} says. Every future is done when it returns, unless the caller is a future's
   * callback and another thread did the closing. After {@link #close(Duration)} has returned false,
   * this is the same as that method with a timeout of one second.
   *
   * @throws IllegalStateException if something was left open and that setting is {@code fail},
   *     after everything is released; or if called inside {@link Device#callCurrent} or {@link
   *     DeviceStream#submit}, in which case nothing is closed
   * @throws AcceleratorException {@code BUSY} if the driver keeps refusing to wait for the work.
   *     What is left stays allocated until this method is called again
   */
  @Override
  public void close() {
    engine.closer.close();
  }

  /**
   * Like {@link #close()}, but gives up if queued work or a call in progress has not ended within
   * the timeout. Releasing gets up to half a second more, so a timeout of zero closes an idle
   * accelerator. A thread of the library does the closing, and runs the release actions. An
   * interrupt does not end the wait.
   *
   * <p>If it gives up, the accelerator can no longer be used, and:
   *
   * <ul>
   *   <li>Whatever the work may touch is abandoned: it stays allocated, its release action does not
   *       run, and its own {@code close()} does nothing. That includes all memory that a busy
   *       device allocated or pinned, since a driver's free waits for the whole device. A warning
   *       lists it, whatever {@code accelerator.leaks} says.
   *   <li>Pending futures, {@link #whenClosed()} included, fail with {@code BUSY} although the work
   *       may still run. Those of {@link Device#whenLost()} are cancelled. A thread that is blocked
   *       in a call stays blocked until the work ends.
   *   <li>Nothing more is released until the accelerator is closed again, which succeeds once the
   *       work has ended.
   * </ul>
   *
   * @return true if everything is released, false if it gave up
   * @throws IllegalArgumentException if the timeout is negative. Nothing is closed
   * @throws IllegalStateException as {@link #close()} does
   */
  public boolean close(Duration timeout) {
    if (Objects.requireNonNull(timeout, "timeout").isNegative()) {
      throw new IllegalArgumentException(
          "Cannot close within " + timeout + ": a timeout cannot be negative. Give zero or more.");
    }
    return engine.closer.close(timeout);
  }

  @Override
  public String toString() {
    return "accelerator '" + name() + "' with " + devices.size() + " devices";
  }

  /**
   * Configures and opens an accelerator. Values set here override every other source of settings. A
   * builder is not thread-safe.
   */
  public static final class Builder {
    private final Map<String, String> values = new LinkedHashMap<>();
    private @Nullable AcceleratorProvider provider;
    private @Nullable ClassLoader loader;
    private @Nullable Executor callbackExecutor;

    private Builder() {}

    /** Sets {@code accelerator.provider}, in place of any provider given before. */
    public Builder provider(String selection) {
      provider = null;
      return set(CoreSettings.PROVIDER.key(), selection);
    }

    /** Uses this provider instance, whatever {@code accelerator.provider} says. */
    public Builder provider(AcceleratorProvider provider) {
      this.provider = Objects.requireNonNull(provider, "provider");
      return this;
    }

    /**
     * Sets a setting, such as {@code accelerator.leaks} to {@code fail}. An empty value counts as
     * not set.
     */
    public Builder set(String key, String value) {
      Objects.requireNonNull(value, "value");
      String canonical = SettingText.canonicalKey(key);
      values.keySet().removeIf(earlier -> SettingText.canonicalKey(earlier).equals(canonical));
      values.put(key, value);
      return this;
    }

    /**
     * Looks for providers and {@code accelerator.properties} in this loader alone. Otherwise they
     * are sought in the thread's context loader, and in the one that loaded this class.
     */
    public Builder classLoader(ClassLoader loader) {
      this.loader = Objects.requireNonNull(loader, "loader");
      return this;
    }

    /**
     * Completes the accelerator's futures on an executor, so that their callbacks run there instead
     * of on the library's threads. As always, a callback that is added to a finished future runs on
     * the thread that adds it. The library never shuts the executor down.
     *
     * <p>The executor may block or run a task inline. If it rejects a task, the future completes on
     * a thread of the library. So do those that it has not begun after closing has waited a second
     * for them.
     */
    public Builder callbackExecutor(Executor executor) {
      callbackExecutor = Objects.requireNonNull(executor, "executor");
      return this;
    }

    /**
     * Reads the settings from every source, as {@link #open()} would now, and loads no driver.
     *
     * @throws IllegalArgumentException if a setting has a bad value
     */
    public Settings settings() {
      return new EngineFactory(values, provider, loader).settings();
    }

    /** Opens a new accelerator, failing as {@link Accelerator#open()} does. */
    public Accelerator open() {
      CallbackExecutor callbacks = new CallbackExecutor(callbackExecutor);
      Accelerator accelerator =
          new Accelerator(new EngineFactory(values, provider, loader).open(callbacks));
      callbacks.attachTo(accelerator);
      return accelerator;
    }
  }
}
