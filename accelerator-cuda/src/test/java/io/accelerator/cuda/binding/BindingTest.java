package io.accelerator.cuda.binding;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.fixtures.CCompiler;
import io.accelerator.fixtures.DriverFunctions;
import io.accelerator.fixtures.Jvm;
import io.accelerator.fixtures.ProcessResult;
import io.accelerator.jna.Binding;
import io.accelerator.jna.DriverLibrary;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Calls every function of the table in a C library that answers with a digest of its own name and
 * of each argument. The library also has the other versions of each symbol, which answer -1.
 */
class BindingTest {
  private static final long MODULUS = 2_147_483_647;
  private static final List<Method> FUNCTIONS = DriverFunctions.of(CudaDriver.class);

  @TempDir Path folder;

  static List<Binding> bindings() {
    return Runtime.version().feature() < 22
        ? List.of(Binding.JNA)
        : List.of(Binding.JNA, Binding.FFM);
  }

  @ParameterizedTest
  @MethodSource("bindings")
  void eachCallReachesItsOwnSymbolWithEveryBitOfItsArguments(Binding binding) throws IOException {
    String source = FUNCTIONS.stream().map(BindingTest::versionsOf).collect(Collectors.joining());
    assertThat(callAll(source, binding))
        .containsExactlyInAnyOrderElementsOf(
            FUNCTIONS.stream().map(BindingTest::expected).toList());
  }

  @Test
  void anOlderDriverTimesEventsByTheBareName() throws IOException {
    String source =
        FUNCTIONS.stream()
            .map(f -> definition(f, f.getName().replace("ElapsedTime_v2", "ElapsedTime")))
            .collect(Collectors.joining());
    assertThat(callAll(source, Binding.AUTO))
        .containsExactlyInAnyOrderElementsOf(
            FUNCTIONS.stream().map(BindingTest::expected).toList());
  }

  private List<String> callAll(String functions, Binding binding) throws IOException {
    String prelude =
        """
        #include <stdint.h>
        typedef struct { unsigned char bytes[64]; } token;
        static uint64_t mix(uint64_t sum, uint64_t value) { return sum * 31 + value; }
        static uint64_t digest(token t) {
          uint64_t sum = 0;
          for (int i = 0; i < 64; i++) sum = mix(sum, t.bytes[i]);
          return sum;
        }
        """;
    Path library = CCompiler.compile(prelude + functions, folder.resolve("libecho.so"));
    List<String> options =
        List.of(Jvm.NATIVE_ACCESS, "-Dlibrary=" + library, "-Dbinding=" + binding);
    return ProcessResult.outputOf(Jvm.running(options, Caller.class)).lines().toList();
  }

  private static String versionsOf(Method function) {
    String bare = function.getName().replaceAll("_v\\d$", "");
    return Stream.of(bare, bare + "_v2", bare + "_v3", bare + "_ptsz")
        .map(
            name ->
                name.equals(function.getName())
                    ? definition(function, name)
                    : "int " + name + "(void) { return -1; }\n")
        .collect(Collectors.joining());
  }

  private static String definition(Method function, String symbol) {
    Map<Class<?>, String> cTypes =
        Map.of(
            long.class,
            "uint64_t",
            int.class,
            "uint32_t",
            byte.class,
            "uint8_t",
            IpcToken.class,
            "token");
    List<String> parameters = new ArrayList<>();
    String sum = Integer.toUnsignedString(function.getName().hashCode()) + "u";
    for (Class<?> type : function.getParameterTypes()) {
      String name = "p" + parameters.size();
      parameters.add(cTypes.get(type) + " " + name);
      sum = "mix(%s, %s)".formatted(sum, type.isPrimitive() ? name : "digest(" + name + ")");
    }
    return "int %s(%s) { return %s %% %s; }\n"
        .formatted(symbol, String.join(", ", parameters), sum, MODULUS);
  }

  /** Every width has its top bit set, and the token has zeros in it. */
  private static Object[] argumentsOf(Method function) {
    Class<?>[] types = function.getParameterTypes();
    Object[] arguments = new Object[types.length];
    for (int i = 0; i < types.length; i++) {
      if (types[i] == long.class) {
        arguments[i] = 0x8877_6655_4433_2211L + (1L << 32) * i;
      } else if (types[i] == int.class) {
        arguments[i] = 0x8000_0100 + i;
      } else if (types[i] == byte.class) {
        arguments[i] = (byte) 0xfe;
      } else {
        byte[] bytes = new byte[64];
        new Random(64).nextBytes(bytes);
        Arrays.fill(bytes, 3, 9, (byte) 0);
        arguments[i] = IpcToken.of(bytes);
      }
    }
    return arguments;
  }

  private static String expected(Method function) {
    long sum = Integer.toUnsignedLong(function.getName().hashCode());
    for (Object argument : argumentsOf(function)) {
      sum = sum * 31 + unsigned(argument);
    }
    return function.getName() + " " + Long.remainderUnsigned(sum, MODULUS);
  }

  private static long unsigned(Object argument) {
    if (argument instanceof IpcToken token) {
      return IntStream.range(0, 64)
          .mapToLong(i -> token.reserved[i] & 0xff)
          .reduce(0, (sum, b) -> sum * 31 + b);
    } else if (argument instanceof Byte value) {
      return Byte.toUnsignedLong(value);
    }
    return argument instanceof Integer value ? Integer.toUnsignedLong(value) : (Long) argument;
  }

  static final class Caller {
    public static void main(String[] arguments) throws ReflectiveOperationException {
      CudaDriver driver =
          DriverBinding.bind(
              DriverLibrary.load(System.getProperty("library"), ""),
              Binding.valueOf(System.getProperty("binding")));
      List<Object> parts =
          Stream.of(
                  Optional.of(driver),
                  driver.pools(),
                  driver.vmm(),
                  driver.ipc(),
                  driver.eventIpc(),
                  driver.timer(),
                  driver.waits(),
                  driver.kernels())
              .<Object>map(Optional::orElseThrow)
              .toList();
      for (Method function : FUNCTIONS) {
        Object part =
            parts.stream()
                .filter(function.getDeclaringClass()::isInstance)
                .findFirst()
                .orElseThrow();
        System.out.println(function.getName() + " " + function.invoke(part, argumentsOf(function)));
      }
    }
  }
}
