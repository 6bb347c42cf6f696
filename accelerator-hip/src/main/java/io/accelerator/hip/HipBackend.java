package io.accelerator.hip;

import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.device.CallScope;
import io.accelerator.hip.device.CaptureGuard;
import io.accelerator.hip.device.DeviceDiscovery;
import io.accelerator.hip.device.DeviceProperties;
import io.accelerator.hip.device.PointerClassifier;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.spi.Backend;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** The runtime and its devices, in the runtime's order. */
final class HipBackend implements Backend {
  static final String EXPERIMENTAL = "It is experimental, and has never run on an AMD GPU.";
  static final String HOW_TO_TEST =
      "To test it, run: accelerator tck --provider hip --thorough --require full --report hip.xml";

  private final CallScope calls;
  private final List<String> notes = new ArrayList<>();
  private final PointerClassifier pointers;
  private final List<HipDevice> devices = new ArrayList<>();

  private HipBackend(HipDriver driver, String route, Settings settings) {
    calls = new CallScope(driver);
    pointers = new PointerClassifier(calls);
    CaptureGuard captures = new CaptureGuard();
    notes.add(EXPERIMENTAL);
    for (DeviceProperties device : DeviceDiscovery.run(calls, route, notes)) {
      devices.add(HipDevice.of(device, pointers, captures, settings.get(HipSettings.POOL_CACHE)));
    }
    notes.add(HOW_TO_TEST);
  }

  /** Lists the devices. {@code route} says how they are reached, in words that follow "through". */
  static HipBackend open(HipDriver driver, String route, Settings settings) {
    return new HipBackend(driver, route, settings);
  }

  @Override
  public List<DeviceBackend> devices() {
    return List.copyOf(devices);
  }

  @Override
  public AddressInfo checkAddr(long address) {
    return pointers.classify(address);
  }

  @Override
  public Optional<Allocation> getAddressRange(long address) {
    return pointers.allocationAt(address);
  }

  @Override
  public boolean knowsForeignAddresses() {
    return true;
  }

  /** A thread that has chosen no device has device 0. */
  @Override
  public OptionalInt getDevice() {
    return OptionalInt.of(calls.currentDevice());
  }

  @Override
  public boolean deviceCanAccessPeer(int from, int to) {
    return from != to
        && calls.readInt(
                "hipDeviceCanAccessPeer",
                out -> calls.driver().hipDeviceCanAccessPeer(out, from, to))
            != 0;
  }

  /** Any stream can copy any memory and wait for any event. */
  @Override
  public boolean sharesContext(int a, int b) {
    return true;
  }

  @Override
  public List<String> notes() {
    return List.copyOf(notes);
  }

  @Override
  public void close() {
    // Releasing a device waits for its work, which a gate on any other device may be holding up.
    devices.forEach(HipDevice::openGates);
    devices.forEach(HipDevice::close);
  }
}
