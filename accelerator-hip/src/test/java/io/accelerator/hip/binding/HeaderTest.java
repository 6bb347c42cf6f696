package io.accelerator.hip.binding;

import static io.accelerator.fixtures.CHeader.same;
import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.fixtures.CHeader;
import io.accelerator.fixtures.DriverFunctions;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.StatusTable;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.opentest4j.TestAbortedException;

/**
 * Has the C compiler compare our symbols, constants and structures with those of AMD's header. CI
 * has no such header, so it skips this test like any other machine.
 */
class HeaderTest {
  /** Older headers lack {@code hipStreamLegacy}. */
  private static final Pattern FROM_6_2 =
      Pattern.compile("VERSION_MAJOR (6\\s+#define HIP_VERSION_MINOR [2-9]|[7-9]|\\d\\d)");

  private record Member(String struct, String name, int bytes) {}

  private static final Map<String, Member> MEMBERS =
      Map.of(
          "POINTER_TYPE",
          new Member("hipPointerAttribute_t", "type", 4),
          "POINTER_DEVICE",
          new Member("hipPointerAttribute_t", "device", 4),
          "POINTER_HOST",
          new Member("hipPointerAttribute_t", "hostPointer", 8));

  private CHeader header;

  @BeforeEach
  void findTheHeader() throws IOException {
    header = new CHeader("hip/hip_runtime_api.h", "-D__HIP_PLATFORM_AMD__", "-I" + include());
  }

  /** A folder that the property names is used whatever it holds, so that run is never skipped. */
  private static Path include() throws IOException {
    String named = System.getProperty("hip.include");
    if (named != null) {
      assertThat(Path.of(named, "hip", "hip_runtime_api.h")).exists();
      return Path.of(named);
    }
    List<Path> folders =
        List.of(
            Path.of(System.getenv().getOrDefault("ROCM_PATH", "/opt/rocm"), "include"),
            Path.of("/usr/include"));
    for (Path folder : folders) {
      Path version = folder.resolve("hip/hip_version.h");
      if (Files.exists(version) && FROM_6_2.matcher(Files.readString(version)).find()) {
        return folder;
      }
    }
    throw new TestAbortedException(
        "It needs the headers of HIP 6.2 or later in one of %s. Set ROCM_PATH or -Dhip.include."
            .formatted(folders));
  }

  @Test
  void eachSymbolIsTheVersionThatTheHeaderDeclaresWithParametersAsWide() {
    header.assertHolds(
        header.signatures(
            "hipError_t",
            DriverFunctions.of(HipDriver.class),
            Map.of(IpcToken.class, new IpcToken().size())));
  }

  @Test
  void constantsAndStatusesHaveTheHeadersValues() throws IllegalAccessException {
    List<String> checks = new ArrayList<>();
    for (Field constant : Hip.class.getFields()) {
      checks.add(same("(long) " + nameInHeader(constant.getName()), constant.get(null)));
    }
    for (StatusTable.Row status : Status.TABLE.rows()) {
      checks.add(same(status.name(), status.code()));
    }
    header.assertHolds(checks);
  }

  private static String nameInHeader(String constant) {
    if (constant.matches("POINTER_ATTRIBUTE_.*|IPC_HANDLE_SIZE")) {
      return "HIP_" + constant;
    }
    return Pattern.compile("_(.)")
        .matcher("hip_" + constant.toLowerCase(Locale.ROOT))
        .replaceAll(word -> word.group(1).toUpperCase(Locale.ROOT));
  }

  @Test
  void structuresAreLaidOutAsInTheHeader() throws IllegalAccessException {
    assertThat(Structs.class.getFields())
        .extracting(Field::getName)
        .containsExactlyInAnyOrderElementsOf(MEMBERS.keySet());
    List<String> checks = new ArrayList<>();
    for (Field offset : Structs.class.getFields()) {
      Member member = MEMBERS.get(offset.getName());
      checks.add(same("offsetof(%s, %s)".formatted(member.struct, member.name), offset.get(null)));
      checks.add(
          same("sizeof(((%s *) 0)->%s)".formatted(member.struct, member.name), member.bytes));
      checks.add(same("(sizeof(%s) <= %s)".formatted(member.struct, NativeScratch.SLOT_BYTES), 1));
    }
    checks.add(same("sizeof(hipUUID)", 16));
    header.assertHolds(checks);
  }
}
