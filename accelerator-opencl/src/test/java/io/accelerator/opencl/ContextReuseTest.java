package io.accelerator.opencl;

import static io.accelerator.model.MemoryKind.DEVICE;
import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.fixtures.Interceptor;
import io.accelerator.opencl.binding.Cl;
import io.accelerator.opencl.binding.OpenClDriver;
import io.accelerator.opencl.device.DeviceTypes;
import io.accelerator.spi.Backend;
import io.accelerator.spi.Memory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** NVIDIA's contexts outlive their backends. PoCL stands in, under NVIDIA's vendor id. */
@ExtendWith(Pocl.class)
class ContextReuseTest {
  private final DriverSpy spy = new DriverSpy();
  private final OpenClDriver nvidia =
      Interceptor.around(
          OpenClDriver.class,
          spy.cl,
          call -> {
            Object result = call.proceed();
            if (call.name().equals("clGetDeviceInfo")
                && call.arguments()[1].equals(Cl.CL_DEVICE_VENDOR_ID)) {
              byte[] value = (byte[]) call.arguments()[3];
              ByteBuffer.wrap(value).order(ByteOrder.nativeOrder()).putInt(0x10DE);
            }
            return result;
          });

  private int created;

  @Test
  void aClosedBackendsContextServesTheNextUnlessItIsLost() {
    spy.beforeEachCall(
        call -> {
          if (call.equals("clCreateContext")) {
            created++;
            spy.answerTruly();
          }
        });
    for (int i = 0; i < 3; i++) {
      openAndUse().close();
    }
    assertThat(created).isOne();
    assertThat(spy.held()).isEqualTo(Map.of("context", 1));

    spy.failCommands(Cl.CL_OUT_OF_RESOURCES);
    Backend first = openAndUse();
    assertThat(created).as("after a loss").isEqualTo(2);

    openAndUse().close();
    first.close();
    first.close();
    assertThat(created).as("with two backends open").isEqualTo(3);
    assertThat(spy.held()).isEqualTo(Map.of("context", 2));
  }

  private Backend openAndUse() {
    Backend backend = new OpenClBackend(nvidia, DeviceTypes.CPU);
    Memory memory = backend.devices().get(0).memory();
    memory.memRelease(DEVICE, memory.memAlloc(DEVICE, 8), 8);
    return backend;
  }
}
