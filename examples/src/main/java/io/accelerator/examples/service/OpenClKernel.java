package io.accelerator.examples.service;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;

/** The kernel in OpenCL C. */
final class OpenClKernel implements Kernel {
  private static final int CL_QUEUE_CONTEXT = 0x1090;
  private static final String SOURCE =
      """
      kernel void advance(global uint *state, uint token) {
        uint i = get_global_id(0);
        state[i] = 31 * state[i] + token + i;
      }
      """;

  private final Driver cl = new Driver("libOpenCL.so.1", "OpenCL.dll");
  private final long kernel;

  OpenClKernel(Device device) {
    long queue = device.defaultStream().nativeHandle();
    long[] context = {0};
    cl.call("clGetCommandQueueInfo", queue, CL_QUEUE_CONTEXT, 8L, context, 0L);
    long program = cl.create("clCreateProgramWithSource", context[0], 1, new String[] {SOURCE}, 0L);
    try {
      cl.call("clBuildProgram", program, 0, 0L, 0L, 0L, 0L);
      kernel = cl.create("clCreateKernel", program, "advance");
    } finally {
      cl.call("clReleaseProgram", program);
    }
  }

  /** Synchronized, because a {@code cl_kernel} holds one set of arguments. */
  @Override
  public synchronized void launch(long nativeStream, DeviceBuffer state, int token) {
    long[] items = {state.size() / Integer.BYTES};
    cl.call("clSetKernelArgSVMPointer", kernel, 0, state.address());
    cl.call("clSetKernelArg", kernel, 1, (long) Integer.BYTES, new int[] {token});
    cl.call("clEnqueueNDRangeKernel", nativeStream, kernel, 1, 0L, items, 0L, 0, 0L, 0L);
  }

  @Override
  public void close() {
    cl.call("clReleaseKernel", kernel);
  }
}
