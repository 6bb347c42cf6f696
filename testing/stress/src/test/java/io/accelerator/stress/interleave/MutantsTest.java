package io.accelerator.stress.interleave;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.fixtures.Jvm;
import io.accelerator.fixtures.ProcessResult;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Breaks each mechanism in a copy of its source, in a way that one thread alone would not see. */
@Tag("long")
class MutantsTest {
  @ParameterizedTest(name = "{0}: {2}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          GUARD         | api/internal/lifetime/Resource         | guard.closeAndDrain\\(\\)          | guard.markClosed()
          TWO_CLOSERS   | api/internal/lifetime/Resource         | while \\(!released\\)              | if (!released && !claimed.get())
          FAST_PATH     | api/internal/lifetime/ResourceGuard    | && fastUser == 0                   | ''
          DRAINED_GUARD | api/internal/lifetime/ResourceGuard    | & CLOSED\\) == 0\\) \\{            | & CLOSED) >= 0) {
          ASYNC_CLOSE   | api/internal/lifetime/Resource         | try \\{\\s+reportUnused\\(\\);       | try {
          POOL          | api/internal/pool/PoolLedger           | synchronized (?=@Nullable Block take) | ''
          POOL_QUEUE    | api/internal/pool/PoolLedger           | changes == changesSeen             | true
          RING          | transfer/internal/queue/EventRing      | producers.(un)?lock\\(\\);         | ;
          RING          | transfer/internal/queue/EventRing      | consumers.(un)?lock\\(\\);         | ;
          CACHE         | transfer/internal/segment/MappingCache | driver.(un)?lock\\(\\);            | ;
          CACHE         | transfer/internal/segment/MappingCache | entry.leases\\+\\+;                | ;
          CLOSING_CACHE | transfer/internal/segment/MappingCache | !closed &&                         | ''
          """)
  void isCaught(Mechanism mechanism, String place, String regex, String mutation, @TempDir Path dir)
      throws Exception {
    String module = place.substring(0, place.indexOf('/'));
    Path source =
        Path.of("../../accelerator-" + module, "src/main/java/io/accelerator")
            .resolve(place.replaceFirst("^api/", "") + ".java");
    String original = Files.readString(source);
    assertThat(original).containsPattern(regex);
    Path mutant =
        Files.writeString(dir.resolve(source.getFileName()), original.replaceAll(regex, mutation));
    String classPath = Jvm.CLASS_PATH;
    String[] options = {"-proc:none", "-cp", classPath, "-d", dir.toString(), mutant.toString()};
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, options)).isZero();

    List<String> arguments =
        List.of(
            "-cp",
            dir + File.pathSeparator + classPath,
            Mechanism.class.getName(),
            mechanism.name());
    ProcessResult run = ProcessResult.of(Jvm.java(arguments).redirectErrorStream(true));

    assertThat(run.out()).contains("Broken: ");
    assertThat(run.status()).isNotZero();
  }
}
