package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.jna.NativeScratch;
import io.accelerator.jna.OutParams;
import io.accelerator.spi.HostMemory;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.function.LongFunction;

/** Has the driver compile PTX for a device. Unlike loading, that waits for no stream. */
record KernelCompiler(DeviceContext context, CudaDriver.Kernels calls) {
  /** Returns the machine code for a resource of this package. */
  byte[] compile(String resource) {
    byte[] ptx = read(resource);
    long link = context.create("cuLinkCreate", out -> calls.cuLinkCreate_v2(0, 0, 0, out));
    try {
      return inNativeMemory(ptx, text -> link(link, text, ptx.length + 1L));
    } finally {
      context.cleanUp("cuLinkDestroy", () -> calls.cuLinkDestroy(link));
    }
  }

  private byte[] link(long link, long text, long size) {
    context.call(
        "cuLinkAddData",
        () -> calls.cuLinkAddData_v2(link, Cu.JIT_INPUT_PTX, text, size, 0, 0, 0, 0));
    return OutParams.with(
        out -> {
          context.call("cuLinkComplete", () -> calls.cuLinkComplete(link, out, out + Long.BYTES));
          byte[] code = new byte[Math.toIntExact(NativeScratch.getLong(out + Long.BYTES))];
          HostMemory.asByteBuffer(NativeScratch.getLong(out), code.length).get(code);
          return code;
        });
  }

  private static byte[] read(String resource) {
    try (InputStream in = KernelCompiler.class.getResourceAsStream(resource)) {
      return Objects.requireNonNull(in, "The provider's jar lacks " + resource).readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Makes a call with the address of a copy of some bytes, which a zero byte follows. */
  static <T> T inNativeMemory(byte[] bytes, LongFunction<T> call) {
    long address = HostMemory.allocate(bytes.length + 1L);
    try {
      HostMemory.asByteBuffer(address, bytes.length + 1).put(bytes).put((byte) 0);
      return call.apply(address);
    } finally {
      HostMemory.free(address);
    }
  }
}
