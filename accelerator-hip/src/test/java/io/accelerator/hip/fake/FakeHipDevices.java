package io.accelerator.hip.fake;

import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.RawPointers;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The devices, and each thread's current device and last error. */
final class FakeHipDevices {
  /** Integrated, managed memory, bus width, memory clock and waits for a value. */
  final Map<Integer, Integer> attributes =
      new HashMap<>(Map.of(16, 0, 24, 1, 59, 8192, 60, 1_300_000, 10_013, 1));

  final ThreadLocal<Integer> lastError = ThreadLocal.withInitial(() -> 0);
  private final ThreadLocal<Integer> current = ThreadLocal.withInitial(() -> 0);
  int version;
  int count = 2;
  boolean hasUuids = true;

  FakeHipDevices(HipRelease release) {
    version = release.version;
  }

  int current() {
    return current.get();
  }

  private void require(int device) {
    FakeDriverError.unless(device >= 0 && device < count, FakeDriverError.INVALID_DEVICE);
  }

  void hipRuntimeGetVersion(long out) {
    RawPointers.putInt(out, version);
  }

  void hipGetDeviceCount(long out) {
    RawPointers.putInt(out, count);
    FakeDriverError.unless(count > 0, 100);
  }

  void hipGetDevice(long out) {
    RawPointers.putInt(out, current());
  }

  void hipSetDevice(int device) {
    FakeDriverError.unless(count > 0, 100);
    require(device);
    current.set(device);
  }

  int hipPeekAtLastError() {
    return lastError.get();
  }

  int hipGetLastError() {
    return lastError.get();
  }

  void hipDeviceGetName(long out, int length, int device) {
    require(device);
    RawPointers.putString(out, length, "AMD Fake 1GB");
  }

  void hipDeviceGetPCIBusId(long out, int length, int device) {
    require(device);
    FakeDriverError.unlessValid(RawPointers.putString(out, length, "fa4e:c" + device + ":00.0"));
  }

  /** The bytes are text: what follows "GPU-" in the name that the kernel's driver gives. */
  void hipDeviceGetUuid(long out, int device) {
    require(device);
    String text = hasUuids ? "5f1e2d3c4b5a697" + device : "XX";
    RawPointers.at(out, 16).put(Arrays.copyOf(text.getBytes(StandardCharsets.US_ASCII), 16));
  }

  void hipDeviceTotalMem(long out, int device) {
    require(device);
    RawPointers.putLong(out, FakeMemory.TOTAL_MEMORY);
  }

  void hipDeviceGetAttribute(long out, int attribute, int device) {
    require(device);
    RawPointers.putInt(
        out, FakeDriverError.ifNull(attributes.get(attribute), FakeDriverError.INVALID_VALUE));
  }

  void hipDeviceCanAccessPeer(long out, int device, int peer) {
    require(device);
    require(peer);
    RawPointers.putInt(out, device == peer ? 0 : 1);
  }
}
