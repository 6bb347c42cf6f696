package io.accelerator.cuda.binding;

import static io.accelerator.fixtures.CHeader.same;

import io.accelerator.fixtures.CHeader;
import io.accelerator.fixtures.DriverFunctions;
import io.accelerator.fixtures.Prerequisites;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.jna.StatusTable;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Has the C compiler compare our symbols, constants and structures with those of cuda.h. */
class HeaderTest {
  private static final Path INCLUDE =
      Path.of(System.getenv().getOrDefault("CUDA_HOME", "/usr/local/cuda"), "include");
  private static final CHeader HEADER = new CHeader("cuda.h", "-I" + INCLUDE);

  @BeforeEach
  void needsTheHeader() throws IOException {
    Path header = INCLUDE.resolve("cuda.h");
    if (!Files.exists(header)
        || !Files.readString(header, StandardCharsets.ISO_8859_1)
            .contains("define CUDA_VERSION 13")) {
      throw Prerequisites.missing("It needs cuda.h of CUDA 13 in " + INCLUDE + ". Set CUDA_HOME.");
    }
  }

  @Test
  void eachSymbolIsTheVersionThatTheHeaderDeclaresWithParametersAsWide() {
    HEADER.assertHolds(
        HEADER.signatures(
            "CUresult", DriverFunctions.of(CudaDriver.class), Map.of(IpcToken.class, 64)));
  }

  @Test
  void constantsAndStatusesHaveTheHeadersValues() throws IllegalAccessException {
    List<String> checks = new ArrayList<>();
    for (Field constant : Cu.class.getFields()) {
      String prefix = constant.getName().matches("SUCCESS|ERROR_.*") ? "CUDA_" : "CU_";
      checks.add(same("(long) " + prefix + constant.getName(), constant.get(null)));
    }
    for (StatusTable.Row status : Status.TABLE.rows()) {
      checks.add(same(status.name(), status.code()));
    }
    HEADER.assertHolds(checks);
  }

  /** Finds where our code writes each value, and asks whether the header has the field there. */
  @Test
  void structuresAreLaidOutAsInTheHeader() {
    List<String> checks = new ArrayList<>();
    checks.addAll(
        layout(
            "CUDA_MEMCPY2D",
            slot -> {
              Structs.copyRows(slot, 101, 102);
              Structs.source(slot, false, 103, 104);
              Structs.destination(slot, true, 105, 106);
            },
            Map.of(
                "WidthInBytes",
                101,
                "Height",
                102,
                "srcHost",
                103,
                "srcPitch",
                104,
                "dstDevice",
                105,
                "dstPitch",
                106,
                "srcMemoryType",
                Cu.MEMORYTYPE_HOST,
                "dstMemoryType",
                Cu.MEMORYTYPE_UNIFIED)));

    checks.addAll(
        layout(
            "CUmemAccessDesc",
            slot -> Structs.readWriteAccess(slot, 101, 102),
            Map.of("location.type", 101, "location.id", 102, "flags", 3)));
    checks.addAll(
        layout(
            "CUmemAllocationProp",
            slot -> Structs.properties(slot, 101, 102),
            Map.of("location.type", 101, "location.id", 102, "type", 1)));
    checks.addAll(
        layout(
            "CUmemPoolProps",
            slot -> Structs.properties(slot, 101, 102),
            Map.of("location.type", 101, "location.id", 102, "allocType", 1)));
    HEADER.assertHolds(checks);
  }

  private static List<String> layout(
      String struct, LongConsumer write, Map<String, Integer> fields) {
    List<Integer> words =
        OutParams.with(
            slot -> {
              write.accept(slot);
              return IntStream.range(0, NativeScratch.SLOT_BYTES / 4)
                  .mapToObj(i -> NativeScratch.getInt(slot + 4L * i))
                  .toList();
            });
    return CHeader.layout(struct, words, fields);
  }
}
