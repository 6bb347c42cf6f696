package io.accelerator.stress.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.DeviceStream;
import io.accelerator.cuda.fake.FakeCuda;
import io.accelerator.fakegpu.FakeDriver;
import io.accelerator.model.StreamOption;
import io.accelerator.stress.FakeDriverKind;
import io.accelerator.stress.Tasks;
import io.accelerator.transfer.BufferChannel;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Calls every public method of the API and of transfer while another thread captures a graph. The
 * methods are found by reflection, so a new one fails here until {@link CallSamples} can give it a
 * receiver and arguments with which it succeeds.
 */
@ParameterizedClass
@EnumSource(FakeDriverKind.class)
class EveryCallDuringCaptureTest {
  private static FakeDriver process;
  private static FakeDriver peerProcess;

  @Parameter FakeDriverKind kind;

  @BeforeParameterizedClassInvocation
  static void startBothProcesses(FakeDriverKind kind) {
    process = kind.selfStarting();
    peerProcess = kind.selfStarting();
  }

  static Stream<Method> publicMethods() throws Exception {
    List<Class<?>> types = new ArrayList<>(classesBeside(Accelerator.class));
    types.addAll(classesBeside(BufferChannel.class));
    return types.stream()
        .filter(type -> Modifier.isPublic(type.getModifiers()) && !type.isEnum())
        .flatMap(type -> Stream.of(type.getDeclaredMethods()))
        .filter(method -> Modifier.isPublic(method.getModifiers()) && !method.isSynthetic())
        .filter(method -> process instanceof FakeCuda || !sharesAnEvent(method))
        .sorted(Comparator.comparing(Method::toString));
  }

  /** The HIP provider does not. */
  private static boolean sharesAnEvent(Method method) {
    return method.toString().matches(".*(openIpcEvent|DeviceEvent\\.ipcHandle)\\(.*");
  }

  private static List<Class<?>> classesBeside(Class<?> known)
      throws IOException, URISyntaxException, ClassNotFoundException {
    Path source = Path.of(known.getProtectionDomain().getCodeSource().getLocation().toURI());
    String folder = known.getPackageName().replace('.', '/');
    try (FileSystem jar = Files.isDirectory(source) ? null : FileSystems.newFileSystem(source);
        Stream<Path> files =
            Files.list(jar == null ? source.resolve(folder) : jar.getPath(folder))) {
      List<Class<?>> types = new ArrayList<>();
      for (String name : files.map(file -> file.getFileName().toString()).toList()) {
        if (name.endsWith(".class")) {
          types.add(Class.forName(known.getPackageName() + "." + name.replace(".class", "")));
        }
      }
      assertThat(types).contains(known);
      return types;
    }
  }

  /** The samples are made and closed during the captures too. */
  @ParameterizedTest(name = "{0}")
  @MethodSource("publicMethods")
  void theCallSucceedsAndTheCapturesStayIntact(Method method) {
    try (Accelerator other =
            Accelerator.builder().provider(FakeDriverKind.providerOn(process)).open();
        DeviceStream plain = other.device(0).createStream();
        DeviceStream blocking = other.device(0).createStream(StreamOption.ORDER_AFTER_DEFAULT)) {
      List<Long> capturing = List.of(plain.nativeHandle(), blocking.nativeHandle());
      capturing.forEach(process::beginCapture);
      List<FakeDriver.Graph> graphs;
      try {
        Tasks.finish(Tasks.start(Tasks.PLATFORM, () -> call(samples(method))));
      } finally {
        graphs = capturing.stream().map(process::endCapture).toList();
      }
      assertThat(graphs).containsOnly(new FakeDriver.Graph(0, 0));
    }
  }

  private static CallSamples samples(Method method) {
    return new CallSamples(method, process, peerProcess);
  }

  private static void call(CallSamples samples) throws Exception {
    try {
      samples.call();
    } finally {
      samples.closeAll();
    }
  }
}
