package io.accelerator.hip.device;

import io.accelerator.hip.binding.DriverBinding;
import io.accelerator.hip.binding.Hip;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.binding.Status;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.spi.ProviderAbsentException;
import java.util.List;
import java.util.stream.IntStream;

/** Checks the runtime's version, and lists its devices. */
public final class DeviceDiscovery {
  private DeviceDiscovery() {}

  /** Finds at least one device, or throws with the reason. It adds to the backend's notes. */
  public static List<DeviceProperties> run(CallScope calls, String route, List<String> notes) {
    HipDriver driver = calls.driver();
    int version = calls.readInt("hipRuntimeGetVersion", driver::hipRuntimeGetVersion);
    String release = DriverBinding.requireSupported(version);
    String runtime = "The runtime is " + release + ", reached through " + route + ".";
    notes.add(runtime);
    int count =
        OutParams.with(
            out -> {
              int status = calls.query(out, driver::hipGetDeviceCount);
              if (status == Hip.ERROR_NO_DEVICE
                  || (status == Hip.SUCCESS && NativeScratch.getInt(out) == 0)) {
                String reason =
                    Status.TABLE.failure(Hip.ERROR_NO_DEVICE, "hipGetDeviceCount").getMessage();
                throw new ProviderAbsentException(runtime + " " + reason, Hip.ERROR_NO_DEVICE);
              }
              Status.TABLE.check(status, "hipGetDeviceCount");
              return NativeScratch.getInt(out);
            });
    return IntStream.range(0, count)
        .mapToObj(index -> DeviceProperties.describe(calls, version, index, notes))
        .toList();
  }
}
