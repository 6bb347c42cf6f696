package io.accelerator.hip;

import com.google.auto.service.AutoService;
import io.accelerator.hip.binding.DriverBinding;
import io.accelerator.jna.Binding;
import io.accelerator.jna.DriverLibrary;
import io.accelerator.jna.LibrarySearch;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.spi.Backend;
import io.accelerator.spi.ProviderAbsentException;
import io.accelerator.spi.Setting;
import io.accelerator.spi.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** AMD GPUs, through the runtime of HIP 6 or later. It is experimental, and used only by name. */
@AutoService(AcceleratorProvider.class)
public final class HipProvider implements AcceleratorProvider {
  /** HIP 5 comes last, and only so that the user learns what is wrong with it. */
  private static final List<String> LIBRARIES =
      List.of("libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5");

  private static final String REMEDY =
      "Install the HIP runtime of ROCm 6.0 or later, or set "
          + HipSettings.LIBRARY.key()
          + " to its library.";

  /** For {@link java.util.ServiceLoader}. */
  public HipProvider() {}

  @Override
  public String name() {
    return "hip";
  }

  @Override
  public int priority() {
    return -1;
  }

  @Override
  public List<Setting<?>> settings() {
    return List.of(HipSettings.LIBRARY, HipSettings.POOL_CACHE);
  }

  /** There is always a reason not to try it unasked. */
  @Override
  public Optional<String> whyAbsent(Settings settings) {
    return Optional.of(whyNotTried(Path.of("/dev/kfd")));
  }

  static String whyNotTried(Path driverNode) {
    return HipBackend.EXPERIMENTAL
        + (Files.exists(driverNode)
            ? " This machine has AMD's driver (/dev/kfd), so you can try it. "
                + HipBackend.HOW_TO_TEST
            : " It needs AMD's driver, and there is no /dev/kfd.");
  }

  @Override
  public Backend open(Settings settings) {
    DriverLibrary library =
        settings.isSet(HipSettings.LIBRARY)
            ? DriverLibrary.loadNamed(HipSettings.LIBRARY, settings, REMEDY)
            : DriverLibrary.load(findLibrary(), REMEDY);
    return HipBackend.open(DriverBinding.bind(library, Binding.AUTO), library.name(), settings);
  }

  /** ROCm's own folder is often not on the library path. */
  private static String findLibrary() {
    String rocm = Objects.requireNonNullElse(System.getenv("ROCM_PATH"), "/opt/rocm") + "/lib/";
    return LIBRARIES.stream()
        .flatMap(name -> Stream.of(name, rocm + name))
        .filter(library -> LibrarySearch.find(library).isPresent())
        .findFirst()
        .orElseThrow(
            () ->
                new ProviderAbsentException(
                    "Neither libamdhip64.so.7 nor libamdhip64.so.6 is on the system's library path or in %s. %s"
                        .formatted(rocm, REMEDY)));
  }
}
