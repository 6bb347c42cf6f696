package io.accelerator.examples.service;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;

/** The kernel in PTX, for CUDA. */
final class CudaKernel implements Kernel {
  private static final int BLOCK = 256;
  private static final String PTX =
      """
      .version 7.0
      .target sm_52
      .address_size 64

      .visible .entry advance(.param .u64 state, .param .u32 length, .param .u32 token) {
        .reg .pred %outside;
        .reg .u32 %block, %width, %thread, %i, %length, %token, %value;
        .reg .u64 %address;

        mov.u32 %block, %ctaid.x;
        mov.u32 %width, %ntid.x;
        mov.u32 %thread, %tid.x;
        mad.lo.u32 %i, %block, %width, %thread;
        ld.param.u32 %length, [length];
        setp.ge.u32 %outside, %i, %length;
        @%outside ret;

        ld.param.u64 %address, [state];
        ld.param.u32 %token, [token];
        mad.wide.u32 %address, %i, 4, %address;
        ld.u32 %value, [%address];
        mad.lo.u32 %value, %value, 31, %token;
        add.u32 %value, %value, %i;
        st.u32 [%address], %value;
        ret;
      }
      """;

  private final Driver cuda = new Driver("libcuda.so.1", "nvcuda.dll");
  private final Device device;
  private final long module;
  private final long function;

  CudaKernel(Device device) {
    this.device = device;
    long[] handle = {0};
    callCurrent("cuModuleLoadData", handle, PTX);
    module = handle[0];
    callCurrent("cuModuleGetFunction", handle, module, "advance");
    function = handle[0];
  }

  @Override
  public void launch(long nativeStream, DeviceBuffer state, int token) {
    int length = Math.toIntExact(state.size() / Integer.BYTES);
    int blocks = (length - 1) / BLOCK + 1;
    try (Memory values = new Memory(16)) {
      values.setLong(0, state.address());
      values.setInt(8, length);
      values.setInt(12, token);
      long first = Pointer.nativeValue(values);
      long[] pointers = {first, first + 8, first + 12};
      cuda.call(
          "cuLaunchKernel", function, blocks, 1, 1, BLOCK, 1, 1, 0, nativeStream, pointers, 0L);
    }
  }

  @Override
  public void close() {
    if (!device.isLost()) {
      callCurrent("cuModuleUnload", module);
    }
  }

  private void callCurrent(String name, Object... arguments) {
    device.callCurrent(
        () -> {
          cuda.call(name, arguments);
          return true;
        });
  }
}
