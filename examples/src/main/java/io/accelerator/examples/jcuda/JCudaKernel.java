package io.accelerator.examples.jcuda;

import static jcuda.driver.JCudaDriver.cuLaunchKernel;
import static jcuda.driver.JCudaDriver.cuMemAlloc;
import static jcuda.driver.JCudaDriver.cuMemFree;
import static jcuda.driver.JCudaDriver.cuMemsetD32;
import static jcuda.driver.JCudaDriver.cuModuleGetFunction;
import static jcuda.driver.JCudaDriver.cuModuleLoadData;
import static jcuda.driver.JCudaDriver.cuModuleUnload;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import java.util.Arrays;
import java.util.List;
import jcuda.Pointer;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;

/** Launches a kernel through JCuda on our buffer and stream, then borrows memory from JCuda. */
public final class JCudaKernel {
  /** Squares one float in each block. */
  private static final String PTX =
      """
      .version 7.0
      .target sm_52
      .address_size 64

      .visible .entry square(.param .u64 values) {
        .reg .u32 %index;
        .reg .u64 %address;
        .reg .f32 %value;

        ld.param.u64 %address, [values];
        mov.u32 %index, %ctaid.x;
        mad.wide.u32 %address, %index, 4, %address;
        ld.f32 %value, [%address];
        mul.f32 %value, %value, %value;
        st.f32 [%address], %value;
        ret;
      }
      """;

  private JCudaKernel() {}

  /** Prints the squares, then what JCuda's memory is and holds. */
  public static void main(String[] arguments) throws ReflectiveOperationException {
    try (Accelerator accelerator = Accelerator.open("cuda")) {
      JCudaDriver.setExceptionsEnabled(true);
      Device device = accelerator.defaultDevice();
      CUmodule module = new CUmodule();
      device.callCurrent(() -> cuModuleLoadData(module, PTX));
      try {
        CUfunction square = new CUfunction();
        device.callCurrent(() -> cuModuleGetFunction(square, module, "square"));
        launchOnOurMemory(device, square);
      } finally {
        device.callCurrent(() -> cuModuleUnload(module));
      }
      borrowTheirMemory(accelerator, device);
    }
  }

  private static void launchOnOurMemory(Device device, CUfunction square) {
    float[] values = {1, 2, 3, 4};
    try (DeviceBuffer buffer = device.allocate(4L * values.length);
        DeviceStream stream = device.createStream()) {
      buffer.copyFrom(values);
      Pointer parameters = Pointer.to(Pointer.to(new long[] {buffer.address()}));
      stream.submit(
          List.of(buffer), // closing the buffer will wait for the kernel
          handle -> {
            CUstream queue = Handles.stream(handle);
            cuLaunchKernel(square, values.length, 1, 1, 1, 1, 1, 0, queue, parameters, null);
          });
      stream.whenDone().join();
      buffer.copyTo(values);
    }
    System.out.println("squares " + Arrays.toString(values));
  }

  private static void borrowTheirMemory(Accelerator accelerator, Device device)
      throws ReflectiveOperationException {
    int[] values = new int[4];
    CUdeviceptr theirs = new CUdeviceptr();
    device.callCurrent(() -> cuMemAlloc(theirs, 4L * values.length));
    long address = Handles.addressOf(theirs);
    Runnable free = () -> device.callCurrent(() -> cuMemFree(theirs));
    try (DeviceBuffer borrowed = device.wrap(address, 4L * values.length, free)) {
      device.callCurrent(() -> cuMemsetD32(theirs, 7, values.length));
      borrowed.copyTo(values); // comes after JCuda's work on the default stream
      System.out.println(accelerator.checkAddress(address) + " holds " + Arrays.toString(values));
    }
    System.out.println("freed, it is " + accelerator.checkAddress(address));
  }
}
