package io.accelerator.cuda.fake;

import io.accelerator.fakegpu.FakeDriverError;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.RawPointers;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;

/** The devices, and a stack of contexts for each thread. */
final class FakeDevices {
  static final long FOREIGN_CONTEXT = 0x7c00_0000_00f0L;
  static final long GREEN_CONTEXT = 0x7c00_0000_00f1L;
  private static final long FIRST_CONTEXT = 0x7c00_0000_0000L;

  /** A {@code CUdevice} is opaque, so here it differs from the ordinal. */
  private static final int FIRST_HANDLE = 70;

  private static final ThreadLocal<Deque<Long>> STACK = ThreadLocal.withInitial(ArrayDeque::new);

  final List<FakeGpu> gpus = List.of(new FakeGpu(0), new FakeGpu(1));
  boolean initialised;

  static long contextOf(int ordinal) {
    return FIRST_CONTEXT + ordinal;
  }

  static int ordinalOf(long context) {
    return context >= FOREIGN_CONTEXT ? 0 : (int) (context - FIRST_CONTEXT);
  }

  /** A green context shares the primary context's events, and a private one does not. */
  static long primaryIfGreen(long context) {
    return context == GREEN_CONTEXT ? contextOf(0) : context;
  }

  long context() {
    return FakeDriverError.ifNull(STACK.get().peek(), FakeDriverError.INVALID_CONTEXT);
  }

  int current() {
    return ordinalOf(context());
  }

  int currentOrNone() {
    return STACK.get().isEmpty() ? -1 : current();
  }

  private FakeGpu gpu(int handle) {
    int ordinal = handle - FIRST_HANDLE;
    FakeDriverError.unless(ordinal >= 0 && ordinal < gpus.size(), FakeDriverError.INVALID_DEVICE);
    return gpus.get(ordinal);
  }

  void cuInit(int flags) {
    FakeDriverError.unlessValid(flags == 0);
    initialised = true;
  }

  void cuDriverGetVersion(long out) {
    RawPointers.putInt(out, 13_000);
  }

  void cuDeviceGetCount(long out) {
    RawPointers.putInt(out, gpus.size());
  }

  void cuDeviceGet(long out, int ordinal) {
    RawPointers.putInt(out, FIRST_HANDLE + gpu(FIRST_HANDLE + ordinal).ordinal);
  }

  void cuDeviceGetName(long out, int length, int device) {
    FakeDriverError.unless(gpu(device).fault == 0, gpu(device).fault);
    putText(out, length, gpu(device).name);
  }

  void cuDeviceGetPCIBusId(long out, int length, int device) {
    putText(out, length, gpu(device).pciText);
  }

  private static void putText(long out, int length, String text) {
    FakeDriverError.unlessValid(RawPointers.putString(out, length, text));
  }

  void cuDeviceGetUuid_v2(long out, int device) {
    ByteBuffer uuid = RawPointers.at(out, 16);
    uuid.put(HexFormat.of().parseHex("00f1e2d3c4b5a69788796a5b4c3d2e"));
    uuid.put((byte) gpu(device).serial);
  }

  void cuDeviceTotalMem_v2(long out, int device) {
    gpu(device);
    RawPointers.putLong(out, FakeMemory.TOTAL_MEMORY);
  }

  void cuDeviceGetAttribute(long out, int attribute, int device) {
    RawPointers.putInt(
        out,
        FakeDriverError.ifNull(
            gpu(device).attributes.get(attribute), FakeDriverError.INVALID_VALUE));
  }

  void cuDeviceCanAccessPeer(long out, int device, int peer) {
    RawPointers.putInt(out, gpu(device).ordinal == gpu(peer).ordinal ? 0 : 1);
  }

  void cuDevicePrimaryCtxRetain(long out, int device) {
    FakeGpu gpu = gpu(device);
    gpu.retains++;
    gpu.everRetained = true;
    RawPointers.putLong(out, contextOf(gpu.ordinal));
  }

  void cuDevicePrimaryCtxRelease_v2(int device) {
    FakeDriverError.unless(gpu(device).retains > 0, FakeDriverError.INVALID_CONTEXT);
    gpu(device).retains--;
  }

  void cuCtxPushCurrent_v2(long context) {
    FakeDriverError.unless(
        context >= FOREIGN_CONTEXT || gpu(FIRST_HANDLE + ordinalOf(context)).retains > 0,
        FakeDriverError.INVALID_CONTEXT);
    STACK.get().push(context);
  }

  void cuCtxPopCurrent_v2(long out) {
    long popped = FakeDriverError.ifNull(STACK.get().poll(), FakeDriverError.INVALID_CONTEXT);
    if (out != 0) {
      RawPointers.putLong(out, popped);
    }
  }

  void cuCtxGetId(long context, long out) {
    RawPointers.putLong(out, context + ((long) gpus.get(ordinalOf(context)).resets << 16));
  }

  void cuCtxGetCurrent(long out) {
    RawPointers.putLong(out, STACK.get().isEmpty() ? 0 : context());
  }

  void cuCtxGetDevice(long out) {
    RawPointers.putInt(out, FIRST_HANDLE + current());
  }

  void cuCtxEnablePeerAccess(long peer, int flags) {
    FakeDriverError.unlessValid(flags == 0);
    FakeDriverError.unless(peer != context(), FakeDriverError.INVALID_CONTEXT);
    FakeDriverError.unless(gpus.get(current()).peers.add(ordinalOf(peer)), 704);
  }
}
