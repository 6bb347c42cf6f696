package io.accelerator.examples.jcuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.accelerator.Accelerator;
import io.accelerator.DeviceStream;
import io.accelerator.examples.GpuFreeProvider;
import jcuda.driver.CUdeviceptr;
import org.junit.jupiter.api.Test;

class JCudaKernelTest {
  @Test
  void itSquaresOurValuesAndReadsTheirs() throws Exception {
    try (Accelerator accelerator = Accelerator.open("cuda,null")) {
      assumeTrue(accelerator.name().equals("cuda"), "Needs a real NVIDIA GPU.");
    }
    // The example names its own provider, and takes only the leak check from here.
    assertThat(GpuFreeProvider.NULL.run(JCudaKernel::main))
        .containsExactly(
            "squares [1.0, 4.0, 9.0, 16.0]",
            "DEVICE on device 0 holds [7, 7, 7, 7]",
            "freed, it is HOST");
  }

  @Test
  void jcudaStillKeepsItsHandlesWhereWeLook() throws Exception {
    try (Accelerator accelerator = GpuFreeProvider.SIM.open();
        DeviceStream stream = accelerator.defaultDevice().createStream()) {
      assertThat(Handles.stream(stream.nativeHandle()))
          .hasToString("CUstream[nativePointer=0x%x]", stream.nativeHandle());
    }
    assertThat(Handles.addressOf(new CUdeviceptr())).isZero();
  }
}
