package io.accelerator.cli.info;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import io.accelerator.cli.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InfoTest {
  private static final String NO_DRIVER = "--set=accelerator.cuda.library=/no/such/libcuda.so.1";
  private static final String NO_HIP = "--set=accelerator.hip.library=/no/such/libamdhip64.so";

  @TempDir Path folder;

  @Test
  void describesEachProviderAndDevice() {
    CommandResult run =
        CommandResult.of("info", "--json", "--provider=sim,null", "--set=accelerator.device=1")
            .expect(0);
    assertThat(run.json().get("selected").getAsString()).isEqualTo("sim");
    assertThat(run.json().get("defaultDevice").getAsInt()).isEqualTo(1);
    assertThat(run.columns("providers", "name", "state"))
        .containsExactly(
            "sim selected", "null outranked", "cuda excluded", "opencl excluded", "hip excluded");
    assertThat(run.columns("providers", "reason")).noneMatch(String::isBlank);
    assertThat(run.columns("devices", "index", "name"))
        .containsExactly("0 Simulated device 0", "1 Simulated device 1");
    assertThat(run.columns("devices", "uuid")).doesNotHaveDuplicates();
    JsonObject device = run.rows("devices").get(0);
    assertThat(device.get("pci").getAsString()).matches("\\p{XDigit}+:..:..\\..");
    assertThat(device.getAsJsonArray("capabilities")).contains(new JsonPrimitive("vmm_memory"));
  }

  @Test
  void saysWhyNoGpuIsUsed() {
    assertThat(CommandResult.of("info", "--provider=cuda,null", NO_DRIVER).expect(0).out())
        .contains("Selected: null", "/no/such/libcuda.so.1", "No GPU is used");
  }

  @Test
  void hipIsOfferedAsAnExperimentAndNeverTriedUnasked() {
    CommandResult run =
        CommandResult.of("info", "--json", "--provider=^cuda,opencl", NO_HIP).expect(0);
    assertThat(run.json().get("selected").getAsString()).isEqualTo("null");
    assertThat(run.columns("providers", "name", "state", "reason"))
        .filteredOn(row -> row.startsWith("hip "))
        .singleElement()
        .asString()
        .startsWith("hip excluded")
        .contains("accelerator.provider=hip", "experimental", "never run on an AMD GPU", "/dev/kfd")
        .doesNotContain("/no/such");
  }

  @Test
  void hipByNameSaysWhichLibraryIsMissingAndWhatToDo() {
    CommandResult.of("info", "--provider=hip", NO_HIP)
        .expectRefusal("/no/such/libamdhip64.so. Install the HIP runtime");
  }

  /** ErrorsPageTest checks that the page quotes the provider's own words. */
  @Test
  void theCommandThatHipSuggestsGetsAsFarAsItsLibrary() throws IOException {
    String page = Files.readString(Path.of("../docs/reference/errors.md"));
    String command = page.replaceFirst("(?s).*`accelerator (tck --provider hip [^`]*)`.*", "$1");
    Object[] words = (command + " " + NO_HIP).split(" ", -1);
    Object[] args =
        Stream.of(words).map(w -> w.equals("hip.xml") ? folder.resolve("hip.xml") : w).toArray();
    CommandResult run = CommandResult.of(args).expect(2);
    assertThat(run.out() + run.err()).contains("/no/such/libamdhip64.so");
  }

  @Test
  void aNamedProviderThatDoesNotOpenIsAnError() {
    CommandResult.of("info", "--json", "--provider=cuda", NO_DRIVER)
        .expectRefusal("/no/such/libcuda.so.1");
  }

  @Test
  void showsEachSettingsValueAndSource() throws IOException {
    Path file = folder.resolve("site.properties");
    Files.writeString(file, "accelerator.provider=sim\r\naccelerator.leaks=ignore\r\n");
    CommandResult run =
        CommandResult.of("info", "--settings", "--config", file, "--set", "accelerator.leaks=fail");
    assertThat(run.expect(0).out())
        .containsPattern("accelerator.provider +sim +line 1 of .*site.properties")
        .containsPattern("accelerator.leaks +fail +the command line")
        .containsPattern("accelerator.trace +false +the default")
        .containsPattern("accelerator.device +\\(unset\\)");
  }

  @Test
  void aValueStaysTextInJson() {
    String value = "a\"b\\c=<é>\t}";
    CommandResult run =
        CommandResult.of(
            "info", "--json", "--provider=null", "--set=accelerator.cuda.library=" + value);
    assertThat(run.columns("settings", "key", "value"))
        .contains("accelerator.cuda.library " + value);
  }
}
