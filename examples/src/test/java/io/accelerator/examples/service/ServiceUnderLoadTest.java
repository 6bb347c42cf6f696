package io.accelerator.examples.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.examples.GpuFreeProvider;
import io.accelerator.examples.service.Service.Budget;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ServiceUnderLoadTest {
  @ParameterizedTest
  @EnumSource(names = {"SIM", "OPENCL"})
  void itKeepsItsBounds(GpuFreeProvider provider) throws Exception {
    assertThat(provider.run(ServiceUnderLoad::main, "0", "40", "4"))
        .contains(
            "all 80 answers were right, and 0 requests got no memory in time",
            "ok: device memory peaked at 16384 of 16384",
            "ok: 0 bytes, 0 buffers, 0 streams and 0 events are left",
            "ok: the accelerator closed in time, with no leak");
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(names = {"SIM", "OPENCL"})
  void itKeepsThemWithAThousandClients(GpuFreeProvider provider) throws Exception {
    assertThat(provider.run(ServiceUnderLoad::main, "3", "1000", "4"))
        .contains("ok: device memory peaked at 409600 of 409600");
  }

  @Test
  void aClientNoticesAWrongAnswer() throws Exception {
    try (Accelerator accelerator = GpuFreeProvider.SIM.open()) {
      Device device = accelerator.defaultDevice();
      Kernel right = new SimKernel(device);
      Kernel wrong = (queue, state, token) -> right.launch(queue, state.slice(0, 252), token);
      Service service = new Service(device, wrong, new Budget(256, 256, 256, 256));
      assertThatIllegalStateException()
          .isThrownBy(new Client(service, 64, 1)::finish)
          .withMessageStartingWith("Wrong answer: state[63] is 0");
      assertThat(service.shutDown(Duration.ofMinutes(1))).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "1 10", "-1 10 1", "1 9 1", "1 10 0", "1 10 1 1", "a b c"})
  void badArgumentsGetTheUsage(String arguments) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ServiceUnderLoad.main(arguments.split(" ", -1)))
        .withMessageStartingWith("Give SECONDS");
  }

  @Test
  void withNoDeviceItSaysWhatToDo() {
    assertThatIllegalStateException()
        .isThrownBy(() -> GpuFreeProvider.NULL.run(ServiceUnderLoad::main, "0", "10", "1"))
        .withMessageContaining("-Daccelerator.provider=sim");
  }
}
