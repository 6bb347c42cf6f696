package io.accelerator.compatibility;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.conditions.ArchConditions.onlyHaveDependenciesWhere;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import io.accelerator.compatibility.Layers.Position;
import java.io.File;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
  private static final String SHARED_HELPERS = "io.accelerator.internal.util";

  private static Map<String, Position> layers;

  @BeforeAll
  static void readThePage() throws IOException {
    layers = Layers.fromThePage();
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("io.(**)").should().beFreeOfCycles().check(Project.CLASSES);
  }

  @Test
  void thePageListsEveryPackage() {
    assertThat(Project.CLASSES).map(JavaClass::getPackageName).hasSameElementsAs(layers.keySet());
  }

  @Test
  void packagesUseOnlyLowerLayers() {
    classes()
        .should(
            onlyHaveDependenciesWhere(
                describe("the architecture page allows them", ArchitectureTest::isAllowed)))
        .check(Project.CLASSES);
  }

  private static boolean isAllowed(Dependency dependency) {
    String origin = dependency.getOriginClass().getPackageName();
    String target = dependency.getTargetClass().getPackageName();
    Position from = layers.get(origin);
    Position to = layers.get(target);
    if (to == null || origin.equals(target)) {
      return true;
    }
    return from.module().equals(to.module())
        ? from.depth() < to.depth()
        : !target.contains(".internal") || target.equals(SHARED_HELPERS);
  }

  /** The API is not among them: its public classes refer to each other by design. */
  @ParameterizedTest
  @ValueSource(
      strings = {"cuda", "hip", "opencl", "jna", "sim", "transfer.internal", "tck.internal"})
  void classesFormNoCycle(String part) {
    SliceAssignment byTopLevelClass =
        new SliceAssignment() {
          @Override
          public SliceIdentifier getIdentifierOf(JavaClass type) {
            return type.getName().startsWith("io.accelerator." + part + ".")
                ? SliceIdentifier.of(type.getName().replaceAll("\\$.*", ""))
                : SliceIdentifier.ignore();
          }

          @Override
          public String getDescription() {
            return "top-level classes of " + part;
          }
        };
    slices().assignedFrom(byTopLevelClass).should().beFreeOfCycles().check(Project.CLASSES);
  }

  @Test
  void noModuleEscapesTheseTests() throws IOException {
    assertThat(Project.sources())
        .map(source -> source.toString().replace(File.separatorChar, '.'))
        .map(path -> path.replaceAll(".*src\\.main\\.java\\.|\\.java$", ""))
        .filteredOn(name -> !name.endsWith("-info"))
        .as("Classes that are not here. Add their module to testing/compatibility/pom.xml")
        .isNotEmpty()
        .allMatch(Project.CLASSES::contain);
  }
}
